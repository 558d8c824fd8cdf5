"""The peers' released packages."""

import subprocess
import sys
import zipfile
from platform import machine

PARRY = "parry-guard==0.1.8"
FROM_NPM = ["cc-safety-net@2.4.5", "ccusage@20.0.24"]


def fetch(folder):
    if not any(folder.glob("parry_guard-*.data")):
        wheel = ["--no-deps", "--platform", f"musllinux_1_2_{machine()}", "--dest", folder, PARRY]
        subprocess.run([sys.executable, "-m", "pip", "download", "-qq", *wheel], check=True)
        zipfile.ZipFile(next(folder.glob("parry_guard-*.whl"))).extractall(folder)
    if not (folder / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, *FROM_NPM], check=True)
    programs(folder)["parry-guard"].chmod(0o755)
    listing = subprocess.run(
        ["npm", "ls", "--prefix", folder, "--parseable", "--long"], capture_output=True, text=True
    )
    versions = [line.split(":")[1] for line in listing.stdout.splitlines()[1:]]
    print(f"Peers: {', '.join([PARRY, *versions])}", flush=True)


def programs(folder):
    found = {name: folder / "node_modules" / ".bin" / name for name in ("cc-safety-net", "ccusage")}
    return found | {"parry-guard": next(folder.glob("parry_guard-*.data/scripts/parry-guard"))}
