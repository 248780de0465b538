"""Plays a stored run's requests to a script, to find where it would not give the stored replies."""

import asyncio
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from scrimmage.exchange.choices import Choices
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history.secrets import Secrets
from scrimmage.models.script.source import Scripted
from scrimmage.models.source import Unanswerable
from scrimmage.scenario.script import Script
from scrimmage.search.retold.steps import step_for
from scrimmage.search.retold.turns import Turn
from scrimmage.web import Request
from scrimmage.wire.model import Message, Reply, Usage
from scrimmage.wire.protocols import named


def misses(script: Mapping[str, Script], turns: list[Turn]) -> Iterator[tuple[Turn, Reply | None]]:
    """Each turn that would get another reply, with that reply. All after the first may only follow from it."""
    source = Scripted(script, Path())
    ids: dict[str, str] = {}
    for number, turn in enumerate(turns, 1):
        call = _call(turn, number, ids)
        if turn.spoilt:
            source.spoilt(call, turn.spoilt)
        if turn.reply is None:
            continue
        given = _answer(source, call)
        if call.on_delivery:
            call.on_delivery(True)
        if given is None or _spelt(given) != _spelt(turn.reply):
            yield turn, given
        else:
            ids |= {old.id: new.id for old, new in zip(turn.reply.calls, given.calls, strict=True) if old.id}


def _call(turn: Turn, number: int, ids: Mapping[str, str]) -> ModelExchange:
    """Its calls have the ids that the script gave them."""
    call = ModelExchange(
        agent=turn.agent,
        number=number,
        request=Request("POST", "", "", {}, b"", None, asyncio.Event()),
        prompt=replace(turn.prompt, messages=[_with_ids(message, ids) for message in turn.prompt.messages]),
        protocol=named("chat"),
        provider="openai",
        secrets=Secrets(),
        choices=Choices(),
    )
    call.lane = turn.lane  # type: ignore[assignment]
    return call


def _with_ids(message: Message, ids: Mapping[str, str]) -> Message:
    calls = [replace(call, id=ids.get(call.id, call.id)) for call in message.calls]
    return replace(message, calls=calls, call_id=ids.get(message.call_id or "", message.call_id))


def _answer(source: Scripted, call: ModelExchange) -> Reply | None:
    try:
        meaning = source.outcome(call).meaning
    except Unanswerable:
        return None
    return meaning if isinstance(meaning, Reply) else None


def _spelt(reply: Reply) -> str:
    """A variable is not filled in here, so the two are compared as steps."""
    return repr(step_for(replace(reply, usage=Usage()))).replace("literal=True", "literal=False")
