"""How Scrimmage's settings for a program and the user's become one file."""

from collections.abc import Mapping
from typing import Any

from scrimmage.roster.backends.interface import Seat, StartFailed
from scrimmage.scenario.environment import expand

BOARD = "board"
"""The name of the board's MCP server, which each program makes part of its tools' names."""
PATIENCE_SECONDS = 3600
"""For a call to the board, which a fault may hold. The scenario's timeout is what ends a run."""

Settings = dict[str, Any]


def mcp_servers(seat: Seat, env: Mapping[str, str]) -> dict[str, Settings]:
    """The board and the user's servers, in the form of .mcp.json: `command`, `args`, `env` or `url`, `headers`."""
    servers = {BOARD: {"type": "http", "url": seat.mcp_url, "headers": {"Authorization": f"Bearer {seat.token}"}}}
    for name, server in expand(seat.agent.mcp_servers, env).items():
        if name == BOARD:
            raise StartFailed(f"{seat.name} cannot start: the MCP server name {BOARD} is taken by the board")
        if not isinstance(server, dict) or ("command" in server) == ("url" in server):
            raise StartFailed(f"{seat.name} cannot start: the MCP server {name} needs either a command or a url")
        servers[name] = {"type": "http" if "url" in server else "stdio"} | server
    return servers


def merged(*layers: Settings) -> Settings:
    """Maps merge key by key, anything else is replaced by a later layer, and null removes a key."""
    result: Settings = {}
    for layer in layers:
        for key, value in layer.items():
            if value is None:
                result.pop(key, None)
            elif isinstance(value, dict):
                result[key] = merged(result[key] if isinstance(result.get(key), dict) else {}, value)
            else:
                result[key] = value
    return result
