"""All that a team sent to its models, as a text to commit. It is the same in every run of the same program."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from scrimmage.history import History
from scrimmage.history.messages import messages_of, reply_of, system_of
from scrimmage.history.views import ModelCall, model_calls, run_info
from scrimmage.text.steadiness import steadied
from scrimmage.text.terminal import one_line, plain, printable

TITLE = "# What the team sends to its models. To rewrite this file: scrimmage run --update"
_INDENT = "  "
_WIDTH = 120
_SENTENCE_END = re.compile(r"(?<=[.!?;]) (?=\S)|(?<=\\n)(?=[^\s\\])|(?<=。)(?=\S)")


class Entry(NamedTuple):
    heading: str
    """The agent, and what the text is. It is not indented, so `git diff` shows it above each change."""
    lines: tuple[str, ...]


def written(entries: Iterable[Entry]) -> str:
    return "\n\n".join([TITLE, *("\n".join([heading, *lines]) for heading, lines in entries)]) + "\n"


def parsed(text: str) -> list[Entry]:
    """An editor or git may have changed the ends of its lines."""
    entries: list[tuple[str, list[str]]] = []
    for line in map(str.rstrip, text.removeprefix("\ufeff").split("\n")):
        if line and not line.startswith(" "):
            entries.append((line, []))
        elif entries:
            entries[-1][1].append(line)
    return [Entry(heading, _trimmed(lines)) for heading, lines in entries if ": " in heading and heading != TITLE]


def entries_of(history: History, folder: str, ignore: Sequence[str]) -> list[Entry]:
    """By agent. Whatever could have come in another order is sorted by its text."""
    started = run_info(history).started_at
    now = datetime.fromisoformat(started).timestamp() if started else 0
    # A coding agent's side requests, as for a title, may or may not be made before it exits.
    calls = [call for call in model_calls(history) if call.request.lane != "side"]
    replies = {reply_of(history, call).get("text", "").strip() for call in model_calls(history)}

    @cache
    def entry(agent: str, kind: str, text: str) -> Entry:
        steady = steadied(plain(text), now=now, folder=folder, ignore=ignore)
        return Entry(one_line(f"{agent}: {kind}"), _trimmed(_lines(steady)))

    entries: list[Entry] = []
    for agent, group in groupby(sorted(calls, key=_agent), key=_agent):
        own = list(group)
        systems = {system_of(history, call) for call in own} - {""}
        entries += sorted(entry(agent, "system prompt", system) for system in systems)
        tools = [tool for id in {call.request.tools for call in own} for tool in history.content(id) or ()]
        entries += sorted(entry(agent, f"tool {tool['name']}", _described(tool)) for tool in tools)
        talks = []
        for call in own:
            texts = _texts(messages_of(history, call), replies)
            talks.append(_results_sorted([entry(agent, kind, text) for kind, text in texts]))
        entries += [one for talk in sorted(talks) for one in talk]
    return list(dict.fromkeys(entries))


def _agent(call: ModelCall) -> str:
    return call.event.agent or "main"


def _described(tool: dict[str, Any]) -> str:
    parts = [tool.get("description", "").strip()]
    if tool.get("builtin"):
        parts.append(f"built in: {tool['builtin']}")
    if tool.get("parameters") is not None:
        parts.append(f"parameters: {json.dumps(tool['parameters'], indent=2, ensure_ascii=False)}")
    return "\n".join(filter(None, parts))


def _texts(messages: list[Any], replies: set[str]) -> Iterator[tuple[str, str]]:
    """What the model itself said is no prompt. What the program says in the model's name, as in an example, is."""
    tools: dict[str | None, str] = {}
    for message in messages:
        tools |= {call.get("id"): call.get("name") for call in message.get("calls", ())}
        text = message.get("text", "")
        if message["role"] == "tool":
            yield f"result of {tools.get(message.get('call_id'), 'a tool')}", text
        elif message["role"] != "assistant" or text.strip() not in {"", *replies}:
            yield f"{message['role']} message", text


def _results_sorted(talk: list[Entry]) -> list[Entry]:
    """Tools that run at once return in any order."""
    ordered = []
    for are_results, group in groupby(talk, key=lambda entry: ": result of " in entry.heading):
        entries = list(group)
        ordered += sorted(entries) if are_results else entries
    return ordered


def _lines(text: str) -> Iterator[str]:
    """A long line is broken after each sentence, so that a diff shows the one that changed."""
    for line in text.replace("\r\n", "\n").split("\n"):
        first, *rest = _SENTENCE_END.split(line) if len(line) > _WIDTH else [line]
        yield printable(_INDENT + first).rstrip()
        yield from (printable(f"{_INDENT}  … {sentence}").rstrip() for sentence in rest)


def _trimmed(lines: Iterable[str]) -> tuple[str, ...]:
    text = "\n".join(lines).strip("\n")
    return tuple(text.split("\n")) if text else ()
