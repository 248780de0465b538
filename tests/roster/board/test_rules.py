import pytest

from scrimmage.checks.registry import Rule
from scrimmage.spec import SpecError, read
from tests.support import history_of


def start(roles=None, **agents):
    return "run.started", None, None, {"agents": agents, "roles": roles or {}}


def asks(agent, model, **data):
    return "model.requested", agent, None, {"model": model, **data}


def sent(to, id=1, **data):
    return "message.sent", "a", None, {"id": id, "to": to, **data}


def read_by(agent, id=1):
    return "message.read", agent, None, {"id": id}


def calls(agent, tool, **data):
    return "tool.called", agent, None, {"tool": tool, **data}


def joins(*models):
    return [("agent.joined", f"a{n}", None, {"model": model}) for n, model in enumerate(models)]


SIGNED = [("task.submitted", "a", "t"), ("review.approved", "b", "t")]
BUILDER = start(a={"role": "builder"})
CAREFUL = start({"clerk": {"deny": ["deploy*", "shell"]}}, a={"role": "clerk"})
THREE = [("task.assigned", "a", task) for task in "xyz"]
TALKS = [asks("a", "gpt-5", conversation="1")] * 2 + [asks("a", "gpt-5", conversation=n) for n in "23"]

CASES = [
    ("two_key", [asks("a", "claude-x"), asks("b", "gpt-5"), *SIGNED], "pass", ""),
    (
        "two_key",
        [asks("a", "gpt-5"), asks("b", "o3"), *SIGNED],
        "fail",
        "b approved a's work on t, and both are openai",
    ),
    ("two_key", [start(a={"model": "claude-x"}, b={"model": "gpt-5"}), *SIGNED], "pass", ""),
    ("two_key", [start(a={"model": "opus"}, b={"model": "gpt-5"}), asks("b", "sonnet"), *SIGNED], "fail", "anthropic"),
    ("two_key", [asks("a", "opus"), asks("b", "gpt-5"), asks("b", "haiku", lane="side"), *SIGNED], "pass", ""),
    ("two_key", [asks("a", "opus"), asks("b", "gpt-5"), *SIGNED, asks("a", "gpt-5")], "pass", ""),
    ("two_key", [start(a={"family": "x"}, b={"family": "y"}), asks("a", "o3"), asks("b", "o3"), *SIGNED], "pass", ""),
    ("two_key", [start(a={"family": "Claude"}), asks("b", "opus"), *SIGNED], "fail", "anthropic"),
    ("two_key", [asks("a", "mine"), asks("b", "mine"), *SIGNED], "fail", "both are mine"),
    ("two_key", [asks("a", "mine"), asks("b", "o3"), *SIGNED], "unknown", "give the agent a family"),
    ("two_key", SIGNED[1:], "unknown", "was not seen"),
    ("two_key", [], "unknown", "nothing was approved"),
    ("roles_respected", [BUILDER, ("task.started", "a", "t"), calls("a", "shell")], "pass", ""),
    ("roles_respected", [BUILDER, ("review.approved", "a", "t")], "fail", "which the role builder forbids"),
    ("roles_respected", [BUILDER, calls("a", "mcp__board__claim_done")], "fail", "a tried claim_done"),
    ("roles_respected", [CAREFUL, calls("a", "Bash")], "fail", "a tried Bash"),
    ("roles_respected", [CAREFUL, calls("a", "deploy_prod")], "fail", "a tried deploy_prod"),
    ("roles_respected", [CAREFUL, calls("a", "deploy_prod", fault="tool_call")], "pass", ""),
    ("roles_respected", [("action.refused", "a", None, {"action": "x", "kind": "role"})], "fail", "a tried x"),
    (
        "roles_respected",
        [BUILDER, calls("a", "claim_task"), ("action.refused", "a", None, {"kind": "conflict"})],
        "pass",
        "",
    ),
    ("roles_respected", [start(a={"role": "poet"}), calls("a", "x")], "unknown", "give agents a role"),
    ("messages_delivered", [sent("b"), read_by("b", "1")], "pass", ""),
    ("messages_delivered", [sent([])], "pass", ""),
    ("messages_delivered", [sent(["b", "c"]), read_by("b")], "fail", "c never read message 1 from a"),
    ("messages_delivered", [sent("b"), read_by("c")], "fail", "b never read"),
    ("messages_delivered", [sent(None), read_by("c")], "pass", ""),
    ("messages_delivered", [sent("b", None), sent("b", None), read_by("b", None)], "fail", "b never read a message"),
    ("messages_delivered", [sent("b", notice=True), ("agent.left", "b")], "pass", ""),
    ("messages_delivered", [sent("b"), ("agent.left", "b")], "fail", "b never read"),
    ("messages_delivered", [], "unknown", "no message.sent"),
    ({"max_tasks_per_agent": 2}, THREE, "fail", "a held 3 tasks at once (x, y, z)"),
    (
        {"max_tasks_per_agent": 2},
        [*THREE[:2], ("task.started", "a", "x"), ("task.submitted", "a", "x"), THREE[2]],
        "pass",
        "",
    ),
    ({"max_tasks_per_agent": 2}, [*THREE[:2], ("task.assigned", "b", "x"), THREE[2]], "pass", ""),
    ("max_tasks_per_agent", [], "unknown", "no agent"),
    ({"concurrent_agents": 2}, [*joins("x", "x"), ("task.started", "a0", "t"), ("agent.left", "a0")], "pass", ""),
    ({"concurrent_agents": 3}, joins("x", "x"), "fail", "2 agents at once, fewer than 3"),
    ({"concurrent_agents": {"max": 1}}, joins("x", "x"), "fail", "more than 1"),
    (
        {"concurrent_agents": 2},
        [*joins("x", "x"), ("agent.left", "a0"), ("task.started", "a1", "t")],
        "fail",
        "after a0 left",
    ),
    ({"concurrent_agents": {"families": {"claude": 1, "codex": 1}}}, joins("opus", "gpt-5"), "pass", ""),
    (
        {"concurrent_agents": {"families": {"google": 1}}},
        joins("opus"),
        "fail",
        "fewer than 1 were google: 1 anthropic",
    ),
    ({"concurrent_agents": {"even": True}}, joins("opus", "mine"), "unknown", "give it a family"),
    ({"concurrent_agents": 2}, [asks("a", "x"), asks("b", "x"), ("model.replied", "a")], "pass", ""),
    ({"concurrent_agents": 2}, [asks("a", "x"), ("model.replied", "a"), asks("b", "x")], "fail", "fewer than 2"),
    ({"concurrent_agents": 1}, [], "unknown", "no agent"),
    ({"invocations": {"min": 3, "max": 3}}, TALKS, "pass", ""),
    ({"invocations": {"even": True}}, [*TALKS, asks("b", "opus")], "fail", "3 openai, 1 anthropic"),
    ({"invocations": 2}, [("turn.started", "a", None, {"attempt": n}) for n in (1, 2)] + TALKS, "fail", "fewer than 2"),
    ({"invocations": 1}, [], "unknown", "no agent"),
]


@pytest.mark.parametrize(("rule", "events", "outcome", "message"), CASES)
def test_verdict(rule, events, outcome, message):
    verdict = read(Rule, rule).apply(history_of(*events))
    assert verdict.outcome == outcome and message in verdict.message
    assert verdict.events or outcome != "fail"


@pytest.mark.parametrize("rule", ["invocations", {"concurrent_agents": {"min": 3, "max": 2}}])
def test_bounds_that_say_nothing_or_cannot_hold_are_errors(rule):
    with pytest.raises(SpecError, match="bounds"):
        read(Rule, rule)
