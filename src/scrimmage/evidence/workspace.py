"""A command that wanted one of the project's files, in a workspace that began empty."""

import os
import re
from collections.abc import Iterator

from scrimmage.history import History
from scrimmage.history.payloads.run import ProcessExited, ProcessStarted
from scrimmage.scenario.model import Scenario


def files_left_behind(scenario: Scenario, history: History) -> Iterator[str]:
    """A warning for each file beside the scenario that a failed process names in its command and its stderr."""
    if scenario.workspace:
        return
    failed = {exited.name for exited in ProcessExited.all(history) if exited.exit_code and not exited.stopped}
    for process in ProcessStarted.all(history):
        if process.name in failed:
            stderr = history.output(process.name, "stderr")
            words = [word for word in re.findall(r"[\w./-]+", process.command) if word in stderr]
            for file in (word + ending for word in words for ending in ("", ".py")):  # As in `uvicorn app:app`.
                if not os.path.isabs(file) and os.path.isfile(scenario.folder / file):
                    yield f"{file} is beside the scenario, but the team starts in an empty folder; add `workspace: .`"
