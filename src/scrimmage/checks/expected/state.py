"""Files, databases and processes, judged by what was observed of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any, TypeVar

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.checks.expected.output import judge_text
from scrimmage.checks.expected.shapes import ExpectedFile, ExpectedProcess, ExpectedQuery, State
from scrimmage.history import Event, History, Verdict
from scrimmage.history.lenient import convert_one
from scrimmage.history.matching import same, within
from scrimmage.history.payloads.run import ProcessStarted
from scrimmage.history.payloads.state import ObservedFile, ObservedProcesses, ObservedQuery
from scrimmage.spec import dump
from scrimmage.text.json_text import as_json
from scrimmage.text.likeness import lookalike_in, resembles
from scrimmage.text.words import counted

Row = dict[str, Any]
Observation = TypeVar("Observation", ObservedFile, ObservedQuery, ObservedProcesses)

_SHOWN_ROWS = 10
_CLOCK_SKEW_SECONDS = 5
"""A file system may round its times, or have a clock of its own."""


def final_observations(history: History) -> list[Event]:
    """Those that were made at the run's end, as against for a step."""
    seen = history.of(ObservedFile.TYPE, ObservedQuery.TYPE, ObservedProcesses.TYPE)
    return [event for event in seen if event.source != "steps"]


def judge_state(
    history: History, state: State, observations: Sequence[Event], time_scale: float
) -> Iterator[tuple[str, Verdict]]:
    def judge(
        kind: type[Observation], description: str, decide: Callable[[Observation], Verdict], **key: str | None
    ) -> Verdict:
        """`key` holds the fields that tell which observation is meant."""
        subject = " ".join(filter(None, key.values()))
        for event in observations:
            if event.type != kind.TYPE or any(event.get(field) != value for field, value in key.items()):
                continue
            bulk = history.content(event.get("content")) or {}
            seen = convert_one(kind, event.data | bulk)
            if seen.error is not None:
                return _about(event, description, Verdict.failed(f"{subject}: {seen.error}"))
            return _about(event, description, decide(seen))
        return Verdict.unknown(f"the run never looked at {subject}")

    for file in state.files:
        yield "state.files", judge(ObservedFile, file.description, partial(_file, file, time_scale), path=file.path)
    for query in state.database:
        verdict = judge(ObservedQuery, query.description, partial(_query, query), path=query.path, query=query.query)
        yield "state.database", verdict
    started = [process.name for process in ProcessStarted.all(history)]
    for process in state.processes:
        decide = partial(_processes, process, started)
        verdict = judge(ObservedProcesses, process.description, decide, name=process.name, pidfile=process.pidfile)
        yield "state.processes", verdict


def _about(event: Event, description: str, verdict: Verdict) -> Verdict:
    if verdict.outcome == "pass":
        return verdict
    if description:
        verdict = replace(verdict, message=f"{description}: {verdict.message}")
    return replace(verdict, events=(event.seq,))


def _differs(message: str, expected: Any, actual: Any) -> Verdict:
    return Verdict.failed(message).detailed(expected=expected, actual=actual)


def _file(file: ExpectedFile, time_scale: float, seen: ObservedFile) -> Verdict:
    path = file.path
    if not file.exists:
        return _absent_file(path, seen)
    if not seen.exists:
        hint = f"; {seen.hint}" if seen.hint else ""
        return _differs(f"{path} does not exist{hint}", {"exists": True}, {"exists": False})
    if file.permissions and seen.permissions != file.permissions:
        message = f"{path} has the permissions {seen.permissions}, not {file.permissions}"
        return _differs(message, file.permissions, seen.permissions)
    if file.owner and file.owner not in (seen.owner, str(seen.uid)):
        return _differs(f"{path} belongs to {seen.owner}, not {file.owner}", file.owner, seen.owner)
    if file.updated_within is not None:
        limit = file.updated_within * time_scale
        if seen.age and seen.age > limit:
            return _differs(f"{path} was last written {seen.age:.1f} s ago, not within {limit:g} s", limit, seen.age)
    verdict = _content(file, seen)
    ahead = -(seen.age or 0)
    if verdict.outcome == "pass" and file.updated_within is not None and ahead > _CLOCK_SKEW_SECONDS:
        doubt = f"{path} is dated {ahead:.0f} s in the future, so it counts as fresh whenever it was written"
        return Verdict.passed("; ".join(filter(None, [doubt, verdict.message])))
    return verdict


def _content(file: ExpectedFile, seen: ObservedFile) -> Verdict:
    if file.content is None:
        return Verdict.passed()
    if seen.text is None:
        return Verdict.failed(f"{file.path} is not a regular file, so it has no content")
    return judge_text(file.path, seen.text, file.content, whole=bool(seen.whole))


def _absent_file(path: str, seen: ObservedFile) -> Verdict:
    if seen.exists:
        return _differs(f"{path} exists, and should not", {"exists": False}, {"exists": True})
    if seen.unset:
        return Verdict.unknown(f"{path} names a variable that is not set, so it could never exist")
    if seen.nearest and resembles(PurePath(path).name, seen.nearest):
        return Verdict.passed(f"{path} does not exist, but {seen.nearest} does")
    return Verdict.passed()


