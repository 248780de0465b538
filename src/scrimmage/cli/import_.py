"""`scrimmage import`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from msgspec.structs import replace

from scrimmage.checks.expected import Expected
from scrimmage.cli import PASSED
from scrimmage.history import History, Log, RunFolder
from scrimmage.report.style import one_line
from scrimmage.run.conclusion import conclude
from scrimmage.scenario.load import slug
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump
from scrimmage.suite.store import Store
from scrimmage.text.encoding import encode
from scrimmage.text.words import counted
from scrimmage.traces.importing import agents_of, read_steps, write_history


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="trace files, which together are one run")
    parser.add_argument("--out", metavar="DIR", help="where the run is stored (default: a new folder in .scrimmage)")
    parser.add_argument("--name", help="the test that it is a run of (default: the file's name)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(options: Namespace) -> int:
    steps = read_steps(options.files)
    name = options.name or options.files[0].name.partition(".")[0] or "trace"
    id = slug(name) or "trace"
    folder = RunFolder(Store(options.out, shared=True).folder(id))
    os.makedirs(folder.path)
    # A scenario must run something. Nothing ever runs this one, since `replay` refuses an imported run.
    scenario = Scenario(name=name, id=id, description="Imported from a trace.", run=":", expected=Expected())
    folder.scenario.write_bytes(encode(dump(scenario)) + b"\n")
    log = Log(folder)
    try:
        write_history(log, steps, scenario)
    finally:
        log.close()
    result = conclude(History.load(folder.path), replace(scenario, run=None), folder)
    folder.result.write_bytes(encode(result) + b"\n")
    figures = {key: (result.metrics or {})[key] for key in ("model_calls", "tool_calls_total", "total_tokens")}
    agents = agents_of(steps)
    if options.json:
        print(encode({"format": 1, "dir": result.dir, "spans": len(steps), "agents": agents, **figures}).decode())
    else:
        counts = map(counted, figures.values(), ("model call", "tool call", "token"))
        print(one_line(f"{counted(len(steps), 'span')}: {', '.join(counts)}, by {', '.join(agents) or 'no agent'}"))
        print(f"stored in {one_line(result.dir)}")
    return PASSED
