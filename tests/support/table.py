"""Many small cases of one scenario in a single call, each with the one failure that it must have."""

import textwrap
from typing import NamedTuple

from tests.support import Project

PATIENT = {"SCRIMMAGE_TIME_SCALE": "20"}
"""Puts time limits that suit a quiet machine out of a busy one's reach."""


class Case(NamedTuple):
    yaml: str
    check: str | None = None
    """None for a case that passes."""
    says: str = ""
    """Part of the failure's message, or of a passing case's warning."""


def run_table(tmp_path_factory, scenario, cases, files=None, **options):
    """A generator for a module's fixture. It gives the `Outcome`."""
    project = Project(tmp_path_factory.mktemp("table"))
    for name, text in (files or {}).items():
        project.write(name, text)
    body = "".join(f"  {name}:\n{textwrap.indent(textwrap.dedent(c.yaml), '    ')}\n" for name, c in cases.items())
    yield project.run(f"{textwrap.dedent(scenario)}\ncases:\n{body}", **options)
    project.close()


def check_case(outcome, name, case):
    test = outcome.tests[name]
    assert [failure["check"] for failure in test["failures"]] == ([case.check] if case.check else []), test
    if case.check:
        assert case.says in test["failures"][0]["message"], test
    else:
        assert test["status"] == "PASS", test
        assert case.says in "\n".join(test["warnings"]) if case.says else not test["warnings"], test
