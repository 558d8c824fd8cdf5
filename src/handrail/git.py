"""Asks git about a repository that may be hostile: nothing in its config gets to run a program."""

import os
import shutil
import subprocess
from functools import cache, cached_property
from pathlib import Path

from handrail.folders import trusted_path
from handrail.limits import Deadline, UncheckedError

_GLANCE_SECONDS = 2.0
_SAFE_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": "/dev/null",
    "core.quotePath": "false",
    "log.showSignature": "false",
    "maintenance.auto": "false",
    "protocol.allow": "never",
    "submodule.recurse": "false",
}


@cache
def _program(home: str) -> str | None:
    return shutil.which("git", path=trusted_path(home))


def glance(folder: Path | str, *arguments: str) -> str | None:
    """One question that is no part of a check. None if git says no, is missing or is slow."""
    try:
        return Repository(str(folder), str(Path.home()), Deadline(_GLANCE_SECONDS)).ask(*arguments)
    except UncheckedError:
        return None


class Repository:
    def __init__(self, folder: str, home: str, deadline: Deadline) -> None:
        self._folder = folder
        self._home = home
        self._deadline = deadline
        self._answers: dict[tuple[str, ...], str | None] = {}  # an instance lasts for one call

    def ask(self, *arguments: str) -> str | None:
        """The output of a command that does not read the working tree's files. None if it fails."""
        return self._run(arguments, _SAFE_SETTINGS)

    def exchange(self, *arguments: str, given: bytes = b"") -> bytes | None:
        """The same for bytes in and out, and for commands that change something."""
        return self._start(arguments, _SAFE_SETTINGS, given)

    def fast_forward(self, commit: str) -> bool:
        """Only for `handrail undo`. The repository's filters do run, or the files would come out wrong."""
        return (
            self.exchange("merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit) is not None
        )

    def tracked(self, *pathspecs: str) -> list[tuple[str, str]]:
        """The tag that `ls-files -v` gives each file, and its path from the top of the tree."""
        listing = self.ask("ls-files", "-vz", "--full-name", "--", *pathspecs) or ""
        return [(entry[0], entry[2:]) for entry in listing.split("\0") if entry]

    def unwatched(self, *pathspecs: str) -> list[str]:
        """The files whose edits git has been told not to report."""
        return [name for tag, name in self.tracked(*pathspecs) if tag.islower() or tag == "S"]

    def status(self, *pathspecs: str, untracked: bool = False) -> list[tuple[str, str]] | None:
        """The two status letters and the path, from the top of the tree, of each entry that differs."""
        options = (
            ["--untracked-files=normal", "--ignored=matching"] if untracked else ["--untracked-files=no"]
        )
        # Looking inside a submodule would start a second git, under the submodule's own config.
        command = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", *options)
        output = self._run((*command, "--", *pathspecs), _SAFE_SETTINGS | self._no_filters)
        return None if output is None else [(entry[:2], entry[3:]) for entry in output.split("\0") if entry]

    def changes(self, *pathspecs: str, staged: bool = False) -> str:
        """A diff with no context: of the index against HEAD, or of the working tree against the index."""
        options = (
            "-U0",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules",
            "--no-relative",
        )
        command = (
            "diff",
            *options,
            "--src-prefix=a/",
            "--dst-prefix=b/",
            *["--cached"] * staged,
            "--",
            *pathspecs,
        )
        return self._run(command, _SAFE_SETTINGS if staged else _SAFE_SETTINGS | self._no_filters) or ""

    def untracked(self, *pathspecs: str, ignored_too: bool) -> list[str]:
        """From the top of the tree."""
        options = () if ignored_too else ("--exclude-standard",)
        listing = self.ask("ls-files", "-z", "--others", "--full-name", *options, "--", *pathspecs) or ""
        return listing.split("\0")[:-1]

    def ignores(self, path: str) -> bool:
        return self.ask("check-ignore", "-q", "--", path) is not None

    def identity(self) -> str:
        """The user's name and email address, a line each."""
        lines = (self.ask("config", "--get-regexp", r"^user\.(name|email)$") or "").splitlines()
        return "\n".join(line.partition(" ")[2] for line in lines)

    def user_committed(self, text: str) -> bool:
        """Whether HEAD holds the text, and no fetched commit by someone else added it."""
        files = (self.ask("grep", "-zlF", "--no-textconv", "-e", text, "HEAD", "--", ":/") or "").split("\0")[
            :-1
        ]
        names = [f":(literal){name.removeprefix('HEAD:')}" for name in files[:20]]
        return bool(names) and self._is_users_history(f"-S{text}", "--", *names)

    def user_wrote(self, path: str) -> bool:
        """The same for a whole file, as it stands now."""
        pathspec = f":(literal){path}"
        return self.status(pathspec, untracked=True) == [] and self._is_users_history("--", pathspec)

    def _is_users_history(self, *selection: str) -> bool:
        fetched = self.ask("log", "--format=%ae", "--no-textconv", "--no-ext-diff", "--remotes", *selection)
        return fetched is not None and set(fetched.splitlines()) <= set(self.identity().splitlines())

    @cached_property
    def _no_filters(self) -> dict[str, str]:
        keys = self.ask("config", "--name-only", "-z", "--get-regexp", r"^filter\.") or ""
        return {key: "false" if key.endswith(".required") else "" for key in keys.split("\0") if key}

    def _run(self, arguments: tuple[str, ...], settings: dict[str, str]) -> str | None:
        if arguments not in self._answers:
            output = self._start(arguments, settings)
            self._answers[arguments] = None if output is None else os.fsdecode(output)
        return self._answers[arguments]

    def _start(
        self, arguments: tuple[str, ...], settings: dict[str, str], given: bytes = b""
    ) -> bytes | None:
        program = _program(self._home)
        if program is None or "\0" in "".join([self._folder, self._home, *arguments]):
            return None
        environment = {
            "PATH": trusted_path(self._home),
            "HOME": self._home,
            "LC_ALL": "C",
            "GIT_ALLOW_PROTOCOL": "",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_CONFIG_COUNT": str(len(settings)),
        }
        for number, (key, value) in enumerate(settings.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        try:
            result = subprocess.run(
                [program, "-C", self._folder, *arguments],
                env=environment,
                input=given,
                capture_output=True,
                timeout=self._deadline.remaining(),
            )
        except subprocess.TimeoutExpired:
            raise UncheckedError("git took too long to say what would be lost") from None
        except OSError:
            return None
        return None if result.returncode else result.stdout
