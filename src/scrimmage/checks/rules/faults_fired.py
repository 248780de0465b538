"""Whether the planned faults happened."""

from scrimmage.checks.registry import always
from scrimmage.history import History, Verdict
from scrimmage.history.views import run_info


@always
def faults_fired(history: History) -> Verdict | None:
    """Each planned fault happened."""
    info = run_info(history)
    if info.exploring:  # Another order may never reach the call that a fault is aimed at.
        return None
    if not info.faults:
        return Verdict.passed()
    from scrimmage.exchange.faults.unfired import judge_unfired

    return judge_unfired(info.faults, history)
