"""Analyses runs again and again, as their histories grow."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from scrimmage.history import RunFolder
from scrimmage.proposals.query import Query, Skipped, runs_in
from scrimmage.proposals.register import analyze

_POLL_SECONDS = 1.0


def analyses(
    path: Path, dirs: list[str], query: Query, link: bool, watch: bool, warn: Callable[[str], None]
) -> Iterator[dict[str, Any]]:
    """The outcome of a first analysis. With `watch`, then that of each which found new flags. A warning comes once."""
    batches = _changed_runs(dirs) if watch else [runs_in(dirs)]
    warned: set[str] = set()
    for number, runs in enumerate(batches):
        outcome = analyze(path, runs, query, link)
        warnings = [str(Skipped(**problem)) for problem in outcome["skipped"]]
        if link and outcome["linking"] != "on":
            warnings.append(f"Linking of similar proposals is {outcome['linking']}")
            link = False  # A watch does not try the download again every second.
        for warning in warnings:
            if warning not in warned:
                warned.add(warning)
                warn(warning)
        if number == 0 or outcome["new_flags"]:
            yield outcome


def _changed_runs(dirs: list[str]) -> Iterator[list[RunFolder]]:
    """Every run, and then for ever the runs whose history has changed."""
    seen: dict[Path, tuple[int, int]] = {}

    def changed(runs: Iterable[RunFolder]) -> Iterator[RunFolder]:
        for run in runs:
            try:
                stat = run.history.stat()
            except FileNotFoundError:
                continue
            state = (stat.st_size, stat.st_mtime_ns)
            if seen.get(run.path) != state:
                seen[run.path] = state
                yield run

    yield list(changed(runs_in(dirs)))
    while True:
        time.sleep(_POLL_SECONDS)
        if runs := list(changed(runs_in(filter(os.path.exists, dirs)))):
            yield runs
