"""The view that is drawn for an agent: the events about it, as lines for a person."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from scrimmage.history import Event
from scrimmage.history.outside_words import fate, is_outside, payload_of, subject
from scrimmage.history.payloads.models import ModelFailed, ModelReplied, ModelRequested, ToolCalled, ToolReturned
from scrimmage.history.payloads.outside import Call
from scrimmage.history.payloads.run import ProcessExited
from scrimmage.history.payloads.team import AgentJoined, MessageSent
from scrimmage.text.terminal import printable

PLAIN, BOLD, DIM, RED, GREEN, YELLOW, CYAN = 0, 1, 2, 31, 32, 33, 36
_COLOURS = {"task.completed": GREEN, "review.approved": GREEN, "verify.passed": GREEN, "done.claimed": GREEN}
_COLOURS |= dict.fromkeys(("review.rejected", "action.refused", "verify.failed", "observed.failure"), RED)
_COLOURS |= {"fault.injected": RED}
_DETAILS = ("role", "backend", "model", "do", "action", "reason", "summary", "feedback", "message", "to", "path")
_WRAPPING = re.compile(r"<system-reminder>.*|</?untrusted_context>|\A(?:Chunk ID|Wall time):.*?\nOutput:\n", re.DOTALL)
"""What coding agents put round a tool's result for the model's sake."""


def paint(colour: int, mark: str, text: str) -> str:
    """Whole lines, each coloured by itself so that a player can put a name before it."""
    lines = text.strip("\n").splitlines() or [""]
    marks = [mark, *[" " * len(mark)] * len(lines)]
    return "".join(f"\x1b[{colour}m{lead}{printable(line)}\x1b[0m\n" for lead, line in zip(marks, lines, strict=False))


def call(tool: str, args: Any) -> str:
    return paint(CYAN, "● ", f"{tool} {_plain(args)}")


class Screens:
    def __init__(self, roster: Collection[str]) -> None:
        self._roster = set(roster)
        self._prompts: dict[str, str] = {}

    def show(self, event: Event, whole_text: str = "") -> Iterator[tuple[str, str]]:
        """Each agent whose view the event adds to, with the lines. The event holds only the start of `whole_text`."""
        if event.type == AgentJoined.TYPE and event.agent and AgentJoined.of(event).backend:
            self._roster.add(event.agent)
        if event.type == MessageSent.TYPE:
            message = MessageSent.of(event)
            for reader in message.recipients:
                if reader in self._roster:
                    yield reader, paint(BOLD, "> ", f"{event.agent}: {message.text}")
        if event.agent and event.agent != "board":
            text = self._own(event, event.agent, whole_text)
            if text:
                yield event.agent, text

    def _own(self, event: Event, agent: str, whole_text: str) -> str:
        if is_outside(event):
            return self._outside(event)
        match event.type:
            case ModelRequested.TYPE:
                return self._new_prompt(ModelRequested.of(event), agent, whole_text)
            case ModelReplied.TYPE:
                text = whole_text or ModelReplied.of(event).text
                return text and paint(PLAIN, "", text)
            case ModelFailed.TYPE:
                failure = ModelFailed.of(event)
                return paint(RED, "✗ ", f"the model failed: {failure.status or ''} {failure.message}")
            case ToolCalled.TYPE:
                called = ToolCalled.of(event)
                return call(called.tool, called.args)
            case ToolReturned.TYPE:
                returned = ToolReturned.of(event)
                result = _WRAPPING.sub("", whole_text or returned.result).strip()
                return paint(RED if returned.is_error else DIM, "  ⎿ ", _plain(result))
            case ProcessExited.TYPE:
                exited = ProcessExited.of(event)
                if not exited.exit_code:
                    return ""
                return paint(DIM if exited.stopped else RED, "— ", f"exited with code {exited.exit_code}")
            case "process.started" | "message.read" | "turn.started":
                return ""
        details = _plain({key: event.data[key] for key in _DETAILS if event.data.get(key)})
        return paint(_COLOURS.get(event.type, YELLOW), "◆ ", " ".join(filter(None, [event.type, event.task, details])))

    def _outside(self, event: Event) -> str:
        """With no bodies, since the tool call and its result mostly say the same."""
        payload = payload_of(event)
        if isinstance(payload, Call):
            return paint(DIM, "  → ", subject(payload))
        return paint(RED if payload.is_failure else DIM, "  ← ", f"{subject(payload)}: {fate(payload)}")

    def _new_prompt(self, request: ModelRequested, agent: str, whole_text: str) -> str:
        if agent in self._roster:  # Its prompts are its mail, which is shown already.
            return ""
        text = whole_text or request.text
        if request.lane == "side" or text in ("", self._prompts.get(agent)):
            return ""
        self._prompts[agent] = text
        return paint(BOLD, "> ", text)


def _plain(value: Any) -> str:
    """Data without JSON's braces and quotes."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return _plain(json.loads(value))
        except (ValueError, RecursionError):
            return value
    if isinstance(value, dict):
        return "  ".join(f"{key}: {_plain(item)}" for key, item in value.items() if item not in (None, "", [], {}))
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return "" if value is None else str(value)
