"""Events joined into the things that they tell of. Each view is worked out once for a history: do not change it."""

from collections import defaultdict

from msgspec import Struct

from scrimmage.history.events import Event
from scrimmage.history.history import History, view
from scrimmage.history.lenient import convert_one
from scrimmage.history.payload import in_order
from scrimmage.history.payloads.exchange import FaultInjected, ObservedRefusal
from scrimmage.history.payloads.models import ModelFailed, ModelReplied, ModelRequested, ToolCalled, ToolReturned
from scrimmage.history.payloads.run import ProcessExited, RunStarted


@view
def run_info(history: History) -> RunStarted:
    """What `run.started` says. It is empty for a history that does not begin with one."""
    return convert_one(RunStarted, history.info)


class ModelCall(Struct, gc=False):
    """A request, with its reply or its failure if the run lasted until then."""

    event: Event
    request: ModelRequested
    answer: Event | None = None
    """The event of `reply` or of `failure`."""
    reply: ModelReplied | None = None
    failure: ModelFailed | None = None
    faults: tuple[FaultInjected, ...] = ()
    """Those that were injected at this request."""


@view
def model_calls(history: History) -> list[ModelCall]:
    """In the order of their requests. A team's own log may also hold replies that name no request."""
    return list(model_calls_by_request(history).values())


@view
def model_calls_by_request(history: History) -> dict[int | None, ModelCall]:
    """By the `seq` of the request, which is the `request` of a reply, a failure, a tool call or a fault."""
    calls: dict[int | None, ModelCall] = {
        event.seq: ModelCall(event, request) for event, request in ModelRequested.each(history)
    }
    for event, failure in ModelFailed.each(history):
        if call := calls.get(failure.request):
            call.answer = event
            call.failure = failure
    for event, reply in ModelReplied.each(history):
        if call := calls.get(reply.request):
            call.answer = event
            call.reply = reply
    for fault in FaultInjected.all(history):
        if call := calls.get(fault.request):
            call.faults += (fault,)
    return calls


class Conversation(Struct, gc=False):
    """One agent's calls that go back to the same first user message."""

    agent: str | None
    id: str | None
    calls: list[ModelCall]


@view
def conversations(history: History) -> list[Conversation]:
    """In the order in which they began."""
    grouped: dict[tuple[str | None, str | None], list[ModelCall]] = defaultdict(list)
    for call in model_calls(history):
        grouped[call.event.agent, call.request.conversation].append(call)
    return [Conversation(agent, id, calls) for (agent, id), calls in grouped.items()]


class ToolUse(Struct, gc=False):
    """A tool call, with its result if one was seen."""

    event: Event
    call: ToolCalled
    returned: Event | None = None
    """The event of `result`."""
    result: ToolReturned | None = None

    @property
    def injected(self) -> bool:
        return self.call.is_spoilt


@view
def tool_calls(history: History) -> list[ToolUse]:
    """A result belongs to the latest unanswered call with its id or, in a log without ids, of its tool."""
    uses = []
    waiting: dict[str, list[ToolUse]] = {}
    for event, payload in in_order(history, ToolCalled, ToolReturned):
        if isinstance(payload, ToolCalled):
            use = ToolUse(event, payload)
            uses.append(use)
            waiting.setdefault(payload.id or payload.tool, []).append(use)
        elif isinstance(payload, ToolReturned):
            key = payload.id or payload.tool
            if unanswered := waiting.pop(key, None):
                use = unanswered.pop()
                use.returned = event
                use.result = payload
            if unanswered:
                waiting[key] = unanswered
    return uses


@view
def refused_requests(history: History) -> set[int | None]:
    """The `seq` of each that the gateway turned away, as its provider would."""
    return {refusal.request for refusal in ObservedRefusal.all(history) if refusal.refused}


def exited_with_error(history: History) -> bool:
    """Whether the team's command did, be it by itself or because it was stopped."""
    return any(exited.exit_code for exited in ProcessExited.all(history) if exited.name == "main")
