"""`scrimmage list`."""

import sys
from argparse import ArgumentParser, Namespace

from scrimmage.cli import PASSED
from scrimmage.cli.options import add_selection, selection_for
from scrimmage.cli.output import nothing_selected, print_json
from scrimmage.report.style import Style
from scrimmage.scenario.load import Test, load_readable
from scrimmage.spec import SpecError
from scrimmage.suite.outcomes import skip_reason
from scrimmage.suite.selection import select
from scrimmage.suite.suite import Suite
from scrimmage.text.terminal import one_line


def arguments(parser: ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(options: Namespace) -> int:
    found, problems = load_readable(options.paths)
    suite = Suite(found, select(found, selection_for(options)), options.shard)
    if not (suite.selected or problems):
        return nothing_selected(len(found), options)
    tests = suite.own_tests()
    mistakes = SpecError(problems)
    if options.json:
        errors = [problem.to_data() for problem in mistakes.problems]
        print_json({"format": 1, "tests": [_entry(test) for test in tests], "errors": errors})
    else:
        _print_tests(tests)
    if problems:
        sys.stdout.flush()  # The mistakes come last, also where both streams go to one file.
        raise mistakes
    return PASSED


def _print_tests(tests: list[Test]) -> None:
    style = Style.of(sys.stdout)
    width = min(70, max((len(test.scenario.name) for test in tests), default=0))
    for test in tests:
        print(f"{one_line(test.scenario.name):<{width}}  {style(one_line(_notes(test)), 'dim')}")


def _notes(test: Test) -> str:
    scenario = test.scenario
    skip = skip_reason(scenario)
    notes = [
        scenario.id,
        f"{test.file}:{test.line}",
        scenario.priority != "medium" and scenario.priority,
        scenario.category,
        " ".join(f"#{tag}" for tag in scenario.tags),
        skip and f"skipped: {skip}",
    ]
    return " · ".join(note for note in notes if note)


def _entry(test: Test) -> dict[str, object]:
    scenario = test.scenario
    return {
        "test_id": scenario.id,
        **{
            key: getattr(scenario, key)
            for key in ("name", "description", "category", "priority", "tags", "dependencies")
        },
        "mode": scenario.models.mode,
        "skip_reason": skip_reason(scenario),
        "file": str(test.file),
        "line": test.line,
        "warnings": test.warnings,
    }
