"""`scrimmage validate`."""

import sys
from argparse import ArgumentParser, Namespace

from scrimmage.cli import BAD_USAGE, NOTHING_SELECTED, PASSED
from scrimmage.cli.output import print_json
from scrimmage.report.style import Style, one_line
from scrimmage.scenario.load import gates_for, load
from scrimmage.spec import Problem, SpecError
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
        print_json(
            {"format": 1, "valid": False, "tests": 0, "errors": list(map(_located, error.problems)), "warnings": []}
        )
        return BAD_USAGE
    warnings = [
        {"file": str(test.file), "line": test.line, "message": text} for test in tests for text in test.warnings
    ]
    if options.json:
        print_json({"format": 1, "valid": bool(tests), "tests": len(tests), "errors": [], "warnings": warnings})
    elif tests:
        style = Style.of(sys.stdout)
        for warning in warnings:
            place = one_line(f"{warning['file']}:{warning['line']}:")
            print(place, style("warning:", "yellow"), one_line(str(warning["message"])))
        files = counted(len({test.file for test in tests}), "file")
        noted = f", {counted(len(warnings), 'warning')}" if warnings else ""
        print(f"{style('valid:', 'green', 'bold')} {counted(len(tests), 'test')} in {files}{noted}")
    if not tests:
        print(f"there is no scenario in {one_line(', '.join(options.paths))}", file=sys.stderr)
    return PASSED if tests else NOTHING_SELECTED


def _located(problem: Problem) -> dict[str, object]:
    mark = problem.mark
    place = {"file": mark.file, "line": mark.line + 1, "column": mark.column + 1} if mark else {}
    return {**place, "message": problem.message, "fix": problem.fix}
