"""Every entry that a stream ever held, as JSON and as CSV in the run's folder."""

import csv
import io
import json
import re

from scrimmage.history import Log
from scrimmage.history.append_file import AppendFile
from scrimmage.text.encoding import encode

DUMP_FORMAT = 1


class Dumps:
    """The JSON is written as entries come, one a line, so that none is held in memory."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._files: dict[str, AppendFile] = {}
        self._columns: dict[str, dict[str, None]] = {}

    def add(self, stream: str, id: str | None, fields: dict[str, str]) -> None:
        lead = b","
        if stream not in self._files:
            self._files[stream] = self._new_file(stream)
            self._columns[stream] = {}
            lead = encode({"format": DUMP_FORMAT, "stream": stream})[:-1] + b',"entries":['
        self._columns[stream] |= dict.fromkeys(fields)
        file = self._files[stream]
        file.write(self._log.secrets.redact(lead + b"\n" + encode({"id": id, "fields": fields})))
        file.close()  # A team may have more streams than a process may have open files.

    def close(self) -> None:
        for stream, file in self._files.items():
            file.write(b"\n]}\n")
            file.close()
            self._tabulate(file, json.loads(self._log.secrets.redact(encode(list(self._columns[stream])))))

    def _new_file(self, stream: str) -> AppendFile:
        folder = self._log.folder.path / "streams"
        folder.mkdir(exist_ok=True)
        name = re.sub(r"[^A-Za-z0-9-]", "_", self._log.secrets.redact(encode(stream)).decode()[1:-1])[:100]
        if (folder / f"{name}.json").exists():
            name += f".{len(self._files)}"
        return AppendFile(folder / f"{name}.json", self._log.failed)

    def _tabulate(self, dump: AppendFile, columns: list[str]) -> None:
        table = AppendFile(dump.path.with_suffix(".csv"), self._log.failed)
        table.write(_row(["id", *columns]))
        with dump.path.open("rb") as lines:
            for line in lines:
                if line.startswith(b'{"id"'):
                    entry = json.loads(line.rstrip(b",\n"))
                    table.write(_row([entry["id"] or "", *(entry["fields"].get(name, "") for name in columns)]))
        table.close()


def _row(cells: list[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(_defused, cells))
    return text.getvalue().encode(errors="replace")


def _defused(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if re.match(r"[\t\r]|\s*[=+@-](?![0-9.]+$)", cell) else cell
