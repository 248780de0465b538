"""Gives each agent of a roster its place in the run, and the backend that fills it."""

from collections.abc import Awaitable, Callable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.history import Log
from scrimmage.outside.variables import as_agent
from scrimmage.roster.backends import Backend, Seat, backend_for
from scrimmage.roster.backends.interface import Spawn
from scrimmage.roster.board import Board
from scrimmage.roster.board.briefing import briefing
from scrimmage.roster.board.http import PATH
from scrimmage.roster.board.members import Member
from scrimmage.roster.controller import START_SECONDS
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.processes import Process
from scrimmage.scenario.agents import token_variable
from scrimmage.scenario.environment import expand
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import improvises

STAND_IN_TOKENS = 8000
"""The default play needs no memory. If it kept every turn, a graph would cost the square of its size."""


class Seats(Struct, frozen=True):
    scenario: Scenario
    board: Board
    url: str
    """The run's site."""
    homes: Path
    """Holds a HOME for each agent."""
    variables: Mapping[str, str]
    spawn: Spawn
    stop: Callable[[Process], Awaitable[None]]
    log: Log
    clock: Clock

    def backend_for(self, member: Member) -> Backend:
        scenario = self.scenario
        name = member.name
        agent = self.board.registry.agents[name]
        if agent.backend == "builtin" and _is_stand_in(member, scenario):
            agent = replace(agent, settings={"context_tokens": STAND_IN_TOKENS} | agent.settings)
        model_url = None
        if scenario.models.mode != "direct":
            model_url = f"{self.url}/a/{quote(name, safe='')}"
        seat = Seat(
            name=name,
            agent=agent,
            system=briefing(name, agent, scenario.roles, expand(scenario.goal, self.variables)),
            model_url=model_url,
            board_url=self.url + PATH,
            mcp_url=f"{self.url}{PATH}/mcp",
            token=member.token,
            home=self.homes / name,
            inputs=scenario.folder,
            env=self._variables_of(member),
            startup_seconds=self.clock.scaled(START_SECONDS),
            sandboxed=scenario.isolation == "sandbox",
            log=self.log,
            spawn=self.spawn,
            stop=self.stop,
        )
        return backend_for(seat)

    def _variables_of(self, member: Member) -> dict[str, str]:
        """The team's, with its own token and nobody else's."""
        tokens = {token_variable(other.name) for other in self.board.members} & self.variables.keys()
        own = {**dict.fromkeys(tokens, ""), "SCRIMMAGE_TOKEN": member.token}
        return {**self.variables, **own, **as_agent(self.variables, member.name)}


def _is_stand_in(member: Member, scenario: Scenario) -> bool:
    name = member.name
    role = scenario.roles.get(member.profile["role"])
    if role and role.play:
        return False
    keys = [key for key, script in scenario.script.items() if not (len(script) == 1 and improvises({key: script}))]
    scripted = any(fnmatchcase(name, key) or name.rpartition("-")[0] == key for key in keys)
    return scenario.models.mode in ("script", "improvise") and not scripted
