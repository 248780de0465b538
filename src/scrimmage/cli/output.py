"""How the commands that judge tests end: the summary in every form that was asked for, and the exit code."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from scrimmage.cli import BAD_USAGE, BROKEN, FAILED, INTERRUPTED, NOTHING_SELECTED, PASSED
from scrimmage.report.console import Console
from scrimmage.report.style import is_terminal
from scrimmage.report.summary import Summary
from scrimmage.text.encoding import encode
from scrimmage.text.terminal import one_line
from scrimmage.text.words import counted


def console_for(options: Namespace) -> Console:
    """With --json, stdout is promised to the summary, and only a person at a terminal still sees progress."""
    if not options.json:
        return Console(sys.stdout)
    return Console(sys.stderr if is_terminal(sys.stderr) else None)


def finish(summary: Summary, options: Namespace, console: Console) -> int:
    """Stores and prints the summary, and returns the exit code. What cannot be stored is still printed."""
    try:
        if summary.dir:
            summary.save()
        if options.junit:
            from scrimmage.report.junit import junit

            Path(options.junit).parent.mkdir(parents=True, exist_ok=True)
            Path(options.junit).write_bytes(junit(summary))
    finally:
        console.summary(summary)
        if options.json:
            print_json(summary)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from scrimmage.report.github import publish

        publish(summary, sys.stderr if options.json else sys.stdout)
    return _exit_code(summary, explain=options.json)


def _exit_code(summary: Summary, explain: bool) -> int:
    """With `explain`, a failure that is not the team's is also named on stderr."""
    if summary.interrupted:
        return INTERRUPTED
    if summary.passed:
        return PASSED
    misused = [test for test in summary.tests if test.failure_type == "usage"]
    errors = misused or [test for test in summary.tests if test.status == "ERROR"]
    if not errors:
        return FAILED
    if explain:
        print(one_line(f"{errors[0].name}: {errors[0].failures[0].message}"), file=sys.stderr)
    return BAD_USAGE if misused else BROKEN


def nothing_selected(found: int, options: Namespace) -> int:
    where = one_line(", ".join(options.paths))
    if found:
        print(f"the selection fits none of the {counted(found, 'test')} in {where}", file=sys.stderr)
    else:
        print(f"there is no scenario in {where}", file=sys.stderr)
    if options.json:
        print_json(Summary(passed=False, tests=[]))
    return NOTHING_SELECTED


def print_json(value: object) -> None:
    """Always UTF-8, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(encode(value) + b"\n")
