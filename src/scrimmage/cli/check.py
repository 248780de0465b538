"""`scrimmage check`."""

import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path

from scrimmage.cli import FAILED, PASSED
from scrimmage.cli.options import add_strict, output_file
from scrimmage.cli.output import console_for, finish
from scrimmage.history import RunFolder
from scrimmage.report.summary import Summary
from scrimmage.scenario.load import load
from scrimmage.suite.rejudging import rejudge


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, or a folder of runs")
    parser.add_argument("--scenario", metavar="FILE", help="judge by this file's rules, not the stored ones")
    add_strict(parser)
    parser.add_argument("--json", action="store_true", help="print only the summary, as one JSON object")
    parser.add_argument("--junit", type=output_file, metavar="FILE", help="also write a JUnit XML report")


def main(options: Namespace) -> int:
    began, console = time.monotonic(), console_for(options)
    folders = ([] if Path(options.run).is_file() else RunFolder.under(options.run)) or [RunFolder.find(options.run)]
    # Nothing is run here, so a file of rules alone will do.
    given = load([options.scenario], defaults={"steps": "true"}) if options.scenario else None
    with redirect_stdout(sys.stderr):  # A user's rule may print.
        reports = list(rejudge(folders, given, options.strict))
    for report in reports:
        console.test(report)
    passed = not any(report.failed for report in reports)
    finish(
        Summary(passed=passed, tests=reports, duration_ms=round((time.monotonic() - began) * 1000)), options, console
    )
    return PASSED if passed else FAILED  # A run that was cut off earlier is no failure of Scrimmage's now.
