"""Steps that deal with processes and files."""

import asyncio
import os
from collections.abc import Collection, Mapping

from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.sandbox.processes import Process
from scrimmage.scenario.environment import Command
from scrimmage.scenario.stack import Write
from scrimmage.stack.steps.failure import StepFailed, last_lines

MAX_REPLY_CHARACTERS = 16 * 2**20


def start_in(stage: Stage, command: Command, name: str, workspace: str | None, env: Mapping[str, str]) -> Process:
    folder = Places.of(stage).workspace(workspace)
    return stage.spawn(command, name=name, cwd=folder, env={"WORKSPACE": str(folder), **stage.expand(dict(env))})


async def output_of(stage: Stage, process: Process, exit_codes: Collection[int] = ()) -> str:
    """Its stdout, once it has ended well. If this is cancelled, the process is stopped."""
    lines: list[str] = []
    size = 0

    def collect(line: str) -> None:
        nonlocal size
        size += len(line) + 1
        if size <= MAX_REPLY_CHARACTERS:
            lines.append(line)

    process.stdout.listeners.append(collect)
    try:
        code = await process.wait()
    finally:
        process.stdout.listeners.remove(collect)
        if process.exit_code is None:
            await stage.tree.stop(process)
    if code not in (wanted := list(exit_codes) or [0]):
        message = f"it exited with {code}, not {' or '.join(map(str, wanted))}{last_lines(process.tail)}"
        raise StepFailed(message, expected=wanted[0] if len(wanted) == 1 else wanted, actual=code)
    if size > MAX_REPLY_CHARACTERS:
        stage.log.warn(f"only the first {MAX_REPLY_CHARACTERS >> 20} MiB of a command's output are its reply")
    return "\n".join(lines)


def main_process(stage: Stage) -> Process | None:
    return next((process for process in stage.tree.running.values() if process.name == "main"), None)


async def feed(stage: Stage, text: str) -> None:
    raw = text.removesuffix("\n").encode(errors="replace") + b"\n"
    while raw:
        if (main := main_process(stage)) is None or main.stdin is None:
            raise StepFailed("the program has exited, so nothing reads its stdin")
        os.set_blocking(main.stdin.fileno(), False)
        try:
            raw = raw[os.write(main.stdin.fileno(), raw) :]
        except BlockingIOError:
            await asyncio.sleep(0.005)
        except BrokenPipeError:
            raise StepFailed("the program has closed its stdin") from None


def write_file(stage: Stage, write: Write, workspace: str | None) -> None:
    path = Places.of(stage).path(write.path, workspace)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not blocking, since a named pipe that nobody reads would hold up the whole run.
    with open(path, "ab" if write.append else "wb", opener=lambda p, f: os.open(p, f | os.O_NONBLOCK, 0o666)) as file:
        file.write(write.content.encode(errors="replace"))
