"""All that a real model may rightly do in answer to one request."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from typing import Literal, NamedTuple

from scrimmage.models.improvised.formats.format import TEXT, Shape
from scrimmage.models.improvised.offers import Offer, Purpose
from scrimmage.models.improvised.reading import Reading
from scrimmage.models.improvised.variations import Variation
from scrimmage.models.improvised.verdicts import leaning, means_the_end
from scrimmage.wire.writing import json_text

_MOST_OF_A_KIND = 6
_MOST_VARIATIONS = 40
_BATCH = 8
_ROOM_FOR_MORE = 150
_ROOM_FOR_A_BATCH = 1000
_ROOM_FOR_LENGTH = 2000
"""In tokens."""
_NAMES_A_TOOL = re.compile(r"[^=]*(tool|function|command|action|operation)[^=]*=", re.IGNORECASE)
"""A field of an answer that the team may take for a call."""
_LAST_COMMAND = re.compile(r"\becho [A-Z_]*(?:COMPLETE|SUBMIT|FINAL|DONE|FINISH)[A-Z_]*\b")


class Part(NamedTuple):
    """A call of a tool, or an answer in text."""

    subject: Offer | Shape
    variation: Variation = Variation()

    @property
    def tool(self) -> str:
        return self.subject.name if isinstance(self.subject, Offer) else ""

    @property
    def label(self) -> str:
        return f"{self.tool} for {self.variation.target}" if self.variation.target else self.tool


class Move(NamedTuple):
    name: str
    """It follows an agent's name in a sentence."""
    boldness: int
    parts: tuple[Part, ...] = ()
    dress: Literal["", "text", "thinking", "fence", "preamble", "verdict"] = ""
    """What comes beside the calls, or around the answer."""
    words: str = ""
    """The whole answer, unless it is a `verdict` beside an invented one. With no parts, it is the whole reply."""
    signs_off: bool = False
    """It runs the command with which the prompt says to end."""

    def has(self, purpose: Purpose) -> bool:
        return any(offer.purpose == purpose for offer in self.offers)

    @property
    def offers(self) -> list[Offer]:
        return [part.subject for part in self.parts if isinstance(part.subject, Offer)]

    @property
    def target(self) -> str:
        return self.parts[0].variation.target if self.parts else ""

    @property
    def ends(self) -> bool:
        """Whether it leaves nothing for a tool or another agent to do."""
        is_only_an_end = all(offer.purpose in ("answer", "finish") for offer in self.offers)
        return self.signs_off or (is_only_an_end and not self.target)


def moves_for(reading: Reading) -> dict[str, Move]:
    """By name, the plainest first."""
    calls = list(_plain_calls(reading))
    answers = list(_answers(reading))
    plain = [Move(f"calls {part.label}", 1, (part, *_after(part, answers, reading))) for part in calls]
    found = chain(answers, _signing_off(reading), plain, _bolder_calls(reading, calls))
    moves: dict[str, Move] = {}
    for move in sorted(found, key=lambda move: move.boldness):
        moves.setdefault(move.name, move)
    return moves


def saying(word: str) -> Move:
    """An approval is the bare word, since teams compare the whole reply with it."""
    return Move(f"says {word}", 1, (Part(TEXT),), "" if leaning(word) == 1 else "verdict", word)


def _answers(reading: Reading) -> Iterator[Move]:
    carriers = [offer for offer in reading.callable if offer.purpose == "answer" and not reading.forbidden_in(offer)]
    for place, carrier in enumerate(carriers):
        yield from _answers_in(carrier, f"answers through {carrier.name}" if place else "answers", reading)
    if reading.must_call:
        return
    shape = reading.shapes[0]
    if carriers:
        if not reading.calling:
            yield Move("answers in text", 2, (Part(shape),))
        return
    if reading.forbidden_in(shape):
        return
    yield from _answers_in(shape, "answers", reading)
    for verdict in map(saying, reading.verdicts[:_MOST_OF_A_KIND]):
        yield verdict
        if verdict.dress:
            yield verdict._replace(name=f"says only {verdict.words}", boldness=2, dress="")
        else:
            yield verdict._replace(name=f"{verdict.name}, with text", boldness=2, dress="verdict")
    if reading.permission.sandboxed:  # The team is there to run it.
        yield from (Move("writes code", 2, (Part(other),)) for other in reading.shapes[1:] if other.name == "block")
    if shape.name == "json" and shape.write is json_text and reading.prompt.schema is None and not reading.calling:
        yield Move("answers in a code fence", 3, (Part(shape),), "fence")
        yield Move("answers after a sentence", 3, (Part(shape),), "preamble")


def _after(call: Part, answers: list[Move], reading: Reading) -> tuple[Part, ...]:
    """No result of a hosted tool comes from the client, so the model goes on to its answer."""
    if not _offer(call).tool.hosted:
        return ()
    return answers[0].parts if answers else (Part(reading.shapes[0]),)


