"""`scrimmage demo`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import FAILED, INTERRUPTED, PASSED
from scrimmage.report.console import Console
from scrimmage.scenario.load import load
from scrimmage.search.draft.sample import write_demo
from scrimmage.suite.harness import Harness, Settings
from scrimmage.suite.pool import Pool
from scrimmage.suite.runner import run_tests
from scrimmage.suite.store import Store


def arguments(parser: ArgumentParser) -> None:
    pass


def main(options: Namespace) -> int:
    store = Store(None)
    console = Console(sys.stdout)
    file = write_demo(Path(store.path, "team"))
    console.line("A planner, two builders and a reviewer run as a real program, against a scripted model.")
    console.line("All three versions of the team print DONE and exit with 0. Two have a bug.\n")
    settings = Settings(rerun=lambda test: f"scrimmage run {test.file} --id {test.scenario.id}")
    summary = run_tests(load([file]), Harness(Pool(1, adopt=True), store, console, settings))
    if summary.interrupted:
        return INTERRUPTED
    console.summary(summary)
    if [test.status for test in summary.tests] != ["PASS", "FAIL", "FAIL"]:
        return FAILED
    console.line(f"\nBoth bugs were caught. The team and its scenario are in {file.parent}.")
    console.line("To put your own team under test: scrimmage init -- YOUR COMMAND")
    return PASSED
