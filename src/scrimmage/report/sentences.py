"""What an event says beyond its type and agent, in a few words."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from scrimmage.history import Event, History
from scrimmage.history.outside_words import carried, credit, fate, is_outside, payload_of, subject
from scrimmage.history.payload import Payload
from scrimmage.history.payloads.exchange import FaultInjected, ObservedRefusal, ObservedTurn
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.history.payloads.models import ModelFailed, ModelReplied, ModelRequested, ToolCalled, ToolReturned
from scrimmage.history.payloads.outside import Call
from scrimmage.history.payloads.run import (
    ObservedFailure,
    ObservedWarning,
    ProcessExited,
    ProcessLeaked,
    ProcessStarted,
    RunFinished,
    RunStarted,
)
from scrimmage.history.payloads.stack import StepFinished, StepStarted
from scrimmage.history.payloads.team import ActionRefused, MessageSent
from scrimmage.history.payloads.user import UserCancelled, UserLeft, UserPressed, UserTyped
from scrimmage.history.payloads.work import StateChanged, Verification, VerifyFailed, VerifyPassed
from scrimmage.text.json_text import as_json, as_text
from scrimmage.text.words import listing

P = TypeVar("P", bound=Payload)
Wording = Callable[[P], str | None]
"""It gives None if the payload holds something that it has no words for."""

UNKNOWN_AGENT = "(unknown)"
USER = "(user)"
_ECHOES = ("type", "event", "agent", "task", "task_id", "time", "ts", "timestamp")
"""A team's log line usually repeats what a timeline's other columns say."""


class _Sentence(NamedTuple):
    payload: type[Payload]
    needs: frozenset[str]
    wording: Wording[Any]


_SENTENCES: dict[str, _Sentence] = {}


def describe(event: Event, history: History | None = None) -> str:
    """With its history, an HTTP or MCP call names the tool that it was made for."""
    if is_outside(event):
        return _outside(event, history)
    text = _worded(event)
    if text is None:
        text = _fields(event.data, but=_ECHOES)
    return ": ".join(filter(None, [event.task, text]))


def shown_agent(event: Event) -> str | None:
    """Its agent, or a mark for the scripted user or an agent that nothing tells. None for the run's own events."""
    if event.agent is None and _is_about_a_call(event):
        return UNKNOWN_AGENT
    if event.source == "steps" and event.type.startswith("user."):
        return USER
    return event.agent


def _is_about_a_call(event: Event) -> bool:
    if event.type == FaultInjected.TYPE:
        return FaultInjected.of(event).request is not None
    if event.type == ObservedTurn.TYPE:
        return ObservedTurn.of(event).kind in ("http", "mcp")
    return is_outside(event)


def _outside(event: Event, history: History | None) -> str:
    """What may be long comes last, since a line is cut at its end."""
    payload = payload_of(event)
    if isinstance(payload, Call):
        return f"{subject(payload)} ({credit(payload, history)}) {carried(payload)}".rstrip()
    return f"{fate(payload)}: #{payload.request} {subject(payload)} {carried(payload)}".rstrip()


def _worded(event: Event) -> str | None:
    """A team's own log may use one of Scrimmage's types with other fields. Those are then listed as they are."""
    if event.type == StateChanged.TYPE and event.data.keys() >= {"from", "to"}:
        change = StateChanged.of(event)
        return f"{change.from_} → {change.to} {_fields(event.data, but=('from', 'to'))}"
    if event.type == UserCancelled.TYPE and event.source == "steps" and not event.data:
        return "ctrl-c"
    sentence = _SENTENCES.get(event.type)
    if sentence and event.data.keys() >= sentence.needs:
        return sentence.wording(sentence.payload.of(event))
    return None


def _fields(fields: dict[str, Any], but: tuple[str, ...] = ()) -> str:
    shown = {key: value for key, value in fields.items() if key not in but and value not in (None, "", [], {})}
    return " ".join(f"{key}={_value(value)}" for key, value in shown.items())


def _value(value: Any) -> str:
    bare = isinstance(value, str) and value.isprintable() and value and " " not in value
    return str(value) if bare else as_json(value)


def _quoted(text: str) -> str:
    return as_json(text) if text else ""


def _for(payload: type[Payload], *needs: str) -> Callable[[Wording[P]], Wording[P]]:
    """Registers the wording for the events of a type that have these fields."""

    def register(wording: Wording[P]) -> Wording[P]:
        _SENTENCES[payload.TYPE] = _Sentence(payload, frozenset(needs), wording)
        return wording

    return register


@_for(RunStarted, "name", "mode", "seed")
def _run_started(run: RunStarted) -> str:
    return f"{run.name} (models: {run.mode}, seed {run.seed})"


@_for(RunFinished, "reason")
def _run_finished(run: RunFinished) -> str:
    return f"{run.reason} {run.error or ''}"


@_for(ProcessStarted, "name", "command")
def _process_started(process: ProcessStarted) -> str:
    return f"{process.name}: {process.command}"


@_for(ProcessExited, "name", "exit_code")
def _process_exited(process: ProcessExited) -> str:
    how = " (stopped)" if process.stopped else ""
    return f"{process.name}: exit code {process.exit_code}{how}"


