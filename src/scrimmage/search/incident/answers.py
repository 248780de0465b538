"""HTTP and MCP calls with what answered them, as the `outside` and the `mcp` of a scenario."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.history.outside import OutsideCall, outside_calls
from scrimmage.history.payloads.outside import HttpReplied, HttpRequested, McpCalled, McpReturned
from scrimmage.scenario.answers import Answer, When
from scrimmage.scenario.mcp import ToolAnswer
from scrimmage.scenario.outside import HttpAnswer, is_loopback
from scrimmage.text import volatile
from scrimmage.text.json_text import as_text
from scrimmage.traces.attributes import first

A = TypeVar("A", bound=Answer)

_CHANGING = volatile.any_of(
    volatile.UUID, volatile.ISO_DATE, volatile.UNIX_MOMENT, volatile.hex_id(24), volatile.REDACTION, volatile.RUN_FOLDER
)
_NOT_KEPT = re.compile(r"\(\d+ bytes(, too many to keep| of binary data, with checksum \w+)\)")
_REDIRECTS = range(300, 400)
_NOT_THE_SCENARIOS = ("server", "cassette", "improvised")


def answer_with(body: Any, status: int = 200) -> HttpAnswer:
    if body is None or isinstance(body, str):
        return HttpAnswer(status=status, body=body)
    return HttpAnswer(status=status, json=body)


def addresses_for(
    answered: Iterable[tuple[HttpRequested, HttpAnswer]], checks_bodies: bool = False
) -> dict[str, list[HttpAnswer]]:
    """With `checks_bodies`, an answer is only for a call that sends what this one did."""
    by_address = defaultdict(list)
    for call, answer in answered:
        body = None if call.content else call.body  # The event has only the start of a long one.
        by_address[_address(call)].append(({"query": call.query, "body": body}, answer))
    return {address: told_apart(asked, "body" if checks_bodies else "") for address, asked in by_address.items()}


def in_common(call: HttpRequested, again: HttpRequested) -> HttpRequested:
    """The same call of two runs, without what differs between them, such as a nonce."""
    steps = zip(call.path.split("/"), again.path.split("/"), strict=False)
    path = "/".join(step if step == other else "*" for step, other in steps)
    return replace(call, path=path, query=_shared(call.query, again.query), body=_shared(call.body, again.body))


def _shared(part: Any, other: Any) -> Any:
    if isinstance(part, dict):
        return {key: _shared(value, first(other, key)) for key, value in part.items()}
    return part if part == other else None


def wider_addresses(call: HttpRequested) -> list[str]:
    """Those of its path, of its neighbours, and of its host."""
    address = _address(call)
    return [f"{address}*", f"{address.rpartition('/')[0]}/*", f"{address.partition('/')[0]}/*"]


def told_apart(asked: Sequence[tuple[dict[str, Any], A]], checked: str = "") -> list[A]:
    """Each answer is for the fields in which its call differs from the others. Calls that are alike take turns.

    The `checked` part of a call counts whole.
    """
    is_one_answer = all(answer == asked[0][1] for _, answer in asked)
    others = [] if is_one_answer else [parts for parts, _ in asked]
    answers = [replace(answer, when=_when(parts, others, checked)) for parts, answer in asked]
    kept: list[A] = []
    for answer in reversed(answers):  # The last of a sequence is given for ever.
        later = [other for other in kept if other.when == answer.when]
        if later != [answer]:
            kept.insert(0, answer)
    return sorted(kept, key=lambda answer: -len(repr(answer.when)))  # One that asks for less would fit the others too.


def http_answers(history: History) -> Iterator[tuple[HttpRequested, HttpAnswer | None]]:
    """Those that the scenario did not give itself. None where the history lacks a part that matters."""
    for made in _real(history):
        if isinstance(made.call, HttpRequested) and isinstance(made.ending, HttpReplied):
            reply = made.ending
            body = history.content(reply.content) if reply.content else reply.body
            is_whole = reply.status not in _REDIRECTS and not _NOT_KEPT.fullmatch(as_text(body))
            yield made.call, answer_with(body, reply.status) if is_whole else None


def mcp_answers(history: History) -> dict[str, dict[str, list[ToolAnswer]]]:
    """By server and by tool, as for `http_answers`."""
    asked: dict[str, dict[str, list[tuple[dict[str, Any], ToolAnswer]]]] = defaultdict(lambda: defaultdict(list))
    for made in _real(history):
        if isinstance(made.call, McpCalled) and isinstance(made.ending, McpReturned):
            text = history.content(made.ending.content) or made.ending.result
            answer = ToolAnswer(error=text) if made.ending.is_error else ToolAnswer(returns=text)
            asked[made.call.server][made.call.tool].append(({"args": made.call.args}, answer))
    return {server: {tool: told_apart(calls) for tool, calls in tools.items()} for server, tools in asked.items()}


def _real(history: History) -> Iterator[OutsideCall]:
    for made in outside_calls(history):
        if made.ending and made.ending.answered_by in _NOT_THE_SCENARIOS and not made.ending.fault:
            yield made


def _address(call: HttpRequested) -> str:
    port = f":{urlsplit(call.url).port}" if is_loopback(call.host) else ""
    path = re.sub(r"[\s?[*]+", "*", _CHANGING.sub("*", unquote(call.path)))
    return f"{call.method} {call.host}{port}{path}"


def _when(parts: dict[str, Any], others: list[dict[str, Any]], checked: str) -> When | None:
    rivals = {name: [None] if name == checked else [other[name] for other in others] for name in parts}
    fields = {name: _own(part, rivals[name]) for name, part in parts.items()}
    given = {name: part for name, part in fields.items() if part not in (None, {})}
    return When(**given) if given else None


def _own(part: Any, others: list[Any]) -> Any:
    """What of it is not the same in all, and will be the same in the next run."""
    if isinstance(part, dict):
        own = {key: _own(value, [first(other, key) for other in others]) for key, value in part.items()}
        return {key: value for key, value in own.items() if value not in (None, {})}
    is_telling = any(other != part for other in others) and not _CHANGING.search(str(part))
    return part if is_telling else None
