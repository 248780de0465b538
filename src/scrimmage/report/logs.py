"""Which of a run's logs tells why it failed."""

import os
from collections.abc import Sequence
from contextlib import suppress

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.history import Failure, RunFolder
from scrimmage.history.tracebacks import tracebacks_in
from scrimmage.report.stack_traces import stack_traces_in
from scrimmage.report.summary import LoggedTraceback

_MAX_TRACEBACKS = 6


def logged_tracebacks(dir: str) -> list[LoggedTraceback]:
    """The first and the last of each log: one often sets off the other. The team's own command comes first."""
    logs = sorted(RunFolder(dir).path.glob("*.std???.log"), key=lambda log: (not log.name.startswith("main."), log))
    found = []
    for log in logs:
        with suppress(OSError):
            text = log.read_text("utf-8", errors="replace")
            found += [LoggedTraceback(str(log), trace) for trace in _first_and_last(text)]
    return found[:_MAX_TRACEBACKS]


def _first_and_last(text: str) -> list[str]:
    tracebacks = list(tracebacks_in(text))
    distinct = {traceback.summary: traceback.digest for traceback in tracebacks[:1] + tracebacks[-1:]}
    # The traceback of a failed import ends in what looks like the trace of a script that does not compile.
    others = [trace for trace in stack_traces_in(text) if not (tracebacks and trace.startswith("  File "))]
    return [*distinct.values(), *dict.fromkeys(others[:1] + others[-1:])]


def located(failure: Failure, dir: str, tracebacks: Sequence[LoggedTraceback] = ()) -> Failure:
    """The failure with a log file that opens from here. A check names one inside the run's folder, or none."""
    folder = RunFolder(dir)
    names = [os.path.basename(traceback.log_file) for traceback in tracebacks]
    names = [name for name in names if not name.startswith("verify.")]  # It fails at every false claim.
    if failure.check in ("stdout", "stderr"):
        names = [folder.log("main", failure.check).name, *names]
    if failure.check == "exit_code":
        names += [folder.log("main", stream).name for stream in ("stderr", "stdout")]
    if failure.log_file:
        names = [os.path.basename(failure.log_file), *names]
    files = [*(folder.path / name for name in names), folder.history]
    return replace(failure, log_file=next((str(file) for file in files if os.path.exists(file)), UNSET))
