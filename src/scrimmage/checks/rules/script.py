"""That the team's requests went where the test meant them to."""

from scrimmage.checks.registry import always
from scrimmage.history import Event, History, Verdict

_REFUSALS = ("the gateway does not serve ", "the request to ", "a request fits ")
"""How the gateway's complaints begin, where it turned a request away unread."""


@always
def script(history: History) -> Verdict | None:
    """Every model request is answered, and a scenario that has a script sees at least one request."""
    # A request that nothing answers is recorded as it happens, where the rules and the request are at hand.
    if not history.info.get("scripted") or history.info.get("mode") != "script":
        return None
    if history.latest("model.requested"):
        return Verdict.passed()
    for event in [*history.of("observed.failure"), *history.of("observed.warning")]:
        if event.data["message"].startswith(_REFUSALS):
            return _refused(event)
    return Verdict.failed(
        "the scenario has a script, but the gateway saw no model request: the team stopped before its first one, "
        "or goes round the gateway (its client must read OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL)"
    )


def _refused(complaint: Event) -> Verdict | None:
    if complaint.type == "observed.failure":  # It fails the run already.
        return None
    message = f"the scenario has a script, but no request got as far as that: {complaint.data['message']}"
    return Verdict.failed(message, complaint)
