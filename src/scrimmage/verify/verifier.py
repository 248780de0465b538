"""Ground truth: runs `verify` for one claim at a time, on a copy of the team's folders as they stood at the claim."""

import asyncio
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

from scrimmage.history import Event, Log
from scrimmage.history.payloads.work import VerifyFailed, VerifyPassed
from scrimmage.sandbox.captures import Capture, Captures
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.scratch import Scratch
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.sandbox.threads import in_thread
from scrimmage.scenario.model import Scenario
from scrimmage.stack.commands import Commands
from scrimmage.verify.claims import Claims, command_for
from scrimmage.verify.shell_script import ShellScript

_NAMED_FILES = 3

Saving = asyncio.Task[Capture | None]
"""A capture whose files are being saved. It comes to None if the folders could not be read."""


class Verifier:
    def __init__(
        self,
        scenario: Scenario,
        scratch: Scratch,
        commands: Commands,
        tree: ProcessTree,
        variables: Mapping[str, str],
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
    ) -> None:
        self._scenario = scenario
        self._scratch = scratch
        self._commands = commands
        self._tree = tree
        self._variables = variables
        self._log = log
        self._supervisor = supervisor
        self._clock = clock
        self._claims = Claims(scenario, self._capture, self._start_check)
        self._folders = [scratch.workspace, scratch.workspaces, scratch.home, scratch.tmp]
        self._copy = scratch.verify / "copy"
        sandboxed = scenario.isolation == "sandbox"
        self._captures = Captures(scratch.root, self._folders, scratch.verify / "store", self._copy, sandboxed)
        checks = [scenario.verify, *(task.verify for task in scenario.tasks.values())]
        notes = self._copy / "failed-lines"
        self._scripts = {repr(command): ShellScript(command, notes) for command in checks if command}
        self._checks: list[asyncio.Task[None]] = []
        self._unchecked = 0
        self._saving = asyncio.Lock()
        self._checking = asyncio.Lock()

    async def __aenter__(self) -> Self:
        with self._clock.stopped():
            # Saved before the team starts, so that a claim has only the team's changes to save.
            self._captures.complete(self._captures.take())
        self._stop_watching = self._log.watch(self._claims.on_event)
        return self

    async def __aexit__(self, *error: object) -> None:
        self._stop_watching()
        await self.finish()

    def capture_claims(self) -> None:
        """Captures the folders for the claims that have just been read."""
        self._claims.check_due()

    async def finish(self) -> None:
        """Returns when every claim so far has its verdict."""
        self._claims.check_all()
        if checks := [check for check in self._checks if not check.done()]:
            await self._supervisor.unless_aborted(asyncio.wait(checks))

    def _capture(self) -> Saving:
        """Begun on the event loop, so that no reply, step or fault comes between a claim and its capture."""
        capture = None
        try:
            capture = self._captures.take()
        except OSError as error:
            self._log.warn(f"the workspace could not be copied for verify: {error}")
        return self._supervisor.start(self._complete(capture))

    async def _complete(self, capture: Capture | None) -> Capture | None:
        if capture and capture.unsaved:
            async with self._saving:
                await in_thread(self._captures.complete, capture)
        return capture

    def _start_check(self, claim: Event, saving: Saving) -> None:
        self._unchecked += 1
        self._checks.append(self._supervisor.start(self._check(claim, saving)))

    async def _check(self, claim: Event, saving: Saving) -> None:
        async with self._checking:
            capture = await saving
            if capture:
                await self._check_in(capture, claim)
            self._unchecked -= 1
            if capture and not self._unchecked and not self._claims.called:
                self._captures.keep_only(capture)

    async def _check_in(self, capture: Capture, claim: Event) -> None:
        log = self._log
        try:
            await in_thread(self._captures.write, capture)
        except OSError as error:
            log.warn(f"the workspace could not be copied for verify: {error}")
            return
        if missed := sorted(os.path.relpath(path, self._scratch.root) for path in capture.missed):
            named = ", ".join(missed[:_NAMED_FILES])
            if len(missed) > _NAMED_FILES:
                named += f" and {len(missed) - _NAMED_FILES} more"
            log.warn(
                f"verify did not see {named} as at the claim #{claim.seq}: unreadable, or changed while being copied"
            )
        try:
            await self._verify(claim)
        except OSError as error:
            log.warn(f"verify cannot start {error.filename}: {error.strerror}")

    async def _verify(self, claim: Event) -> None:
        command = command_for(claim, self._scenario)
        assert command
        script = self._scripts[repr(command)]
        process = self._commands.spawn(
            script.command,
            name="verify",
            cwd=self._copy / self._scratch.workspace.name,
            env=self._variables_for_copy(),
            shown=command,
        )
        output = await self._output_of(process)
        failures = script.failures()
        exit_code = process.exit_code
        for line in failures:
            if exit_code == 0 and not line.may_be_meant:
                exit_code = line.exit_code
                output = f"{output}\n{line} (if it may fail, end it with `|| true`)".lstrip("\n")
        passed = exit_code == 0 and not process.stopped
        if passed and failures:
            self._log.unmet(f"verify passed, though its {failures[0]}; {failures[0].advice}")
        verdict = VerifyPassed if passed else VerifyFailed
        self._log.write(verdict(claim.seq, exit_code, output), agent=claim.agent, task=claim.task)

    async def _output_of(self, process: Process) -> str:
        limit = self._clock.scaled(self._scenario.timeout)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), limit)
        await self._tree.stop(process)
        return f"{process.tail}\nit did not end within {limit:g} s" if process.stopped else process.tail

    def _variables_for_copy(self) -> dict[str, str]:
        """The team's, with each path into its folders leading into the copy."""
        root = re.escape(str(self._scratch.root))
        names = "|".join(folder.name for folder in self._folders)
        live = re.compile(rf"{root}(?=/({names})(?![\w.-]))")
        variables = {**self._variables, "WORKSPACE": str(self._scratch.workspace)}
        return {name: live.sub(lambda _: str(self._copy), value) for name, value in variables.items()}
