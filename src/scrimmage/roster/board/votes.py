"""Questions that the team decides by voting."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from scrimmage.exchange.choices import Choices
from scrimmage.history.payloads.board import VoteCast, VoteClosed, VoteOpened
from scrimmage.roster.board.audit import Audit
from scrimmage.roster.board.mail import Mail
from scrimmage.roster.board.members import BOARD, Members
from scrimmage.roster.board.refusals import Refused, no_such

Rule = Literal["plurality", "majority", "unanimous"]
Tie = Literal["first", "random", "creator"]


class Vote(Struct):
    id: str
    creator: str
    question: str
    options: list[str]
    rule: Rule
    quorum: int | None
    tie: Tie
    deadline: float
    ballots: dict[str, str] = {}
    state: Literal["open", "tied", "decided", "undecided", "expired"] = "open"
    winner: str | None = None

    @property
    def leaders(self) -> list[str]:
        counts = Counter(self.ballots.values())
        return [option for option in self.options if counts[option] == max(counts.values(), default=-1)]

    def view(self) -> dict[str, Any]:
        shown = ("id", "question", "options", "rule", "state", "winner")
        return {key: getattr(self, key) for key in shown} | {"ballots": dict(self.ballots)}


class Votes:
    def __init__(self, audit: Audit, members: Members, mail: Mail, now: Callable[[], float], choices: Choices) -> None:
        self._audit = audit
        self._members = members
        self._mail = mail
        self._now = now
        self._choices = choices
        self._dice = choices.random()
        self._votes: dict[str, Vote] = {}
        self._open: dict[str, Vote] = {}

    def open_vote(
        self,
        agent: str,
        question: str,
        options: list[str],
        rule: Rule = "plurality",
        quorum: int | None = None,
        tie: Tie = "first",
        expires_in: float = 3600,
    ) -> dict[str, Any]:
        """Put a question to the team. It is counted once `quorum` agents have voted, or everyone unless you say."""
        if len(options) < 2 or len(set(options)) < len(options) or not all(o and o.isprintable() for o in options):
            raise Refused("a vote needs two or more different options, each of one line", "invalid")
        if (quorum is not None and quorum < 1) or not 0 < expires_in < math.inf:
            raise Refused("quorum and expires_in must be above 0", "invalid")
        id = f"vote-{len(self._votes) + 1}"
        vote = Vote(id, agent, question, options, rule, quorum, tie, self._now() + expires_in)
        self._votes[id] = self._open[id] = vote
        self._audit.record(VoteOpened(id, question, options, rule), agent)
        self._ask(vote, [member.name for member in self._members if member.present], options, question)
        return vote.view()

    def cast_vote(self, agent: str, vote_id: str, choice: str) -> dict[str, Any]:
        """Vote for one option. Voting again replaces your ballot."""
        self.close_due()
        vote = self._find(vote_id)
        deciding = vote.state == "tied" and agent == vote.creator
        if vote.state != "open" and not deciding:
            raise Refused(f"{vote.id} is {vote.state}")
        options = vote.leaders if deciding else vote.options
        if choice not in options:
            raise Refused(f'"{choice}" is not one of {", ".join(options)}', "invalid")
        self._audit.record(VoteCast(vote.id, choice), agent)
        if deciding:
            self._close(vote, choice)
        else:
            vote.ballots[agent] = choice
            self._count(vote)
        return vote.view()

    def read_vote(self, agent: str, vote_id: str) -> dict[str, Any]:
        """A vote's ballots and result."""
        self.close_due()
        return self._find(vote_id).view()

    def close_due(self) -> None:
        """Closes the votes that have expired, and those that waited only for an agent that has left."""
        for vote in list(self._open.values()):
            if self._now() >= vote.deadline:
                self._close(vote, None, "expired")
            elif vote.state == "open" and vote.ballots:
                self._count(vote)

    def _count(self, vote: Vote) -> None:
        missing = any(member.present and member.name not in vote.ballots for member in self._members)
        too_few = len(vote.ballots) < vote.quorum if vote.quorum else missing
        if too_few:
            return
        leaders = vote.leaders
        share = list(vote.ballots.values()).count(leaders[0]) / len(vote.ballots)
        if vote.rule != "plurality":
            carried = share > 0.5 if vote.rule == "majority" else share == 1
            if carried or not missing:  # Else those who have yet to vote may still settle it.
                self._close(vote, leaders[0] if carried else None)
        elif len(leaders) > 1 and vote.tie == "creator":
            vote.state = "tied"
            self._ask(vote, [vote.creator], leaders, f"It is tied, and you decide: {vote.question}")
        elif vote.tie == "random":
            winner = self._dice.choice(leaders)
            self._choices.record("tie", vote.id, winner, by_seed=True)
            self._close(vote, winner)
        else:
            self._close(vote, leaders[0])

    def _close(self, vote: Vote, winner: str | None, otherwise: Literal["undecided", "expired"] = "undecided") -> None:
        vote.state = "decided" if winner else otherwise
        vote.winner = winner
        del self._open[vote.id]
        self._audit.record(VoteClosed(vote.id, vote.state, winner), None)
        creator = self._members[vote.creator]
        if creator.driven and creator.present:
            self._mail.notify(BOARD, creator.name, f"Result of {vote.id}: {winner or vote.state}")

    def _ask(self, vote: Vote, names: list[str], options: list[str], question: str) -> None:
        listed = "".join(f"Option: {option}\n" for option in options)
        text = f"Vote on {vote.id}\n{listed}Answer with cast_vote. {question}"
        state = vote.state
        for name in names:
            if self._members[name].driven:
                self._mail.notify(vote.creator, name, text, lambda: vote.state != state)

    def _find(self, id: str) -> Vote:
        if id not in self._votes:
            raise no_such("vote", id, self._votes)
        return self._votes[id]
