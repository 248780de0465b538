"""Which of a run's logs tells why it failed."""

import os

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.history import Failure, RunFolder


def located(failure: Failure, dir: str) -> Failure:
    """The failure with a log file that opens from here. A check names one inside the run's folder, or none."""
    folder = RunFolder(dir)
    named = [folder.path / os.path.basename(failure.log_file)] if failure.log_file else []
    streams = {"stdout": ["stdout"], "stderr": ["stderr"], "exit_code": ["stderr", "stdout"]}.get(failure.check, [])
    files = [*named, *(folder.log("main", stream) for stream in streams), folder.history]
    return replace(failure, log_file=next((str(file) for file in files if os.path.exists(file)), UNSET))
