"""`scrimmage import`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import PASSED
from scrimmage.suite.importing import import_run
from scrimmage.text.encoding import encode
from scrimmage.text.terminal import one_line
from scrimmage.text.words import counted


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="trace files, which together are one run")
    parser.add_argument("--out", metavar="DIR", help="where the run is stored (default: a new folder in .scrimmage)")
    parser.add_argument("--name", help="the test that it is a run of (default: the file's name)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(options: Namespace) -> int:
    run = import_run(options.files, options.out, options.name)
    if options.json:
        print(encode(run).decode())
        return PASSED
    counts = [
        counted(run.model_calls, "model call"),
        counted(run.tool_calls_total, "tool call"),
        counted(run.total_tokens, "token"),
    ]
    print(one_line(f"{counted(run.spans, 'span')}: {', '.join(counts)}, by {', '.join(run.agents) or 'no agent'}"))
    for warning in run.warnings:
        print(f"warning: {one_line(warning)}")
    print(f"stored in {one_line(run.dir)}")
    if run.model_calls:
        print(f"to make a test of it: scrimmage init --from {one_line(shlex.quote(run.dir))} -- COMMAND")
    return PASSED
