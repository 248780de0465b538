"""Events for a team that keeps no log: its models' replies, and constants for what its output leaves unsaid."""

import pytest

from scrimmage.checks.registry import all_rules
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.mapping import to_events
from scrimmage.spec import SpecError, read
from tests.support import history_of

TEAM = """
    import json, os, urllib.request

    for text in ("Write a post", "You are the Checker. Judge it", "You are the Router"):
        body = json.dumps({"model": "m", "messages": [{"role": "user", "content": f"Today. {text}"}]})
        headers = {"content-type": "application/json", "authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers))
    print("published")
"""
SCENARIO = r"""
    run: python "$SCENARIO_DIR/team.py"
    agents:
      writer: {match: {user: Write}}
      checker: {match: {user: Checker}}
      router: {match: {user: Router}}
    script:
      writer: [A post]
      checker: ["PRAISE APPROVE with 9"]
      router: ["```json\n{\"agent\": \"writer\", \"plan\": {\"next\": \"stop\"}}\n```"]
    cases:
      sound:
        events:
          - {reply: {agent: writer}, event: task.submitted}
          - reply: {agent: check*, text: {regex: 'APPROVE with (?P<score>\d)'}}
            event: review.approved
            set: {task: post, stage: last}
          - {reply: {agent: router}, event: routed, fields: {to: plan.next}}
          - {stdout: {^published: {type: task.completed, agent: printer}}}
        rules: [reviewer_is_not_author, reviewed_before_done, tasks_completed]
        strict: true
      missed:
        events:
          - {reply: {agent: checker, text: approve}, event: done.claimed}
          - {reply: {agent: riter}, event: task.submitted}
        rules: [no_false_done]
"""


def test_replies_become_events_and_a_mapping_that_just_misses_is_told(project):
    project.write("team.py", TEAM)
    outcome = project.run(SCENARIO.replace("PRAISE", "Good. " * 60))
    assert outcome.tests["sound"]["status"] == "PASS", outcome
    submitted, approved, routed = [event for event in outcome.history("sound") if event.source == "reply"]
    assert (submitted.agent, submitted.data) == ("writer", {"text": "A post"})
    assert (approved.agent, approved.task, approved.get("score"), approved.get("stage")) == (
        "checker",
        "post",
        "9",
        "last",
    )
    assert (routed.agent, routed.get("to")) == ("router", "stop")
    missed = outcome.tests["missed"]
    assert missed["checks"]["no_false_done"] == "unknown"
    assert "does not contain 'approve'" in missed["failures"][0]["message"]
    assert "`events` maps replies of riter, and there was none; did you mean writer?" in missed["warnings"]


@pytest.mark.parametrize(
    ("settings", "agent", "task"),
    [
        ({"agent": "bob", "task": "post"}, "ann", "post"),
        ({"set": {"agent": "bob", "task": 7}}, "bob", "7"),
        ({"task": "post", "rename": {"ok": {"type": "review.approved", "task": "memo", "agent": "cy"}}}, "cy", "memo"),
    ],
)
def test_a_default_gives_way_to_the_record_and_a_constant_does_not(settings, agent, task):
    [event] = to_events(read(EventSource, {"file": "log", **settings}), {"type": "ok", "agent": "ann"})
    assert (event.agent, event.task) == (agent, task)


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ({"reply": "APPROVE"}, "reply and event go together"),
        ({"reply": "x", "event": {"type": "verify.passed"}}, "only Scrimmage writes"),
        ({"reply": "x", "event": "y", "data": {"a": 1}}, "write set:"),
        ({"stdout": {"x": {"type": "y", "task": " "}}}, "this name is empty"),
        ({"stdout": {"x": "y"}, "set": {"agent": ["a", "b"]}}, "name one agent"),
    ],
)
def test_a_mistaken_mapping_is_refused(source, error):
    with pytest.raises(SpecError, match=error):
        read(EventSource, source)


SUBMITS = ("task.submitted", "ann")
APPROVES = ("review.approved", "bob")
DONE = "task.completed"


@pytest.mark.parametrize(
    ("rule", "events", "outcome", "words"),
    [
        ("reviewed_before_done", [SUBMITS, APPROVES, DONE], "pass", ""),
        ("reviewed_before_done", [APPROVES, SUBMITS, DONE], "fail", "the task was completed with no approval"),
        ("reviewed_before_done", [SUBMITS, APPROVES, DONE, DONE], "unknown", "set: {task: NAME}"),
        ("reviewer_is_not_author", [(*SUBMITS, "post"), ("review.approved", "ann")], "fail", "own work on post"),
        ("reviewer_is_not_author", [SUBMITS, ("task.submitted", "bob"), APPROVES], "unknown", "which task"),
        ("reviewer_is_not_author", ["task.submitted", APPROVES], "unknown", "set: {agent: NAME}"),
        ("tasks_completed", [SUBMITS], "fail", "never completed: the task"),
    ],
)
def test_one_piece_of_work_needs_no_name_and_several_do(rule, events, outcome, words):
    verdict = all_rules()[rule](history_of(*events))
    assert verdict.outcome == outcome and words in verdict.message, verdict
