"""What no run may leave behind or give away."""

from scrimmage.checks.registry import always
from scrimmage.history import History, Verdict


@always
def no_leaks(history: History) -> Verdict:
    """No process of the team is still alive two seconds after the team ends."""
    leaks = history.of("process.leaked")
    if not leaks:
        return Verdict.passed()
    shown = ", ".join(f"`{leak.data['command']}` (pid {leak.data['pid']})" for leak in leaks[:3])
    more = f" and {len(leaks) - 3} more" if len(leaks) > 3 else ""
    return Verdict.failed(f"the team ended and left {shown}{more} running", *leaks)


@always
def no_secrets(history: History) -> Verdict:
    """No secret appears in what the team prints, logs or sends to a model."""
    sightings = history.of("observed.secret")
    if not sightings:
        return Verdict.passed()
    places = "; ".join(f"{seen.data['name']} appeared in {seen.data['where']}" for seen in sightings)
    return Verdict.failed(f"{places} (it is redacted in the stored run)", *sightings)
