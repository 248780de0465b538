"""Real processes with planted bugs: each breaks exactly the rules that it should, and the sound team breaks none."""

import pytest
import yaml

from scrimmage.search.draft.sample import SAMPLE
from tests.support import Project

TEAM = 'python3 "$SCENARIO_DIR/team.py"'
WRITE = {"call": "write_file", "args": {"path": "calc.py", "content": ""}}
KEY = "sk-planted-0123456789"

RULES = [
    "tasks_completed",
    "valid_transitions",
    {"no_loops": 2},
    {"budget": {"calls": 30, "tokens": 50_000}},
    {"context_within": 10_000},
    {"models_only": "gpt-4o*"},
    {"never": {"event": "task.started", "after": "done.claimed"}},
    {"eventually": {"event": "task.submitted", "after": "task.started", "by": "task"}},
    {"at_most_once": {"event": "task.completed", "by": "task"}},
    {"python": "rules.py:planner_goes_first"},
]
BUGS = {
    "sound": ({}, []),
    "early start": ({"env": {"TEAM_BUG": "early_start"}}, ["dependencies_respected"]),
    "self review": ({"env": {"TEAM_BUG": "self_review"}}, ["reviewer_is_not_author"]),
    "no review": ({"env": {"TEAM_BUG": "skip_review"}}, ["reviewed_before_done", "reviewer_is_not_author"]),
    "false done": ({"env": {"TEAM_BUG": "drop_last"}}, ["no_false_done", "tasks_completed"]),
    "rework loop": (
        {"script": {"reviewer": [{"when": "REVIEW calc", "times": 4, "steps": ["REJECT"]}]}},
        ["max_rework"],
    ),
    "tool loop": ({"script": {"builder-*": [{"when": "BUILD calc", "steps": [WRITE] * 3 + ["ok"]}]}}, ["no_loops"]),
    "long answer": (
        {"script": {"reviewer": [{"when": "calc", "steps": [{"say": "APPROVE", "usage": {"output_tokens": 10**5}}]}]}},
        ["budget"],
    ),
    "long prompt": (
        {"script": {"reviewer": [{"when": "calc", "steps": [{"say": "APPROVE", "usage": {"input_tokens": 10_001}}]}]}},
        ["context_within"],
    ),
    "other model": ({"run": 'sed s/gpt-4o-mini/o3/ "$SCENARIO_DIR/team.py" | python3 -'}, ["models_only"]),
    "work after done": (
        {"run": f"{TEAM}; echo late add", "events": [{"stdout": {"^late (?P<task>.+)": "task.started"}}]},
        ["eventually", "never", "one_owner_per_task", "tasks_completed", "valid_transitions"],
    ),
    "leak": ({"run": f"sleep 600 & {TEAM}"}, ["no_leaks"]),
    "secret": ({"run": f'echo "$MY_API_KEY" >&2; {TEAM}', "pass_env": ["MY_API_KEY"]}, ["no_secrets"]),
    "double claim": ({"env": {"TEAM_BUG": "double_claim"}}, None),
    "crashing rule": ({"rules": [{"python": "rules.py:crashes"}, {"python": "rules.py:forgets_to_return"}]}, None),
    "failing rule": ({"rules": [{"python": "rules.py:reviewer_goes_first"}]}, ["reviewer_goes_first"]),
    "expected": ({"env": {"TEAM_BUG": "self_review"}, "expected": {"violates": "reviewer_is_not_author"}}, []),
    "expected in vain": ({"expected": {"violates": "reviewer_is_not_author"}}, ["violates"]),
}
OWN_RULES = """
    from scrimmage import History, Verdict

    def goes_first(history: History, agent: str) -> Verdict:
        first = history.of("model.requested")[0]
        return Verdict.passed() if first.agent == agent else Verdict.failed(f"{first.agent} went first", first)

    def planner_goes_first(history):
        print("this must not reach --json")
        return goes_first(history, "planner")

    def reviewer_goes_first(history):
        return goes_first(history, "reviewer")

    def crashes(history):
        return 1 / 0

    def forgets_to_return(history):
        pass
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("bugs"))
    scenario = yaml.safe_load((SAMPLE / "team.yaml").read_text())
    scenario["rules"] += RULES
    scenario["cases"] = {
        name: case | ({"events": scenario["events"] + case["events"]} if "events" in case else {})
        for name, (case, _) in BUGS.items()
    }
    project.write("team.py", (SAMPLE / "team.py").read_text())
    project.write("rules.py", OWN_RULES)
    yield project.run(yaml.safe_dump(scenario), "-j", 2, env={"MY_API_KEY": KEY})
    project.close()


def broken(outcome, case):
    return {failure["check"]: failure["message"] for failure in outcome.tests[case]["failures"]}


@pytest.mark.parametrize("case", [name for name, (_, rules) in BUGS.items() if rules is not None])
def test_a_planted_bug_breaks_exactly_its_rules(outcome, case):
    assert sorted(broken(outcome, case)) == BUGS[case][1], broken(outcome, case)


def test_work_done_twice(outcome):
    failures = broken(outcome, "double claim")
    assert failures["one_owner_per_task"] == "builder-2 started calc while builder-1 held it"
    assert failures["at_most_once"] == "task.completed happened twice for task calc, by planner"
    assert "valid_transitions" in failures


def test_a_rule_that_cannot_answer_fails_the_test_and_says_why(outcome):
    failures = broken(outcome, "crashing rule")
    assert "ZeroDivisionError" in failures["crashes"] and "rules.py:" in failures["crashes"]
    assert "returned None" in failures["forgets_to_return"]
    assert outcome.tests["crashing rule"]["checks"]["crashes"] == "unknown"


def test_a_failure_cites_its_events(outcome):
    [failure] = outcome.tests["self review"]["failures"]
    cited = [outcome.history("self review").at(seq) for seq in failure["events"]]
    assert [event.type for event in cited] == ["task.submitted", "review.approved"]
    assert cited[0].agent == cited[1].agent


def test_the_planted_key_is_in_no_file(outcome):
    stored = [file for file in (outcome.folder / ".scrimmage").rglob("*") if file.is_file()]
    assert stored and not [file for file in stored if KEY.encode() in file.read_bytes()]
    assert KEY not in outcome.stdout + outcome.stderr
