"""The shape of a finding, and what the checks ask of a run before they blame its team."""

from scrimmage.history import Event, History, Verdict
from scrimmage.history.history import view
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.models import ModelFailed
from scrimmage.history.payloads.run import ObservedFailure
from scrimmage.history.payloads.watched import ObservedIdle
from scrimmage.history.result import Severity
from scrimmage.history.views import model_calls, refused_requests

_OUR_DOING = ("agents", "budget", "cassette", "max_requests", "outside", "script", "services", "setup")
"""The checks that fail when Scrimmage has no answer to give."""


def finding(severity: Severity, cause: str, agent: str | None, lines: list[str], *events: Event | None) -> Verdict:
    """`cause` must be the same in every run that fails for this reason, so it quotes nothing that a run made up."""
    message = "\n  ".join(line for line in "\n".join(lines).splitlines() if line.strip())
    verdict = Verdict.failed(message, *filter(None, events)).detailed(severity=severity, cause=cause)
    return verdict.detailed(agent=agent) if agent else verdict


def was_turned_away(history: History) -> bool:
    """Whether a provider's rule or Scrimmage itself refused the team."""
    had_no_answer = any(failure.check in _OUR_DOING for failure in ObservedFailure.all(history))
    return had_no_answer or bool(refused_requests(history))


def is_explained(history: History) -> bool:
    """Whether another check tells of the run, so that what followed is no finding of its own."""
    return was_turned_away(history) or ObservedIdle.TYPE in history.types


@view
def faults(history: History) -> list[tuple[Event, FaultInjected]]:
    """A delay that the client sat out has only changed the order."""
    given_up = {failure.request for failure in ModelFailed.all(history)}
    return [
        (event, fault)
        for event, fault in FaultInjected.each(history)
        if fault.do != "delay" or fault.request in given_up
    ]


def was_made_to_repeat(history: History) -> bool:
    return any(fault.do == "repeat" for _, fault in faults(history))


@view
def mishaps(history: History) -> list[Event]:
    """The faults, and the other errors that a model gave, in order. To hang up is the team's own doing."""
    errors = [event for event, failure in ModelFailed.each(history) if not failure.hung_up]
    return sorted([*(event for event, _ in faults(history)), *errors], key=lambda event: event.seq)


def mishap_between(history: History, first: Event, second: Event) -> Event | None:
    """One that may have made the team go back, since its conversation had not simply gone on by `second`."""
    between = (event for event in mishaps(history) if first.seq < event.seq < second.seq)
    return next((event for event in between if not _was_overcome(history, event, second)), None)


def _was_overcome(history: History, mishap: Event, by: Event) -> bool:
    calls = [call for call in model_calls(history) if call.event.agent == mishap.agent and call.event.seq < by.seq]
    failed = [call for call in calls if call.event.seq == mishap.get("request")]
    earlier = failed or [call for call in calls if call.event.seq < mishap.seq][-1:]
    for call in calls if earlier else ():
        if call.event.seq > mishap.seq and call.reply and not call.reply.fault:
            messages = history.content_ids(call.request.messages)
            # After a fault on a tool or a process, the same request again is itself a step back.
            if earlier[0].request.messages in (messages if failed else messages[:-1]):
                return True
    return False


def told(event: Event) -> str:
    """A mishap, in a few words."""
    what = " ".join(str(part) for part in (event.get("do") or "error", event.get("status")) if part)
    where = event.get("label") or (event.get("call") and f"{event.agent}'s request {event.get('call')}")
    return f"{what} at {where}" if where else what
