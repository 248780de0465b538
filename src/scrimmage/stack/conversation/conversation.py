"""The steps that play the user."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from scrimmage.history import Log
from scrimmage.history.evidence import key_of
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.network import Network
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.steps import MAIN, Step, Wait
from scrimmage.stack.conversation.calls import Calls
from scrimmage.stack.conversation.user import Answer, Line, User
from scrimmage.stack.main_program import MainProgram

if TYPE_CHECKING:
    from scrimmage.stack.conversation.requests import OpenRequest, OpenRequests


class Conversation:
    def __init__(
        self,
        scenario: Scenario,
        main: MainProgram | None,
        network: Network,
        tree: ProcessTree,
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
        drain: Callable[[], None],
    ) -> None:
        self._must_exit = bool(scenario.expected and scenario.expected.exit_code is not None)
        self._main = main
        calls = Calls(log, clock)
        self._user = None
        if main and scenario.has_a_typist:
            self._user = User(main, calls, tree, log, supervisor, clock, drain)
        self._requests: OpenRequests | None = None
        if scenario.open_requests:
            from scrimmage.stack.conversation import requests

            self._requests = requests.OpenRequests(network, calls, log)

    @property
    def has_lost_its_program(self) -> bool:
        return bool(self._user and self._main and self._main.has_exited)

    async def take(self, step: Step, written: Step, shown: Step) -> str | None:
        """Its reply. It is given with its variables filled in, as it is written, and as it may be logged."""
        if step.wait:
            source = self._source_of(step.wait)
            return await (source.output(step.wait.output) if step.wait.output else source.end())
        if self._requests and step.http and step.http.open:
            await self._requests.open(step.http.open, step.http)
        elif self._requests and step.hang_up:
            await self._requests.hang_up(step.hang_up)
        elif self._user and step.whenever and shown.whenever:
            line = Line(step.whenever.type, shown.whenever.type)
            self._user.whenever(Answer(step.whenever.output, line, key_of("whenever", written.whenever)))
        elif self._user and step.type is not None:
            return await self._user.type(Line(step.type, shown.type or ""), step.has_use_for_a_reply)
        elif self._user and step.press:
            return await self._user.press(step.press, step.has_use_for_a_reply)
        return None

    def awaited(self, step: Step | None) -> str:
        """What the step is waiting for, beside what came last. With no step, they have all been taken."""
        if step and step.wait:
            last_printed = self._source_of(step.wait).last_printed
            wanted = step.wait.output.spelt if step.wait.output else f"the end of {step.wait.end}"
            return f"it was waiting for {wanted}{last_printed}"
        if self._user and not (step and (step.http or step.hang_up)):
            return f"it was waiting for the program to ask for input{self._user.last_printed}"
        return "it was waiting for the server"

    async def finish(self) -> None:
        if self._requests:
            self._requests.check()
            await self._requests.close()
        if self._user:
            await self._user.finish(self._must_exit)

    async def close(self) -> None:
        if self._requests:
            await self._requests.close()

    def _source_of(self, wait: Wait) -> "User | OpenRequest":
        if self._user and wait.source == MAIN:
            return self._user
        assert self._requests and wait.source
        return self._requests[wait.source]
