"""`scrimmage hunt`."""

import os
from argparse import ArgumentParser, Namespace
from functools import cache
from pathlib import Path

from scrimmage.cli import options as shared
from scrimmage.cli import program_options as program
from scrimmage.cli.output import console_for, finish, nothing_selected
from scrimmage.errors import UsageError
from scrimmage.report.console import Console
from scrimmage.report.summary import Summary
from scrimmage.scenario.config import find_config, read_config
from scrimmage.scenario.load import Test
from scrimmage.search.hunt.runner import Hunter
from scrimmage.search.scope import Scope
from scrimmage.suite.harness import Harness, Settings
from scrimmage.suite.store import Store
from scrimmage.suite.suite import Overrides, Suite

TAKES_A_COMMAND = True

_RUNS = 100
_SHRINK_RUNS = 25
_TIMEOUT = 60
_MOST_JOBS = 4
"""Unless asked for. Each job has a warm parent, which is as large as the team."""


def arguments(parser: ArgumentParser) -> None:
    parser.usage = "scrimmage hunt [options] -- COMMAND ...\n       scrimmage hunt [options] PATH ..."
    parser.description = "Find the bugs in a team, with no script, no rule and no key."
    shared.add_selection(parser, required=False)
    shared.add_execution(parser, models=False, jobs=f"one a core, up to {_MOST_JOBS}; 1 with no sandbox")
    shared.add_output(parser)
    add = parser.add_argument_group("search").add_argument
    add("--runs", type=shared.positive, default=_RUNS, metavar="N", help="at most, a test (default %(default)s)")
    add("--max-time", type=shared.duration, default="5m", metavar="TIME", help="for a test (default %(default)s)")
    add("--timeout", type=shared.duration, metavar="TIME", help=f"for one run (default {_TIMEOUT}s, or the scenario's)")
    add("--save", metavar="DIR", help="where regression scenarios are written (default: with the runs)")
    add = parser.add_argument_group("the team").add_argument
    program.add_input(add)
    program.add_safety(add)


def main(options: Namespace) -> int:
    suite = suite_of(options)
    if not suite.selected:
        return nothing_selected(len(suite.found), options)
    console = console_for(options)
    return finish(hunt(suite, options, console), options, console)


def hunt(suite: Suite, options: Namespace, console: Console) -> Summary:
    if options.save:
        shared.check_folder(options.save)
    accepted = {test.file: _accepted_in(test.file.parent) for test in suite.selected}
    terms = program.terms_of(options, console, options.timeout)
    if terms.sandbox and not options.on:
        options.jobs = options.jobs or min(shared.cores(), _MOST_JOBS)
    scope = Scope(
        runs=options.runs,
        seed=options.seed,
        shard=options.shard or (1, 1),
        shrink=_SHRINK_RUNS,
        seconds=options.max_time,
    )
    settings = Settings(seed=options.seed, keep=options.keep, time_scale=shared.time_scale(options))
    harness = Harness(shared.executor_for(options), Store(options.out), console, settings)
    return Hunter(harness, scope, terms, lambda test: accepted[test.file], options.save).search(suite)


def suite_of(options: Namespace) -> Suite:
    if options.paths and options.command:
        raise UsageError("give scenario files or a command after --, not both")
    if options.command:
        scenario = program.scenario_of(options, options.timeout or _TIMEOUT)
        tests = [Test(scenario, Path())]
        return Suite(tests, tests, options.shard)
    if not options.paths:
        raise UsageError("say what to hunt, as in: scrimmage hunt -- python app.py")
    if options.stdin is not None:
        raise UsageError("--stdin is for a command after --; a scenario has the step `stdin`")
    if not os.path.exists(options.paths[0]) and not options.paths[0].endswith((".yaml", ".yml")):
        raise UsageError(f"{options.paths[0]} does not exist; to hunt a command, put -- before it")
    return shared.suite_for(options, Overrides(searching=True))


@cache
def _accepted_in(folder: Path) -> set[str]:
    return {finding.id for finding in read_config(find_config(folder)).accepted}
