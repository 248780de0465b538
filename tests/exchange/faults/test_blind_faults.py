"""Faults go only where a real model could cause them, and one that met nothing says so."""

import pytest

from scrimmage.checks.rules.backoff import backs_off
from tests.support import history_of
from tests.support.races import scenario, team

MIXED = """
    import urllib.request
    def chat(text, **more):
        body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text}], **more}).encode()
        reply = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
        return json.load(reply)["choices"][0]["message"]
    check(chat("plan the work")["content"], "no plan")
    chat("do it", tools=[{"type": "function", "function": {"name": "write", "parameters": {"type": "object"}}}])
"""
LUCK = {"do": "http", "chance": 1e-9}
FAULTS = {
    "anywhere": {"do": "unknown_tool"},
    "no tools": {"do": "unknown_tool", "call": 1},
    "named tool": {"do": "bad_args", "tool": "write", "call": 1},
    "unlucky": LUCK | {"when": "plan"},
    "text": LUCK | {"when": "Plan the work"},
    "agent": LUCK | {"agent": "mian", "after": "run.started"},
    "too late": LUCK | {"after": "process.exited"},
    "text and call": LUCK | {"when": "plan", "call": 2},
}


@pytest.fixture(scope="module")
def ran(shared):
    team(shared, "mixed", MIXED)
    return shared.run(scenario(shared, {name: {"team": "mixed", "faults": [f]} for name, f in FAULTS.items()}))


def test_a_call_of_an_unknown_tool_goes_only_where_tools_are_offered(ran):
    assert ran.tests["anywhere"]["status"] == "PASS"
    assert [event.data["call"] for event in ran.history("anywhere").of("fault.injected")] == [2]


@pytest.mark.parametrize(
    ("case", "said"), [("no tools", "offers a tool"), ("named tool", "offers a tool"), ("unlucky", "with this seed")]
)
def test_a_fault_that_may_rightly_not_fire_gives_a_warning(ran, case, said):
    assert (ran.tests[case]["status"], ran.history(case).of("fault.injected")) == ("PASS", [])
    assert said in " ".join(ran.tests[case]["warnings"])


def test_a_strict_test_fails_on_a_fault_that_had_no_tools_to_act_on(project):
    team(project, "plain", "ask('a', 'write the report')")
    outcome = project.run(scenario(project, {"plain": {"faults": [{"do": "unknown_tool"}]}}, strict=True))
    assert "offers a tool" in outcome.broken["evidence"], outcome


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("text", 'the nearest was "plan the work"'),
        ("agent", "mian sent no requests; main did"),
        ("too late", "no such request after the first process.exited"),
        ("text and call", 'the nearest was "do it"'),
    ],
)
def test_an_aim_that_met_nothing_is_not_put_down_to_luck(ran, case, said):
    [failure] = ran.tests[case]["failures"]
    assert (failure["check"], said in failure["message"]) == ("faults_fired", True), failure


def test_explore_sweeps_only_the_requests_with_tools_and_says_what_it_never_tried(project):
    team(project, "mixed", MIXED)
    team(project, "plain", "ask('a', 'write the report')")
    cases = {"mixed": {}, "plain": {"faults": [{"do": "http", "agent": "b"}]}}
    outcome = project.scrimmage("explore", scenario(project, cases), "--json", "--fault-kind", "unknown_tool")
    assert (outcome.code, outcome.json["exploration"]["t-mixed"]["faults"]) == (0, {"tried": 1, "of": 1}), outcome
    unfired, untried = outcome.tests["plain"]["warnings"]
    assert unfired.startswith("the fault http 500 for b fired in none")
    assert untried == "unknown_tool was not tried, since no request offered a tool"


@pytest.mark.parametrize(
    ("refusal", "outcome", "said"),
    [
        (None, "pass", "no request was refused"),
        ({"request": 1, "status": 500, "retry_after": None}, "pass", "a 500 with no Retry-After"),
        ({"request": 1, "status": 429, "retry_after": 2}, "pass", "no wait was measured"),
        ({"request": 1, "status": 429}, "unknown", "without its Retry-After"),
        ({"status": 401}, "unknown", "which request it refused"),
    ],
)
def test_backs_off_says_when_it_judged_nothing(refusal, outcome, said):
    failed = [("model.failed", "a", None, refusal)] if refusal else []
    verdict = backs_off(history_of(("model.requested", "a"), *failed))
    assert (verdict.outcome, said in verdict.message) == (outcome, True), verdict


def test_backs_off_is_blind_to_a_team_that_goes_round_the_gateway():
    assert backs_off(history_of(("run.started", None, None, {"mode": "direct"}))).outcome == "unknown"
