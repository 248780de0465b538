"""Takes steps one after another, and logs each as a turn: its request, its reply and its time."""

import asyncio
import os
from collections.abc import Sequence
from itertools import count
from typing import Any

from scrimmage.errors import UsageError
from scrimmage.run.environment import passed_secrets
from scrimmage.run.stage import Stage
from scrimmage.scenario.stack import Repeat, Step, Wait, all_steps
from scrimmage.spec import dump
from scrimmage.stack.steps.actions import act
from scrimmage.stack.steps.failure import SHOWN_CHARACTERS, StepFailed, reason
from scrimmage.stack.steps.variables import filled, kept_from
from scrimmage.stack.steps.waiting import Backlog, until
from scrimmage.wire.writing import json_text

REQUEST_SECONDS = 60
"""For a request, and for any step of a teardown, unless the step has a `timeout`."""


class Driver:
    def __init__(self, stage: Stage) -> None:
        self._stage, scenario = stage, stage.scenario
        steps = all_steps([*scenario.setup, *scenario.steps, *scenario.teardown])
        self._backlog = Backlog(stage, [step.wait.event for step in steps if step.wait and step.wait.event])
        self._secrets = list(filter(None, passed_secrets(scenario).values()))
        self._phase = ""

    @staticmethod
    def of(stage: Stage) -> "Driver":
        if (driver := stage.find(Driver)) is None:
            stage.provide(driver := Driver(stage))
        return driver

    async def drive(self, phase: str, steps: Sequence[Step]) -> bool:
        """Whether every step went well. The first that does not fails the check called `phase`, and ends the run."""
        self._phase = phase
        try:
            await self._sequence(steps, f"{phase} ")
        except StepFailed as failure:
            if self._stage.supervisor.ending is None:
                details: dict[str, Any] = failure.details | {"events": failure.events}
                details |= {"failure_type": "setup"} if phase == "setup" else {}
                self._stage.log.fail(phase, f"{failure.step}: {failure.message}", **details)
                self._stage.supervisor.end("failed")
            return False
        return True

    async def tear_down(self, steps: Sequence[Step]) -> None:
        """Takes every step, whatever became of those before it."""
        self._phase = "teardown"
        for number, step in enumerate(steps, 1):
            try:
                await self._turn(step, f"teardown {number}")
            except StepFailed as failure:
                self._stage.log.warn(f"{failure.step}: {failure.message}")

    async def _sequence(self, steps: Sequence[Step], prefix: str) -> None:
        for number, step in enumerate(steps, 1):
            await self._turn(step, f"{prefix}{number}")

    async def _turn(self, written: Step, place: str) -> None:
        stage, log, step = self._stage, self._stage.log, filled(written, self._stage.env)
        label = f"{place} ({step.name or step.action})"
        about: dict[str, Any] = {"step": place, "do": step.action} | ({"name": step.name} if step.name else {})
        # A secret that the scenario itself puts in a request stays `${NAME}` in the log, and so is no sighting.
        shown = filled(written, self._public_variables()) if self._secrets or log.secrets else step
        request = None if step.repeat else dump(getattr(shown, step.action))
        stage.drain()
        started = log.add("step.started", about | self._brief("request", request), source="steps")
        began = stage.clock.team_time()

        def finish(ok: bool, reply: str) -> None:
            stage.drain()
            outcome = {"ok": ok, "duration_ms": round((log.now() - started.t) * 1000, 1)}
            log.add("step.finished", about | outcome | self._brief("reply", reply), source="steps")

        try:
            finish(True, await self._attempt(step, place))
        except StepFailed as failure:
            finish(False, failure.message)
            if not failure.step:
                failure.step = label
                failure.events.append(started.seq)
            raise
        patience = step.warn_after or (step.wait and step.wait.warn_after)
        took = stage.clock.team_time() - began
        if patience and took > stage.clock.scaled(patience) and not stage.job.search:
            log.warn(f"{label} took {took:.1f} s, over the warning level of {stage.clock.scaled(patience):g} s")

    def _public_variables(self) -> dict[str, str]:
        def is_secret(text: str) -> bool:
            return self._stage.log.secrets.are_in(text) or any(secret in text for secret in self._secrets)

        return {name: text for name, text in self._stage.env.items() if not is_secret(text)}

    def _brief(self, field: str, value: Any) -> dict[str, Any]:
        """A long value is stored beside the events, and its start stays in them."""
        if len(text := json_text(value)) <= SHOWN_CHARACTERS:
            return {field: value}
        log = self._stage.log
        return {field: log.secrets.cut(text, SHOWN_CHARACTERS), f"{field}_content": log.keep(value)}

    async def _attempt(self, step: Step, place: str) -> str:
        stage = self._stage
        bounded = step.action in ("http", "redis", "stdin", "board") or self._phase == "teardown"
        limit = stage.clock.scaled(step.timeout or (REQUEST_SECONDS if bounded and not step.wait else 0))
        result = None
        try:
            async with stage.clock.time_limit(limit or None):
                if step.repeat:
                    await self._repeat(step.repeat, place)
                elif step.wait:
                    result = await self._wait(step.wait, place)
                else:
                    result = await act(
                        stage, step, self._phase, limit + stage.clock.most_held
                    )  # A socket's time is real.
        except TimeoutError:
            raise StepFailed(f"it did not finish within {limit:g} s", failure_type="timeout") from None
        except OSError as error:
            raise StepFailed(reason(error)) from None
        reply = "" if result is None else json_text(result)
        stage.env |= kept_from(step, reply, stage.log)
        return reply

    async def _wait(self, wait: Wait, place: str) -> Any:
        stage = self._stage
        seconds = stage.clock.scaled(wait.within)
        if wait.event:
            return await self._backlog.take(wait.event, wait.count, seconds)
        assert wait.until
        condition = filled(wait.until, stage.env)
        return await until(stage, lambda: self._attempt(condition, place), seconds)

    async def _repeat(self, repeat: Repeat, place: str) -> None:
        stage, began = self._stage, self._stage.log.now()
        turns = min(filter(None, [repeat.times, len(repeat.each)]), default=None)
        spread = repeat.soak * _soak() / turns if repeat.soak and turns else 0
        outer: dict[str, str] = {name: stage.env[name] for name in ("TURN", "ITEM") if name in stage.env}
        try:
            for turn in count(1):
                started = stage.log.now()
                stage.env |= {"TURN": str(turn)} | ({"ITEM": repeat.each[turn - 1]} if repeat.each else {})
                await self._sequence(repeat.steps, f"{place}, turn {turn}, step ")
                due = max(began + turn * spread, started + repeat.every * (turn != turns))
                end = began + repeat.for_ if repeat.for_ else float("inf")
                await asyncio.sleep(max(min(due, end) - stage.log.now(), 0))
                if turn == turns or max(due, stage.log.now()) >= end:
                    return
        finally:
            stage.env |= outer


def _soak() -> float:
    """What share of each `soak` to take."""
    text = os.environ.get("SCRIMMAGE_SOAK", "").strip() or "0"
    try:
        if 0 <= (share := float(text)) < float("inf"):
            return share
    except ValueError:
        pass
    raise UsageError(f'SCRIMMAGE_SOAK is "{text}"; set it to 1 for full length, or to a share such as 0.1')
