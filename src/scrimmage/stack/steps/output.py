"""The reply of a command."""

from collections.abc import Collection

from scrimmage.history import Log
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.stack.steps.failure import StepFailed, last_lines

MAX_REPLY_CHARACTERS = 16 * 2**20


async def output_of(process: Process, tree: ProcessTree, log: Log, exit_codes: Collection[int] = ()) -> str:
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
            await tree.stop(process)
    wanted = list(exit_codes) or [0]
    if code not in wanted:
        message = f"it exited with {code}, not {' or '.join(map(str, wanted))}{last_lines(process.tail)}"
        raise StepFailed(message, expected=wanted[0] if len(wanted) == 1 else wanted, actual=code)
    if size > MAX_REPLY_CHARACTERS:
        log.warn(f"only the first {MAX_REPLY_CHARACTERS >> 20} MiB of a command's output are its reply")
    return "\n".join(lines)
