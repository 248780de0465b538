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
from tests.support.manual import code_blocks, prose_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CONTENTS = ROOT / "docs/README.md"
SUBJECTS = {"run", "steps", "services", "agents"}


def blocks(language):
    found = {}
    for page in PAGES:
        texts = [text for kind, text in code_blocks(page) if kind == language]
        found |= {f"{page.parent.name}-{page.stem}-{n}": text for n, text in enumerate(texts, 1)}
    return found.items()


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


def links_of(page):
    """Each one's file and anchor."""
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page))
    return [((page.parent / target).resolve() if target else page, anchor) for target, anchor in links]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_links_lead_to_one_place():
    broken = [
        f"{page.name} links to {linked.name}#{anchor}"
        for page in PAGES
        for linked, anchor in links_of(page)
        if not linked.exists() or (anchor and anchors_of(linked).count(anchor) != 1)
    ]
    assert broken == []


def test_the_contents_list_every_page():
    listed = {linked for linked, _ in links_of(CONTENTS)}
    assert set(PAGES) - listed == {ROOT / "README.md", CONTENTS}


def test_the_pages_that_the_code_names_exist():
    texts = [file.read_text() for folder in ("src", "bench") for file in (ROOT / folder).rglob("*.py")]
    named = {name for text in texts for name in re.findall(r"(?<![\w/])docs/[\w/-]+\.md", text)}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_every_rule_key_and_command_is_documented():
    def undocumented(names, page):
        return [name for name in names if not re.search(rf"`(scrimmage )?{name}\b", (ROOT / page).read_text())]

    assert undocumented(all_rules(), "docs/reference/rules.md") == []
    assert undocumented(keys_of(Scenario), "docs/reference/scenarios.md") == []
    assert undocumented(COMMANDS, CONTENTS) == []
