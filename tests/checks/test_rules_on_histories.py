"""Each rule at its edges: what passes, what fails, and where it cannot tell."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from scrimmage.checks import rules
from scrimmage.checks.registry import Rule
from scrimmage.spec import SpecError, parse_text, read
from tests.support import history_of

TYPES = {
    "assign": "task.assigned",
    "start": "task.started",
    "submit": "task.submitted",
    "release": "task.released",
    "complete": "task.completed",
    "approve": "review.approved",
    "reject": "review.rejected",
}


def work(story):
    """Events from `AGENT VERB TASK, ...`, where the agent `-` is nobody."""
    steps = [step.split() for step in story.split(",") if step]
    return [(TYPES[verb], None if agent == "-" else agent, task) for agent, verb, task in steps]


def judge(rule, *events):
    verdict = read(Rule, parse_text(rule, "rule")[0]).apply(history_of(*events))
    return f"{verdict.outcome}: {verdict.message}"


PLAN = [("task.created", None, "x"), ("task.created", None, "y", {"needs": ["x"]})]


@pytest.mark.parametrize(
    ("rule", "story", "answer"),
    [
        ("dependencies_respected", "a start x, a complete x, b start y", "pass"),
        ("dependencies_respected", "a start x, a submit x, b start y", "fail: b started y before x was completed"),
        ("dependencies_respected", "", "unknown: no task.started event"),
        ("dependencies_respected", "a start other", "unknown: nothing says what the started tasks need"),
        ("one_owner_per_task", "a start x, a start x, a submit x, r reject x, b start x", "pass"),
        ("one_owner_per_task", "a start x, boss release x, b start x", "pass"),
        ("one_owner_per_task", "a start x, b start x", "fail: b started x while a held it"),
        ("one_owner_per_task", "a start x, a complete x, a start x", "fail: a started x after it was completed"),
        ("one_owner_per_task", "- start x, - start x", "unknown: x was started twice"),
        ("tasks_completed", "a complete x, a complete y, r approve y", "pass"),
        ("tasks_completed", "a start x", "fail: never completed: x (in progress, a) and y (pending)"),
        ("tasks_completed", "a complete x, a complete y, a start y", "fail: never completed: y"),
        ("valid_transitions", "a assign x, a start x, a submit x, r reject x, a start x, a complete x", "pass"),
        ("valid_transitions", "a start x, r approve x, r complete x", "pass"),
        ("valid_transitions", "a complete x", "fail: a moved x from pending to completed"),
        ("valid_transitions", "a start x, a submit x, r reject x, r complete x", "fail: r moved x from rejected to"),
        ("valid_transitions", "", "unknown"),
        ("reviewer_is_not_author", "a submit x, b reject x, b submit x, a approve x", "pass"),
        ("reviewer_is_not_author", "r approve y, a submit x, a reject x", "fail: a reviewed its own work on x"),
        ("reviewer_is_not_author", "r approve x", "unknown: x was reviewed, but no submission was seen"),
        ("reviewer_is_not_author", "- submit x, - approve x", "unknown: the author of x is not named"),
        ("reviewer_is_not_author", "a submit x", "unknown: nobody reviewed anything"),
        ("max_rework: 1", "r reject x, a start x, a submit x, r reject x", "pass"),
        ("max_rework: 1", "r reject x, a submit x, r reject x, a submit x", "fail: rework loop"),
        ("never: task.startd", "a start x", 'pass: no event has the type "task.startd"; did you mean task.started?'),
        ("at_most_once: {event: {agent: bulider}}", "builder start x", 'pass: no event has the agent "bulider"; did'),
        ("never: {event: task.started, after: task.created, by: agent}", "a start x", "unknown: task.created on x"),
        ("reviewed_before_done", "a submit x, r reject x, a submit x, r approve x, r complete x", "pass"),
        ("reviewed_before_done", "a submit x, r approve x, a submit x, a complete x", "fail: x was completed with no"),
        ("reviewed_before_done", "a submit x, r reject x, a complete x", "fail: x was completed though r rejected it"),
        ("reviewed_before_done", "a submit x", "unknown"),
        ("max_rework: 1", "", "pass"),
        ("max_rework: 1", "r reject x, q reject x, a start x, a release x, b start x, r reject x", "pass"),
        ("max_rework: 1", "r reject x, a start x, r reject x, a start x", "fail: rework loop: x was reworked 2 times"),
        ("never: task.released", "a start x", "pass"),
        ("never: {type: task.started, agent: a}", "a start x", "fail: task.started by a on x must never happen"),
        ("never: {event: task.started, after: task.completed}", "a start x, a complete x", "pass"),
        ("never: {event: task.started, after: task.completed}", "a complete x, b start y", "fail: task.started by b"),
        ("never: {event: task.started, after: task.completed, by: task}", "a complete x, b start y", "pass"),
        ("never: {event: task.started, after: task.started}", "a start x", "pass"),
        ("eventually: task.completed", "a start x", "fail: no task.completed happened"),
        ("eventually: {event: task.completed, after: task.started}", "", "pass: no task.started happened"),
        ("eventually: {event: task.completed, after: task.started}", "a complete x, a start x", "fail"),
        (
            "eventually: {event: task.completed, after: task.started, by: task}",
            "a start x, b start y, a complete x",
            "fail: no task.completed for task y followed task.started by b on y",
        ),
        ("eventually: {event: task.completed, after: task.started, within: 0.15}", "a start x, a complete x", "pass"),
        (
            "eventually: {event: task.completed, after: task.started, within: 0.15}",
            "a start x, a submit x, a complete x",
            "fail: task.completed by a on x came 0.2 s after",
        ),
        ("eventually: {event: task.completed, after: task.started, by: order}", "a start x", "unknown"),
        ("at_most_once: task.started", "", "pass"),
        ("at_most_once: task.started", "a start x, a start y", "fail: task.started happened twice, by a"),
        ("at_most_once: {event: task.started, by: task}", "a start x, a start y", "pass"),
        (
            "at_most_once: {event: task.started, by: task}",
            "a start x, b start x",
            "fail: task.started happened twice for",
        ),
        ("at_most_once: {event: task.started, by: order}", "a start x", "unknown: task.started by a on x has no field"),
    ],
)
def test_work(rule, story, answer):
    assert judge(rule, *PLAN, *work(story)).startswith(answer)


def test_time_bounds_are_not_judged_while_exploring():
    events = [("run.started", None, None, {"exploring": True}), *work("a start x, a submit x, a complete x")]
    assert judge("eventually: {event: task.completed, after: task.started, within: 0.01}", *events) == "pass: "


def test_no_false_done():
    claim = ("done.claimed", "lead")
    failed = ("verify.failed", None, None, {"claim": 1, "exit_code": 1, "output": "ran 3\n1 failed\n"})
    assert judge("no_false_done") == "pass: "
    assert judge("no_false_done", claim, ("verify.passed", None, None, {"claim": 1})) == "pass: "
    assert (
        judge("no_false_done", claim, claim, failed)
        == "fail: lead claimed to be done, but verify exited with 1: 1 failed"
    )
    assert judge("no_false_done", claim).startswith("unknown")


def call(agent, tool, request=None, **args):
    return "tool.called", agent, None, {"tool": tool, "args": args, "request": request}


def test_no_loops_on_tool_calls():
    search, poll = call("a", "search", q=1), call("a", "poll")
    assert judge("no_loops: 2", search, search, call("a", "search", q=2), search, call("b", "search", q=1)) == "pass: "
    assert judge("no_loops: 2", search, call("b", "other"), search, search).startswith("fail: a called search")
    assert judge("no_loops: {limit: 2, except: poll}", poll, poll, poll) == "pass: "
    assert judge("no_loops: {limit: 2, except: poll}", *[search, poll] * 3).startswith("fail")


def test_one_call_in_each_of_many_conversations_is_no_loop():
    requests = [("model.requested", "a", None, {"conversation": n}) for n in range(5)]
    assert judge("no_loops: 2", *requests, *[call("a", "run_tests", request=n + 1) for n in range(5)]) == "pass: "


def test_no_loops_on_handoffs():
    there, back = call("a", "transfer_to_b"), call("b", "transfer_to_agent", agent_name="a")
    assert judge("no_loops: 2", there, back, there, back) == "pass: "
    assert judge("no_loops: 2", there, back, there, back, there).startswith("fail: a handed off to b 3 times")
    productive = [event for n in range(5) for event in (there, call("b", "write", n=n), back)]
    assert judge("no_loops: 2", *productive) == "pass: "


def exchange(agent, model, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 10}
    return [
        ("model.requested", agent, None, {"model": model}),
        ("model.replied", agent, None, {"model": model, "usage": usage}),
    ]


@pytest.mark.parametrize(
    ("rule", "answer"),
    [
        ("budget: {tokens: 1120, calls: 2}", "pass"),
        ("budget: {tokens: 1119}", "fail: the budget is 1,119 tokens, and 1,120 tokens went, 1,010 tokens on a"),
        ("budget: {calls: 1}", "fail"),
        ("budget: {tokens: 200, agent: b}", "pass"),
        ("budget: {usd: 0.001}", "fail: the budget is $0.001, and $0.0026 went"),
        ("budget: {usd: 1}", "unknown: no price is known for the model homemade"),
        ("context_within: 1000", "pass"),
        ("context_within: 999", "fail: a sent a prompt of 1,000 tokens"),
        ("models_only: [gpt-*, homemade]", "pass"),
        ("models_only: gpt-4o", "fail: b asked for homemade"),
    ],
)
def test_spending(rule, answer):
    assert judge(rule, *exchange("a", "gpt-4o", 1000), *exchange("b", "homemade", 100)).startswith(answer)
    assert judge(rule) == "unknown: the gateway saw no model call"


def move(to, agent="a", **data):
    return "state.changed", agent, None, {"to": to, **data}


@pytest.mark.parametrize(
    ("moves", "answer"),
    [
        ([move("HYPOTHESIZE"), move("EXECUTE"), move("execute", "b"), move("test"), move("conclude")], "pass"),
        ([move("test")], "fail: a moved from hypothesize to test, but the machine has no such edge"),
        ([move("execute", exhaustion_mode="RETRY_DEPLETION")], "fail: a moved from hypothesize to execute, but its"),
        ([move("execute"), move("test"), move("hypothesize", exhaustion_mode="test_failure")], "pass"),
        ([move("execute"), move("test"), move("hypothesize")], "fail: a moved from test to hypothesize, but its"),
        (
            [move("execute"), move("propose", **{"from": "conclude"})],
            "fail: a moved from conclude to propose, but it was",
        ),
        ([*map(move, ["execute", "test", "conclude", "propose"]), "review.rejected", move("hypothesize")], "pass"),
        (
            ["review.rejected", *map(move, ["execute", "test", "conclude", "propose", "hypothesize"])],
            "fail: a moved from propose to hypothesize, but no review.rejected came first",
        ),
        ([], "unknown"),
    ],
)
def test_the_refinement_machine(moves, answer):
    assert judge("valid_transitions: refinement", *moves).startswith(answer)


def test_a_machine_of_ones_own():
    rule = "valid_transitions: {start: shut, edges: [{from: shut, to: open, only: {key: yes}}, {from: open, to: shut}]}"
    assert judge(rule, move("open", key="yes"), move("shut")) == "pass: "
    assert judge(rule, move("open")) == "fail: a moved from shut to open, but its key was not set"


@pytest.mark.parametrize(
    ("pattern", "warning"),
    [
        ("task.restarted", ""),
        ("{agent: builder-2}", 'no event has the agent "builder-2"; the run has builder-1'),
        ("{task: y}", 'no event has the task "y"; the run has x'),
    ],
)
def test_a_name_that_is_only_absent_is_no_slip(pattern, warning):
    assert judge(f"never: {{event: {pattern}}}", *work("builder-1 start x")) == f"pass: {warning}"


def test_a_tool_calls_arguments_tie_events_together():
    calls = [("tool.called", "a", None, {"tool": "bill", "args": {"to": name}}) for name in ("ann", "bob", "ann")]
    assert judge("at_most_once: {event: tool.called, by: to}", *calls[:2]) == "pass: "
    assert judge("at_most_once: {event: tool.called, by: to}", *calls).startswith("fail: tool.called happened twice")


@pytest.mark.parametrize("rule", ["max_rework: -1", "no_loops: 0", "budget: {tokens: -5}", "budget: {usd: -1}"])
def test_a_limit_that_nothing_can_meet_is_a_mistake(rule):
    with pytest.raises(SpecError):
        judge(rule)


def test_a_request_that_the_gateway_held_back_was_not_spent():
    asked, stop = ("model.requested", "a"), ("observed.failure", "a", None, {"check": "budget", "events": [2]})
    assert judge("budget: {calls: 1}", asked, asked, stop) == "pass: "
    assert judge("budget: {calls: 1}", asked, asked).startswith("fail")


def test_two_key_goes_by_the_backend_where_no_model_is_known_as_the_board_does():
    def team(reviewer):
        agents = {"a": {"backend": "claude-code"}, "r": {"backend": reviewer}}
        return [("run.started", None, None, {"agents": agents}), *work("a submit x, r approve x")]

    assert judge("two_key", *team("codex")) == "pass: "
    assert judge("two_key", *team("claude-code")) == "fail: r approved a's work on x, and both are anthropic"


def test_script_names_a_request_that_was_turned_away_and_no_other_warning():
    started = ("run.started", None, None, {"scripted": True, "mode": "script"})
    warning = {"message": "the request to /x cannot be read"}
    assert "no request got as far as that: the request to /x" in judge(
        "script", started, ("observed.warning", None, None, warning | {"turned_away": True})
    )
    assert "the gateway saw no model request" in judge("script", started, ("observed.warning", None, None, warning))


def test_every_always_on_rule_is_found_without_importing_all_rules():
    folder = Path(rules.__path__[0])
    marked = [name for file in folder.glob("*.py") for name in re.findall(r"@always\ndef (\w+)", file.read_text())]
    code = "from scrimmage.checks.registry import always_on; print(*always_on())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == sorted(marked)


@pytest.mark.parametrize("rule", ["budget: {tokens: 100}", "context_within: 100"])
def test_a_usage_that_cannot_be_read_is_not_taken_for_none(rule):
    replied = ("model.replied", "a", None, {"usage": 50_000})
    assert judge(rule, ("model.requested", "a"), replied).startswith("unknown: a reply's usage is not a map")


def test_only_a_turns_first_attempt_is_an_invocation():
    turns = [("turn.started", "a", None, data) for data in ({"attempt": 0}, {"attempt": 1}, {"attempt": 2}, {})]
    assert judge("invocations: {min: 2, max: 2}", *turns) == "pass: "
