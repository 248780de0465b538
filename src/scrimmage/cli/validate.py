"""`scrimmage validate`."""

import sys
from argparse import ArgumentParser, Namespace

from scrimmage.cli import BAD_USAGE, NOTHING_SELECTED, PASSED
from scrimmage.cli.output import print_json
from scrimmage.report.style import Style
from scrimmage.scenario.load import Test, gates_for, load
from scrimmage.spec import SpecError
from scrimmage.text.terminal import one_line
from scrimmage.text.words import counted


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="scenario files, or folders of them")
    parser.add_argument("--json", action="store_true", help="print one JSON object, for editors and scripts")


def main(options: Namespace) -> int:
    try:
        tests = load(options.paths)
        gates_for(tests)
    except SpecError as error:
        if not options.json:
            raise
        errors = [problem.to_data() for problem in error.problems]
        print_json({"format": 1, "valid": False, "tests": 0, "errors": errors, "warnings": []})
        return BAD_USAGE
    if options.json:
        warnings = [
            {"file": str(test.file), "line": test.line, "message": text} for test in tests for text in test.warnings
        ]
        print_json({"format": 1, "valid": bool(tests), "tests": len(tests), "errors": [], "warnings": warnings})
    elif tests:
        _print_valid(tests)
    if not tests:
        print(f"there is no scenario in {one_line(', '.join(options.paths))}", file=sys.stderr)
        return NOTHING_SELECTED
    return PASSED


def _print_valid(tests: list[Test]) -> None:
    style = Style.of(sys.stdout)
    for test in tests:
        for warning in test.warnings:
            print(one_line(f"{test.file}:{test.line}:"), style("warning:", "yellow"), one_line(warning))
    totals = f"{counted(len(tests), 'test')} in {counted(len({test.file for test in tests}), 'file')}"
    if warnings := sum(len(test.warnings) for test in tests):
        totals += f", {counted(warnings, 'warning')}"
    print(style("valid:", "green", "bold"), totals)
