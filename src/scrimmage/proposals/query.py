"""Finds the flags in stored runs."""

import logging
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from hashlib import sha1
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from scrimmage.errors import UsageError
from scrimmage.history import FORMAT, Event, RunFolder, check_format
from scrimmage.history.payloads.flags import FlagRaised
from scrimmage.proposals.flags import Flag
from scrimmage.proposals.validation import wrong_with_flag
from scrimmage.text.times import format_iso, parse_iso

_events = msgspec.json.Decoder(Event)


class Found(NamedTuple):
    """A flag, and where it was raised."""

    flag: Flag
    run: str
    dir: str
    event: int
    time: str
    """The flag's timestamp in UTC."""


class Skipped(NamedTuple):
    where: str
    reason: str

    def __str__(self) -> str:
        return f"{self.where}: skipped: {self.reason}"


class Query:
    """Which flags are wanted. Names must match exactly, and both ends of the period are included."""

    def __init__(
        self,
        flag_type: str | None = None,
        severity: str | None = None,
        turn_id: str | None = None,
        flag_id: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
    ) -> None:
        fields = {"flag_type": flag_type, "severity": severity, "flag_id": flag_id}
        self._fields = {key: value for key, value in fields.items() if value is not None}
        self._turn = turn_id
        self._since = since and _limit(since, timedelta())
        self._until = until and _limit(until, timedelta(days=1, microseconds=-1))

    def wants(self, found: Found) -> bool:
        return (
            self._fields.items() <= found.flag.items()
            and self._turn in (None, found.flag["context"]["turn_id"])
            and (self._since or found.time) <= found.time <= (self._until or found.time)
        )


def query_flagged_changes(
    *dirs: str | Path,
    flag_type: str | None = None,
    severity: str | None = None,
    turn_id: str | None = None,
    flag_id: str | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
) -> list[dict[str, Any]]:
    """The flags in and under `dirs`, each as `{flag, run, dir, event, time}`: critical ones first, then turn by turn.

    With no `dirs` it looks in .scrimmage. A malformed flag is skipped, and logged as a warning.
    """
    found, skipped = search(runs_in(dirs or usual_dirs()), Query(flag_type, severity, turn_id, flag_id, since, until))
    for problem in skipped:
        logging.getLogger("scrimmage.proposals").warning("%s", problem)
    return [one._asdict() for one in found]


def usual_dirs() -> list[Path]:
    """Where runs and flags are stored unless the user says otherwise, once there are any."""
    return [path for path in [Path(".scrimmage")] if path.is_dir()]


def runs_in(dirs: Iterable[str | Path]) -> list[RunFolder]:
    places = [Path(place).parent if Path(place).is_file() else place for place in dirs]
    return [RunFolder(path) for path in dict.fromkeys(run.path.resolve() for p in places for run in RunFolder.under(p))]


def run_id(folder: RunFolder) -> str:
    """Names a run by how it started: a moved or copied run is the same one, and a new one in its place is not."""
    with folder.history.open("rb") as file:
        return sha1(file.readline().strip(), usedforsecurity=False).hexdigest()[:12]


def search(runs: Iterable[RunFolder], query: Query) -> tuple[list[Found], list[Skipped]]:
    found: dict[tuple[str, str, str], Found] = {}
    skipped: list[Skipped] = []
    for run in runs:
        try:
            for one in _read(run):
                if isinstance(one, Skipped):
                    skipped.append(one)
                elif query.wants(one):
                    found.setdefault((one.run, one.flag["flag_id"], one.time), one)
        except (OSError, UsageError) as error:  # One bad run must not hide the evidence in the rest.
            skipped.append(Skipped(str(run.history), getattr(error, "strerror", None) or str(error)))
    in_time = sorted(found.values(), key=lambda one: one.time)
    turns = {turn: place for place, turn in enumerate(dict.fromkeys(map(_turn, in_time)))}
    return sorted(in_time, key=lambda one: (one.flag["severity"] != "critical", turns[_turn(one)])), skipped


def _turn(found: Found) -> str:
    """Not by run, since each process that takes part in a turn writes a run of its own."""
    return str(found.flag["context"]["turn_id"])


def _read(run: RunFolder) -> Iterator[Found | Skipped]:
    id = ""
    with run.history.open("rb") as file:
        for number, line in enumerate(file, 1):
            # Few events are flags, so only those are parsed. A line with no end is still being written.
            if not line.endswith(b"\n") or (number > 1 and b'"flag.raised"' not in line):
                continue
            try:
                event = _events.decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                yield Skipped(f"{run.history}:{number}", f"this line is damaged: {error}")
                if number == 1:
                    return
                continue
            if number == 1:
                check_format(event.data.get("format"), FORMAT, "this history")
                id = run_id(run)
            elif event.type == FlagRaised.TYPE:
                # Read as it is stored, and not as a payload, which would mend what must be reported.
                if mistakes := wrong_with_flag(event.data):
                    yield Skipped(f"{run.history}:{number}", mistakes)
                else:
                    yield Found(event.data, id, str(run.path), event.seq, _limit(event.data["timestamp"]))


def _limit(value: date | str, into_day: timedelta | None = None) -> str:
    """A time as text that sorts. A bare date stands for the moment that is `into_day` after its start."""
    text = str(value)
    try:
        time = parse_iso(text)
    except ValueError:
        raise UsageError(f'"{text}" is not a date; write it as 2025-11-04 or 2025-11-04T09:30:00Z') from None
    if into_day and len(text) <= len("2025-11-04"):
        time += into_day
    return format_iso(time)
