"""Who is on the board."""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

from msgspec import Struct

from scrimmage.checks.permissions import Permissions
from scrimmage.history.family import Family, family_of
from scrimmage.history.payloads.team import AgentJoined, AgentLeft
from scrimmage.roster.board.audit import Audit
from scrimmage.roster.board.refusals import Refused, no_such

MAIN = "main"
"""The user's own program or steps. It has a token and an inbox whether or not it is declared as an agent."""
BOARD = "board"
"""The sender of notices."""


class Member(Struct):
    name: str
    token: str
    permissions: Permissions
    profile: dict[str, str]
    """Its role, backend, model and family, as far as they are known."""
    state: Literal["expected", "active", "gone", "removed", "outside"] = "expected"
    """One that is gone may come back, and one that was removed may not. An undeclared `main` is outside."""
    protected: bool = False
    heartbeat: float | None = None

    @property
    def driven(self) -> bool:
        """Whether Scrimmage runs it, and so must tell it when there is something to do."""
        return "backend" in self.profile

    @property
    def present(self) -> bool:
        return self.state in ("expected", "active")

    @property
    def family(self) -> Family | None:
        return family_of(self.profile.get("family"), self.profile.get("model"), self.profile.get("backend"))

    def is_independent_of(self, other: "Member") -> bool:
        """Whether their families are known to differ, as `two_key` asks."""
        if self.family is None or other.family is None:
            return False
        return self.family.shared_with(other.family) is None

    def does(self, tool: str) -> bool:
        """Whether this is its job. An agent with no role may do anything, but nothing waits for it."""
        return self.present and self.permissions != Permissions() and self.permissions.permits(tool)

    def view(self) -> dict[str, Any]:
        return {"name": self.name, **self.profile, "state": self.state, "protected": self.protected}


class Members:
    def __init__(self, audit: Audit, tokens: Mapping[str, str]) -> None:
        self._audit = audit
        self._tokens = tokens
        self._by_name: dict[str, Member] = {}
        self._by_token: dict[str, Member] = {}
        self._doing: dict[str, list[Member]] = {}
        self.reviewers: list[str] = []
        """All who have ever had the job of reviewing."""
        self.watchers: list[Callable[[Member], None]] = []
        """Told of each member that has come or gone."""

    def __iter__(self) -> Iterator[Member]:
        return (member for member in self._by_name.values() if member.state != "outside")

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Member:
        if name not in self._by_name:
            raise no_such("agent", name, self._by_name)
        return self._by_name[name]

    def bearer(self, token: str) -> Member | None:
        return self._by_token.get(token)

    def doing(self, tool: str) -> list[Member]:
        """Those whose job it is to call this tool, in the order in which they were enrolled."""
        if tool not in self._doing:
            self._doing[tool] = [member for member in self if member.does(tool)]
        return self._doing[tool]

    def enrol(self, name: str, permissions: Permissions, profile: dict[str, str]) -> Member:
        if name in self._by_name or name in (BOARD, "all"):
            raise Refused(f'the name "{name}" is taken')
        member = Member(name, self._tokens.get(name) or os.urandom(16).hex(), permissions, profile)
        self._by_name[name] = self._by_token[member.token] = member
        if member.does("review_task"):
            self.reviewers.append(name)
        self._changed(member)
        return member

    def join(self, member: Member) -> None:
        if member.state in ("expected", "gone"):
            member.state = "active"
            member.heartbeat = None
            self._audit.record(AgentJoined(**member.profile), member.name)
            self._changed(member)

    def leave(self, member: Member, reason: str, for_good: bool = False) -> None:
        if member.state == "active":
            self._audit.record(AgentLeft(reason), member.name)
        member.state = "removed" if for_good or member.state == "removed" else "gone"
        self._changed(member)

    def _changed(self, member: Member) -> None:
        self._doing.clear()
        for watcher in self.watchers:
            watcher(member)
