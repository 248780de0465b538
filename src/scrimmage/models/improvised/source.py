"""Answers every request, with no script or around one."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history import Log
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.models.improvised.choosing import MoveChooser
from scrimmage.models.improvised.conversations import MOST_REPEATS, Conversations, request_key
from scrimmage.models.improvised.moves import Move, moves_for
from scrimmage.models.improvised.permission import Permission
from scrimmage.models.improvised.reading import Reading
from scrimmage.models.improvised.scripted import as_move, models_in, varied
from scrimmage.models.improvised.usual import Habits
from scrimmage.models.improvised.writing import Occasion, speech_for
from scrimmage.models.script.replies import reply_to
from scrimmage.models.source import LeftOpen, Source, Unanswerable, Unscripted
from scrimmage.text.words import listing
from scrimmage.web import Request, Response
from scrimmage.wire.limits import limits_of
from scrimmage.wire.model import Reply

NO_SANDBOX = "there is no sandbox"
_ALLOW = "name those that are safe to run in models: {allow_tools: [...]}"


class _Decision(Struct):
    move: Move
    is_usual: bool
    others: dict[str, int]
    occasion: Occasion
    repeats: int = 0


class Improvised(Source):
    """Its mode is `script`, since no provider speaks for it about what would be refused."""

    def __init__(
        self,
        log: Log,
        chooser: MoveChooser,
        permission: Permission,
        script: Source,
        cassette: Source | None = None,
        everywhere: bool = True,
    ) -> None:
        """Unless `everywhere`, it answers only what a rule of the script leaves to it."""
        self._log = log
        self._chooser = chooser
        self._permission = permission
        self._script = script
        self._cassette = cassette
        self._everywhere = everywhere
        self._conversations = Conversations()
        self._habits = Habits()
        self._decisions: dict[tuple[str, bool], _Decision] = {}
        """By the request, and by whether the script answered it. One may be used up by the time of a retry."""
        self._warned: set[str] = set()

    async def answer(self, call: ModelExchange) -> Outcome:
        if call.lane == "side":
            with suppress(LeftOpen):
                return await self._script.answer(call)
        given = await self._given(call)
        if given and not isinstance(given.meaning, Reply):
            return given
        scripted = given.meaning if given else None
        reading = Reading(call.prompt, limits_of(call.request.body), self._permission)
        call.withheld = reading.withheld
        key = request_key(call.agent, call.prompt), scripted is not None
        decision = self._decisions.get(key)
        if decision and decision.repeats < MOST_REPEATS:
            decision.repeats += 1
        else:
            repeats = decision.repeats if decision else 0
            decision = self._decisions[key] = self._decide(call, reading, scripted)
            decision.repeats = repeats
        self._record(call, reading, decision, is_scripted=bool(given and decision.is_usual))
        if given and decision.is_usual:
            return given
        return call.reply(self._reply(call, reading, decision, scripted))

    def spoilt(self, call: ModelExchange, reply: Reply) -> None:
        self._script.spoilt(call, reply)

    def failed(self, call: ModelExchange) -> None:
        self._script.failed(call)

    async def beside(self, provider: str, request: Request) -> Response | None:
        with suppress(Unanswerable):
            return await self._cassette.beside(provider, request) if self._cassette else None
        return None

    async def _given(self, call: ModelExchange) -> Outcome | None:
        """What the script or the cassette says."""
        try:
            outcome = await self._script.answer(call)
            if call.script_steps or call.lane == "main" or not self._everywhere:  # Any other is a stock reply.
                return outcome
        except LeftOpen:
            return None
        except Unscripted:
            if not self._everywhere:
                raise
        if self._cassette:
            with suppress(Unanswerable):
                outcome = await self._cassette.answer(call)
                # Written anew, since what a provider signed would not pass for ours when it comes back.
                return call.reply(replace(outcome.meaning, id="")) if isinstance(outcome.meaning, Reply) else outcome
        return None

    def _decide(self, call: ModelExchange, reading: Reading, scripted: Reply | None) -> _Decision:
        conversation = self._conversations.of(call.agent, call.prompt)
        repertoire = self._repertoire(call)
        if scripted:
            usual: Move | None = as_move(scripted, reading)
            is_varied = self._everywhere and self._chooser.varies_scripts
            moves = varied(moves_for(reading), scripted, repertoire, reading) if is_varied else {}
        else:
            moves = moves_for(reading)
            usual = self._habits.usual(reading, moves, conversation)
        if usual is None:
            tools = listing(reading.withheld) or "a tool that it does not offer"
            raise Unanswerable(
                f"{call.agent}'s request {call.number} demands a call of {tools}; with no sandbox, {_ALLOW}"
            )
        move = self._chooser.choose(reading, moves, usual, conversation)
        site = conversation.site(len(conversation.moves) + 1)
        occasion = Occasion(conversation.name, site, dict(conversation.uses), models_in(scripted, repertoire))
        self._habits.note(move, move is usual, conversation)
        others = {name: other.boldness for name, other in moves.items() if name not in (move.name, usual.name)}
        return _Decision(move, move is usual, others, occasion)

    def _repertoire(self, call: ModelExchange) -> Sequence[Reply]:
        if not self._everywhere:
            return []
        return [*self._script.repertoire(call), *(self._cassette.repertoire(call) if self._cassette else ())]

    def _reply(self, call: ModelExchange, reading: Reading, decision: _Decision, scripted: Reply | None) -> Reply:
        speech = speech_for(decision.move, reading, decision.occasion)
        wanted = {one.name for one in scripted.calls} if scripted else set()
        if scripted and wanted and wanted <= {use.name for use in speech.calls}:
            # The script knows its step by the ids, and goes on from there.
            return reply_to(call, speech, lambda place: f"{scripted.calls[0].id}v{place}")
        reply = reply_to(call, speech, lambda place: f"call_{call.seq}p{place}")
        if self._everywhere:
            self._script.spoilt(call, reply)
        if scripted:
            call.script_steps = ()
            if call.on_delivery:
                call.on_delivery(False)
                call.on_delivery = None
        return reply

    def _record(self, call: ModelExchange, reading: Reading, decision: _Decision, is_scripted: bool) -> None:
        event = ObservedImprovisation(
            request=call.seq,
            site=decision.occasion.site,
            move=decision.move.name,
            usual=decision.is_usual,
            moves=decision.others,
            format=reading.format,
            offers=[offer.name for offer in reading.offers],
            calls=[offer.name for offer in decision.move.offers],
            handoffs=[offer.name for offer in reading.offers if offer.passes_work],
            withheld=reading.withheld,
            scripted=is_scripted,
        )
        self._log.write(event, source="gateway", agent=call.agent)
        fresh = [name for name in reading.withheld if name not in self._warned]
        if fresh and self._everywhere:
            self._warned.update(fresh)
            self._log.warn(f"{NO_SANDBOX}, so the model makes up no call of {listing(fresh)}; {_ALLOW}")
