"""What a scenario mentions and the run never met is a warning, and under `strict` a failure."""

import json

import pytest

from tests.support.table import Case, check_case, puppet_scenarios

REVIEW = "do: ask('reviewer', 'Review add')\nexpected: {}\n"
KNOWN = f"{REVIEW}agents: {{reviewer: {{match: You are the reviewer}}}}\n"
LOGS = "do: log('built', 'a', id='t')\nexpected: {}\n"
IDLE = f"{KNOWN}script: {{reviewer: [{{steps: [APPROVE, REJECT]}}]}}\n"
AGAIN = IDLE.replace("do: ask('reviewer', 'Review add')", "do: ask('reviewer', 'Review add'); ask('reviewer', 'Again')")

CASES = {
    "all is used": Case(f"{KNOWN}script: {{reviewer: APPROVE}}\nstrict: true"),
    "a step": Case(IDLE, None, "never got to reply 2; reviewer sent 1 request"),
    "a step, strictly": Case(f"{IDLE}strict: true", "evidence", "never got to reply 2"),
    "a step, as expected": Case(IDLE.replace("expected: {}", "expected: {violates: [evidence]}"), None, "reply 2"),
    "a first reply, again and again": Case(AGAIN, None, "kept repeating its first reply, and never got to reply 2"),
    "replies in order": Case(f"{AGAIN}strict: true".replace("steps:", "in_order: true, steps:")),
    "a first user text": Case(
        f"{KNOWN}script: {{reviewer: [{{when: {{user: REVIEW}}, steps: [REJECT]}}, APPROVE]}}",
        None,
        'no first user text fits `when: {"user": "REVIEW"}`; the nearest was "Review add"',
    ),
    "the tools": Case(
        f"{KNOWN}script: {{reviewer: [{{when: {{tools: [diff]}}, steps: [REJECT]}}, APPROVE]}}",
        None,
        "the nearest does not offer diff",
    ),
    "an entry": Case(
        f"{KNOWN}script: {{reviewer: [{{when: REVIEW, steps: [REJECT]}}, APPROVE]}}", None, 'nearest was "Review add"'
    ),
    "an agent's name as a reply's text": Case(
        f"{KNOWN}script: {{reviewer: APPROVE}}\nevents: [{{reply: reviewer, event: review.approved}}]",
        None,
        "for the agent, write {agent: reviewer}",
    ),
    "an entry behind another": Case(f"{KNOWN}script: {{reviewer: [APPROVE, REJECT]}}", None, "another entry"),
    "a script for nobody": Case(
        f"{REVIEW}script: {{reveiwer: REJECT, '*': OK}}", None, "no request came from reveiwer"
    ),
    "a match": Case(
        f"{REVIEW}agents: {{reviewer: {{match: You are reviewer}}}}\nscript: {{'*': OK}}",
        None,
        'the nearest system prompt was "You are the reviewer.", taken for main',
    ),
    "a call": Case("do: work('a')\nscript: {'*': [{steps: [{call: Shell}, ok]}]}\nexpected: {}", None, "mean shell?"),
    "a group": Case(
        f"{KNOWN}script: {{reviewer: [{{when: {{regex: '(?P<task>add)'}}, steps: ['${{tsak}} is fine']}}]}}",
        None,
        "sent ${tsak} as it is; did you mean task?",
    ),
    "a rename": Case(f"{LOGS}events: [{{file: events.jsonl, rename: {{buit: task.submitted}}}}]", None, "mean built?"),
    "a field": Case(f"{LOGS}events: [{{file: events.jsonl, fields: {{task: task_id}}}}]", None, 'field "task_id"'),
    "a file": Case(f"{LOGS}events: [{{file: event.jsonl}}]", None, "the nearest file is events.jsonl"),
    "a line": Case("do: print('Built a')\nevents: [{stdout: {^BUILT: x}}]\nexpected: {}", None, 'was "Built a"'),
    "a tool": Case(
        """
        do: ask('a', tools=['submit_work'])
        script: {"*": hi}
        events: [{tool: submitWork, event: task.submitted}]
        expected: {}
        """,
        None,
        "did you mean submit_work?",
    ),
    "a role by a misspelt name": Case(
        "run: null\nagents: {builder: {backend: builtin}, reveiwer: {backend: builtin}}\ntasks: {a: {}}\nexpected: {}",
        None,
        "reveiwer has no role, and so is a builder; did you mean reviewer?",
    ),
    "a task": Case(f"{LOGS}tasks: {{add: {{}}}}", None, "no event is about the task add"),
    "much": Case(
        """
        do: "work('a', tools=['search'], result='Error: no DNS')"
        agents: {a: {match: You are the a}, b: {match: You are the b}}
        script: {a: [{steps: [{calls: [{call: search}, {call: search}]}, found, more]}], b: hi}
        expected: {}
        """,
        None,
        "the agent b never asked a model",
    ),
}

