"""Checks claims one at a time, each in a fresh copy."""

import asyncio
import os
import re
from contextlib import suppress

from scrimmage.history import Event
from scrimmage.run.stage import Stage
from scrimmage.sandbox.captures import Capture, Captures
from scrimmage.sandbox.processes import Process
from scrimmage.sandbox.threads import in_thread
from scrimmage.verify.claims import Claims, command_for
from scrimmage.verify.shell_script import ShellScript

_NAMED_FILES = 3

Saving = asyncio.Task[Capture | None]
"""A capture whose files are being saved. It comes to None if the folders could not be read."""


class Verifier:
    def __init__(self, stage: Stage) -> None:
        self._stage, scenario, scratch = stage, stage.scenario, stage.scratch
        self.claims = Claims(scenario, self._capture, self._start_check)
        self._folders = [scratch.workspace, scratch.workspaces, scratch.home, scratch.tmp]
        self._copy = scratch.verify / "copy"
        sandboxed = scenario.isolation == "sandbox"
        self._captures = Captures(scratch.root, self._folders, scratch.verify / "store", self._copy, sandboxed)
        commands = [scenario.verify, *(task.verify for task in scenario.tasks.values())]
        notes = self._copy / "failed-lines"
        self._scripts = {repr(command): ShellScript(command, notes) for command in commands if command}
        self._checks: list[asyncio.Task[None]] = []
        self._unchecked = 0
        self._saving, self._checking = asyncio.Lock(), asyncio.Lock()
        # Saved before the team starts, so that a claim has only the team's changes to save.
        self._captures.complete(self._captures.take())

    async def finish(self) -> None:
        """Returns when every claim so far has its verdict."""
        self.claims.check_all()
        if checks := [check for check in self._checks if not check.done()]:
            await self._stage.supervisor.unless_aborted(asyncio.wait(checks))

    def _capture(self) -> Saving:
        """Begun on the event loop, so that no reply, step or fault comes between a claim and its capture."""
        capture = None
        try:
            capture = self._captures.take()
        except OSError as error:
            self._stage.log.warn(f"the workspace could not be copied for verify: {error}")
        return self._stage.supervisor.start(self._complete(capture))

    async def _complete(self, capture: Capture | None) -> Capture | None:
        if capture and capture.unsaved:
            async with self._saving:
                await in_thread(self._captures.complete, capture)
        return capture

    def _start_check(self, claim: Event, saving: Saving) -> None:
        self._unchecked += 1
        self._checks.append(self._stage.supervisor.start(self._check(claim, saving)))

    async def _check(self, claim: Event, saving: Saving) -> None:
        async with self._checking:
            capture = await saving
            if capture:
                await self._check_in(capture, claim)
            self._unchecked -= 1
            if capture and not self._unchecked and not self.claims.called:
                self._captures.keep_only(capture)

    async def _check_in(self, capture: Capture, claim: Event) -> None:
        stage, log = self._stage, self._stage.log
        try:
            await in_thread(self._captures.write, capture)
        except OSError as error:
            log.warn(f"the workspace could not be copied for verify: {error}")
            return
        if missed := sorted(os.path.relpath(path, stage.scratch.root) for path in capture.missed):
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
        stage = self._stage
        command = command_for(claim, stage.scenario)
        assert command
        script = self._scripts[repr(command)]
        process = stage.spawn(
            script.command,
            name="verify",
            cwd=self._copy / stage.scratch.workspace.name,
            env=self._variables(),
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
            stage.log.unmet(f"verify passed, though its {failures[0]}; {failures[0].advice}")
        data = {"claim": claim.seq, "exit_code": exit_code, "output": output}
        stage.log.add("verify.passed" if passed else "verify.failed", data, agent=claim.agent, task=claim.task)

    async def _output_of(self, process: Process) -> str:
        limit = self._stage.clock.scaled(self._stage.scenario.timeout)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), limit)
        await self._stage.tree.stop(process)
        return f"{process.tail}\nit did not end within {limit:g} s" if process.stopped else process.tail

    def _variables(self) -> dict[str, str]:
        """The team's, with each path into its folders leading into the copy."""
        root = re.escape(str(self._stage.scratch.root))
        names = "|".join(folder.name for folder in self._folders)
        live = re.compile(rf"{root}(?=/({names})(?![\w.-]))")
        variables = self._stage.env | {"WORKSPACE": str(self._stage.scratch.workspace)}
        return {name: live.sub(lambda _: str(self._copy), value) for name, value in variables.items()}
