"""That the team sent nothing which its provider would refuse."""

from scrimmage.checks.registry import always
from scrimmage.history import History, Verdict
from scrimmage.history.payloads.exchange import ObservedRefusal
from scrimmage.history.payloads.models import ModelRequested
from scrimmage.history.views import run_info


@always
def provider_accepts(history: History) -> Verdict | None:
    """No request is one that the real provider would refuse, unless a team may rightly meet that and it recovers."""
    if ObservedRefusal.TYPE in history.types:
        from scrimmage.checks.refused import verdict

        return verdict(history)
    if ModelRequested.TYPE in history.types and run_info(history).requests_checked:
        return Verdict.passed()
    return None
