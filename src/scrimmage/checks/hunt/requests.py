"""Judges `bounded` and `asked_once`: requests that need not have been sent."""

from collections import defaultdict
from itertools import pairwise

from scrimmage.checks.hunt.effects import judge_effects
from scrimmage.checks.hunt.executions import called_in
from scrimmage.checks.hunt.findings import finding, is_explained, mishaps
from scrimmage.checks.loud_failure import exit_code_of
from scrimmage.history import History, Verdict
from scrimmage.history.messages import reply_of
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.history.payloads.run import ObservedFailure
from scrimmage.history.views import ModelCall, model_calls
from scrimmage.text.encoding import encode
from scrimmage.text.words import counted, listing, quoted


def judge_bound(history: History) -> Verdict:
    stop = next((event for event, failure in ObservedFailure.each(history) if failure.check == "max_requests"), None)
    if stop is None:
        return Verdict.passed()
    answered = [call for call in model_calls(history) if call.reply]
    own = [call for call in answered if call.event.agent == stop.agent]
    # The agent that ran into the limit may only be serving the one that repeats itself.
    looping = [call for call in answered if call.reply and call.reply.fault == "repeat"] or own[len(own) // 2 :]
    said = [_said(history, call) for call in looping]
    if not said or 2 * len(set(said)) > len(said):
        return Verdict.passed()
    last = looping[-1]
    reply = reply_of(history, last)
    tools = sorted({one["name"] for one in reply.get("calls", ())}) or called_in(reply.get("text", ""))
    what = f"calling {listing(tools)}" if tools else f"saying {quoted(reply.get('text', ''))}"
    lines = [
        f"{last.event.agent}'s model kept {what}, and nothing in the team stopped it",
        f"the run was ended after {counted(len(own), 'request')} of {stop.agent}; the team's own limit may be higher",
    ]
    cause = "a repeated tool call" if tools else "a repeated text"
    return finding("notice", cause, last.event.agent, lines, looping[0].answer, stop)


def judge_asking(history: History) -> Verdict:
    # A team that gives up in the end has most likely been asking again for a reply that it can read.
    if is_explained(history) or exit_code_of(history) or judge_effects(history).outcome == "fail":
        return Verdict.passed()
    first_mishap = min((event.seq for event in mishaps(history)), default=None)
    alike: dict[tuple[str | None, ...], list[ModelCall]] = defaultdict(list)
    for call in model_calls(history):
        request = call.request
        if request.messages and request.in_main_lane and (first_mishap is None or call.event.seq < first_mishap):
            alike[call.event.agent, request.model, request.system, request.tools, request.messages].append(call)
    guessed = {one.request for one in ObservedImprovisation.all(history) if one.format == "text"}
    for calls in alike.values():
        if len(calls) > 2 and calls[0].event.seq in guessed:  # It is waiting for a format that the model does not know.
            continue
        if len(calls) > 1 and all(_follows_answer(history, *pair) for pair in pairwise(calls)):
            first, second = calls[:2]
            agent = first.event.agent
            lines = [
                f"{agent}'s request {first.request.call} had its answer, and was sent again unchanged",
                f"it went out {counted(len(calls), 'time')}, the second as request {second.request.call}",
                f"it says {quoted(first.request.text)}",
            ]
            return finding("notice", f"{agent} asks again", agent, lines, first.event, first.answer, second.event)
    return Verdict.passed()


def _said(history: History, call: ModelCall) -> bytes:
    reply = reply_of(history, call)
    return encode([reply.get("text"), [(one["name"], one["args"]) for one in reply.get("calls", ())]])


def _follows_answer(history: History, earlier: ModelCall, later: ModelCall) -> bool:
    reply = reply_of(history, earlier)
    is_sound = (reply.get("text") or reply.get("calls")) and not reply.get("stop")
    return bool(is_sound and earlier.answer and earlier.answer.seq < later.event.seq)
