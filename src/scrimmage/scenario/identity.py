"""How a request shows whose it is."""

from scrimmage.history import TextMatcher
from scrimmage.spec import Spec


class Match(Spec, frozen=True):
    """What an agent's requests have in common."""

    shorthand = "system"

    system: TextMatcher | None = None
