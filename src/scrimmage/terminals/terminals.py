"""A run's terminals and drawn views: recorded under `terminals: true`, and shown live under --tmux."""

from collections.abc import Mapping
from functools import partial
from typing import Self

from scrimmage.coding_agents import CODING_AGENTS, driver_class
from scrimmage.history import Event, Log
from scrimmage.history.payloads.run import ProcessExited
from scrimmage.history.payloads.team import AgentJoined
from scrimmage.sandbox.processes import Process
from scrimmage.sandbox.pseudo_terminal import Window
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.model import Scenario
from scrimmage.terminals import casts, screens
from scrimmage.terminals.console import Console
from scrimmage.terminals.panes import Panes
from scrimmage.terminals.recording import Recording
from scrimmage.text.json_text import parse_line

_PHASES = ("setup", "steps", "teardown")
"""Their commands keep their pipes, since what they print is a reply that the scenario reads."""


class Terminals:
    def __init__(
        self, scenario: Scenario, variables: Mapping[str, str], panes: Panes | None, log: Log, supervisor: Supervisor
    ) -> None:
        self._scenario = scenario
        self._window = Window.of(variables)
        self._source: casts.Source = "pipes" if scenario.terminals == "pipes" else "terminal"
        """Of the programs' recordings."""
        self._panes = panes
        self._log = log
        self._supervisor = supervisor
        self._screens = screens.Screens(scenario.roster)
        self._backends: dict[str, str | None] = {name: agent.backend for name, agent in scenario.roster.items()}
        self._programs = [*scenario.services]
        if scenario.run:
            self._programs.insert(0, "main")
        self._consoles: dict[str, Console] = {}
        self._recordings: dict[tuple[str, bool], Recording] = {}
        """By name, and whether it is drawn."""
        self._whole_texts: dict[int, str] = {}

    async def __aenter__(self) -> Self:
        # What is known by now has its pane when the user attaches, and its file even if it stays silent.
        if self._scenario.run:
            self._recording("main", self._source)
        for name in self._scenario.members:
            self._recording(name, "events")
        for name in [*self._scenario.services, *filter(self._is_command, self._backends)]:
            self._recording(name, self._source)
        if self._panes and not self._recordings:
            self._recording("steps", "pipes")
        self._log.whole_texts = self._whole_texts
        self._stop_watching = self._log.watch(self._on_event)
        return self

    async def __aexit__(self, *error: object) -> None:
        self._stop_watching()
        self._log.whole_texts = None
        for recording in self._recordings.values():
            recording.close()
        if not self._recordings:
            self._log.warn("terminals: nothing was recorded, since no program, agent or step showed anything")

    def window_for(self, name: str, agent: str | None) -> Window | None:
        has_terminal = self._source == "terminal" and self._is_program(name, agent)
        return self._window if has_terminal else None

    def listen(self, process: Process) -> None:
        name = process.name
        if self._is_program(name, process.agent):
            self._console(name, self._source).follow(process, is_restartable=True)
        elif process.agent:
            process.stdout.listeners.append(partial(self._on_stdout, process.agent))
            process.stderr.listeners.append(partial(self._on_stderr, process.agent))
        elif name in _PHASES:
            self._console(name, "pipes").follow(process, is_restartable=False)

    def _is_program(self, name: str, agent: str | None) -> bool:
        return self._is_command(agent) if agent else name in self._programs

    def _is_command(self, agent: str) -> bool:
        return self._backends.get(agent) == "command"

    def _on_event(self, event: Event) -> None:
        secrets = self._log.secrets
        # Redacted first, since a secret that was wrapped would no longer be recognised.
        event = secrets.redacted(event)
        with secrets.unreported():  # To be recorded must not add a finding.
            whole_text = secrets.redact_text(self._whole_texts.pop(event.seq, ""))
        if event.type == AgentJoined.TYPE and event.agent:
            self._backends.setdefault(event.agent, AgentJoined.of(event).backend)
        if event.type == ProcessExited.TYPE and self._supervisor.ending == "timeout":
            self._explain_timeout(ProcessExited.of(event), event.agent)
        for agent, text in self._screens.show(event, whole_text):
            self._draw(agent, text)

    def _explain_timeout(self, exited: ProcessExited, agent: str | None) -> None:
        """A program may ask a terminal what it would not ask a pipe."""
        console = self._consoles.get(exited.name)
        if not console or self._scenario.tty or not exited.stopped or not self.window_for(exited.name, agent):
            return
        if prompt := console.prompt():
            self._log.warn(
                f"{exited.name} showed {prompt} when time ran out, and may have waited for a key; "
                "nobody types at its terminal, and `terminals: pipes` records it without one"
            )

    def _on_stderr(self, agent: str, line: str) -> None:
        self._draw(agent, screens.paint(screens.DIM, "", self._log.secrets.redact_text(line)))

    def _on_stdout(self, agent: str, line: str) -> None:
        line = self._log.secrets.redact_text(line)
        backend = self._backends.get(agent)
        record = parse_line(line)
        if record is None or backend not in ("builtin", *CODING_AGENTS):
            self._draw(agent, screens.paint(screens.PLAIN, "", line))
        elif backend in CODING_AGENTS and self._scenario.models.mode == "direct":
            for note in driver_class(backend).read(record):  # The gateway sees nothing, so the CLI has to tell.
                if note.kind == "called":
                    self._draw(agent, screens.call(note.text, note.args))
                elif note.kind == "said":
                    self._draw(agent, screens.paint(screens.PLAIN, "", note.text))
                elif note.kind == "failed":
                    self._draw(agent, screens.paint(screens.RED, "", note.text))

    def _draw(self, agent: str, text: str) -> None:
        self._recording(agent, "events").write_lines(text)

    def _console(self, name: str, source: casts.Source) -> Console:
        if name not in self._consoles:
            self._consoles[name] = Console(partial(self._recording, name, source), self._log.secrets)
        return self._consoles[name]

    def _recording(self, name: str, source: casts.Source) -> Recording:
        key = name, source == "events"
        if key not in self._recordings:
            self._recordings[key] = self._open(name, source)
        return self._recordings[key]

    def _open(self, name: str, source: casts.Source) -> Recording:
        pane = None
        if self._panes:
            pane = self._panes.add(name, casts.CAPTIONS[source], self._window if source == "terminal" else None)
        make = partial(Recording, log=self._log, is_stored=bool(self._scenario.terminals), pane=pane)
        if source != "events":
            return make(name, source, self._window)
        is_taken = self._is_command(name) or name in (*self._programs, *_PHASES)
        recording = make(f"{name}.events" if is_taken else name, source, casts.DRAWN_WINDOW)
        recording.write_lines(screens.paint(screens.DIM, "— ", f"{name}: {casts.CAPTIONS[source]}"))
        return recording
