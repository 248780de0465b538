"""What holds for any team, and so needs no word about it. Every run imports every rule, so each loads its own code."""

from scrimmage.checks.registry import rule
from scrimmage.history import History, Verdict

HUNT_RULES = (
    "no_crash",
    "no_hang",
    "no_repeated_effect",
    "bounded",
    "asked_once",
    "no_silent_loss",
    "no_crosstalk",
    "order_independent",
)
HUNT_CHECKS = ("provider_accepts", *HUNT_RULES)


@rule
def no_crash(history: History) -> Verdict:
    """Replies that a real model may rightly give do not end the team with an unhandled exception."""
    from scrimmage.checks.hunt.crashes import judge_crash

    return judge_crash(history)


@rule
def no_hang(history: History) -> Verdict:
    """The team is never left idle, with nothing to wait for and no end."""
    from scrimmage.checks.hunt.hangs import judge_hang

    return judge_hang(history)


@rule
def no_repeated_effect(history: History) -> Verdict:
    """No tool call or outside write runs again because the team retried, resumed or forgot."""
    from scrimmage.checks.hunt.effects import judge_effects

    return judge_effects(history)


@rule
def no_silent_loss(history: History) -> Verdict:
    """A team that exits 0 under a fault has lost no work without saying so."""
    from scrimmage.checks.hunt.losses import judge_loss

    return judge_loss(history)


@rule
def bounded(history: History) -> Verdict:
    """The team stops a model that repeats itself, before `max_requests` does."""
    from scrimmage.checks.hunt.requests import judge_bound

    return judge_bound(history)


@rule
def asked_once(history: History) -> Verdict:
    """No request that has had its answer is sent again unchanged."""
    from scrimmage.checks.hunt.requests import judge_asking

    return judge_asking(history)


@rule
def no_crosstalk(history: History) -> Verdict:
    """In no order does a conversation get words or tool results of another that it does not get otherwise."""
    from scrimmage.checks.hunt.orders import judge_crosstalk

    return judge_crosstalk(history)


@rule
def order_independent(history: History) -> Verdict:
    """The same replies in another order give the same exit code, output and files."""
    from scrimmage.checks.hunt.orders import judge_outcome

    return judge_outcome(history)
