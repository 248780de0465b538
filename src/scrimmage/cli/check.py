"""`scrimmage check`."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout

from scrimmage.cli import FAILED, PASSED
from scrimmage.cli.options import add_strict, output_file
from scrimmage.cli.output import console_for, finish
from scrimmage.suite.rejudging import rejudge


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, or a folder of runs")
    parser.add_argument("--scenario", metavar="FILE", help="judge by this file's rules, not the stored ones")
    add_strict(parser)
    parser.add_argument("--json", action="store_true", help="print only the summary, as one JSON object")
    parser.add_argument("--junit", type=output_file, metavar="FILE", help="also write a JUnit XML report")


def main(options: Namespace) -> int:
    with redirect_stdout(sys.stderr):  # A user's rule may print.
        summary = rejudge(options.run, options.scenario, options.strict)
    console = console_for(options)
    for report in summary.tests:
        console.test(report)
    finish(summary, options, console)
    return PASSED if summary.passed else FAILED  # A run that was cut off earlier is no failure of Scrimmage's now.
