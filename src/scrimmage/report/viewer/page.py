"""Joins the files in assets/ and the runs into one HTML file."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

from scrimmage import __version__
from scrimmage.atomic import write_atomically
from scrimmage.errors import InternalError, UsageError
from scrimmage.history import History, RunFolder
from scrimmage.history.tasks import STATE_AFTER
from scrimmage.metrics.attribution import attributed
from scrimmage.proposals.query import run_id
from scrimmage.proposals.register import DEFAULT_PATH, Proposals
from scrimmage.report.runs import load_run
from scrimmage.report.sentences import UNKNOWN_AGENT, USER
from scrimmage.report.viewer.data import outline, packed, proposals_about
from scrimmage.report.viewer.figures import LABELS
from scrimmage.report.viewer.searches import searches
from scrimmage.report.viewer.standings import Shown, batches_by_test, standing
from scrimmage.text import volatile
from scrimmage.text.encoding import encode

_SCRIPTS = (
    *("dom", "words", "cutting", "address", "theme", "visits", "data", "filter", "picker", "heading"),
    *("marks", "shapes", "timeline", "rows", "detail", "tasks", "screen", "terminal", "work", "metrics", "side"),
    *("story", "verdicts", "run", "facets", "pairing", "compare", "coverage", "findings", "overview", "proposals"),
    "main",
)
_STYLES = ("base", "overview", "findings", "run", "timeline", "compare")
_INCIDENTAL = volatile.any_of(
    *(volatile.UUID, volatile.MEMORY_ADDRESS, volatile.SHELL_NOTE),
    *(volatile.SLASHED_DATE, volatile.TIME_OF_DAY, volatile.UNIX_MOMENT),
)
_DATES = volatile.any_of(volatile.ISO_DATE, volatile.SPELT_DATE)
"""The page compares two runs without these."""


def write_page(folders: Iterable[RunFolder], file: Path, proposals: str | Path | None = None) -> None:
    """`proposals` names their file. An earlier page stays as it is unless the new one is written whole."""
    if proposals and not os.path.isfile(proposals):
        raise UsageError(f"{proposals} is not a file of proposals")
    if file.is_dir():
        raise UsageError(f"{file} is a folder; name the page's file, such as {file / 'report.html'}")
    known = Proposals(proposals or DEFAULT_PATH).list()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.exists() and not file.is_file():  # Such as /dev/stdout, which must not be replaced.
            with file.open("wb") as device:
                device.writelines(_page(folders, known))
        else:
            write_atomically(file, _page(folders, known))
    except OSError as error:
        raise InternalError(f"cannot write {file}: {error.strerror}") from None


def _page(folders: Iterable[RunFolder], proposals: list[dict[str, Any]]) -> Iterator[bytes]:
    # The scripts are modules so that each names what it uses. Joined in one scope, they need no imports.
    script = re.sub(r"(?m)^import [^;]*;\n|^export ", "", "\n".join(_asset(f"{name}.js") for name in _SCRIPTS))
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    policy = f"default-src 'none'; img-src data:; script-src {_digest(script)}; style-src {_digest(style)}"
    parts = {"policy": policy, "style": f"<style>{style}</style>", "script": f'<script type="module">{script}</script>'}
    page = re.sub(r"\{\{(policy|style|script)\}\}", lambda slot: parts[slot[1]], _asset("page.html"))
    head, tail = page.split("{{data}}")
    yield head.encode()
    runs: dict[str, dict[str, Any]] = {}
    shown = []
    for folder in folders:
        id = run_id(folder)
        if id in runs:  # A copy of a run starts as the run does.
            id = f"{id}-{len(runs)}"
        run = load_run(folder)
        history = attributed(History.load(folder.path))
        shown.append(Shown.of(id, run.result, history))
        runs[id] = {"id": id, "started": shown[-1].started, **outline(run)}
        yield b'<script type="text/plain" id="run-%s">%s</script>\n' % (
            id.encode(),
            packed(folder, history, shown[-1].work),
        )
    tests = batches_by_test(shown)
    index = {
        "version": __version__,
        "runs": list(runs.values()),
        "tests": [standing(batches) for batches in tests.values()],
        "searches": searches(tests),
        "proposals": proposals_about(proposals, runs.keys()),
        "labels": LABELS,
        "volatile": {"incidental": _INCIDENTAL.pattern, "dates": _DATES.pattern},
        "states": STATE_AFTER,
        "unknown_agent": UNKNOWN_AGENT,
        "user": USER,
    }
    yield b'<script type="application/json" id="index">%s</script>' % encode(index).replace(b"<", rb"\u003c")
    yield tail.encode()


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
