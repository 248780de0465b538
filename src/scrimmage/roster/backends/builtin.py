"""The built-in agent: one process for as long as it is on the team, so that faults can kill or pause it."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress
from typing import Any

import msgspec

from scrimmage.agent.teammate import Assignment, Settings
from scrimmage.roster.backends.interface import Seat, TurnFailed
from scrimmage.roster.backends.process import MISCONFIGURED, ProcessBackend, feed
from scrimmage.sandbox.processes import Process
from scrimmage.text.json_text import parse_line

DEFAULT_MODEL = "scripted"
_LEAVING_SECONDS = 20


class Builtin(ProcessBackend):
    takes = ("settings", "plugins")

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._outcomes = asyncio.Queue[tuple[str, dict[str, Any]]]()
        self._idle = False

    async def start(self) -> None:
        seat = self.seat
        self.make_home()
        try:
            settings = msgspec.convert(seat.agent.settings, Settings)
        except msgspec.ValidationError as error:
            raise self.cannot_start(f"its settings are wrong: {error}") from None
        # -P, so that no file of the workspace is taken for a module.
        process = self.spawn([sys.executable, "-P", "-m", "scrimmage.agent.teammate"], self.variables())
        process.stdout.listeners.append(self._hear)
        self._watcher = asyncio.create_task(self._watch(process))
        skills = [str(seat.inputs / plugin) for plugin in seat.agent.plugins]
        model = seat.agent.model or DEFAULT_MODEL
        job = Assignment(model, seat.system, seat.board_url, seat.token, skills, settings, seat.sandboxed)
        outcome, data = await self._exchange(msgspec.to_builtins(job))
        if outcome != "done":
            raise self.cannot_start(data["text"])

    async def turn(self, prompt: str) -> str:
        self.check_alive()
        outcome, data = await self._exchange(prompt)
        if outcome == "done":
            self.answered = True
            return str(data["text"])
        self.check_alive()
        if data.get("status") in MISCONFIGURED and not self.answered:
            raise self.cannot_start(data["text"])
        raise TurnFailed(f"{self.seat.name}: {data['text']}")

    async def stop(self) -> None:
        self.stopping = True
        if self._idle and self.process and self.process.exit_code is None:
            # It leaves by itself, so that what its commands left running is seen as a leak, not ended with it.
            await feed(self.process, "", last=True)
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGCONT)  # A fault may have paused it.
            with suppress(TimeoutError):
                await asyncio.wait_for(self.process.wait(), _LEAVING_SECONDS)
        await super().stop()

    async def _exchange(self, message: object) -> tuple[str, dict[str, Any]]:
        assert self.process
        self._idle = False
        await feed(self.process, json.dumps(message) + "\n")
        outcome = await self._outcomes.get()
        self._idle = True
        return outcome

    def _hear(self, line: str) -> None:
        if event := parse_line(line):
            if event["type"] in ("done", "failed"):
                self._outcomes.put_nowait((event["type"], event["data"]))
            else:
                self.seat.log.add(event["type"], event["data"], source="stdout", agent=self.seat.name)

    async def _watch(self, process: Process) -> None:
        code = await process.wait()
        if not self.stopping:
            self.died.set()
        self._outcomes.put_nowait(("exited", {"text": f"it exited with code {code}\n{process.stderr.tail}".strip()}))