@_for(ObservedImprovisation, "move", "usual")
def _improvised(said: ObservedImprovisation) -> str:
    how = "as scripted" if said.scripted else "as usual" if said.usual else "for a change"
    return f"{said.move}, {how}"


@_for(ObservedTurn, "site", "waiting", "held")
def _turn(turn: ObservedTurn) -> str:
    held = f"held for {turn.held:g} s"
    if turn.hung_up:
        return f"the client of {turn.site} hung up, {held}"
    overtaken = list(takewhile(lambda site: site != turn.site, turn.waiting))
    return f"{turn.site} overtook {listing(overtaken)}" if overtaken else f"{turn.site} went in its turn, {held}"


@_for(FaultInjected, "do", "call")
def _injected(hit: FaultInjected) -> str | None:
    if hit.call is None:
        return None
    what = f"{hit.do} {hit.status}" if hit.status else hit.do
    return f"{what} at call {hit.call} {hit.label or ''}".rstrip()


@_for(ProcessLeaked, "command", "pid")
def _process_leaked(process: ProcessLeaked) -> str:
    return f"{process.command} (pid {process.pid})"


@_for(ObservedFailure, "check", "message")
def _failure(failure: ObservedFailure) -> str:
    return f"{failure.check}: {failure.message}"


@_for(ObservedRefusal, "rule", "meaning")
def _refusal(refusal: ObservedRefusal) -> str:
    answered = "" if refusal.refused else ", answered all the same"
    return f"{refusal.rule}{answered}: {refusal.meaning}"


@_for(ObservedWarning, "message")
def _warning(warning: ObservedWarning) -> str:
    return warning.message


@_for(VerifyPassed, "claim", "exit_code", "output")
@_for(VerifyFailed, "claim", "exit_code", "output")
def _verified(verification: Verification) -> str:
    last_line = verification.output.strip().rpartition("\n")[2]
    return f"the claim #{verification.claim}, exit code {verification.exit_code} {_quoted(last_line)}"


@_for(ModelRequested, "call", "model")
def _requested(request: ModelRequested) -> str:
    lane = "" if request.in_main_lane else f" ({request.lane})"
    return f"call {request.call} to {request.model}{lane} {_quoted(request.text)}"


@_for(ModelReplied, "call")
def _replied(reply: ModelReplied) -> str:
    fault = "" if reply.fault is None else f" (fault: {_value(reply.fault)})"
    stop = "" if reply.stop is None else f" (stop: {_value(reply.stop)})"
    return f"call {reply.call}{fault}{stop} {_quoted(reply.text)}"


@_for(ModelFailed, "call")
def _failed(failure: ModelFailed) -> str:
    if failure.hung_up:
        return f"call {failure.call}: the client hung up"
    return f"call {failure.call}: {failure.status or ''} {failure.message}"


@_for(ToolCalled, "tool", "args")
def _called(call: ToolCalled) -> str | None:
    if call.cut:
        return f"{call.tool}, cut at the token limit {_quoted(as_text(call.args))}"
    if not isinstance(call.args, dict):
        return None
    hosted = " (hosted)" if call.hosted else ""
    return f"{call.tool}({_fields(call.args)}){hosted}"


@_for(ToolReturned, "tool", "result")
def _returned(returned: ToolReturned) -> str:
    outcome = "failed:" if returned.is_error else "→"
    return f"{returned.tool} {outcome} {returned.result}"


@_for(MessageSent, "to", "text")
def _sent(message: MessageSent) -> str | None:
    if message.to is None:
        return None
    return f"to {', '.join(message.recipients)}: {_quoted(message.text)}"


@_for(ActionRefused, "action", "reason")
def _refused(refusal: ActionRefused) -> str:
    return f"{refusal.action}: {refusal.reason}"


@_for(StepStarted, "step", "do", "request")
def _step_started(step: StepStarted) -> str:
    request = _fields(step.request) if isinstance(step.request, dict) else _value(step.request)
    return f"{step.step} ({step.name or step.do}) {'' if step.request is None else request}".rstrip()


@_for(StepFinished, "step", "do", "ok", "reply")
def _step_finished(step: StepFinished) -> str:
    return f"{step.step} ({step.name or step.do}) {'done' if step.ok else 'failed'} {_quoted(step.reply)}".rstrip()


@_for(UserTyped, "text", "prompt")
def _typed(typed: UserTyped) -> str:
    return f"{as_json(typed.text)}{_at(typed.prompt)}"


@_for(UserPressed, "key", "prompt")
def _pressed(pressed: UserPressed) -> str:
    return f"{pressed.key}{_at(pressed.prompt)}"


@_for(UserCancelled, "request")
def _cancelled(cancelled: UserCancelled) -> str:
    return f"hung up on {cancelled.request}"


@_for(UserLeft, "prompt")
def _left(left: UserLeft) -> str:
    return f"had no more to say{_at(left.prompt)}"


def _at(prompt: str) -> str:
    return f" at {_quoted(prompt)}" if prompt else ""