def _query(query: ExpectedQuery, seen: ObservedQuery) -> Verdict:
    subject = f"`{' '.join(query.query.split())}`"
    rows = seen.rows or []
    count = seen.count or 0
    if query.comparison in ("count", "exists") or query.expected is UNSET:
        flaw = _wrong_count(query, subject, count)
    else:
        flaw = _wrong_rows(query, subject, rows, count)
    return flaw or Verdict.passed(_idle_query(query, subject, rows))


def _wrong_count(query: ExpectedQuery, subject: str, count: int) -> Verdict | None:
    if query.comparison == "count":
        wanted = query.row_count
        holds = count == wanted
    elif query.expected is False:
        wanted = 0
        holds = count == 0
    else:
        wanted = "at least 1"
        holds = count > 0
    if holds:
        return None
    return _differs(f"{subject} returned {counted(count, 'row')}, not {wanted}", wanted, count)


def _wrong_rows(query: ExpectedQuery, subject: str, rows: list[Row], count: int) -> Verdict | None:
    wanted = query.expected
    wanted_rows = _as_list(wanted)
    if query.comparison == "contains":
        holds = all(any(_has(one, row) for row in rows) for one in wanted_rows)
        needs_all_rows = not holds
        relation = "which does not contain"
    else:
        fits = _is if query.extra_columns == "fail" else _is_or_has
        holds = count == len(wanted_rows) and all(map(fits, wanted_rows, rows))
        needs_all_rows = holds
        relation = "not"
    if needs_all_rows and count > len(rows):
        return Verdict.unknown(f"{subject} returned {count} rows, and only {len(rows)} are kept; narrow it")
    if holds:
        return None
    actual: Row | list[Row] = rows[:_SHOWN_ROWS]
    if count == 1 and not isinstance(wanted, list):
        actual = rows[0]
    shown = as_json(actual) if rows else "no rows"
    if count > _SHOWN_ROWS:
        shown += f" and {count - _SHOWN_ROWS} more"
    message = f"{subject} returned {shown}, {relation} {as_json(wanted)}"
    if relation == "not" and count == len(wanted_rows) and all(map(_is_or_has, wanted_rows, rows)):
        message += "; `exact` allows no other column, so select fewer, or write `comparison: contains`"
    return _differs(message, wanted, actual)


def _as_list(wanted: Any) -> list[Any]:
    return wanted if isinstance(wanted, list) else [wanted]


def _idle_query(query: ExpectedQuery, subject: str, rows: list[Row]) -> str:
    """Why a query that holds could hardly have failed."""
    wanted = query.expected
    if query.comparison == "contains" and wanted == []:
        return f"any result of {subject} contains []; for no rows, write `comparison: exact`"
    if query.comparison == "exists" and wanted not in (UNSET, None) and not isinstance(wanted, bool):
        unmet = [as_json(one) for one in _as_list(wanted) if not any(_has(one, row) for row in rows)]
        if unmet:
            return f"no row of {subject} has {unmet[0]}, which `exists` does not read; write `comparison: contains`"
    if query.comparison in (None, "exact") and wanted is not UNSET and not all(map(_is, _as_list(wanted), rows)):
        return f"{subject} returned the columns {', '.join(rows[0])}, and only those in `expected` were compared"
    if wanted is UNSET and re.match(r"\s*select\s+count\b(?!.*\b(group|having)\b)", query.query, re.I | re.S):
        return f"{subject} returns a row whatever it counts; add `expected`"
    return ""


def _is(wanted: Any, row: Row) -> bool:
    if isinstance(wanted, dict):
        return len(wanted) == len(row) and _has(wanted, row)
    cells = _as_list(wanted)
    return len(cells) == len(row) and all(map(_equal, cells, row.values()))


def _is_or_has(wanted: Any, row: Row) -> bool:
    """A row that is given by its columns' names may have others."""
    return _has(wanted, row) if isinstance(wanted, dict) else _is(wanted, row)


def _has(wanted: Any, row: Row) -> bool:
    if not isinstance(wanted, dict):
        return all(any(_equal(cell, value) for value in row.values()) for cell in _as_list(wanted))
    # SQL ignores letter case, and an unnamed `COUNT(*)` answers to `count`.
    columns = {name.partition("(")[0].strip().lower(): value for name, value in row.items()}
    columns |= {name.lower(): value for name, value in row.items()}
    return all(name.lower() in columns and _equal(value, columns[name.lower()]) for name, value in wanted.items())


def _equal(wanted: Any, cell: Any) -> bool:
    if isinstance(wanted, bool):  # SQLite's true is 1.
        return same(int(wanted), cell)
    return within(wanted, cell)


def _processes(process: ExpectedProcess, started: list[str], seen: ObservedProcesses) -> Verdict:
    count = len(seen.pids or [])
    others = seen.others or []
    if count in process.wanted:
        if count or process.name in started:
            return Verdict.passed()
        meant = lookalike_in("\n".join(started + others), process.name)
        if meant:
            return Verdict.passed(f"no process is called {process.name}, but one is called {meant}")
        return Verdict.passed()
    noun = "process" if count == 1 else "processes"
    message = f"the run has {count} {noun} called {process.name}"
    if process.pidfile:
        message += f" with the id in {process.pidfile}"
    message += f", not {process.wanted}"
    if not count and others:
        message += f"; it has {', '.join(f'`{other}`' for other in others)}"
    return _differs(message, dump(process), count)
