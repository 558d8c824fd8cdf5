"""`handrail mcp`: Handrail's own MCP server."""

from pathlib import Path

import click


@click.command()
def command() -> None:
    """Serve read-only tools over MCP, on standard input and output.

    They scan text, check a command, tokenize and list findings.

    \b
    Example, which registers it with your agents:
      handrail install --mcp
    """
    from handrail.mcp.server import serve

    serve(str(Path.home()))
