"""The programs that can fill a place on a roster, behind one interface."""

from collections.abc import Callable
from importlib import import_module

from scrimmage.coding_agents import CODING_AGENTS
from scrimmage.roster.backends.interface import AgentDied, Backend, BackendError, Seat, StartFailed, TurnFailed

__all__ = ["AgentDied", "Backend", "BackendError", "Seat", "StartFailed", "TurnFailed", "backend_for"]


def backend_for(seat: Seat) -> Backend:
    """Only the one that is asked for is imported."""
    name: str = seat.agent.backend or "builtin"
    if name in CODING_AGENTS:
        name = "headless"
    make: Callable[[Seat], Backend] = getattr(import_module(f"{__name__}.{name}"), name.capitalize())
    return make(seat)
