"""`scrimmage demo`."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from contextlib import chdir
from pathlib import Path

from scrimmage.cli import FAILED, INTERRUPTED, PASSED, hunt
from scrimmage.report.console import Console, totals
from scrimmage.report.summary import Summary
from scrimmage.scenario.load import load
from scrimmage.search.draft.sample import write_demo, write_desk
from scrimmage.suite.harness import Harness, Settings
from scrimmage.suite.pool import Pool
from scrimmage.suite.runner import run_tests
from scrimmage.suite.store import Store, new_folder

_SEARCH = ["--runs", "20"]


def arguments(parser: ArgumentParser) -> None:
    pass


def main(options: Namespace) -> int:
    console = Console(sys.stdout)
    folder = Path(new_folder())

    hunted = _hunt_the_desk(folder, console)
    if hunted.interrupted:
        return INTERRUPTED
    tested = _test_the_calculator_team(folder, console)
    if tested.interrupted:
        return INTERRUPTED

    found = [finding.check for finding in hunted.findings or () if finding.severity == "bug"]
    if found != ["provider_accepts"] or [test.status for test in tested.tests] != ["PASS", "FAIL", "FAIL"]:
        console.line("\nThe demo did not go as it should. `scrimmage doctor` says what this machine lacks.")
        return FAILED
    console.line("\nAll three bugs were caught, as they should be.")
    console.line(f"See them in a browser:  scrimmage report {folder} --open")
    console.line("Hunt in your own team:  scrimmage hunt -- python app.py")
    return PASSED


def _hunt_the_desk(folder: Path, console: Console) -> Summary:
    program = write_desk(folder / "desk")
    console.line(console.style("1. Find a bug, with no test and no API key", "bold"))
    console.line(f"{program} is a help desk of two agents. Scrimmage plays its model.\n")
    console.line(f"$ scrimmage hunt {shlex.join(_SEARCH)} -- python {program.name}")

    parser = ArgumentParser()
    hunt.arguments(parser)
    # The desk's tools do nothing, so they may be called where there is no sandbox too.
    options = parser.parse_args([*_SEARCH, "--allow-tool", "*", "--out", str(folder)])
    options.command = [sys.executable, program.name]
    options.stdin = ""  # Or the hunt would read whatever is piped to the demo.
    with chdir(program.parent):
        suite = hunt.suite_of(options)
    summary = hunt.hunt(suite, options, console)
    summary.save()
    console.summary(summary)
    return summary


def _test_the_calculator_team(folder: Path, console: Console) -> Summary:
    file = write_demo(folder / "team")
    console.line(console.style("\n2. Test what must always hold", "bold"))
    console.line("Three versions of another team print DONE and exit with 0. Two have a bug.\n")
    console.line(f"$ scrimmage run {file}")

    harness = Harness(Pool(1, adopt=True), Store(str(folder), shared=True), Console(None), Settings())
    summary = run_tests(load([file]), harness)
    for test in summary.tests:
        console.test(test)
        for failure in test.failures:
            console.detail(f"{failure.check}: {failure.message}")
    console.line(totals(summary, console.style))
    return summary
