"""A terminal for each agent: recorded under `terminals: true`, and shown live under --tmux."""

import time
from functools import partial
from typing import Self

from scrimmage.coding_agents import CODING_AGENTS, driver_class
from scrimmage.history import Event, Log
from scrimmage.history.append_file import AppendFile
from scrimmage.history.payloads.team import AgentJoined
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.scenario.model import Scenario
from scrimmage.terminals import casts, screens
from scrimmage.terminals.panes import Panes
from scrimmage.text.json_text import parse_line


class Terminals:
    def __init__(self, scenario: Scenario, panes: Panes | None, tree: ProcessTree, log: Log) -> None:
        self._scenario = scenario
        self._panes = panes
        self._tree = tree
        self._log = log
        self._screens = screens.Screens(scenario.roster)
        self._backends: dict[str, str | None] = {name: agent.backend for name, agent in scenario.roster.items()}
        self._started = time.time() - log.now()
        self._casts: dict[str, AppendFile] = {}

    async def __aenter__(self) -> Self:
        names = list(self._scenario.members)
        if self._panes and not names:
            names = ["main"]
        for name in names:
            self._write(name, screens.paint(screens.DIM, "— ", name))
        self._stop_watching = self._log.watch(self._on_event)
        return self

    async def __aexit__(self, *error: object) -> None:
        if self._panes:
            await self._panes.close()
        self._tree.drain()
        self._stop_watching()
        for file in self._casts.values():
            file.close()

    def listen(self, process: Process) -> None:
        if process.agent:
            process.stdout.listeners.append(partial(self._on_stdout, process.agent))
            process.stderr.listeners.append(partial(self._on_stderr, process.agent))

    def _on_event(self, event: Event) -> None:
        # Redacted first, since a secret that was cut short or wrapped would no longer be recognised.
        event = self._log.secrets.redacted(event)
        if event.type == AgentJoined.TYPE and event.agent:
            self._backends.setdefault(event.agent, AgentJoined.of(event).backend)
        for agent, text in self._screens.show(event):
            self._write(agent, text)

    def _on_stderr(self, agent: str, line: str) -> None:
        self._write(agent, screens.paint(screens.DIM, "", self._log.secrets.redact_text(line)))

    def _on_stdout(self, agent: str, line: str) -> None:
        line = self._log.secrets.redact_text(line)
        backend = self._backends.get(agent)
        record = parse_line(line)
        if record is None or backend not in ("builtin", *CODING_AGENTS):
            self._write(agent, screens.paint(screens.PLAIN, "", line))
        elif backend in CODING_AGENTS and self._scenario.models.mode == "direct":
            for note in driver_class(backend).read(record):  # The gateway sees nothing, so the CLI has to tell.
                if note.kind == "called":
                    self._write(agent, screens.call(note.text, note.args))
                elif note.kind == "said":
                    self._write(agent, screens.paint(screens.PLAIN, "", note.text))
                elif note.kind == "failed":
                    self._write(agent, screens.paint(screens.RED, "", note.text))

    def _write(self, agent: str, text: str) -> None:
        if self._panes:
            self._panes.write(agent, text.encode(errors="replace"))
        if self._scenario.terminals:
            self._cast_of(agent).write(casts.frame(self._log.now(), text))

    def _cast_of(self, agent: str) -> AppendFile:
        if agent not in self._casts:
            path = casts.cast_file(self._log.folder, agent)
            path.parent.mkdir(exist_ok=True)
            self._casts[agent] = AppendFile(path, self._log.failed)
            self._casts[agent].write(casts.header(agent, self._started))
        return self._casts[agent]
