"""The server behind the proxy, as the user has given it."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

_STARTER = re.compile(
    r"-.*|.*=.*|[A-Z_]+|(?:python|node|npx|uvx?|pipx|bunx?|deno|pnpm|docker|podman|env|run|dlx)[\d.]*"
)


class Server(Struct, frozen=True):
    name: str
    command: Sequence[str]
    allow: Sequence[str] = ()
    deny: Sequence[str] = ()

    def permits(self, tool: str) -> bool:
        """Some servers take a name in any case, or with spaces around it."""
        if any(fnmatchcase(tool.strip().casefold(), glob.casefold()) for glob in self.deny):
            return False
        return not self.allow or any(fnmatchcase(tool, glob) for glob in self.allow)

    def folders(self) -> tuple[str, ...]:
        """A file server is told where it may work, and a desktop client starts it in no project."""
        paths = (os.path.expanduser(word) for word in self.command[1:])
        return tuple(os.path.abspath(path) for path in paths if os.path.isdir(path))


def name_of(words: Sequence[str]) -> str:
    """`server-postgres` for `npx -y @scope/server-postgres@2`."""
    names = [os.path.basename(word) for word in words if not _STARTER.fullmatch(word)]
    name = next((name for name in names if not _STARTER.fullmatch(name)), os.path.basename(words[0]))
    return re.split(r"(?<=.)[@:.]", name)[0] or "server"
