"""Bugs that people have reported in released frameworks. Each is caught with no rule, and its fix passes.

A folder of fixtures has a small team, and in pins.json the report's address and the releases. Those with no scenario
are only hunted, in tests/search/hunt.
"""

import json
import os

import pytest

from tests.support import PATH, ROOT
from tests.support.installed import python_with

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

BUGS = ROOT / "tests" / "fixtures" / "public-bugs"


def run(project, bug, release):
    pins = json.loads((BUGS / bug / "pins.json").read_text())
    programs = python_with(f"{bug}-{release}", *pins[release], exclude_newer=pins["exclude_newer"])
    env = {"PATH": os.pathsep.join([str(programs), PATH])}
    return project.run(BUGS / bug / "scenario.yaml", env=env, network=False)


def broken(outcome):
    """For each case, its failures as check: message."""
    return {
        case: {failure["check"]: failure["message"] for failure in test["failures"]}
        for case, test in outcome.tests.items()
    }


def test_a_swarm_loses_the_result_of_a_call_beside_a_hand_off(project):
    cases = broken(run(project, "langgraph-swarm-py-69", "broken"))
    said = cases["at once"]["provider_accepts"]
    assert "shipping's request 1 (call_without_result)" in said
    assert "find_invoice was called in billing's reply 1" in said
    assert cases["in turn"] == {}


def test_autogen_drops_a_thought_signature(project):
    cases = broken(run(project, "autogen-7136", "broken"))
    assert "keeper's request 2 (missing_signature)" in cases["autogen"]["provider_accepts"]
    assert cases["by hand"] == {}


def test_the_agents_sdk_leaves_a_strict_schema_open(project):
    said = run(project, "openai-agents-python-1023", "broken").broken["provider_accepts"]
    assert "registrar's request 1 (strict_tool)" in said
    assert "'additionalProperties' is required" in said


def test_strands_crashes_on_a_full_window_in_place_of_summarising(project):
    cases = broken(run(project, "harness-sdk-860", "broken"))
    assert "(context_window)" in cases["window"]["provider_accepts"]
    for case in ("window", "fault", "lasting fault"):
        assert "BadRequestError" in cases[case]["exit_code"]
        assert "maximum context length" in cases[case]["exit_code"]


def test_pydantic_ai_takes_cut_arguments_for_invalid_ones(project):
    outcome = run(project, "pydantic-ai-3118", "broken")
    for case in ("step", "fault"):
        assert broken(outcome)[case] == {"stdout": "stdout does not contain 'token limit'"}
        assert "for output validation" in outcome.history(case).output()


@pytest.mark.parametrize("bug", ["openai-agents-python-1023", "harness-sdk-860", "pydantic-ai-3118"])
def test_the_fixed_release_passes(project, bug):
    outcome = run(project, bug, "fixed")
    assert outcome.code == 0, outcome
