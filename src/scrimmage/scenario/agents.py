"""Who is on the team."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from msgspec.structs import replace

from scrimmage.checks.permissions import TEMPLATES
from scrimmage.scenario.environment import Command, VariableName
from scrimmage.scenario.identity import Match
from scrimmage.scenario.script import Script
from scrimmage.spec import Context, Count, Duration, InputPath, Invalid, Problems, Spec, nearest


class Agent(Spec, frozen=True):
    """One agent. With a `backend`, Scrimmage starts it; without, it is part of your own program."""

    match: Match | None = None
    """How its requests are recognised."""
    family: str | None = None
    """Its model family, where the model's vendor is not the answer."""
    role: str | None = None
    """planner, builder, reviewer, or one of `roles`."""
    backend: Literal["builtin", "claude", "codex", "gemini", "opencode", "command"] | None = None
    model: str | None = None
    count: Count | None = None
    """Makes NAME-1, NAME-2 and so on."""
    prompt: str = ""
    """Added to its role's prompt."""
    run: Command | None = None
    """The program, for `backend: command`; for a coding agent, the one to use in place of the one on PATH."""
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

    def role_for(self, name: str) -> str | None:
        """An agent that Scrimmage starts always has a role: the one that it is named after, or else builder."""
        if self.role or not self.backend:
            return self.role
        stem = name.rstrip("0123456789").rstrip("-_")
        return stem if stem in TEMPLATES else "builder"

    def as_role(self, role: str) -> "Agent":
        return replace(self, role=role, count=None)

    def problems(self, context: Context) -> Problems:
        if self.backend == "command" and not self.run:
            yield Invalid("backend: command needs a program", "add run: COMMAND", ["backend"])
        if self.run and self.backend in (None, "builtin"):
            yield Invalid("run names the program of a backend that starts one", "add backend: command", ["run"])


class Role(Spec, frozen=True):
    """A role of your own, or changes to planner, builder or reviewer."""

    extends: Literal["planner", "builder", "reviewer"] | None = None
    """The role whose prompt and limits it starts from. It is builder, unless `allow` is given."""
    prompt: str = ""
    allow: list[str] | None = None
    """The only tools that it may call. May be globs."""
    deny: list[str] = []
    """Tools that it may not call. Deny wins."""
    play: Script = []
    """The script of every agent in this role, after the agent's own. Without either, it does as the board asks."""


class Board(Spec, frozen=True):
    """How the board behaves."""

    enforce: bool = True
    """False lets a forbidden action happen, so that a rule can catch it."""
    review: bool | None = None
    """Whether submitted work waits for a review. Unless said, it does when the team has a reviewer."""
    verify_block: bool = False
    """Whether each review must carry a VERIFY block."""
    stale_after: Duration = 60
    """How long an agent that has sent a heartbeat may stay silent before it loses its tasks."""
    kickoff: str | None = None
    """Posted to the channel when the roster is ready. It wakes the agents that it mentions as @NAME."""
    workspaces: bool = False
    """Whether agents get tools to create workspaces, run shell commands in them, and destroy them."""


def is_plain_name(name: str) -> bool:
    """Whether the name is safe as a folder's name and can be mentioned."""
    return re.fullmatch(r"\w(?:[\w.-]{0,62}\w)?", name) is not None


def token_variable(name: str) -> str:
    return "SCRIMMAGE_TOKEN_" + re.sub(r"[^A-Z0-9]", "_", name.upper())


def team_problems(agents: Mapping[str, Agent], roles: Mapping[str, Role], board: Board | None) -> Problems:
    """What is wrong between the agents, with places that start at the scenario."""
    on_board = board is not None or any(agent.backend for agent in agents.values())
    known = [*TEMPLATES, *roles]
    taken: dict[str, str] = {}
    for key, agent in agents.items():
        if agent.backend and agent.role and agent.role not in known:
            yield Invalid(f'no role is called "{agent.role}"', nearest(agent.role, known), ["agents", key, "role"])
        if on_board and (key in ("board", "all") or (key == "main" and agent.backend)):
            yield Invalid(f'the name "{key}" has a meaning on the board', "choose another", ["agents", key])
        elif agent.backend and not is_plain_name(key):
            yield Invalid(f'"{key}" cannot name an agent', "use letters, digits, - and _", ["agents", key])
        for name in agent.names(key):
            spelling = token_variable(name) if on_board and not agent.backend else name
            if taken.setdefault(spelling, key) != key:
                yield Invalid(f'"{name}" clashes with "{taken[spelling]}"', "rename one of them", ["agents", key])
