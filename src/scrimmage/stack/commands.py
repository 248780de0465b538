"""Starts the commands that a scenario gives, with the team's variables and in the team's isolation."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from scrimmage.sandbox.launcher import Launcher
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.scenario.environment import Command, expand
from scrimmage.stack.workspaces import Workspaces

if TYPE_CHECKING:
    from scrimmage.sandbox.pseudo_terminal import Window


class Commands:
    def __init__(
        self,
        tree: ProcessTree,
        launcher: Launcher,
        workspaces: Workspaces,
        variables: Mapping[str, str],
        listeners: Sequence[Callable[[Process], None]],
        window_for: "Callable[[str, str | None], Window | None] | None" = None,
    ) -> None:
        """Each of `listeners` is shown every process before any of its output is read.

        `window_for` tells by a process's name and agent whether it writes to a terminal, and of what size.
        """
        self._tree = tree
        self._launcher = launcher
        self._workspaces = workspaces
        self._variables = variables
        self._listeners = listeners
        self._window_for = window_for

    def spawn(
        self,
        command: Command,
        *,
        name: str,
        agent: str | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] = {},
        stdin: bool = False,
        tty: bool = False,
        shown: Command | None = None,
        launcher: Launcher | None = None,
        warm: bool = False,
        heard: bool = True,
    ) -> Process:
        """Starts a command in the workspace, with `env` on top of the team's. Raises OSError if it cannot start.

        The listeners are not shown one that is not `heard`, so what it prints is never taken for an event.
        """
        variables = {**self._variables, **env}
        window = self._window_for(name, agent) if self._window_for else None
        if window or tty:
            from scrimmage.sandbox.pseudo_terminal import TERMINAL_VARIABLES, Window

            window = window or Window.of(variables)
            variables = TERMINAL_VARIABLES | variables
        shown = shown or command  # Unexpanded: a value may be secret.
        process = self._tree.spawn(
            launcher or self._launcher,
            _arguments(command, variables),
            name=name,
            cwd=cwd or self._workspaces.folder(),
            env=variables,
            agent=agent,
            stdin=stdin,
            shown=shown if isinstance(shown, str) else shlex.join(shown),
            warm=warm,
            window=window,
            tty=tty,
        )
        if heard:
            for listen in self._listeners:
                listen(process)
        return process

    def spawn_in(self, workspace: str | None, command: Command, name: str, env: Mapping[str, str]) -> Process:
        """For a step or a service: it names its workspace, and its `env` may mention variables."""
        folder = self._workspaces.folder(workspace)
        own = expand(dict(env), self._variables)
        return self.spawn(command, name=name, cwd=folder, env={"WORKSPACE": str(folder), **own})


def _arguments(command: Command, variables: Mapping[str, str]) -> list[str]:
    if isinstance(command, str):
        return ["/bin/sh", "-c", command]
    return [expand(argument, variables) for argument in command]
