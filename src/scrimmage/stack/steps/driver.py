"""Takes steps one after another, and logs each: its request, its reply and its time."""

import asyncio
import math
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from typing import TYPE_CHECKING, Any

from scrimmage.errors import UsageError, reason
from scrimmage.history import Log
from scrimmage.history.payloads.run import ObservedFailure
from scrimmage.history.payloads.stack import StepFinished, StepStarted
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.steps import Repeat, Step, Wait
from scrimmage.spec import dump
from scrimmage.stack.steps.actions import Actions
from scrimmage.stack.steps.failure import SHOWN_CHARACTERS, StepFailed
from scrimmage.stack.steps.values import filled, kept_from
from scrimmage.stack.steps.waiting import Backlog, until
from scrimmage.stack.variables import Variables
from scrimmage.wire.writing import json_text

if TYPE_CHECKING:
    from scrimmage.stack.conversation.conversation import Conversation

REQUEST_SECONDS = 60
"""For a request, and for any step of a teardown, unless the step has a `timeout`."""
_REQUESTS = ("http", "redis", "stdin", "type", "press", "board")


class Driver:
    def __init__(
        self,
        actions: Actions,
        backlog: Backlog,
        conversation: "Conversation | None",
        variables: Variables,
        passed_secrets: Collection[str],
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
        drain: Callable[[], None],
        *,
        exploring: bool,
    ) -> None:
        """`passed_secrets` are values from `pass_env`, which may be too short for the log to redact."""
        self._actions = actions
        self._backlog = backlog
        self._conversation = conversation
        self._variables = variables
        self._log = log
        self._supervisor = supervisor
        self._clock = clock
        self._drain = drain
        self._passed_secrets = list(filter(None, passed_secrets))
        self._exploring = exploring
        self._phase = ""

    async def drive(self, phase: str, steps: Sequence[Step]) -> bool:
        """Whether every step went well. The first that does not fails the check called `phase`, and ends the run."""
        self._phase = phase
        try:
            await self._take_all(steps, f"{phase} ")
            if self._conversation and phase == "steps":
                await self._end_conversation(self._conversation)
        except StepFailed as failure:
            if self._supervisor.ending is None:
                if phase == "setup":
                    failure.details["failure_type"] = "setup"
                message = f"{failure.step}: {failure.message}"
                self._log.write(ObservedFailure(phase, message, failure.events, **failure.details))
                # A program that has walked out of its conversation has ended by itself, and was not cut short.
                if not (self._conversation and self._conversation.has_lost_its_program):
                    self._supervisor.end("failed")
            return False
        finally:
            if self._conversation and phase == "steps":
                await self._conversation.close()
        return True

    async def tear_down(self, steps: Sequence[Step]) -> None:
        """Takes every step, whatever became of those before it."""
        self._phase = "teardown"
        for number, step in enumerate(steps, 1):
            try:
                await self._take(step, f"teardown {number}")
            except StepFailed as failure:
                self._log.warn(f"{failure.step}: {failure.message}")

    async def _end_conversation(self, conversation: "Conversation") -> None:
        try:
            with self._explaining_a_timeout("after the last step", None):
                await conversation.finish()
        except StepFailed as failure:
            failure.step = "after the last step"
            raise

    @contextmanager
    def _explaining_a_timeout(self, when: str, step: Step | None) -> Iterator[None]:
        """If the run's time runs out in a conversation, its user needs to see how far that had got."""
        try:
            yield
        except asyncio.CancelledError:
            if self._conversation and self._supervisor.ending == "timeout" and (step is None or step.converses):
                self._log.warn(f"time ran out {when}: {self._conversation.awaited(step)}")
            raise

    async def _take_all(self, steps: Sequence[Step], prefix: str) -> None:
        for number, step in enumerate(steps, 1):
            await self._take(step, f"{prefix}{number}")

    async def _take(self, written: Step, place: str) -> None:
        log = self._log
        step = filled(written, self._variables)
        label = f"{place} ({step.name or step.action})"
        name = step.name or None
        request = None if step.repeat else dump(getattr(self._shown(written), step.action))
        self._drain()
        with log.secrets.unreported():
            request, request_content = self._shortened(request)
        started_at = log.now()
        started = log.write(StepStarted(place, step.action, name, request, request_content), source="steps")
        began = self._clock.team_time()

        def finish(ok: bool, reply: str) -> None:
            self._drain()
            duration_ms = round((log.now() - started_at) * 1000, 1)
            reply, reply_content = self._shortened(reply)
            log.write(StepFinished(place, step.action, ok, duration_ms, reply, name, reply_content), source="steps")

        try:
            with self._explaining_a_timeout(f"in {label}", step):
                finish(True, await self._attempt(step, written, place))
        except StepFailed as failure:
            finish(False, failure.message)
            if not failure.step:
                failure.step = label
                failure.events.append(started)
            raise
        self._warn_if_slow(step, label, self._clock.team_time() - began)

    def _shown(self, written: Step) -> Step:
        """A secret that the scenario itself puts in a request stays `${NAME}` in the log, and so is no sighting."""
        if not (self._passed_secrets or self._log.secrets):
            return filled(written, self._variables)
        return filled(written, {name: text for name, text in self._variables.items() if not self._holds_secret(text)})

    def _holds_secret(self, text: str) -> bool:
        return self._log.secrets.are_in(text) or any(secret in text for secret in self._passed_secrets)

    def _shortened(self, value: Any) -> tuple[Any, str | None]:
        """A long value is stored beside the events: this gives its start and its content id."""
        text = json_text(value)
        if len(text) <= SHOWN_CHARACTERS:
            return value, None
        return self._log.secrets.cut(text, SHOWN_CHARACTERS), self._log.keep(value)

    def _warn_if_slow(self, step: Step, label: str, took: float) -> None:
        patience = step.warn_after or (step.wait and step.wait.warn_after)
        if not patience or self._exploring:  # A search makes a team slow on purpose.
            return
        level = self._clock.scaled(patience)
        if took > level:
            self._log.warn(f"{label} took {took:.1f} s, over the warning level of {level:g} s")

    async def _attempt(self, step: Step, written: Step, place: str) -> str:
        limit = self._clock.scaled(self._time_limit(step))
        result = None
        try:
            async with self._clock.time_limit(limit or None):
                if step.repeat:
                    await self._repeat(step.repeat, place)
                elif self._conversation and step.converses:
                    result = await self._conversation.take(step, written, self._shown(written))
                elif step.wait:
                    result = await self._wait(step.wait, place)
                else:
                    socket_timeout = limit + self._clock.most_held  # A socket's time is real.
                    result = await self._actions.act(step, self._phase, socket_timeout)
        except TimeoutError:
            message = f"it did not finish within {limit:g} s"
            if self._conversation and step.converses:
                message = f"after {limit:g} s, {self._conversation.awaited(step)}"
            raise StepFailed(message, failure_type="timeout") from None
        except OSError as error:
            raise StepFailed(reason(error)) from None
        reply = "" if result is None else json_text(result)
        self._variables.update(kept_from(step, reply, self._log))
        return reply

    def _time_limit(self, step: Step) -> float:
        """0 for none."""
        if step.timeout:
            return step.timeout
        if step.wait and step.converses:
            return step.wait.within
        if step.action in _REQUESTS or (self._phase == "teardown" and not step.wait):
            return REQUEST_SECONDS
        return 0

    async def _wait(self, wait: Wait, place: str) -> Any:
        seconds = self._clock.scaled(wait.within)
        if wait.event:
            self._drain()
            return await self._backlog.take(wait.event, wait.count, seconds)
        written = wait.until
        assert written
        condition = filled(written, self._variables)
        return await until(lambda: self._attempt(condition, written, place), seconds, self._clock)

    async def _repeat(self, repeat: Repeat, place: str) -> None:
        now = self._clock.now
        began = now()
        end = began + (repeat.for_ or math.inf)
        last_turn = min(filter(None, [repeat.times, len(repeat.each)]), default=None)
        seconds_per_turn = 0.0
        if repeat.soak and last_turn:
            seconds_per_turn = repeat.soak * _soak_share() / last_turn
        outer = {name: self._variables[name] for name in ("TURN", "ITEM") if name in self._variables}
        try:
            for turn in count(1):
                started = now()
                self._variables.update({"TURN": str(turn)})
                if repeat.each:
                    self._variables.update({"ITEM": repeat.each[turn - 1]})
                await self._take_all(repeat.steps, f"{place}, turn {turn}, step ")
                next_due = began + turn * seconds_per_turn
                if turn != last_turn:
                    next_due = max(next_due, started + repeat.every)
                await asyncio.sleep(max(min(next_due, end) - now(), 0))
                if turn == last_turn or max(next_due, now()) >= end:
                    return
        finally:
            self._variables.update(outer)


def _soak_share() -> float:
    """What share of each `soak` to take."""
    text = os.environ.get("SCRIMMAGE_SOAK", "").strip() or "0"
    with suppress(ValueError):
        share = float(text)
        if 0 <= share < math.inf:
            return share
    raise UsageError(f'SCRIMMAGE_SOAK is "{text}"; set it to 1 for full length, or to a share such as 0.1')
