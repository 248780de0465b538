"""Where a model's replies come from."""

from collections.abc import Callable
from typing import Any

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.web import Request, Response
from scrimmage.wire.model import Prompt, Reply

Play = Callable[[Prompt], Any]
"""Returns a reply as a scenario would write it (text, or a map with `say`, `call` or `calls`), or None for none."""


class Unanswerable(Exception):
    """Why a request gets no reply, and the check that this fails."""

    def __init__(self, message: str, check: str = "script") -> None:
        super().__init__(message)
        self.check = check


class Unscripted(Unanswerable):
    """Nothing in the script is for the request."""


class LeftOpen(Unanswerable):
    """An entry of the script leaves the request to the improvising model."""


class Source:
    """A script, a cassette or a provider. Either method may raise `Unanswerable`."""

    mode = "script"

    async def answer(self, call: ModelExchange) -> Outcome:
        raise NotImplementedError

    def spoilt(self, call: ModelExchange, reply: Reply) -> None:
        """A fault gave the client this reply, which may come back in later requests."""

    def failed(self, call: ModelExchange) -> None:
        """A fault or a hang-up kept the client from its answer, whether or not this source was asked for one."""

    def repertoire(self, call: ModelExchange) -> list[Reply]:
        """All that it has for this agent to say, as far as that is known beforehand."""
        return []

    async def beside(self, provider: str, request: Request) -> Response | None:
        """The response on a route beside generation; None leaves it to the gateway's own."""
        return None
