"""The programs that can fill a place on a roster, behind one interface."""

from importlib import import_module

from scrimmage.backends.interface import AgentDied, Backend, BackendError, Seat, StartFailed, TurnFailed

__all__ = ["AgentDied", "Backend", "BackendError", "Seat", "StartFailed", "TurnFailed", "backend_for"]


def backend_for(seat: Seat) -> Backend:
    """The backend that the seat's agent names. Only that one is imported."""
    name = seat.agent.backend or "builtin"
    backend: Backend = getattr(import_module(f"{__name__}.{name}"), name.capitalize())(seat)
    return backend
