"""`scrimmage demo`."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import FAILED, INTERRUPTED, PASSED
from scrimmage.cli.init import DEMO_TEAM
from scrimmage.report.console import Console
from scrimmage.scenario.load import load
from scrimmage.suite.pool import Pool
from scrimmage.suite.runner import Settings, run_suite
from scrimmage.suite.store import Store


def arguments(parser: ArgumentParser) -> None:
    pass


def main(options: Namespace) -> int:
    store, console = Store(None), Console(sys.stdout)
    folder = Path(store.path, "team")
    folder.mkdir(parents=True)
    (folder / "team.py").write_bytes((DEMO_TEAM / "team.py").read_bytes())
    # The sample expects its planted bugs. Here they are to be seen as the failures that they are.
    lines = (DEMO_TEAM / "team.yaml").read_text().splitlines(keepends=True)
    text = "".join(line for line in lines if "violates" not in line)
    (folder / "team.yaml").write_text(text.replace("python3", shlex.quote(sys.executable)))

    console.line("A planner, two builders and a reviewer run as a real program, against a scripted model.")
    console.line("All three versions of the team print DONE and exit with 0. Two have a bug.\n")
    settings = Settings(rerun=lambda test: f"scrimmage run {test.file} --id {test.scenario.id}")
    summary = run_suite(load([folder / "team.yaml"]), Pool(1, adopt=True), store, console, settings)
    if summary.interrupted:
        return INTERRUPTED
    console.summary(summary)
    if [test.status for test in summary.tests] != ["PASS", "FAIL", "FAIL"]:
        return FAILED
    console.line(f"\nBoth bugs were caught. The team and its scenario are in {folder}.")
    console.line("To put your own team under test: scrimmage init -- YOUR COMMAND")
    return PASSED
