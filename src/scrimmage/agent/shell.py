"""Runs a model's shell command."""

import os
import signal
import subprocess
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from scrimmage.agent.tools import MAX_READ_BYTES, ToolError
from scrimmage.sandbox.descendants import descendants, send
from scrimmage.sandbox.scratch import owned_prefix

_READ_ONLY = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev"]


def run_command(command: str, root: Path, timeout: float) -> str:
    """What it printed. It can write only in `root` and in a TMPDIR of its own, wherever bubblewrap works."""
    # Output goes to a file, since a pipe would stay open for as long as anything runs in the background.
    with TemporaryDirectory(prefix=owned_prefix("agent"), ignore_cleanup_errors=True) as tmp, TemporaryFile() as output:
        env = {name: value for name, value in os.environ.items() if name != "OPENAI_API_KEY"} | {"TMPDIR": tmp}
        confinement = [*_READ_ONLY, "--bind", tmp, tmp, "--bind", str(root), str(root)] if _can_confine() else []
        try:
            process = subprocess.Popen(
                [*confinement, "/bin/sh", "-c", command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=root,
                env=env,
                process_group=0,
            )
        except (OSError, ValueError) as error:
            raise ToolError(f"the command cannot be started: {error}") from None
        try:
            code = wait_or_kill(process, timeout)
            problem = f"exit code {code}" if code else ""
        except subprocess.TimeoutExpired:
            problem = f"killed after {timeout} s"
        output.seek(0)
        text = output.read(MAX_READ_BYTES).decode(errors="replace")
        if output.read(1):
            text += f"\n[Output past {MAX_READ_BYTES >> 20} MiB is left out.]"
    if problem:
        raise ToolError(f"{problem}\n{text}".rstrip())
    return text


def wait_or_kill(leader: "subprocess.Popen[bytes]", timeout: float) -> int:
    """Its exit code. If the wait ends in any other way, it is killed with all that it started."""
    try:
        return leader.wait(timeout)
    finally:
        kill(leader)


def kill(leader: "subprocess.Popen[bytes]") -> None:
    """Ends a program that still runs: its process group, and the descendants that have left that."""
    if leader.poll() is None:
        started = descendants(leader.pid)
        with suppress(OSError):
            os.killpg(leader.pid, signal.SIGKILL)
        send(started, signal.SIGKILL)
        leader.wait()


@cache
def _can_confine() -> bool:
    with suppress(OSError):
        if subprocess.run([*_READ_ONLY, "true"], capture_output=True, check=False).returncode == 0:
            return True
    warnings.warn("bubblewrap does not work here, so shell commands can write outside the workspace", stacklevel=1)
    return False
