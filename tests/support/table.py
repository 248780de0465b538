"""Many small cases of one scenario in a single call, each with the one failure that it must have."""

import json
import sys
import textwrap
from typing import NamedTuple

import yaml

from tests.support import Project, puppet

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


def puppet_scenarios(scenarios):
    """One file of scenarios, given by name as YAML or as data. The key `do` is what their team does."""
    documents = []
    for name, scenario in scenarios.items():
        keys = yaml.safe_load(textwrap.dedent(scenario)) if isinstance(scenario, str) else dict(scenario)
        start = {"name": name, "run": [sys.executable, "-S", puppet.__file__], "env": {"DO": keys.pop("do", "")}}
        documents.append(json.dumps(start | keys))
    return "\n---\n".join(documents)


def check_case(outcome, name, case):
    test = outcome.tests[name]
    assert [failure["check"] for failure in test["failures"]] == ([case.check] if case.check else []), test
    if case.check:
        assert case.says in test["failures"][0]["message"], test
    else:
        assert test["status"] == "PASS", test
        assert case.says in "\n".join(test["warnings"]) if case.says else not test["warnings"], test
