"""Agents, and what they say to each other."""

from scrimmage.history.lenient import names
from scrimmage.history.payload import Payload


class Profile(Payload, frozen=True):
    """What is known of an agent."""

    role: str | None = None
    backend: str | None = None
    model: str | None = None
    family: str | None = None


class AgentJoined(Profile, frozen=True):
    TYPE = "agent.joined"


class AgentLeft(Payload, frozen=True):
    TYPE = "agent.left"

    reason: str


class AgentProtected(Payload, frozen=True):
    TYPE = "agent.protected"

    protected: bool | None
    by: str


class AgentHandoff(Payload, frozen=True):
    """Only a team writes it."""

    TYPE = "agent.handoff"

    to: str


class TurnStarted(Payload, frozen=True):
    TYPE = "turn.started"

    message: int
    attempt: int | None


class TurnFailed(Payload, frozen=True):
    TYPE = "turn.failed"

    message: int
    attempt: int
    reason: str


class MessageSent(Payload, frozen=True):
    TYPE = "message.sent"

    id: str | int | None
    to: list[str] | str | None
    text: str
    notice: bool = False
    """Whether the board wrote it."""
    stream: str | None = None
    """The Redis stream that carried it."""

    @property
    def recipients(self) -> list[str]:
        return names(self.to)


class MessageRead(Payload, frozen=True):
    TYPE = "message.read"

    id: str | int | None


class Objection(Payload, frozen=True):
    """The board's objection to something that an agent tried."""

    action: str
    reason: str
    kind: str | None = None


class ActionRefused(Objection, frozen=True):
    TYPE = "action.refused"


class ActionForbidden(Objection, frozen=True):
    """It was let through, since the board does not enforce its rules."""

    TYPE = "action.forbidden"
