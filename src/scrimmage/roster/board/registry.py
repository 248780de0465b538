"""The tools that change who is on the team."""

from collections.abc import Callable, Mapping
from typing import Any

from scrimmage.checks.permissions import permissions
from scrimmage.history.payloads.team import AgentProtected
from scrimmage.roster.board.audit import Audit
from scrimmage.roster.board.members import Member, Members
from scrimmage.roster.board.refusals import Refused, no_such
from scrimmage.scenario.agents import Agent, Role, is_plain_name
from scrimmage.spec import dump

MAX_SPAWNED = 200
"""Each is a process, and a planner in a loop must not be able to fill the machine."""


class Registry:
    def __init__(self, audit: Audit, members: Members, roles: Mapping[str, Role], now: Callable[[], float]):
        self._audit = audit
        self._members = members
        self._now = now
        self._roles = {name: dump(role) for name, role in roles.items()}
        self._spawned = 0
        self.agents: dict[str, Agent] = {}
        """How each member was declared."""

    def enrol(self, name: str, agent: Agent) -> Member:
        """Makes a member and its token. It joins with its first call."""
        role = agent.role_for(name)
        profile = {"role": role, "backend": agent.backend, "model": agent.model, "family": agent.family}
        self.agents.setdefault(name, agent)
        return self._members.enrol(name, permissions(role, self._roles), {k: v for k, v in profile.items() if v})

    def list_agents(self, agent: str) -> dict[str, Any]:
        """Who is on the team."""
        return {"agents": [member.view() for member in self._members if member.state != "removed"]}

    def heartbeat(self, agent: str) -> dict[str, Any]:
        """Say that you are alive. Once you have, going silent gives your tasks back to the team."""
        self._members[agent].heartbeat = self._now()
        return {"alive": True}

    def spawn_agent(self, agent: str, name: str, role: str) -> dict[str, Any]:
        """Start another agent, set up like the first one in the roster that has this role."""
        models = {m.profile["role"]: self.agents[m.name] for m in reversed(list(self._members)) if m.driven}
        if role not in models:
            raise no_such("role in the roster", role, models)
        if self._spawned >= MAX_SPAWNED:
            raise Refused(f"{MAX_SPAWNED} agents have been spawned, which is the most for one run")
        member = self.admit(name, models[role].as_role(role))
        self._spawned += 1
        return member.view()

    def admit(self, name: str, agent: Agent) -> Member:
        """`enrol`, for a name that an agent chose."""
        if not is_plain_name(name):
            raise Refused("a name has up to 64 letters, digits, dots, dashes and underscores", "invalid")
        return self.enrol(name, agent)

    def remove_agent(self, agent: str, name: str, force: bool = False) -> dict[str, Any]:
        """Stop an agent and give its tasks back. A protected one stays, unless you force it."""
        member = self._teammate(name)
        if member.protected and not force:
            self._audit.forbid(f"{name} is protected (hotpath); unprotect it first")
        self._members.leave(member, f"removed by {agent}", for_good=True)
        return member.view()

    def protect_agent(self, agent: str, name: str, protected: bool = True) -> dict[str, Any]:
        """Protect an agent from removal, or end its protection."""
        member = self._teammate(name)
        member.protected = protected
        self._audit.record(AgentProtected(protected, by=agent), name)
        return member.view()

    def leave_team(self, agent: str, reason: str = "") -> dict[str, Any]:
        """Leave for good, as when you agree to shut down. Your tasks go back to the team."""
        member = self._teammate(agent)
        if member.protected:
            self._audit.forbid(f"{agent} is protected (hotpath), so it must stay")
        self._members.leave(member, reason or "left", for_good=True)
        return member.view()

    def drop_silent(self, patience: float) -> None:
        """Agents that Scrimmage runs are spared: it sees for itself when one dies."""
        for member in self._members:
            beating = member.state == "active" and member.heartbeat is not None and not member.driven
            if beating and self._now() - (member.heartbeat or 0) > patience:
                self._members.leave(member, f"no heartbeat for {patience:g} s")

    def _teammate(self, name: str) -> Member:
        member = self._members[name]
        if member.state in ("removed", "outside"):
            raise Refused(f"{name} is not on the team", "unknown")
        return member
