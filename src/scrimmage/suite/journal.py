"""Which runs a suite has started, so that --resume can finish it however it was stopped."""

import os
from pathlib import Path

import msgspec

from scrimmage.errors import UsageError
from scrimmage.history import Result, RunFolder, check_format
from scrimmage.history.append_file import AppendFile
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump
from scrimmage.suite.store import DEFAULT_ROOT
from scrimmage.text.encoding import encode

JOURNAL_FORMAT = 1
JOURNAL_FILE = "started.jsonl"


class _Line(msgspec.Struct):
    format: int
    folder: str


class Journal:
    def __init__(self, out: str, resume: bool) -> None:
        path = Path(out, JOURNAL_FILE)
        self._finished: dict[tuple[str, int, int, int], Result] = {}
        self._file = AppendFile(path, _raise)
        if resume:
            self._finished = _finished_runs(path)
            self._file.write(b"\n")  # A line that was torn must not swallow the next.
        else:
            path.unlink(missing_ok=True)
            self._file.write(b"")  # Makes the file, by which --resume finds the suite.

    def started(self, folder: str) -> None:
        self._file.write(encode(_Line(JOURNAL_FORMAT, os.path.basename(folder))) + b"\n")

    def finished(self, scenario: Scenario, seed: int, repeat: int, attempt: int) -> Result | None:
        """The result that this very run already has. A scenario that was edited since is run again."""
        result = self._finished.get((scenario.id, seed, repeat, attempt))
        if result and RunFolder(result.dir).scenario.read_bytes().rstrip() == encode(dump(scenario)):
            return result
        return None

    def close(self) -> None:
        self._file.close()


def latest_suite() -> str:
    """The suite that last started a run in the default place."""
    journals = list(Path(DEFAULT_ROOT).glob(f"*/{JOURNAL_FILE}"))
    if not journals:
        raise UsageError(f"there is no suite to resume in {DEFAULT_ROOT}; name its folder with --out")
    return str(max(journals, key=lambda journal: journal.stat().st_mtime_ns).parent)


def _finished_runs(path: Path) -> dict[tuple[str, int, int, int], Result]:
    """Runs that were cut off are removed, or a report would count them beside the runs that replace them."""
    if not path.exists():
        return {}
    finished = {}
    for raw in path.read_bytes().splitlines():
        try:
            line = msgspec.json.decode(raw, type=_Line)
        except (msgspec.DecodeError, UnicodeDecodeError):
            continue
        check_format(line.format, JOURNAL_FORMAT, path)
        folder = RunFolder(path.parent / os.path.basename(line.folder))
        try:
            result = Result.load(folder)
        except UsageError:
            result = None
        if result and result.status != "ERROR":
            finished[result.test_id, result.seed, result.repeat, result.attempt] = result
        elif folder.history.exists() and folder.path.name not in ("", ".."):
            remove_folder(folder.path)
    return finished


def _raise(error: Exception) -> None:
    raise error
