#!/usr/bin/env python3
"""Run every test, in the environment .venv. Arguments go to pytest.

The real agents are installed into .hosts with npm. Without npm their tests are skipped.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
ENVIRONMENT = PROJECT / ".venv"
HOSTS = PROJECT / ".hosts"


def install_hosts() -> None:
    if os.environ.get("HANDRAIL_TEST_HOSTS") or sys.platform != "linux":
        return  # they are installed elsewhere, or their tests cannot run here
    if not shutil.which("npm"):
        print("npm is missing, so the tests that drive the real agents are skipped.", flush=True)
        return
    wanted = (PROJECT / "tests" / "real_hosts" / "package.json").read_bytes()
    installed = HOSTS / "installed.json"
    if installed.exists() and installed.read_bytes() == wanted:
        return
    print("Installing Claude Code, Codex CLI and Gemini CLI into .hosts ...", flush=True)
    HOSTS.mkdir(exist_ok=True)
    (HOSTS / "package.json").write_bytes(wanted)
    if subprocess.run(["npm", "install", "--no-package-lock", "--loglevel=error"], cwd=HOSTS).returncode:
        print("npm failed, so the tests that drive the real agents are skipped.", flush=True)
        shutil.rmtree(HOSTS)
    else:
        installed.write_bytes(wanted)


def main() -> int:
    sys.path.insert(0, str(PROJECT))
    from install import make_environment, require_python

    require_python()
    print("Preparing .venv ...", flush=True)
    make_environment(ENVIRONMENT, "--editable", ".[test,lint]")
    install_hosts()
    workers = min(os.cpu_count() or 1, 4)
    if sys.platform == "linux":
        workers = min(workers, len(os.sched_getaffinity(0)))
    pytest = [str(ENVIRONMENT / "bin" / "python"), "-m", "pytest", f"-n{workers}", "--dist=loadgroup"]
    return subprocess.run([*pytest, *sys.argv[1:]], cwd=PROJECT).returncode


if __name__ == "__main__":
    sys.exit(main())
