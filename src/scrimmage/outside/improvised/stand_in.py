"""Answers an HTTP call with what the cassette has, with something plausible, or with a clean failure."""

from contextlib import suppress

from scrimmage.exchange.outside_exchange import OutsideExchange
from scrimmage.history.payloads.improvised import ObservedStandIn
from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import HttpCall
from scrimmage.outside.improvised.answers import plausible, unavailable
from scrimmage.outside.improvised.chores import chore_answer
from scrimmage.outside.recordings import Asked
from scrimmage.outside.tape import Player, Recorder
from scrimmage.outside.witness import Witness
from scrimmage.web import Response


class HttpStandIn:
    def __init__(self, witness: Witness, tape: Recorder | Player) -> None:
        self._witness = witness
        self._tape = tape

    def chore(self, call: HttpCall, asked: Asked) -> Response | None:
        """None unless the call is a library's own. Such a call is no exchange: nothing holds, spoils or counts it."""
        made_up = chore_answer(call)
        if made_up is None:
            return None
        recorded = self._recorded(asked)
        self._witness.stood_in(ObservedStandIn("http", call.host, _how(recorded, made_up), chore=True))
        return recorded or made_up

    def answer(self, exchange: OutsideExchange, call: HttpCall, asked: Asked) -> Response:
        recorded = self._recorded(asked)
        response = recorded or plausible(call, asked) or unavailable()
        exchange.answered_by = "cassette" if recorded else "improvised"
        stand_in = ObservedStandIn("http", call.host, _how(recorded, response), exchange.seq)
        self._witness.stood_in(stand_in, exchange.agent)
        return response

    def _recorded(self, asked: Asked) -> Response | None:
        with suppress(Unanswerable):
            return self._tape.play("http", asked) if isinstance(self._tape, Player) else None
        return None


def _how(recorded: Response | None, response: Response) -> str:
    if recorded:
        return "recorded"
    return "plausible" if response.is_success else "failure"
