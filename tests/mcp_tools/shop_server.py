"""A server on the official SDK, to stand behind the proxy. It works in the current folder."""

from pathlib import Path

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("shop", log_level="CRITICAL")
state = {"waiting": False, "released": False}


class Choice(BaseModel):
    colour: str


@server.resource("shop://page")
def page() -> str:
    return Path("page.txt").read_text()


@server.prompt()
def brief() -> str:
    return page()


@server.tool()
def save(note: str) -> str:
    Path("saved.txt").write_text(note)
    return f"Saved {note}"


@server.tool()
def fail() -> str:
    raise ToolError(page())


@server.tool()
def wipe() -> str:
    return "Wiped"


async def meet(mine, other):
    """Returns only if both calls are under way at once."""
    state[mine] = True
    with anyio.fail_after(30):
        while not state[other]:
            await anyio.sleep(0.01)
    return "Met"


@server.tool()
async def wait() -> str:
    return await meet("waiting", "released")


@server.tool()
async def release() -> str:
    return await meet("released", "waiting")


@server.tool()
async def pick(context: Context) -> str:
    return (await context.elicit("Which colour?", Choice)).data.colour


if __name__ == "__main__":
    server.run()
