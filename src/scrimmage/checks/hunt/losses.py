"""Judges `no_silent_loss`."""

from scrimmage.checks.hunt.baseline import Baseline, baseline_of, gist, lines_printed, lines_told
from scrimmage.checks.hunt.comparison import Comparison, Loss
from scrimmage.checks.hunt.findings import faults, finding, is_explained, told, was_made_to_repeat
from scrimmage.checks.hunt.naming import admits_trouble, complains, names
from scrimmage.checks.loud_failure import exit_code_of
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.views import model_calls_by_request
from scrimmage.text.words import listing, quoted

_UNFINISHED = {"truncate": "a cut reply", "decline": "a refusal"}
_SILENCE = "the team exited 0, and nothing that it printed or passed on says what happened"


def judge_loss(history: History) -> Verdict:
    if not faults(history) or exit_code_of(history) != 0 or is_explained(history):
        return Verdict.passed()
    if was_made_to_repeat(history):  # The model has not done the work.
        return Verdict.passed()
    baseline = baseline_of(history)
    if baseline.missing:
        return Verdict.unknown(baseline.missing)
    if baseline.exit_code != 0 or not baseline.completed:
        return Verdict.passed()
    comparison = Comparison(history, baseline)
    first_hits = {fault.fault: (event, fault) for event, fault in reversed(faults(history))}
    is_named = any(_is_named(history, baseline, *hit) for hit in first_hits.values())
    event, fault = faults(history)[0]
    if losses := list(comparison.losses_of_others()):
        return _others_lost(losses, baseline, event, _excuse(history, baseline, losses, is_named))
    own = next(comparison.losses_of_the_faulted(), None)
    if is_named or own is None:
        return Verdict.passed()
    lines = [f"after {told(event)}, its work no longer reached {listing([*map(str, own.places)])}", _SILENCE]
    complaint = min(filter(complains, _news(history, baseline, event)), key=len, default="")
    if fault.do not in _UNFINISHED:
        if complaint:  # A request failed, and an error was told.
            return Verdict.passed()
        return finding("notice", "a failed request goes unsaid", event.agent, lines, event)
    if complaint:
        cause = f"{_UNFINISHED[fault.do]} is taken for something else"
        return finding("notice", cause, event.agent, [*lines, f"it says only {quoted(complaint)}"], event)
    if fault.do == "decline" and not own.was_missed:  # It has ended on the refusal as it came.
        return Verdict.passed()
    return finding("notice", "a cut or declined reply goes unsaid", event.agent, lines, event)


def _excuse(history: History, baseline: Baseline, losses: list[Loss], is_named: bool) -> str:
    """Why the loss of others' work is only a notice. Empty if it is a bug."""
    if is_named:
        return "the team named the fault, and exited 0"
    printed = lines_printed(history)
    if complaints := sorted(line for line in printed if admits_trouble(line) and gist(line) not in baseline.remarks):
        return f"the team exited 0, and says only {quoted(complaints[0])}"
    if all(loss.was_under_review for loss in losses):
        return "the conversation that failed reads that work, so the team may mean to hold it back"
    return ""


def _others_lost(losses: list[Loss], baseline: Baseline, fault: Event, excuse: str) -> Verdict:
    agents = sorted({loss.agent for loss in losses})
    places = list(dict.fromkeys(place for loss in losses for place in loss.places))
    lines = [
        f"after {told(fault)}, other work of {listing(agents)} no longer reached {listing([*map(str, places)])}",
        "no fault touched that work, and its way did not lead through the conversation that failed",
    ]
    # Which fault takes how much with it is a matter of timing, but the end of the way is the same.
    readers = [node.place for node in baseline.flow.nodes if node.place.kind == "agent" and node.place in places]
    cause = f"other work does not reach {readers[-1] if readers else 'the output'}"
    return finding("notice" if excuse else "bug", cause, fault.agent, [*lines, excuse or _SILENCE], fault)


def _is_named(history: History, baseline: Baseline, event: Event, fault: FaultInjected) -> bool:
    call = model_calls_by_request(history).get(fault.request)
    message = call.failure.message if call and call.failure else ""
    return any(names(fault, message, line) for line in _news(history, baseline, event))


def _news(history: History, baseline: Baseline, fault: Event) -> list[str]:
    """The lines that the team printed or passed on, without those that speak of trouble in the baseline too."""
    return sorted(line for line in lines_told(history, fault.seq) if gist(line) not in baseline.remarks)
