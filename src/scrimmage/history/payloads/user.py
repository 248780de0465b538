"""What the team's user does, as a scenario's steps play it."""

from scrimmage.history.history import History
from scrimmage.history.payload import Payload


class UserTyped(Payload, frozen=True):
    TYPE = "user.typed"

    text: str
    prompt: str
    """The last line that the program had printed."""


class UserPressed(Payload, frozen=True):
    """Any key but Ctrl-C."""

    TYPE = "user.pressed"

    key: str
    prompt: str


class UserCancelled(Payload, frozen=True):
    """The user pressed Ctrl-C, or hung up on a request."""

    TYPE = "user.cancelled"

    request: str | None = None
    """The name of that request."""


class UserLeft(Payload, frozen=True):
    """The program asked for another line when the user had none left, and so was stopped."""

    TYPE = "user.left"

    prompt: str


def user_left(history: History) -> bool:
    """A team's own log may have a `user.left` too."""
    return any(event.source == "steps" for event in history.of(UserLeft.TYPE))
