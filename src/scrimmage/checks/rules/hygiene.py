"""What no run may leave behind or give away."""

from scrimmage.checks.registry import always
from scrimmage.history import History, Verdict
from scrimmage.history.payloads.run import ObservedSecret, ProcessLeaked

_SHOWN_LEAKS = 3


@always
def no_leaks(history: History) -> Verdict:
    """No process of the team is still alive two seconds after the team ends."""
    leaks = ProcessLeaked.all(history)
    if not leaks:
        return Verdict.passed()
    shown = ", ".join(f"`{leak.command}` (pid {leak.pid})" for leak in leaks[:_SHOWN_LEAKS])
    if len(leaks) > _SHOWN_LEAKS:
        shown += f" and {len(leaks) - _SHOWN_LEAKS} more"
    return Verdict.failed(f"the team ended and left {shown} running", *history.of(ProcessLeaked.TYPE))


@always
def no_secrets(history: History) -> Verdict:
    """No secret appears in what the team prints, logs or sends to a model."""
    sightings = ObservedSecret.all(history)
    if not sightings:
        return Verdict.passed()
    places = "; ".join(f"{seen.name} appeared in {seen.where}" for seen in sightings)
    return Verdict.failed(f"{places} (it is redacted in the stored run)", *history.of(ObservedSecret.TYPE))
