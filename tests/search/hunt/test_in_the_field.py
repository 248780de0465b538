"""Default hunts on released frameworks whose bugs people have reported, and on the examples that are sound."""

import json
import shutil

import pytest

from tests.support import EXAMPLES, ROOT, need
from tests.support.installed import python_with

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

BUGS = ROOT / "tests" / "fixtures" / "public-bugs"
REPORTED = {
    "agno-10366": ("no_repeated_effect", "wire_money"),
    "agno-4820": ("no_crosstalk", "basket of"),
    "autogen-5831": ("bounded", "kept saying"),
    "autogen-7136": ("provider_accepts", "missing_signature"),
    "harness-sdk-860": ("no_crash", "context window"),
    "langgraph-swarm-py-69": ("provider_accepts", "call_without_result"),
    "openai-agents-python-1023": ("provider_accepts", "strict_tool"),
    "pydantic-ai-3118": ("no_silent_loss", "after truncate"),
}


@pytest.mark.parametrize("bug", REPORTED)
def test_a_reported_bug_is_found_and_its_fix_is_not(project, bug):
    need("bwrap")
    pins = json.loads((BUGS / bug / "pins.json").read_text())
    shutil.copy(BUGS / bug / "team.py", project.path)
    check, words = REPORTED[bug]

    def findings_on(release):
        python = python_with(f"{bug}-{release}", *pins[release], exclude_newer=pins["exclude_newer"]) / "python"
        outcome = project.scrimmage("hunt", "--json", "--", python, "team.py", network=False)
        return [one for one in outcome.json["findings"] if one["check"] == check and words in one["message"]]

    [finding] = findings_on("broken")
    assert check in project.run(project.path / finding["regression"], network=False).broken
    if pins.get("fixed"):
        assert findings_on("fixed") == []


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(
    ("file", "case"),
    [
        ("races/report.yaml", "locked"),
        ("outside/shop.yaml", "idempotency"),
        ("metrics/false-stops.yaml", "careful"),
        ("openai-agents/team.yaml", "one rework"),
        ("langgraph/team.yaml", "one rework"),
    ],
)
def test_a_sound_example_has_no_bug(project, file, case, seed):
    need("bwrap")
    outcome = project.scrimmage("hunt", EXAMPLES / file, "-k", case, "--seed", seed, network=False)
    assert outcome.code == 0, outcome
