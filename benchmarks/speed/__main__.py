"""Time every interface of Handrail, beside its peers, in throwaway homes.

    python benchmarks/speed [--runs N] [--peers FOLDER | --no-peers] [PART...]

Run it with the Python that has Handrail. The peers are fetched with pip and npm, and then everything runs
in a private network namespace, which needs Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import commands
import hooks
import peers

PARTS = {"events": hooks.events, "sizes": hooks.sizes, "commands": commands.all_of_them}
# The private process namespace ends whatever a peer leaves running.
OFFLINE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "--map-current-user"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--runs", type=int, default=300, help="warm calls of each hook event")
    parser.add_argument("--peers", type=os.path.abspath, help="keep the peers in this folder")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--offline", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        if not options.no_peers and not options.offline:
            folder = options.peers or scratch
            peers.fetch(Path(folder))
            # A shell is the first process there, since that one must reap the daemons that end.
            again = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, *sys.argv, "--offline", folder]
            sys.exit(subprocess.run([*OFFLINE, *again]).returncode)
        programs = peers.programs(Path(options.offline)) if options.offline else {}
        for part in options.parts or PARTS:
            PARTS[part](Path(scratch, part).resolve(), programs, options.runs)


main()
