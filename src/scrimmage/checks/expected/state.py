"""Files, databases and processes, judged by what was observed of them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.checks.expected.output import judge_text
from scrimmage.checks.expected.shapes import ExpectedFile, ExpectedProcess, ExpectedQuery, State
from scrimmage.history import Event, History, Verdict
from scrimmage.history.matching import same, within
from scrimmage.spec import dump
from scrimmage.text.json_text import as_json
from scrimmage.text.likeness import lookalike_in, resembles

Row = dict[str, Any]
_SHOWN_ROWS = 10


def judge_state(
    history: History, state: State, observations: Sequence[Event], time_scale: float
) -> Iterator[tuple[str, Verdict]]:
    def judge(type: str, entry: Any, decide: Any, **key: str | None) -> Verdict:
        subject = " ".join(filter(None, key.values()))
        for event in observations:
            if event.type == type and all(event.data.get(field) == value for field, value in key.items()):
                seen = event.data | (history.content(event.data.get("content")) or {})
                verdict: Verdict = (
                    Verdict.failed(f"{subject}: {seen['error']}") if "error" in seen else decide(entry, seen)
                )
                if verdict.outcome == "pass":
                    return verdict
                message = f"{entry.description}: {verdict.message}" if entry.description else verdict.message
                return replace(verdict, message=message, events=(event.seq,))
        return Verdict.unknown(f"the run never looked at {subject}")

    for file in state.files:
        yield "state.files", judge("observed.file", file, partial(_file, time_scale=time_scale), path=file.path)
    for query in state.database:
        yield "state.database", judge("observed.query", query, _query, path=query.path, query=query.query)
    started = [event.data["name"] for event in history.of("process.started") if "name" in event.data]
    for process in state.processes:
        key = {"name": process.name, "pidfile": process.pidfile}
        yield "state.processes", judge("observed.processes", process, partial(_processes, started=started), **key)


def _differs(message: str, expected: Any, actual: Any) -> Verdict:
    return Verdict.failed(message).detailed(expected=expected, actual=actual)


def _file(file: ExpectedFile, seen: Row, time_scale: float) -> Verdict:
    path = file.path
    if seen["exists"] != file.exists:
        message = f"{path} does not exist" if file.exists else f"{path} exists, and should not"
        hint = f"; {seen['hint']}" if seen.get("hint") else ""
        return _differs(message + hint, {"exists": file.exists}, {"exists": seen["exists"]})
    if file.permissions and seen["permissions"] != file.permissions:
        actual = seen["permissions"]
        return _differs(f"{path} has the permissions {actual}, not {file.permissions}", file.permissions, actual)
    if file.owner and file.owner not in (seen["owner"], str(seen["uid"])):
        return _differs(f"{path} belongs to {seen['owner']}, not {file.owner}", file.owner, seen["owner"])
    if file.updated_within is not None and seen["age"] > (limit := file.updated_within * time_scale):
        message = f"{path} was last written {seen['age']:.1f} s ago, not within {limit:g} s"
        return _differs(message, limit, seen["age"])
    if not file.exists and seen.get("unset"):
        return Verdict.unknown(f"{path} names a variable that is not set, so it could never exist")
    if not file.exists:
        nearest = seen.get("hint", "").removeprefix("did you mean ").removesuffix("?")
        slipped = resembles(PurePath(path).name, nearest)
        return Verdict.passed(f"{path} does not exist, but {nearest} does" if slipped else "")
    if file.content is None:
        return Verdict.passed()
    if "text" not in seen:
        return Verdict.failed(f"{path} is not a regular file, so it has no content")
    return judge_text(path, seen["text"], file.content, whole=seen["whole"])


def _query(query: ExpectedQuery, seen: Row) -> Verdict:
    rows, count, wanted = seen["rows"], seen["count"], query.expected
    comparison = query.comparison or ("exists" if wanted is UNSET else "exact")
    subject = f"`{' '.join(query.query.split())}`"
    if comparison in ("count", "exists"):
        number = query.row_count if comparison == "count" else 0 if wanted is False else "at least 1"
        holds = count == number if isinstance(number, int) else count > 0
        message = f"{subject} returned {count} row{'s' * (count != 1)}, not {number}"
        return Verdict.passed(_idle_query(query, subject, rows)) if holds else _differs(message, number, count)
    wanted_rows = wanted if isinstance(wanted, list) else [wanted]
    if comparison == "exact":
        holds = count == len(wanted_rows) and all(_is(w, row) for w, row in zip(wanted_rows, rows, strict=False))
    else:
        holds = all(any(_has(w, row) for row in rows) for w in wanted_rows)
    if count > len(rows) and holds == (comparison == "exact"):
        return Verdict.unknown(f"{subject} returned {count} rows, and only {len(rows)} are kept; narrow it")
    if holds:
        return Verdict.passed(_idle_query(query, subject, rows))
    actual = rows[0] if count == 1 and not isinstance(wanted, list) else rows[:_SHOWN_ROWS]
    shown = "no rows" if not rows else as_json(actual) + (f" and {count - _SHOWN_ROWS} more" * (count > _SHOWN_ROWS))
    relation = "not" if comparison == "exact" else "which does not contain"
    return _differs(f"{subject} returned {shown}, {relation} {as_json(wanted)}", wanted, actual)


def _idle_query(query: ExpectedQuery, subject: str, rows: list[Row]) -> str:
    """Why a query that holds could hardly have failed."""
    wanted = query.expected
    if query.comparison == "contains" and wanted == []:
        return f"any result of {subject} contains []; for no rows, write `comparison: exact`"
    if query.comparison == "exists" and isinstance(wanted, dict) and not any(_has(wanted, row) for row in rows):
        return f"no row of {subject} has {as_json(wanted)}, which `exists` does not read; write `comparison: contains`"
    if wanted is UNSET and re.match(r"\s*select\s+count\b(?!.*\b(group|having)\b)", query.query, re.I | re.S):
        return f"{subject} returns a row whatever it counts; add `expected`"
    return ""


def _is(wanted: Any, row: Row) -> bool:
    if isinstance(wanted, dict):
        return len(wanted) == len(row) and _has(wanted, row)
    cells = wanted if isinstance(wanted, list) else [wanted]
    return len(cells) == len(row) and all(map(_equal, cells, row.values()))


def _has(wanted: Any, row: Row) -> bool:
    if not isinstance(wanted, dict):
        cells = wanted if isinstance(wanted, list) else [wanted]
        return all(any(_equal(cell, value) for value in row.values()) for cell in cells)
    # SQL ignores letter case, and an unnamed `COUNT(*)` answers to `count`.
    columns = {name.partition("(")[0].strip().lower(): value for name, value in row.items()}
    columns |= {name.lower(): value for name, value in row.items()}
    return all(name.lower() in columns and _equal(value, columns[name.lower()]) for name, value in wanted.items())


def _equal(wanted: Any, cell: Any) -> bool:
    return same(int(wanted), cell) if isinstance(wanted, bool) else within(wanted, cell)  # SQLite's true is 1.


def _processes(process: ExpectedProcess, seen: Row, started: list[str]) -> Verdict:
    count = len(seen["pids"])
    if count in process.wanted:
        others = [] if count or process.name in started else [*started, *seen["others"]]
        meant = lookalike_in("\n".join(others), process.name)
        return Verdict.passed(f"no process is called {process.name}, but one is called {meant}" if meant else "")
    where = f" with the id in {process.pidfile}" if process.pidfile else ""
    message = f"the run has {count} process{'es' * (count != 1)} called {process.name}{where}, not {process.wanted}"
    if not count and seen["others"]:
        message += f"; it has {', '.join(f'`{other}`' for other in seen['others'])}"
    return _differs(message, dump(process), count)
