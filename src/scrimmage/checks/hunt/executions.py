"""Each tool call, native or in text, with the time in which it could run and what was written meanwhile."""

import math
import re
from collections.abc import Iterator

from msgspec import Struct, field
from msgspec.json import encode

from scrimmage.history import Event, History
from scrimmage.history.flow.graph import flow
from scrimmage.history.handoffs import tool_target
from scrimmage.history.history import view
from scrimmage.history.messages import reply_of
from scrimmage.history.outside import OutsideCall, without_effect
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.history.payloads.watched import ObservedWrite
from scrimmage.history.tool_results import has_failed
from scrimmage.history.views import model_calls, tool_calls
from scrimmage.history.writes import is_bookkeeping, is_idempotent, outside_writes, reads_by_name
from scrimmage.text.terminal import one_line

_ACTION = re.compile(r"(?m)^\W*Action\W*:\W*(?!Final)([\w -]+)\W*\n\W*Action Input")
_CODE = re.compile(r"(?s)(?:<code>|```(?:py|python|tool_code)\n)(?!\s*final_answer).*?(\w+)\(")
_LOG_RECORD = re.compile(r".{0,60}\b(?:DEBUG|INFO|WARN(?:ING)?)\b")
_WIDTH = 100


class Execution(Struct, eq=False):
    tool: str
    args: bytes
    event: Event
    node: int
    """Of the request whose reply made the call."""
    talk: int
    until: float
    """The `seq` by which it was over."""
    had_result: bool
    writes: list[Event] = field(default_factory=list)
    """What was written while it was open, whatever other calls were open too."""

    def is_open_at(self, event: Event) -> bool:
        return self.event.seq < event.seq < self.until


@view
def executions(history: History) -> list[Execution]:
    found = sorted([*_native(history), *_in_text(history)], key=lambda one: one.event.seq)
    for event in _writes(history, found):
        cause = event.get("cause")
        for one in found:
            if one.is_open_at(event) and cause in (None, one.event.seq) and not reads_by_name(one.tool):
                one.writes.append(event)
    return found


def open_at(history: History, event: Event) -> list[Execution]:
    return [one for one in executions(history) if one.is_open_at(event)]


def lasting_writes(history: History) -> list[OutsideCall]:
    """Those that had an effect, and would have a further one if they were made again."""
    arrived = [one for one in outside_writes(history) if one.event.seq not in without_effect(history)]
    return [one for one in arrived if not is_idempotent(one)]


def called_in(text: str) -> list[str]:
    """The tools that a reply calls in one of the usual formats of text."""
    return [tool.strip() for tool in _ACTION.findall(text) or _CODE.findall(text)]


def described(write: Event) -> str:
    return one_line(write.get("text") or write.get("path"), _WIDTH)


def _native(history: History) -> Iterator[Execution]:
    numbers = {call.event.seq: number for number, call in enumerate(model_calls(history))}
    handoffs = {tool for improvised in ObservedImprovisation.all(history) for tool in improvised.handoffs}
    for use in tool_calls(history):
        call = use.call
        number = numbers.get(call.request or 0)
        passes_on = call.tool in handoffs or tool_target(call.tool, call.args)
        if number is None or call.hosted or call.is_spoilt or passes_on:
            continue
        if use.result and has_failed(use.result):  # To try a failed call again is right.
            continue
        until = use.returned.seq if use.returned else _next_request(history, number)
        talk = flow(history).talk_of(number)
        yield Execution(call.tool, encode(call.args, order="sorted"), use.event, number, talk, until, bool(use.result))


def _in_text(history: History) -> Iterator[Execution]:
    """A script does not say which of its texts are calls, so the usual formats are known by sight."""
    improvised = {one.request: one for one in ObservedImprovisation.all(history)}
    nodes = flow(history).nodes
    for number, call in enumerate(model_calls(history)):
        reply = reply_of(history, call)
        if not (call.answer and call.reply) or call.reply.fault or reply.get("calls"):
            continue
        text = reply.get("text", "")
        if known := improvised.get(call.event.seq):
            tools = [tool for tool in known.calls if tool not in known.handoffs]
        else:
            tools = called_in(text)
        if tools:
            talk = flow(history).talk_of(number)
            had_result = any(number in node.sources for node in nodes if node.talk == talk)
            until = _next_request(history, number)
            yield Execution(tools[0], text.encode(errors="replace"), call.answer, number, talk, until, had_result)


def _next_request(history: History, number: int) -> float:
    calls = model_calls(history)
    nodes = flow(history).nodes
    answer = calls[number].answer or calls[number].event
    later = (call.event.seq for call, node in zip(calls, nodes, strict=False) if node.talk == nodes[number].talk)
    return next((seq for seq in later if seq > answer.seq), math.inf)


def _writes(history: History, all_of_them: list[Execution]) -> list[Event]:
    """A file that also changes while no tool runs, or that tells of a call by its id, is the framework's own."""
    first = min((one.event.seq for one in all_of_them), default=0)
    ids = [use.call.id for use in tool_calls(history) if use.call.id]
    frameworks = set()
    for event, write in ObservedWrite.each(history):
        text = history.content(write.content) or ""
        is_between_calls = event.seq > first and not any(one.is_open_at(event) for one in all_of_them)
        is_a_log = is_bookkeeping(write.path) or _LOG_RECORD.match(text)
        if is_between_calls or is_a_log or not text or any(id in text for id in ids):
            frameworks.add(write.path)
    files = [event for event, write in ObservedWrite.each(history) if write.path not in frameworks]
    return [*files, *(one.event for one in lasting_writes(history))]
