"""That the team's requests went where the test meant them to."""

from scrimmage.checks.registry import always
from scrimmage.history import History, Verdict
from scrimmage.history.payloads.models import ModelRequested
from scrimmage.history.payloads.run import ObservedFailure, ObservedWarning
from scrimmage.history.views import run_info


@always
def script(history: History) -> Verdict | None:
    """Every model request is answered, and a scenario that has a script sees at least one request."""
    # A request that nothing answers is recorded as it happens, where the rules and the request are at hand.
    info = run_info(history)
    if not info.scripted or info.mode != "script":
        return None
    if ModelRequested.TYPE in history.types:
        return Verdict.passed()
    # With no request on record, these can only be of one that was turned away. They fail the run already.
    if any(failure.check in ("script", "agents") for failure in ObservedFailure.all(history)):
        return None
    for event, warning in ObservedWarning.each(history):
        if warning.turned_away:
            message = f"the scenario has a script, but no request got as far as that: {warning.message}"
            return Verdict.failed(message, event)
    return Verdict.failed(
        "the scenario has a script, but the gateway saw no model request: the team stopped before its first one, "
        "or goes round the gateway (its client must read its address from a variable such as OPENAI_BASE_URL)"
    )
