"""What the page knows about each run."""

import gzip
import os
from base64 import b64encode
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from scrimmage.history import Event, History, RunFolder
from scrimmage.history.handoffs import handoffs
from scrimmage.history.outside import OutsideCall, outside_calls
from scrimmage.history.outside_words import credit, fate, full_url, is_outside, subject
from scrimmage.history.payloads.outside import HttpRequested
from scrimmage.metrics import FIGURES
from scrimmage.proposals.evidence import in_full
from scrimmage.proposals.text import alerts
from scrimmage.report.runs import Run
from scrimmage.report.sentences import describe, shown_agent
from scrimmage.report.viewer.film import film
from scrimmage.report.viewer.work import Work
from scrimmage.terminals.casts import cast_files
from scrimmage.text.encoding import encode

_LOG_START = 50_000
_LOG_END = 150_000
"""So many bytes of a long log are in the page."""
_LINE_START = 160
_LINE_END = 80


def outline(run: Run) -> dict[str, Any]:
    """What the overview needs, which the page reads for every run as it opens."""
    figures = {name: value for name, value in run.metrics.items() if name in FIGURES and value is not None}
    return {**msgspec.structs.asdict(run.result), "metrics": figures, "tags": _tags(run.folder)}


def packed(folder: RunFolder, history: History, work: Work | None) -> bytes:
    """All the rest, unpacked only when the run is opened: a line of JSON, and then content.jsonl as it is."""
    logs = {unquote(file.stem): _ends_of(file) for file in sorted(folder.path.glob("*.log"))}
    run = {
        "events": [_row(event, history) for event in history],
        "outside": [_told(made, history) for made in outside_calls(history) if is_outside(made.event)],
        "handoffs": [(handoff.event.seq, handoff.target) for handoff in handoffs(history)],
        "work": work,
        "logs": [(name, text) for name, text in logs.items() if text],
        "casts": [(name, film(file)) for name, file in cast_files(folder).items()],
    }
    content = folder.content.read_bytes() if folder.content.exists() else b""
    return b64encode(gzip.compress(encode(run) + b"\n" + content, compresslevel=3, mtime=0))


def proposals_about(proposals: list[dict[str, Any]], runs: Collection[str]) -> list[dict[str, Any]]:
    """Those with evidence in these runs. A page gets shared, so the flags of other runs stay out of it."""
    shown = []
    for proposal in proposals:
        here = [piece | {"dir": None} for piece in in_full(proposal)["flags"] if piece["run"] in runs]
        if here:
            totals = {key: in_full(proposal)[key] for key in ("total_flags", "total_runs", "severity_distribution")}
            shown.append(proposal | {"evidence": totals | {"flags": here}, "alerts": list(alerts(proposal))})
    return shown


def _row(event: Event, history: History) -> tuple[object, ...]:
    text = describe(event, history)
    if len(text) > _LINE_START + _LINE_END:
        text = f"{text[:_LINE_START]} … {text[-_LINE_END:]}"
    return event.seq, event.t, event.type, event.source, shown_agent(event), event.task, event.data, text


def _told(made: OutsideCall, history: History) -> dict[str, Any]:
    """So that the page tells of an HTTP or MCP call in the words of `show`."""
    headline = subject(made.call)
    if isinstance(made.call, HttpRequested):
        headline = f"{made.call.method} {full_url(made.call)}"
    return {
        "seq": made.event.seq,
        "subject": subject(made.call),
        "headline": headline,
        "credit": credit(made.call, history),
        "fate": made.ending and fate(made.ending),
        "failed": made.failed,
    }


def _tags(folder: RunFolder) -> list[str]:
    try:
        return msgspec.convert(msgspec.json.decode(folder.scenario.read_bytes())["tags"], list[str])
    except (OSError, ValueError, KeyError, TypeError):  # An imported run has no scenario.
        return []


def _ends_of(file: Path) -> str:
    left_out = file.stat().st_size - _LOG_START - _LOG_END
    if left_out <= 0:
        return file.read_bytes().decode(errors="replace")
    with file.open("rb") as log:
        start = log.read(_LOG_START).decode(errors="replace")
        log.seek(left_out, os.SEEK_CUR)
        end = log.read(_LOG_END).decode(errors="replace")
    return f"{start}\n\n[{left_out:,} bytes are left out here. The whole log is {file}]\n\n{end}"
