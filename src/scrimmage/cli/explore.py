"""`scrimmage explore`."""

import shlex
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.cli import options as shared
from scrimmage.cli.output import console_for, finish, nothing_selected
from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import Ledgers
from scrimmage.exchange.faults.fault import KINDS, Kind
from scrimmage.report.console import Console
from scrimmage.report.style import one_line
from scrimmage.report.summary import Summary, TestReport
from scrimmage.run.job import Job
from scrimmage.scenario.load import Test, load
from scrimmage.search.account import account, cautions
from scrimmage.search.campaign import Reach
from scrimmage.search.exploration import Exploration
from scrimmage.search.regression import write_regression
from scrimmage.spec import Invalid, seconds
from scrimmage.suite.executor import Executor
from scrimmage.suite.outcomes import report_of, skipped
from scrimmage.suite.pool import undisturbed
from scrimmage.suite.shards import versions_of
from scrimmage.suite.store import Store

_USUAL_FAULTS: tuple[Kind, ...] = ("http", "cut_stream")
_SWEPT = [kind for kind in KINDS if kind not in ("restart", "corrupt_file")]  # Those need a target.
_LOG_SECONDS = 10
"""Between two lines of progress where there is no terminal, as in CI."""


def arguments(parser: ArgumentParser) -> None:
    shared.add_selection(parser)
    shared.add_execution(parser)
    shared.add_output(parser)
    shared.add_strict(parser)
    default, add = Reach(), parser.add_argument_group("search").add_argument
    add("--runs", type=shared.positive, default=default.runs, metavar="N", help="at most, a test (default %(default)s)")
    add("--faults", action="store_true", help="also add a 429, a 500 or a dropped stream to a run, at each request")
    add(
        "--fault-kind",
        action="append",
        default=[],
        dest="kinds",
        type=str.lower,
        choices=_SWEPT,
        metavar="KIND",
        help=f"also sweep this fault; may be repeated ({', '.join(_SWEPT)})",
    )
    add(
        "--max-hold",
        type=_duration,
        default=default.max_hold,
        metavar="TIME",
        help="the longest that a reply is held (default %(default)gs)",
    )
    add("--shrink", type=_budget, default=default.shrink, metavar="N", help="runs for shrinking (default %(default)s)")
    add("--save", metavar="DIR", help="where regression scenarios are written (default: with the runs)")


def main(options: Namespace) -> int:
    found = load(options.paths)
    if not (tests := shared.selected(found, options)):
        return nothing_selected(len(found), options)
    for test in tests:
        if test.scenario.models.mode == "record":
            raise UsageError(f"{test.scenario.name} records a cassette; run it once, then explore with --models replay")
    kinds = list(dict.fromkeys([*(_USUAL_FAULTS if options.faults else ()), *options.kinds]))
    reach = Reach(options.runs, options.seed, options.max_hold, kinds, options.shard or (1, 1), options.shrink)
    executor = shared.executor_for(options)
    explorer = _Explorer(options, reach, executor)
    began, interrupted = time.monotonic(), False
    try:
        with executor:
            for test in tests:
                explorer.explore(test)
    except KeyboardInterrupt:
        interrupted = True
    reports = explorer.reports + [skipped(test, "interrupted") for test in tests[len(explorer.reports) :]]
    summary = Summary(
        passed=not (interrupted or any(report.failed for report in reports)),
        tests=reports,
        dir=explorer.store.path,
        duration_ms=round((time.monotonic() - began) * 1000),
        interrupted=interrupted,
        complete=not interrupted,
        shard=options.shard or UNSET,
        versions=versions_of(found, tests) if options.shard else UNSET,
        exploration=explorer.accounts,
    )
    return finish(summary, options, explorer.console)


class _Explorer:
    def __init__(self, options: Namespace, reach: Reach, executor: Executor) -> None:
        self._options, self._reach, self._executor = options, reach, executor
        self._time_scale = shared.time_scale(options)
        self.store, self.console = Store(options.out), console_for(options)
        self.reports: list[TestReport] = []
        self.accounts: dict[str, Any] = {}
        self._ledgers = Ledgers()
        self._logged = time.monotonic()

    def explore(self, test: Test) -> None:
        scenario, options = test.scenario, self._options
        if reason := scenario.skip and scenario.skip.why():
            self._report(skipped(test, reason))
            return
        job = Job(scenario, "", options.seed, keep=options.keep, out=self.store.path, time_scale=self._time_scale)
        exploration = Exploration(job, self._reach, self._executor, self.store, lambda text: self._show(test, text))
        try:
            exploration.run()
        except KeyboardInterrupt:
            with undisturbed():
                if exploration.decisive and exploration.decisive.status != "PASS":
                    self._conclude(test, exploration)
                else:
                    self._report(skipped(test, "interrupted", exploration.results))
            raise
        with undisturbed():
            self._conclude(test, exploration)

    def _conclude(self, test: Test, exploration: Exploration) -> None:
        exploration.settle(self._ledgers.of(test))
        decisive = exploration.decisive
        assert decisive
        results = exploration.results
        if decisive.status != "PASS":
            results = sorted(results, key=lambda result: result is decisive)
        report = report_of(test, results, decisive, shlex.join(["scrimmage", "replay", decisive.dir]))
        self._report(replace(report, warnings=[*report.warnings, *cautions(exploration, self._reach)]))
        file = None
        if finding := exploration.finding:
            name = Path(decisive.dir).name.partition(".")[0]
            file = write_regression(finding, Path(self._options.save or self.store.path, f"{name}.regression"))
        self.accounts[test.scenario.id] = told = account(exploration, self._reach, file)
        _print(told, self.console)

    def _report(self, report: TestReport) -> None:
        self.reports.append(report)
        self.console.test(report)

    def _show(self, test: Test, text: str) -> None:
        if self.console.live:
            self.console.status(f"{test.scenario.name}: {text}")
        elif time.monotonic() - self._logged >= _LOG_SECONDS:
            self.console.line(f"        {one_line(test.scenario.name)}: {text}")
            self._logged = time.monotonic()


def _print(told: dict[str, Any], console: Console) -> None:
    style = console.style
    for sentence in told["covered"]:
        console.line(f"        {style(one_line(sentence), 'dim')}")
    for line in told.get("story", ()):
        console.line(f"          {one_line(line, 400)}")
    if "regression" in told:
        console.line(f"        {style('regression test:', 'dim')} {one_line(shlex.quote(told['regression']))}")


def _duration(text: str) -> float:
    try:
        if value := seconds(text):
            return value
    except Invalid:
        pass
    raise ArgumentTypeError(f'expected a time above 0, such as 2s or 500ms, found "{text}"')


def _budget(text: str) -> int:
    return 0 if text == "0" else shared.positive(text)
