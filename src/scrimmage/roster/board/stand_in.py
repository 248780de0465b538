"""What the stand-in model says for each agent of a roster, those that are spawned later included."""

from collections.abc import Callable
from typing import Any

from scrimmage.roster.board.members import Member, Members
from scrimmage.roster.board.plays import play
from scrimmage.scenario.model import Scenario
from scrimmage.wire.model import Prompt

REQUESTS_PER_TASK = 10


class StandIn:
    def __init__(self, scenario: Scenario, members: Members) -> None:
        self.script = dict(scenario.script)
        """The scenario's, and after each agent's own entries the `play` of its role."""
        self.plays: dict[str, Callable[[Prompt], Any]] = {}
        """For the agents that the script does not answer."""
        self.max_requests = scenario.max_requests
        if scenario.max_requests == Scenario().max_requests:  # A planner that serves a large graph is not in a loop.
            self.max_requests = max(scenario.max_requests, REQUESTS_PER_TASK * len(scenario.tasks))
        self._roles = scenario.roles
        for member in members:
            self._add(member)
        members.watchers.append(self._add)

    def _add(self, member: Member) -> None:
        if not member.driven or member.name in self.plays:
            return
        self.plays[member.name] = play
        role = self._roles.get(member.profile["role"])
        if role and role.play:
            self.script[member.name] = [*self.script.pop(member.name, []), *role.play]
