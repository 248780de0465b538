"""A run's sandbox, as Scrimmage sees it from outside."""

import os
import signal
import socket
import subprocess
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import psutil

from scrimmage.errors import UsageError
from scrimmage.sandbox import bubblewrap
from scrimmage.sandbox.descendants import send


class Sandbox:
    def __init__(self, scratch: Path, network: bool) -> None:
        """With `network`, it shares the host's."""
        self._scratch, self._network = scratch, network
        self._tmp = scratch / "sandbox-tmp"
        self._door, self._inside = socket.socketpair()
        self._one_at_a_time = threading.Lock()
        self._holder: subprocess.Popen[bytes] | None = None
        self.keepers: list[psutil.Process] = []
        """The processes that hold it open. The last is its process 1."""

    def open(self, shown: Iterable[Path], unseen: Iterable[Path]) -> None:
        """Raises `UsageError` where the machine does not allow it."""
        self._tmp.mkdir()
        command = bubblewrap.holder(self._scratch, self._tmp, shown, unseen, self._network)
        with self._inside:
            self._holder = subprocess.Popen(
                command, stdin=self._inside.fileno(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env={}
            )
        self.keepers = [psutil.Process(self._holder.pid)]
        assert self._holder.stderr
        with self._holder.stderr as complaints:
            if not self._door.recv(1):
                raise _unavailable(complaints.read())
        self.keepers += self.keepers[0].children()
        trial = subprocess.run(self.command(["/bin/sh", "-c", ":"], Path("/"), []), capture_output=True, env={})
        if trial.returncode:
            raise _unavailable(trial.stderr)

    def close(self) -> None:
        self._inside.close()
        self._door.close()
        send(self.keepers[-1:], signal.SIGKILL)
        if self._holder:
            self._holder.wait()

    def command(
        self, arguments: Sequence[str], cwd: Path, unseen: Sequence[Path], copies: Mapping[Path, Path] = {}
    ) -> list[str]:
        return [*bubblewrap.entry(self.keepers[-1].pid, cwd, unseen, copies, self._network), *arguments]

    def reach(self, path: Path) -> Path:
        """A path of the inside as it is out here. Scrimmage must not follow a team's link out for it."""
        if not path.is_relative_to(self._scratch) and path.is_relative_to("/tmp"):
            path = self._tmp / path.relative_to("/tmp")
        if not Path(os.path.realpath(path)).is_relative_to(self._scratch):
            raise PermissionError("this path leads out of the sandbox")
        return path

    def new_socket(self, family: int) -> socket.socket:
        with self._one_at_a_time:
            self._door.send(bytes([family]))
            _, descriptors, _, _ = socket.recv_fds(self._door, 1, 1)
        if not descriptors:
            raise OSError("the sandbox has no such network")
        made = socket.socket(fileno=descriptors[0])
        made.set_inheritable(False)
        return made


def _unavailable(complaint: bytes) -> UsageError:
    said = complaint.decode(errors="replace").strip() or "bubblewrap ended without a word"
    return UsageError(f"isolation: sandbox is not available here ({said}); it needs unprivileged user namespaces")
