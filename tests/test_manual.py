"""The README, the docs and the examples say what is true."""

import json
import re
import subprocess
import sys

import jsonschema
import pytest
import yaml

from scrimmage.checks.registry import all_rules
from scrimmage.cli.overview import COMMANDS
from scrimmage.scenario.model import Scenario
from scrimmage.spec.base import keys_of
from tests.support import EXAMPLES, PATIENCE, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SUBJECTS = {"run", "steps", "services", "agents"}


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [(f"{page.stem}-{n}", text) for page in PAGES for n, text in enumerate(pattern.findall(page.read_text()), 1)]


def is_scenario(document):
    return isinstance(document, dict) and document.keys() & SUBJECTS and document.keys() & {"rules", "expected"}


SCENARIOS = {name: text for name, text in blocks("yaml") if is_scenario(yaml.safe_load(text))}


def test_every_scenario_in_the_manual_is_valid(project):
    assert len(SCENARIOS) > 10
    for name, text in SCENARIOS.items():
        project.write(f"{name}.yaml", text)
    outcome = project.scrimmage("validate", ".")
    problems = re.findall(r"^\S+:\d+:\d+: .*", outcome.stderr, re.MULTILINE)
    # The manual's scenarios name input files that only the reader has.
    assert [problem for problem in problems if not problem.endswith("does not exist")] == []
    assert problems or outcome.code == 0, outcome


def test_every_example_is_valid_and_fits_the_schema(project):
    outcome = project.scrimmage("validate", EXAMPLES)
    assert outcome.code == 0, outcome
    schema = project.scrimmage("schema").json
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    texts = {str(file): file.read_text() for file in EXAMPLES.rglob("*.yaml")} | SCENARIOS
    documents = [(name, document) for name, text in texts.items() for document in yaml.safe_load_all(text)]
    documents = json.loads(json.dumps(documents, default=str))  # To an editor, a date is text.
    assert [name for name, document in documents if is_scenario(document) and not validator.is_valid(document)] == []
    assert not validator.is_valid({"rules": ["no_such_rule"]}) and not validator.is_valid({"cases": {"a": {"rn": ""}}})


@pytest.mark.parametrize("text", [pytest.param(text, id=name) for name, text in blocks("python")])
def test_python_in_the_manual_runs(project, text):
    file = project.write("test_example.py", text)
    command = ["-m", "pytest", "-q", file] if re.search(r"^(async )?def test_", text, re.MULTILINE) else [file]
    done = subprocess.run(
        [sys.executable, *command], cwd=project.path, env=project.env, capture_output=True, text=True, timeout=PATIENCE
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {target}#{anchor}"
        assert page == PAGES[0] or str(page.relative_to(ROOT)) in PAGES[0].read_text(), f"the README omits {page.name}"


def test_every_rule_key_and_command_is_documented():
    def undocumented(names, page):
        return [name for name in names if not re.search(rf"`(scrimmage )?{name}\b", (ROOT / page).read_text())]

    assert undocumented(all_rules(), "docs/reference/rules.md") == []
    assert undocumented(keys_of(Scenario), "docs/reference/scenarios.md") == []
    assert undocumented(COMMANDS, "README.md") == []