TWO_CASES = f"""{KNOWN}
strict: true
script: {{reviewer: [{{when: add, steps: [APPROVE]}}, {{when: mul, steps: [REJECT]}}]}}
cases:
  add: {{}}
  other: {{env: {{DO: "ask('reviewer', 'Review %s')"}}}}
"""


@pytest.mark.parametrize("name", CASES)
def test_case(outcome, name):
    check_case(outcome, name, CASES[name])


def test_one_line_says_what_was_not_exercised(outcome):
    assert outcome.tests["much"]["unexercised"] == "1 of 2 agents ran; 2 script replies unused; search failed 2 of 2"
    assert not outcome.tests["all is used"].get("unexercised")


def test_the_flag_is_as_the_key_and_a_stored_run_keeps_its_verdict(project):
    file = project.write("idle.yaml", puppet_scenarios({"idle": IDLE}))
    lax = project.scrimmage("run", file, "--out", "lax")
    assert (lax.code, "1 script reply unused" in lax.stdout) == (0, True), lax
    assert project.scrimmage("check", "lax").code == 0
    assert list(project.scrimmage("check", "lax", "--strict", "--json").broken) == ["evidence"]

    strict = project.run(file, "--strict", "--out", "strict")
    assert (strict.code, list(strict.broken)) == (1, ["evidence"])
    assert json.loads((strict.dir() / "result.json").read_text())["status"] == "FAIL"
    assert project.scrimmage("check", "strict").code == 1
    assert project.scrimmage("replay", strict.dir()).code == 1


def test_what_one_case_uses_is_used(project):
    outcome = project.run(puppet_scenarios({"both": TWO_CASES % "mul"}), "--out", "out")
    assert outcome.code == 0, outcome
    assert [test["warnings"] for test in outcome.json["tests"]] == [[], []]
    assert project.scrimmage("check", outcome.dir("add")).code == 0


def test_what_no_case_uses_is_judged_only_when_all_have_run(project):
    scenario = puppet_scenarios({"neither": TWO_CASES % "add"})
    whole = project.run(scenario)
    assert [test["status"] for test in whole.json["tests"]] == ["FAIL", "FAIL"]
    assert project.run(scenario, "-k", "other").code == 0


def test_one_repeat_vouches_for_another(project):
    scenario = f"""{KNOWN}
do: ask('reviewer', os.environ['SCRIMMAGE_REPEAT'])
strict: true
script: {{reviewer: [{{when: "2", steps: [REJECT]}}, APPROVE]}}
"""
    assert project.run(puppet_scenarios({"varies": scenario})).code == 1
    assert project.run(puppet_scenarios({"varies": scenario}), "--repeat", 2).code == 0


def test_what_a_folders_files_share_is_judged_when_they_all_ran(project):
    agents = {name: {"match": f"You are the {name}"} for name in ("builder", "reviewer", "tester")}
    project.write("scrimmage.yaml", json.dumps({"defaults": {"agents": agents, "script": {"*": "ok"}}}))
    for name in ("builder", "reviewer"):
        project.write(f"{name}.yaml", puppet_scenarios({name: f"do: ask('{name}')\nexpected: {{}}"}))
    assert project.scrimmage("run", "builder.yaml", "--strict").code == 0
    assert project.scrimmage("run", ".", "--strict", "-k", "builder").code == 0
    whole = project.scrimmage("run", ".", "--strict", "--json")
    [gate] = whole.json["gates"]
    assert (whole.code, gate["outcome"]) == (1, "fail")
    assert "the agent tester never asked a model" in gate["message"]
    assert project.scrimmage("run", ".").code == 0
