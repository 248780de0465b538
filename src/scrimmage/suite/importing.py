"""Stores trace files as a run."""

import os
from contextlib import closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.checks.expected import Expected
from scrimmage.history import History, Log, RunFolder
from scrimmage.history.views import run_info
from scrimmage.run.conclusion import conclude
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump
from scrimmage.suite.store import Store
from scrimmage.text.encoding import encode
from scrimmage.text.words import slug
from scrimmage.traces.importing import read_operations, write_history


class Imported(Struct, frozen=True, kw_only=True):
    format: int = 1
    dir: str
    spans: int
    agents: list[str]
    model_calls: int
    tool_calls_total: int
    total_tokens: int
    warnings: list[str]


def import_run(files: list[Path], out: str | None, name: str | None) -> Imported:
    operations = read_operations(files)
    name = name or files[0].name.partition(".")[0] or "trace"
    id = slug(name) or "trace"
    folder = RunFolder(Store(out, shared=True).folder(id))
    os.makedirs(folder.path)
    # A scenario must run something. Nothing ever runs this one, since `replay` refuses an imported run.
    scenario = Scenario(name=name, id=id, description="Imported from a trace.", run=":", expected=Expected())
    folder.scenario.write_bytes(encode(dump(scenario)) + b"\n")
    with closing(Log(folder)) as log:
        write_history(log, operations, scenario)
    history = History.load(folder.path)
    result = conclude(history, replace(scenario, run=None), folder)
    folder.result.write_bytes(encode(result) + b"\n")
    metrics = result.metrics or {}
    return Imported(
        dir=result.dir,
        spans=len(operations),
        agents=list(run_info(history).agents or {}),
        model_calls=metrics["model_calls"],
        tool_calls_total=metrics["tool_calls_total"],
        total_tokens=metrics["total_tokens"],
        warnings=result.warnings,
    )
