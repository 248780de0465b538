"""What a roster asks of a backend, and what it hands one."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from scrimmage.history import Log
from scrimmage.sandbox.processes import Process
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.environment import Command


class BackendError(Exception):
    """The message names the agent and the cause, and is fit to show to the user."""


class StartFailed(BackendError):
    """The agent cannot work at all, as with a missing program or an unknown model. Trying again is useless."""


class TurnFailed(BackendError):
    """This turn did not finish. Another may."""


class AgentDied(BackendError):
    """The agent's process was killed, and it takes no more turns."""


class Spawn(Protocol):
    def __call__(
        self, command: Command, *, name: str, agent: str | None, env: Mapping[str, str], stdin: bool
    ) -> Process: ...


class Seat(Struct, frozen=True, kw_only=True):
    """One agent's place in one run."""

    name: str
    agent: Agent
    system: str
    """Who it is and what its role asks. A CLI gets this on top of its own system prompt."""
    model_url: str | None
    """The gateway, ending in /a/NAME. None under `models: direct`."""
    board_url: str
    """The board's plain face: GET /tools and POST /tools/NAME are below it."""
    mcp_url: str
    token: str
    """The bearer token for both faces of the board."""
    home: Path
    """A folder for this agent alone. The backend makes it."""
    inputs: Path
    """Where the scenario's paths to inputs start."""
    env: Mapping[str, str]
    """The team's environment, on top of which `spawn` puts the backend's."""
    log: Log
    spawn: Spawn
    stop: Callable[[Process], Awaitable[None]]
    startup_seconds: float = 60
    """How long a program that starts with its first turn may give no sign of life."""
    sandboxed: bool = False
    """Whether `spawn` confines what it starts."""


class Backend(ABC):
    """`start` once, then one `turn` at a time, then `stop`. Any of them may be cancelled, if `stop` follows."""

    def __init__(self) -> None:
        self.died = asyncio.Event()
        """Set when the agent is killed, in a turn or between two. `stop` does not set it."""

    @abstractmethod
    async def start(self) -> None:
        """Returns when the agent is ready for a turn. Raises StartFailed."""

    @abstractmethod
    async def turn(self, prompt: str) -> str:
        """The agent's last words once it has done what it can. It remembers earlier turns. Raises BackendError."""

    @abstractmethod
    async def stop(self) -> None:
        """Ends whatever it has running. Safe at any time, and more than once."""
