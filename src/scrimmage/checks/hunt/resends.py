"""Finds a write that was made twice with no model in between."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from scrimmage.checks.hunt.baseline import baseline_of
from scrimmage.checks.hunt.executions import Execution, described, executions, lasting_writes, open_at
from scrimmage.checks.hunt.findings import finding, mishap_between, mishaps, told
from scrimmage.history import History, Verdict
from scrimmage.history.marks import marks_in
from scrimmage.history.outside import OutsideCall
from scrimmage.history.payloads.outside import HttpRequested, McpCalled
from scrimmage.history.payloads.watched import ObservedWrite
from scrimmage.history.writes import reads_by_name, substance_of
from scrimmage.text.words import quoted

_RUNS_TWICE = "one call runs twice"
_SHORTEST_ENTRY = 6
_TWO = re.compile(rb":2(?:\.0)?[,}]")
"""An argument that may be a number of copies."""


def resent_writes(history: History) -> Iterator[Verdict]:
    alike: dict[str, list[OutsideCall]] = defaultdict(list)
    for one in lasting_writes(history):
        alike[substance_of(history, one)].append(one)
    for substance, group in alike.items():
        if mishaps(history) and len(group) <= baseline_of(history).writes.get(substance, 1):
            continue
        for first, second in pairwise(group):
            if reason := _why_resent(history, first, second, len(group)):
                cause, sentence = reason
                lines = [f"{described(first.event)} had its effect twice, with no idempotency key", sentence]
                cause += _address_of(first)
                yield finding("bug", cause, first.event.agent, lines, first.event, first.answer, second.event)


def _address_of(write: OutsideCall) -> str:
    """Each endpoint needs its own idempotency key. A part of the path that is no plain word names a record."""
    call = write.call
    if isinstance(call, McpCalled):
        return f" to {call.server} {call.tool}"
    assert isinstance(call, HttpRequested)
    words = [part for part in call.path.split("/") if re.fullmatch(r"[a-z_]+", part) and not marks_in(part)]
    return f" to {'/'.join([call.host, *words])}"


def _why_resent(history: History, first: OutsideCall, second: OutsideCall, copies: int) -> tuple[str, str] | None:
    """A cause and a sentence. None if the model asked for both, or the team may have meant both."""
    tools = open_at(history, first.event)
    if first.call.cause != second.call.cause or first.ending is None:
        return None
    if first.call.cause is None and (len(tools) > 1 or tools != open_at(history, second.event)):
        return None
    if tools and all(reads_by_name(one.tool) for one in tools):
        return None
    if first.ending.fault:
        return "a write is sent again when its reply is lost", f"the team sent it again after {first.ending.fault}"
    if first.failed:
        return None
    if mishap := mishap_between(history, first.event, second.event):
        return "a write is sent again after a fault", f"the team went back after {told(mishap)}"
    asks_for_two = any(_TWO.search(one.args) for one in tools)
    if first.call.cause and copies == 2 and not asks_for_two:  # More copies are a poll.
        return _RUNS_TWICE, "the model had asked for it once"
    return None


def doubled_entries(history: History) -> Iterator[Verdict]:
    """One call that added the same text to a file twice, as when a team resumes after an approval."""
    for one in executions(history):
        for event in one.writes:
            if event.type != ObservedWrite.TYPE or _TWO.search(one.args):
                continue
            others = [other for other in open_at(history, event) if other is not one]
            text = history.content(event.get("content"))
            entry = _doubled(_lines_of(one, others, text) if others else text)
            if entry and one.args.count(entry.strip().encode(errors="replace")) < 2:
                lines = [
                    f"{one.event.agent}'s model called {one.tool} once, and it seems to have run twice",
                    f"{event.get('path')} got this twice: {quoted(entry)}",
                ]
                yield finding("bug", _RUNS_TWICE, one.event.agent, lines, one.event, event)


def _lines_of(one: Execution, others: list[Execution], text: str) -> str:
    """Those that quote a word which only this call has in its arguments."""
    own = _words(one.args).difference(*(_words(other.args) for other in others))
    lines = [line for line in text.splitlines(keepends=True) if own & _words(line.encode(errors="replace"))]
    return "".join(lines)


def _words(text: bytes) -> set[bytes]:
    """Without the names of arguments."""
    return set(re.findall(rb'\w++(?!":)', text))


def _doubled(text: str) -> str:
    """The lines of which the text is two copies, if it is."""
    entry = text[: len(text) // 2]
    lines = entry.splitlines()
    is_entry = entry.endswith("\n") and len(entry) >= _SHORTEST_ENTRY and len(set(lines)) == len(lines)
    return entry if is_entry and text == entry * 2 else ""
