"""The one way in which a run's processes come to be."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct


class Stdio(Struct, frozen=True):
    """The descriptors of one side of a process's pipes."""

    stdin: int | None
    """None for no input at all."""
    stdout: int
    stderr: int


class Launcher(Protocol):
    def launch(self, arguments: Sequence[str], cwd: Path, env: Mapping[str, str], stdio: Stdio) -> int:
        """Starts a program in a session of its own, and returns its pid. Raises OSError.

        It must be a child of this process, by birth or by adoption, since the `ProcessTree` waits for it.
        The caller closes `stdio` afterwards.
        """


class Starter(Protocol):
    """Knows another way to start the team's program."""

    @property
    def is_warm(self) -> bool: ...

    async def choose_launcher(self) -> Launcher | None:
        """None for the usual one."""


class DirectLauncher:
    def launch(self, arguments: Sequence[str], cwd: Path, env: Mapping[str, str], stdio: Stdio) -> int:
        try:
            child = subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL if stdio.stdin is None else stdio.stdin,
                stdout=stdio.stdout,
                stderr=stdio.stderr,
                cwd=cwd,
                env=env,
                start_new_session=True,
            )
        except ValueError as error:  # A zero byte in an argument or a variable.
            raise OSError(0, str(error), arguments[0]) from None
        child.returncode = 0  # Or `subprocess` would wait for it too, and might take its exit code from the tree.
        return child.pid
