"""Requests that stay open while later steps are taken."""

import asyncio

from scrimmage.history import Log, TextMatcher
from scrimmage.history.payloads.user import UserCancelled
from scrimmage.sandbox.network import Network
from scrimmage.scenario.steps import Http
from scrimmage.stack.conversation.calls import Calls
from scrimmage.stack.conversation.printed import Printed
from scrimmage.stack.steps import http
from scrimmage.stack.steps.failure import StepFailed

_A_DAY = 86_400


class OpenRequest(http.Listener):
    def __init__(self, name: str, request: Http, network: Network, log: Log) -> None:
        self._name = name
        self._log = log
        self._body = Printed()
        self._answering = asyncio.ensure_future(http.send(network, request, _A_DAY, log.secrets, self))
        self._answering.add_done_callback(self._on_end)
        self._is_connected = False

    def connected(self) -> None:
        self._is_connected = True
        self._body.wake()

    def received(self, text: str) -> None:
        self._body.add(text)

    async def connection(self) -> None:
        while not (self._is_connected or self._answering.done()):
            await self._body.change()
        if not self._is_connected:
            await self.end()

    async def output(self, wanted: TextMatcher) -> str:
        """The line in which it is found. Of an event stream, that is the event's data."""
        while (found := self._body.take_line(wanted)) is None:
            if self._answering.done():
                await self.end()
                raise StepFailed(f"the reply to {self._name} has ended without {wanted.spelt}{self.last_printed}")
            await self._body.change()
        return found

    async def end(self) -> str:
        """The whole body."""
        await asyncio.wait([self._answering])
        if self._answering.cancelled():
            raise StepFailed(f"an earlier step hung up on {self._name}")
        return self._answering.result().body

    @property
    def is_open(self) -> bool:
        return not self._answering.done()

    async def close(self) -> None:
        self._answering.cancel()
        await asyncio.wait([self._answering])

    @property
    def last_printed(self) -> str:
        """The end of a sentence."""
        lines = self._log.secrets.redact_text("\n".join(self._body.last_lines))
        return f"; the server last sent:\n{lines}" if lines else "; the server has sent nothing"

    @property
    def failure(self) -> BaseException | None:
        return self._answering.exception() if self._answering.done() and not self._answering.cancelled() else None

    def _on_end(self, answering: "asyncio.Future[http.Answer]") -> None:
        if not answering.cancelled():
            answering.exception()  # Or asyncio would complain of one that no step has waited for.
        self._body.wake()


class OpenRequests:
    def __init__(self, network: Network, calls: Calls, log: Log) -> None:
        self._network = network
        self._calls = calls
        self._log = log
        self._requests: dict[str, OpenRequest] = {}

    def __getitem__(self, name: str) -> OpenRequest:
        if name not in self._requests:
            raise StepFailed(f"no request called {name} has been opened yet")
        return self._requests[name]

    async def open(self, name: str, request: Http) -> None:
        if name in self._requests and self._requests[name].is_open:
            raise StepFailed(f"{name} is still open; wait for its end, hang up, or give this request another name")
        self._requests[name] = OpenRequest(name, request, self._network, self._log)
        await self._requests[name].connection()

    async def hang_up(self, name: str) -> None:
        """Then gives the team time to show whether it has noticed."""
        request = self[name]
        if not request.is_open:
            await request.end()
            raise StepFailed(f"the reply to {name} had ended already; hold it up with a fault such as `delay`")
        self._log.write(UserCancelled(name), source="steps")
        await request.close()
        await self._calls.rest()

    def check(self) -> None:
        """One that has failed fails the run, even if no step waited for it."""
        for request in self._requests.values():
            if request.failure:
                raise request.failure

    async def close(self) -> None:
        for request in self._requests.values():
            await request.close()
