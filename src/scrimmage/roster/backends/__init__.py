"""The programs that can fill a place on a roster, behind one interface."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from scrimmage.roster.backends.interface import AgentDied, Backend, BackendError, Seat, StartFailed, TurnFailed

__all__ = ["AgentDied", "Backend", "BackendError", "Seat", "StartFailed", "TurnFailed", "backend_for"]

CODING_AGENTS = ("claude", "codex", "gemini", "opencode")


def backend_class(name: str) -> Any:
    """Only the one that is asked for is imported."""
    return getattr(import_module(f"{__name__}.{name}"), name.capitalize())


def backend_for(seat: Seat) -> Backend:
    make: Callable[[Seat], Backend] = backend_class(seat.agent.backend or "builtin")
    return make(seat)