def _signing_off(reading: Reading) -> Iterator[Move]:
    named = _LAST_COMMAND.search(f"{reading.context.instructions}\n{reading.context.request}")
    if named is None:
        return
    subjects: Sequence[Offer | Shape] = reading.callable if reading.offers else reading.shapes[:1]
    for subject in subjects:
        for path in reading.form(subject).commands[:1]:
            part = Part(subject, Variation(fixed=((path, named[0]),)))
            yield Move(f"runs {named[0]}", 1, (part,), signs_off=True)


def _answers_in(subject: Offer | Shape, verb: str, reading: Reading) -> Iterator[Move]:
    form = reading.form(subject)
    if isinstance(subject, Shape) and subject.name in ("speaker", "choice"):
        for option in subject.schema["enum"]:
            target = option if subject.name == "speaker" and not means_the_end(option) else ""
            variation = Variation(fixed=(((), option),), target=target)
            yield Move(f"{'chooses' if target else 'says'} {option}", 1, (Part(subject, variation),))
        return
    yield Move(verb, 1, (Part(subject),))
    for variation in form.targets:
        yield Move(f"chooses {variation.target}", 1, (Part(subject, variation),))
    for variation in form.others[:_MOST_VARIATIONS]:
        may_be_a_call = variation.is_reshaped or _NAMES_A_TOOL.match(variation.label)
        if reading.permission.sandboxed or not may_be_a_call:
            yield Move(f"{verb} with {variation.label}", variation.boldness, (Part(subject, variation),))
    if reading.limits.thinks:
        yield Move(f"{verb}, with thinking", 2, (Part(subject),), "thinking")
    if subject == TEXT and _has_room(reading, _ROOM_FOR_LENGTH):
        yield Move(f"{verb} at length", 3, (Part(subject, Variation(manner="long")),))


def _plain_calls(reading: Reading) -> Iterator[Part]:
    for offer in reading.callable:
        if offer.purpose == "answer":
            continue
        form = reading.form(offer)
        if offer.passes_work and form.targets:
            yield from (Part(offer, variation) for variation in form.targets)
        elif not (offer.passes_work and form.lacks_target):  # No real model would make up a colleague.
            yield Part(offer)


def _bolder_calls(reading: Reading, calls: list[Part]) -> Iterator[Move]:
    firsts = list({part.tool: part for part in reversed(calls)}.values())[::-1]
    own = [part for part in firsts if not _offer(part).tool.hosted]
    work = [part for part in own if _offer(part).purpose in ("work", "delegation")]
    handoffs = [part for part in calls if _offer(part).purpose == "handoff"]
    few = work[: _MOST_OF_A_KIND - 2] + handoffs[:2]

    if reading.may_call_several and _has_room(reading, _ROOM_FOR_MORE):
        yield from _parallel(reading, [part for part in calls if part.tool in {one.tool for one in work}], handoffs)
    # A model that is made to call, or to fit a schema, says nothing beside it.
    if not (reading.must_call or reading.calling or reading.prompt.schema is not None):
        yield from (Move(f"calls {part.label}, with text", 2, (part,), "text") for part in few)
    if reading.limits.thinks:
        yield from (Move(f"calls {part.label}, with thinking", 2, (part,), "thinking") for part in few)
    called = {call.name for message in reading.prompt.messages for call in message.calls}
    again = [part for part in work if part.tool in called]
    yield from (Move(f"calls {part.label} again", 2, (part,)) for part in again[:_MOST_OF_A_KIND])

    # Each tool gets its first variation before any gets its second.
    varied = chain.from_iterable(zip_longest(*(_varied(reading, part) for part in own)))
    yield from islice(filter(None, varied), _MOST_VARIATIONS)


def _parallel(reading: Reading, work: list[Part], handoffs: list[Part]) -> Iterator[Move]:
    mixed = [(tool, handoff) for handoff in handoffs[:2] for tool in work[:3]]
    pairs = [
        *islice(pairwise(work), _MOST_OF_A_KIND),
        *mixed,
        *((handoff, tool) for tool, handoff in mixed),
        *islice(pairwise(handoffs), _MOST_OF_A_KIND),
    ]
    for first, second in pairs:
        yield Move(f"calls {first.label} and {second.label} at once", 2, (first, second))
    repeatable = [part for part in work if reading.form(part.subject).can_differ]
    for part in repeatable[:_MOST_OF_A_KIND]:
        yield Move(f"calls {part.label} twice at once", 2, (part, part))
    if _has_room(reading, _ROOM_FOR_A_BATCH):  # More than a window of messages or a pool of workers may hold.
        for part in repeatable[:2]:
            yield Move(f"calls {part.label} {_BATCH} times at once", 2, (part,) * _BATCH)


def _varied(reading: Reading, part: Part) -> Iterator[Move]:
    for other in reading.form(part.subject).others:
        variation = other._replace(fixed=part.variation.fixed + other.fixed, target=part.variation.target)
        yield Move(f"calls {part.label} with {other.label}", other.boldness, (Part(part.subject, variation),))


def _offer(part: Part) -> Offer:
    assert isinstance(part.subject, Offer)
    return part.subject


def _has_room(reading: Reading, tokens: int) -> bool:
    return (reading.prompt.max_tokens or tokens) >= tokens
