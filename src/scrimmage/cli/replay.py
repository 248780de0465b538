"""`scrimmage replay`."""

from argparse import ArgumentParser, Namespace

from scrimmage.cli import options as shared
from scrimmage.cli.output import console_for, finish
from scrimmage.search.replay.runner import replay


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("--scenario-dir", metavar="DIR", help="the scenario's folder, if the run was made elsewhere")
    shared.add_output(parser)


def main(options: Namespace) -> int:
    summary = replay(options.run, options.scenario_dir, options.out, options.keep, options.time_scale)
    console = console_for(options)
    console.test(summary.tests[0])
    return finish(summary, options, console)
