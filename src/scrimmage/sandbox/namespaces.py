"""`isolation: sandbox`: one set of namespaces for all of a run's processes, as Scrimmage sees it from outside."""

import asyncio
import os
import signal
import socket
import struct
import subprocess
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from scrimmage.sandbox import bubblewrap
from scrimmage.sandbox.descendants import send
from scrimmage.sandbox.launcher import DirectLauncher, Stdio
from scrimmage.sandbox.scratch import Scratch

_TRIED: set[tuple[bool, bool]] = set()
_CREDENTIALS = struct.Struct("iII")


class Server(NamedTuple):
    """One of Scrimmage's own, which the team must be able to call."""

    port: int
    protocol: Callable[[], asyncio.Protocol]


class Sandbox:
    """An `Isolation`, and its `Launcher`. Entering it raises `UsageError` where the machine does not allow it."""

    def __init__(
        self,
        scratch: Scratch,
        workspaces: Collection[Path],
        *,
        shown: Collection[Path],
        hidden: Collection[Path],
        replaced: Mapping[Path, Path],
        server: Server,
        host_network: bool,
    ) -> None:
        """`shown` can be read even inside the user's home, and `hidden` never. `replaced` maps files to others."""
        self._scratch = scratch
        self._workspaces = workspaces
        self._shown = shown
        self._hidden = hidden
        self._replaced = replaced
        self._server = server
        self._host_network = host_network
        self._tmp = scratch.root / "sandbox-tmp"
        self._keepers: list[psutil.Process] = []
        """The processes that hold it open. The last is its process 1."""
        self._nesting: list[str] = []
        self._one_at_a_time = threading.Lock()
        self.launcher = self

    async def __aenter__(self) -> Self:
        with ExitStack() as cleanup:
            self._open(cleanup)
            self._try_out()
            if not self._host_network:
                listener = self.new_socket(socket.AF_INET)
                listener.bind(("127.0.0.1", self._server.port))
                loop = asyncio.get_running_loop()
                server = await loop.create_server(self._server.protocol, sock=listener, backlog=1024)
                cleanup.callback(server.close)
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, *error: object) -> None:
        self._cleanup.close()

    def launch(self, arguments: Sequence[str], cwd: Path, env: Mapping[str, str], stdio: Stdio) -> int:
        hidden, copies = self._view_from(cwd)
        entry = bubblewrap.entry(self._keepers[-1].pid, cwd, hidden, copies, self._host_network)
        return DirectLauncher().launch([*entry, *arguments], cwd, env, stdio)

    def reach(self, path: Path) -> Path:
        """Scrimmage must not follow a team's link out of the sandbox for it."""
        root = self._scratch.root
        if not path.is_relative_to(root) and path.is_relative_to("/tmp"):
            path = self._tmp / path.relative_to("/tmp")
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise PermissionError("this path leads out of the sandbox")
        return path

    def new_socket(self, family: int, kind: int = socket.SOCK_STREAM, protocol: int = 0) -> socket.socket:
        with self._one_at_a_time:
            self._to_init.send(bytes([family, kind, protocol]))
            _, descriptors, _, _ = socket.recv_fds(self._to_init, 1, 1)
        if not descriptors:
            raise OSError("the sandbox has no such network")
        made = socket.socket(fileno=descriptors[0])
        made.set_inheritable(False)
        return made

    def is_kept_open_by(self, process: psutil.Process) -> bool:
        return process in self._keepers

    def confinement(self, scratch: Scratch) -> list[str]:
        # Its /tmp is in memory, since removing a folder would undo the mounts within it.
        return bubblewrap.confinement(self._mounts(scratch.root, tmp=None), self._host_network)

    def open_to(self, pid: int) -> None:
        self._nesting = bubblewrap.nesting(pid)

    def _mounts(self, root: Path, tmp: Path | None) -> list[str]:
        return bubblewrap.mounts(root, tmp, self._shown, self._hidden, self._replaced, self._host_network)

    def _open(self, cleanup: ExitStack) -> None:
        self._tmp.mkdir()
        view = self._mounts(self._scratch.root, self._tmp)
        command = [*self._nesting, *bubblewrap.holder(view, self._host_network)]
        self._to_init, inner_end = socket.socketpair()
        cleanup.callback(self._to_init.close)
        self._to_init.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)  # Cheaper than a look at all processes.
        with inner_end:
            holder = subprocess.Popen(
                command, stdin=inner_end.fileno(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env={}
            )
        self._keepers = [psutil.Process(holder.pid)]
        cleanup.callback(holder.wait)
        cleanup.callback(lambda: send(self._keepers[-1:], signal.SIGKILL))
        assert holder.stderr
        with holder.stderr as complaints:
            greeting, senders, _, _ = self._to_init.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
            if not greeting:
                raise bubblewrap.unavailable(complaints.read())
        self._to_init.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 0)
        [(_, _, sender)] = senders
        self._keepers.append(psutil.Process(_CREDENTIALS.unpack(sender)[0]))

    def _try_out(self) -> None:
        """Once is enough for each way of making one."""
        way = bool(self._nesting), self._host_network
        if way in _TRIED:
            return
        entry = bubblewrap.entry(self._keepers[-1].pid, Path("/"), [], {}, self._host_network)
        trial = subprocess.run([*entry, "/bin/sh", "-c", ":"], capture_output=True, env={})
        if trial.returncode:
            raise bubblewrap.unavailable(trial.stderr)
        _TRIED.add(way)

    def _view_from(self, cwd: Path) -> tuple[list[Path], dict[Path, Path]]:
        """The folders that a process does not see, and those in whose place it sees a copy.

        It sees no workspace but its own. One that starts in none belongs to the main one.
        """
        scratch = self._scratch
        own = next((folder for folder in self._workspaces if cwd.is_relative_to(folder)), scratch.workspace)
        if cwd.parent == scratch.created_workspaces:
            own = cwd
        others = [folder for folder in self._workspaces if folder != own]
        if scratch.created_workspaces.exists():  # As a whole, which also hides those that are yet to come.
            others.append(scratch.created_workspaces)
        scratch.snapshots.mkdir(exist_ok=True)
        scratch.verify.mkdir(exist_ok=True)
        if not cwd.is_relative_to(scratch.verify):
            return [scratch.snapshots, scratch.verify, *others], {}
        copy = cwd.parent
        others += [copy / folder.relative_to(scratch.root) for folder in others]
        copies = {folder: copy / folder.name for folder in (own, scratch.home, scratch.tmp)}
        return [scratch.snapshots, *others], copies
