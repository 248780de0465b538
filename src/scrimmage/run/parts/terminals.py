"""A terminal for each agent: recorded under `terminals: true`, and shown live under --tmux."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.history import Event
from scrimmage.history.log import AppendFile
from scrimmage.roster.backends import CODING_AGENTS, backend_class
from scrimmage.roster.backends.process import parse_line
from scrimmage.run.stage import Stage
from scrimmage.sandbox.processes import Process
from scrimmage.terminals import casts, screens
from scrimmage.terminals.panes import Panes, TmuxFailed


class Terminals:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._log = stage, stage.log
        self._screens = screens.Screens(stage.scenario.roster)
        self._backends: dict[str, str | None] = {name: agent.backend for name, agent in stage.scenario.roster.items()}
        self._started = time.time() - stage.log.now()
        self._casts: dict[str, AppendFile] = {}
        self.panes = Panes(stage) if stage.job.tmux else None
        for name in stage.scenario.members or (["main"] if self.panes else []):
            self.write(name, screens.paint(screens.DIM, "— ", name))

    def write(self, agent: str, text: str) -> None:
        if self.panes:
            self.panes.write(agent, text.encode(errors="replace"))
        if self._stage.scenario.terminals:
            if agent not in self._casts:
                path = casts.cast_file(self._log.folder, agent)
                path.parent.mkdir(exist_ok=True)
                self._casts[agent] = AppendFile(path, self._log.failed)
                self._casts[agent].write(casts.header(agent, self._started))
            self._casts[agent].write(casts.frame(self._log.now(), text))

    def see(self, event: Event) -> None:
        # Redacted first, since a secret that was cut short or wrapped would no longer be recognised.
        event = self._log.secrets.redacted(event)
        if event.type == "agent.joined" and event.agent:
            self._backends.setdefault(event.agent, event.data.get("backend"))
        for agent, text in self._screens.show(event):
            self.write(agent, text)

    def listen(self, process: Process) -> None:
        redact = self._log.secrets.redact_text
        if agent := process.agent:
            process.stdout.listeners.append(lambda line: self._printed(agent, redact(line)))
            process.stderr.listeners.append(lambda line: self._complained(agent, redact(line)))

    def close(self) -> None:
        for file in self._casts.values():
            file.close()

    def _complained(self, agent: str, line: str) -> None:
        self.write(agent, screens.paint(screens.DIM, "", line))

    def _printed(self, agent: str, line: str) -> None:
        backend, event = self._backends.get(agent), parse_line(line)
        if event is None or backend not in ("builtin", *CODING_AGENTS):
            self.write(agent, screens.paint(screens.PLAIN, "", line))
        elif backend in CODING_AGENTS and self._stage.scenario.models.mode == "direct":
            for note in backend_class(backend).read(event):  # The gateway sees nothing, so the CLI has to tell.
                if note.kind == "called":
                    self.write(agent, screens.call(note.text, note.args))
                elif note.kind in ("said", "failed"):
                    self.write(
                        agent, screens.paint(screens.PLAIN if note.kind == "said" else screens.RED, "", note.text)
                    )


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    terminals = Terminals(stage)
    stage.tree.on_spawn.append(terminals.listen)
    unwatch = stage.log.watch(terminals.see)
    try:
        if terminals.panes:
            try:
                await terminals.panes.open()
            except TmuxFailed as error:
                stage.log.fail("setup", f"--tmux cannot show the agents: {error}", failure_type="setup")
                stage.supervisor.end("failed")
        yield
    finally:
        if terminals.panes:
            await terminals.panes.close()
        stage.tree.drain()
        unwatch()
        terminals.close()
