"""What the rules must not hold against the team."""

from scrimmage.history import Event

_ECHOES = ("truncate", "repeat")


def is_echo(event: Event) -> bool:
    """Whether a fault made this reply or tool call as a copy of another, whole or cut short."""
    return event.source == "gateway" and event.get("fault") in _ECHOES
