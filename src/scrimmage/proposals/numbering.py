"""Flag ids that are unique among all the processes that write to one folder."""

import fcntl
import os
import re
from contextlib import suppress
from datetime import datetime

import msgspec

from scrimmage.history import Log, RunFolder
from scrimmage.proposals.raising import Flagger

COUNTS = ".ids"
"""The file that holds the last number of each day."""


class SharedFlagger(Flagger):
    """Counts along with the runs that lie beside its own. For one thread of a process at a time."""

    def __init__(self, log: Log) -> None:
        super().__init__(log)
        self.run = log.folder
        self._folder = log.folder.path.parent

    def _stamp(self) -> tuple[datetime, int]:
        with open(os.open(self._folder / COUNTS, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
            with suppress(PermissionError):  # Whoever may write to the folder may count. Only the owner can say so.
                os.fchmod(file.fileno(), self._folder.stat().st_mode & 0o666)
            # This lock ends with its process, however that ends, and unlike `flock` it does not pass to a fork.
            fcntl.lockf(file, fcntl.LOCK_EX)
            time, _ = super()._stamp()  # Under the lock, so that times are in the order of ids.
            day = f"{time:%Y%m%d}"
            counts = _parse(file.read())
            counts[day] = (counts.get(day) or self._highest_stored(day)) + 1
            file.seek(0)
            file.write(msgspec.json.encode(counts))
            file.truncate()
        return time, counts[day]

    def _highest_stored(self, day: str) -> int:
        """The flags themselves say where to go on, if an earlier release wrote them or the counts were lost."""
        pattern = re.compile(rf'"flag_id": ?"flag_{day}_(\d{{1,18}})"'.encode())
        highest = 0
        for run in self._folder.iterdir():
            with suppress(OSError):
                numbers = pattern.findall(RunFolder(run).history.read_bytes())
                highest = max([highest, *map(int, numbers)])
        return highest


def _parse(content: bytes) -> dict[str, int]:
    try:
        return msgspec.json.decode(content, type=dict[str, int])
    except (msgspec.DecodeError, UnicodeDecodeError):  # It is new, or a crash cut it short.
        return {}
