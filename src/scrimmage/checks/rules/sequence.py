"""That agents take their turns, and events happen, in an order."""

from typing import Literal

from scrimmage.checks.registry import rule
from scrimmage.history import EventPattern, History, Verdict
from scrimmage.spec import Context, Invalid, Problems, Spec

Mode = Literal["in_order", "exact", "unordered", "at_most"]

_OTHER_WORDS = {
    "in_order": ("in_order", "in order", "ordered", "order", "subsequence"),
    "exact": ("exact", "exactly", "strict"),
    "unordered": ("unordered", "any_order", "any order"),
    "at_most": ("at_most", "at most", "at-most", "subset", "only"),
}


class Sequence(Spec, frozen=True):
    """These agents take their turns, or these events happen, in this order. A bare list means `of`."""

    shorthand = "of"
    hints = {
        **{word: f"write {{of: [...], mode: {mode}}}" for mode, words in _OTHER_WORDS.items() for word in words},
        **dict.fromkeys(("agents", "events", "items", "steps", "turns"), "did you mean of?"),
        **dict.fromkeys(("match", "kind"), "did you mean mode?"),
    }

    of: list[str | EventPattern]
    """Agents, by name or glob, and event patterns. A name with a dot, if no agent has it, is a type of event."""
    mode: Mode = "in_order"
    """`in_order`: anything may come between. `exact`: nothing may. `unordered`: these and no others, in any order.
    `at_most`: nothing but these, in any order, and some may be missing."""

    def problems(self, context: Context) -> Problems:
        if not self.of:
            yield Invalid("the sequence is empty", "list agents or event patterns", ["of"])


@rule
def sequence(history: History, settings: Sequence) -> Verdict:
    """These agents take their turns, or these events happen, in this order."""
    from scrimmage.checks.sequences import judge_sequence  # Every run imports every rule, and few ask for this one.

    return judge_sequence(history, settings.of, settings.mode)
