"""Where a run's processes live: on the host as it is, or in a `Sandbox`."""

import socket
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from scrimmage.sandbox.launcher import DirectLauncher, Launcher

if TYPE_CHECKING:
    import psutil

    from scrimmage.sandbox.scratch import Scratch


class Isolation(Protocol):
    @property
    def launcher(self) -> Launcher:
        """Starts programs inside."""

    def reach(self, path: Path) -> Path:
        """A path of the inside as it is out here. Raises OSError if it leads out."""

    def new_socket(self, family: int, kind: int = socket.SOCK_STREAM, protocol: int = 0) -> socket.socket:
        """A socket on the network of the inside."""

    def is_kept_open_by(self, process: "psutil.Process") -> bool:
        """Such a process is Scrimmage's, and not the team's."""

    def confinement(self, scratch: "Scratch") -> list[str]:
        """What goes before a program that is to outlast the run, so that it sees no more. `scratch` is its own."""

    def open_to(self, pid: int) -> None:
        """Lets the forks of such a program come inside. Only before this is entered."""

    async def __aenter__(self) -> object: ...

    async def __aexit__(self, *error: object) -> None: ...


class Host:
    """`isolation: process`: the team shares the machine's files and network."""

    launcher = DirectLauncher()

    def reach(self, path: Path) -> Path:
        return path

    def new_socket(self, family: int, kind: int = socket.SOCK_STREAM, protocol: int = 0) -> socket.socket:
        return socket.socket(family, kind, protocol)

    def is_kept_open_by(self, process: "psutil.Process") -> bool:
        return False

    def confinement(self, scratch: "Scratch") -> list[str]:
        return []

    def open_to(self, pid: int) -> None:
        pass

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, *error: object) -> None:
        pass
