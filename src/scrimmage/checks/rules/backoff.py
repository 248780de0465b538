"""How the team took refusals."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import UNSET

from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.models import ModelFailed, ModelRequested
from scrimmage.history.payloads.outside import HttpReplied
from scrimmage.history.payloads.team import TurnStarted
from scrimmage.history.views import model_calls_by_request, run_info

_HOPELESS = {400, 401, 402, 403, 404, 405, 410, 413, 422}
_TIMER_SLACK = 0.02
"""A client's timer may fire this much early, since event loops cache the time."""

Identity = tuple[object, ...]


class Retry(NamedTuple):
    refusal: Event
    failure: ModelFailed | HttpReplied
    """What the refusal says."""
    request: Event
    """The second one."""


@rule
def backs_off(history: History) -> Verdict:
    """A refused request is retried no sooner than Retry-After says, and not at all if it cannot succeed."""
    if blind := _blind(history):
        return blind
    timed = False
    for refusal, failure, retry in [*_retries(history), *_http_retries(history)]:
        told = failure.retry_after
        waited = retry.t - refusal.t
        if told in (None, UNSET) and failure.status in _HOPELESS:
            message = f"{retry.agent} sent the same request again after a {failure.status}, which no retry can cure"
            return Verdict.failed(message, refusal, retry)
        if told and waited < told - _TIMER_SLACK:
            message = f"{retry.agent or 'the team'} was told to wait {told:g} s after a {failure.status}"
            return Verdict.failed(f"{message}, and retried in {waited:.2f} s", refusal, retry)
        timed |= bool(told)
    return Verdict.passed("" if timed else _untested(history))


def _retries(history: History) -> list[Retry]:
    if not history.latest(ModelFailed.TYPE):
        return []
    calls = model_calls_by_request(history)
    retries = []
    refused: dict[str | None, dict[Identity, Event]] = defaultdict(dict)
    for event in history.of(ModelRequested.TYPE, ModelFailed.TYPE, TurnStarted.TYPE):
        if event.type == TurnStarted.TYPE:  # Scrimmage tries a failed turn again, and the agent is not to blame.
            refused.pop(event.agent, None)
        elif event.type == ModelFailed.TYPE:
            failure = ModelFailed.of(event)
            call = calls.get(failure.request)
            if call and not failure.hung_up:
                refused[call.event.agent][_identity(call.request)] = event
        elif refusal := refused[event.agent].pop(_identity(calls[event.seq].request), None):
            retries.append(Retry(refusal, ModelFailed.of(refusal), event))
    return retries


def _http_retries(history: History) -> Iterator[Retry]:
    """Only after a Retry-After, since a poll or a fresh login may cure any status. A new tool call is no retry."""
    refused: dict[str, tuple[Event, HttpReplied]] = {}
    for one in outside_calls(history):
        identity = repr([one.event.get(field) for field in ("cause", "method", "url", "query", "body", "content")])
        if identity in refused and refused[identity][0].seq < one.event.seq:
            yield Retry(*refused.pop(identity), one.event)
        if one.answer and isinstance(one.ending, HttpReplied) and one.ending.retry_after:
            refused[identity] = one.answer, one.ending


def _identity(request: ModelRequested) -> Identity:
    """What a retry has in common with the first try. A request that was changed, or sent to another model, is new."""
    return request.model, request.stream, request.system, request.tools, request.messages


def _blind(history: History) -> Verdict | None:
    if run_info(history).mode in ("direct", "import") and not history.latest(ModelRequested.TYPE):
        return Verdict.unknown("no model request was seen, since none went through the gateway or is in a trace")
    for event, failure in ModelFailed.each(history):
        if failure.hung_up or (failure.status != 429 and failure.status not in _HOPELESS):
            continue
        if failure.request not in model_calls_by_request(history):
            return Verdict.unknown(f"a {failure.status} does not say which request it refused", event)
        if failure.status == 429 and failure.retry_after is UNSET:
            return Verdict.unknown("a 429 was recorded without its Retry-After, as in a trace", event)
    return None


def _untested(history: History) -> str:
    """What a run lacked in which no wait was measured."""
    refusals = [(event, failure) for event, failure in ModelFailed.each(history) if (failure.status or 0) >= 400]
    if not refusals and any(reply.retry_after for _, reply in HttpReplied.each(history)):
        return "no HTTP call was sent again after its Retry-After, so no wait was measured"
    if not refusals:
        return "no request was refused, so there was nothing to back off from"
    if any(failure.status in _HOPELESS and not failure.retry_after for _, failure in refusals):
        return ""
    for event, failure in refusals:
        if failure.retry_after:
            return f"{event.agent} never sent the same request again after a {failure.status}, so no wait was measured"
    _, first = refusals[0]
    return f"no refusal said how long to wait; the nearest was a {first.status} with no Retry-After"
