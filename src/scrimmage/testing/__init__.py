"""A kit for tests written in Python. docs/guides/pytest.md is its manual.

pytest imports this package whenever it starts, so every name is loaded on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrimmage.testing.backends import FailingBackend, FunctionBackend, NoopBackend
    from scrimmage.testing.board import LocalBoard, Refused
    from scrimmage.testing.gateway import ScriptedGateway, reply_sequence, text_reply, tool_call_reply
    from scrimmage.testing.waiting import wait_for

__all__ = [
    "FailingBackend",
    "FunctionBackend",
    "LocalBoard",
    "NoopBackend",
    "Refused",
    "ScriptedGateway",
    "reply_sequence",
    "text_reply",
    "tool_call_reply",
    "wait_for",
]


def __getattr__(name: str) -> object:
    if name in __all__:
        for module in ("waiting", "gateway", "backends", "board"):
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
