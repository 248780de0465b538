"""End-to-end tests for teams of AI agents. The names here are what a rule written in Python needs."""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["Event", "History", "Verdict"]

if TYPE_CHECKING:
    from scrimmage.history import Event, History, Verdict


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `scrimmage --help` pays for none of it.
    if name in __all__:
        from scrimmage import history

        return getattr(history, name)
    raise AttributeError(f"module 'scrimmage' has no attribute {name!r}")
