"""Stored runs, as the statistics read them."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.history import Failure, History, Result, RunFolder, check_format
from scrimmage.history.views import run_info
from scrimmage.metrics import METRICS_FORMAT, Metrics, measure
from scrimmage.metrics.schema import inconsistencies
from scrimmage.report.summary import SUMMARY_FILE, Summary
from scrimmage.text.words import listing


class Run(Struct, frozen=True):
    result: Result
    metrics: Metrics
    explored: bool = False
    """`explore` chose its order and faults in order to break the test, so it is no sample of how often that passes."""

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.result.dir)


def load_runs(paths: Sequence[str]) -> list[Run]:
    """Every run in or under these paths, once. A suite among them may have had none, as a shard can."""
    folders: dict[str, RunFolder] = {}
    for path in paths:
        top = Path(path)
        if os.path.isfile(path) and _is_ours(path):
            top = top.parent
        found = RunFolder.under(top)
        if not found and not any(top.rglob(SUMMARY_FILE)):
            raise UsageError(f"{path} holds no run: there is no history.jsonl in or under it")
        folders |= {os.path.realpath(folder.path): folder for folder in found}
    if not folders:
        raise UsageError(f"there is no run in {listing(paths)}: no test was started")
    explored = {run for suite in set(map(os.path.dirname, folders)) for run in _explored_in(suite)}
    return [replace(load_run(folder), explored=path in explored) for path, folder in folders.items()]


def load_run(folder: RunFolder) -> Run:
    result = Result.load(folder)
    if result and result.metrics:
        return Run(result, _checked(result, folder))
    history = History.load(folder.path)
    result = result or _cut_off(history, folder)
    return Run(result, measure(history, result.status == "PASS", folder.history.stat().st_size))


def _explored_in(suite: str) -> list[str]:
    try:
        summary = Summary.load(suite)
    except UsageError:  # A run may have been copied anywhere, even beside someone else's summary.json.
        return []
    if not summary.exploration:
        return []
    return [os.path.join(suite, os.path.basename(run.dir)) for test in summary.tests for run in test.runs]


def _is_ours(file: str) -> bool:
    return Path(file).name in ("history.jsonl", "result.json", "summary.json")


def _checked(result: Result, folder: RunFolder) -> Metrics:
    check_format((result.metrics or {}).get("format"), METRICS_FORMAT, f"the metrics in {folder.result}")
    try:
        metrics = msgspec.convert(result.metrics, Metrics)
    except msgspec.ValidationError as error:
        raise UsageError(f"{folder.result}: the metrics are damaged: {error}") from None
    for problem in inconsistencies(metrics):
        raise UsageError(f"{folder.result}: the metrics are damaged: {problem}")
    return metrics


def _cut_off(history: History, folder: RunFolder) -> Result:
    info = run_info(history)
    return Result(
        test_id=info.test_id or folder.path.name,
        name=info.name or folder.path.name,
        status="ERROR",
        mode=info.mode or "script",
        failures=[Failure("run", "there is no result.json, so the run was cut off", failure_type="error")],
        dir=str(folder.path),
    )
