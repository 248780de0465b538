"""The MCP servers that a roster's agent gets."""

from collections.abc import Mapping

from scrimmage.coding_agents.settings import BOARD, Settings
from scrimmage.roster.backends.interface import Seat, StartFailed
from scrimmage.scenario.environment import expand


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
