"""What an agent's terminal shows: the events about it, as lines for a person."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from scrimmage.history import Event
from scrimmage.text.terminal import printable

PLAIN, BOLD, DIM, RED, GREEN, YELLOW, CYAN = 0, 1, 2, 31, 32, 33, 36
_MAX_LINES, _MAX_CHARS = 12, 1000
_COLOURS = {"task.completed": GREEN, "review.approved": GREEN, "verify.passed": GREEN, "done.claimed": GREEN}
_COLOURS |= dict.fromkeys(("review.rejected", "action.refused", "verify.failed", "observed.failure"), RED)
_COLOURS |= {"fault.injected": RED}
_DETAILS = ("role", "backend", "model", "do", "action", "reason", "summary", "feedback", "message", "to", "path")
_WRAPPING = re.compile(r"<system-reminder>.*|</?untrusted_context>|\A(?:Chunk ID|Wall time):.*?\nOutput:\n", re.DOTALL)
"""What coding agents put round a tool's result for the model's sake."""


def paint(colour: int, mark: str, text: str) -> str:
    """Whole lines, each coloured by itself so that a player can put a name before it."""
    lines = text[:_MAX_CHARS].strip("\n").splitlines() or [""]
    if len(lines) > _MAX_LINES or len(text) > _MAX_CHARS:
        lines = [*lines[:_MAX_LINES], "…"]
    marks = [mark, *[" " * len(mark)] * len(lines)]
    return "".join(f"\x1b[{colour}m{lead}{printable(line)}\x1b[0m\n" for lead, line in zip(marks, lines, strict=False))


def call(tool: str, args: Any) -> str:
    return paint(CYAN, "● ", f"{tool} {_plain(args)}")


class Screens:
    def __init__(self, roster: Collection[str]) -> None:
        self._roster = set(roster)
        self._prompts: dict[str, str] = {}

    def show(self, event: Event) -> Iterator[tuple[str, str]]:
        """Each agent whose screen the event changes, with what is added to it."""
        if event.type == "agent.joined" and event.agent and event.data.get("backend"):
            self._roster.add(event.agent)
        if event.type == "message.sent":
            to = event.data.get("to")
            for reader in to if isinstance(to, list) else [to]:
                if isinstance(reader, str) and reader in self._roster:
                    yield reader, paint(BOLD, "> ", f"{event.agent}: {event.data.get('text', '')}")
        if event.agent and event.agent != "board" and (text := self._own(event, event.agent)):
            yield event.agent, text

    def _own(self, event: Event, agent: str) -> str:
        data = event.data
        match event.type:
            case "model.requested":
                # A roster's prompts are its mail, which is shown already.
                text = str(data.get("text") or "") if data.get("lane") != "side" and agent not in self._roster else ""
                if text and text != self._prompts.get(agent):
                    self._prompts[agent] = text
                    return paint(BOLD, "> ", text)
                return ""
            case "model.replied":
                return paint(PLAIN, "", str(data["text"])) if data.get("text") else ""
            case "model.failed":
                return paint(RED, "✗ ", f"the model failed: {data.get('status') or ''} {data.get('message') or ''}")
            case "tool.called":
                return call(str(data.get("tool")), data.get("args"))
            case "tool.returned":
                result = _WRAPPING.sub("", str(data.get("result") or "")).strip()
                return paint(RED if data.get("is_error") else DIM, "  ⎿ ", _plain(result))
            case "process.exited" if data.get("exit_code"):
                return paint(DIM if data.get("stopped") else RED, "— ", f"exited with code {data['exit_code']}")
            case "process.started" | "process.exited" | "message.read" | "turn.started":
                return ""
        details = _plain({key: data[key] for key in _DETAILS if data.get(key)})
        return paint(_COLOURS.get(event.type, YELLOW), "◆ ", " ".join(filter(None, [event.type, event.task, details])))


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
