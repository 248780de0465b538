"""Who is on the team."""

from typing import Any, Literal

from scrimmage.scenario.environment import Command, VariableName
from scrimmage.scenario.identity import Match
from scrimmage.spec import Count, InputPath, Spec


class Agent(Spec, frozen=True):
    """One agent. With a `backend`, Scrimmage starts it; without, it is part of your own program."""

    match: Match | None = None
    """How its requests are recognised."""
    family: str | None = None
    """Its model family, where the model's vendor is not the answer."""
    role: str | None = None
    backend: Literal["builtin", "claude", "codex", "gemini", "opencode", "command"] | None = None
    model: str | None = None
    count: Count | None = None
    """Makes NAME-1, NAME-2 and so on."""
    prompt: str = ""
    """Added to its role's prompt."""
    run: Command | None = None
    """The program, for `backend: command`."""
    args: list[str] = []
    """Further arguments for the backend's program."""
    env: dict[VariableName, str] = {}
    settings: dict[str, Any] = {}
    """Merged into the backend's own settings."""
    plugins: list[InputPath] = []
    mcp_servers: dict[str, Any] = {}
    home: list[str] = []
    """Files of your own home folder that are copied into the agent's, for `models: direct`."""

    def names(self, name: str) -> list[str]:
        return [name] if self.count is None else [f"{name}-{number}" for number in range(1, self.count + 1)]


class Role(Spec, frozen=True):
    """A role of your own."""

    prompt: str = ""


class Board(Spec, frozen=True):
    """How the board behaves."""

    enforce: bool = True
    """False lets a forbidden action happen, so that a rule can catch it."""
