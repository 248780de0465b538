"""Where a run's paths and addresses lead, as seen from outside its sandbox."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from scrimmage.run.stage import Stage
from scrimmage.scenario.stack import variable_for

if TYPE_CHECKING:
    from scrimmage.sandbox.namespaces import Sandbox

T = TypeVar("T")


class Places:
    def __init__(self, stage: Stage, sandbox: "Sandbox | None" = None) -> None:
        self._stage, self._sandbox = stage, sandbox

    @staticmethod
    def of(stage: Stage) -> "Places":
        return stage.find(Places) or Places(stage)

    def workspace(self, name: str | None = None) -> Path:
        """One of `workspaces`, or the main one. Raises OSError if there is none by that name."""
        if name is None:
            return self._stage.scratch.workspace
        if name not in self._stage.scenario.workspaces:
            raise OSError(f'no workspace is called "{name}"')
        return self._stage.scratch.workspaces / variable_for(name).lower()

    def path(self, text: str, workspace: str | None = None) -> Path:
        """A path that a scenario gives for something that the team writes. Raises OSError if it is out of bounds."""
        text = self._stage.expand(text)
        path = self._stage.scratch.home / text[2:] if text[:2] == "~/" else self.workspace(workspace) / text
        return self._sandbox.reach(path) if self._sandbox else path

    def connect(self, host: str, port: int, timeout: float) -> socket.socket:
        """Blocks, and raises OSError."""
        refusal = OSError(f"{host} has no address")
        for family, _, _, _, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
            try:
                with ExitStack() as unless_connected:
                    connection = self._sandbox.new_socket(family) if self._sandbox else socket.socket(family)
                    unless_connected.enter_context(connection)
                    connection.settimeout(timeout)
                    connection.connect(address)
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    unless_connected.pop_all()
                    return connection
            except OSError as error:
                refusal = error
        raise refusal

    async def talk(self, host: str, port: int, timeout: float, dialogue: Callable[[socket.socket], T]) -> T:
        """Holds a blocking dialogue in a thread. Cancelling it cuts the line, which ends the thread."""
        lines: list[socket.socket] = []

        def converse() -> T:
            with self.connect(host, port, timeout) as connection, connection.dup() as handle:  # TLS takes the first.
                lines.append(handle)
                return dialogue(connection)

        try:
            return await asyncio.to_thread(converse)
        finally:
            for line in lines:
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)
