"""How each coding agent's CLI is set up, asked for a turn and understood. Whoever uses a driver starts the process."""

from importlib import import_module

from scrimmage.coding_agents.driver import Driver, Setup
from scrimmage.coding_agents.home import SetupError

__all__ = ["CODING_AGENTS", "Driver", "Setup", "SetupError", "driver_class"]

CODING_AGENTS = ("claude", "codex", "gemini", "opencode")


def driver_class(name: str) -> type[Driver]:
    """Only the one that is asked for is imported."""
    driver: type[Driver] = getattr(import_module(f"{__name__}.{name}"), name.capitalize())
    return driver
