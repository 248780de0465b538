"""An MCP server on whichever official SDK its interpreter has: over stdio, or over HTTP at $NOTES_PORT."""

import os
import sys
from urllib.request import urlopen

try:
    from mcp.server.mcpserver import MCPServer as Server
except ImportError:
    from mcp.server.fastmcp import FastMCP as Server

server = Server("notes")
notes = []


@server.tool()
def add(text: str) -> str:
    """Adds a note."""
    notes.append(text)
    return f"{len(notes)} notes in {os.getcwd()}" if text == "where" else f"{len(notes)} notes"


@server.tool()
def fetch(url: str) -> str:
    """Reads a page."""
    return urlopen(url).read().decode()


if "--http" in sys.argv:
    import uvicorn

    uvicorn.run(server.streamable_http_app(), port=int(os.environ["NOTES_PORT"]), log_level="warning")
else:
    server.run()
