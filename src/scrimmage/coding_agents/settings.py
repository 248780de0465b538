"""How Scrimmage's settings for a program and the user's become one file."""

from typing import Any

BOARD = "board"
"""The name of the board's MCP server, which each program makes part of its tools' names."""
PATIENCE_SECONDS = 3600
"""For a call to the board, which a fault may hold. The scenario's timeout is what ends a run."""

Settings = dict[str, Any]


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
