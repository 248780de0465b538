import pytest

from scrimmage.checks.registry import all_rules
from scrimmage.roster.board.work import VerifyBlock
from tests.support.board import TEAM

CHAIN = {"a": {}, "b": {"needs": ["a"]}}
DRIVEN = {name: agent | {"backend": "builtin"} for name, agent in TEAM.items()}


def test_a_task_goes_through_review_and_rework(table):
    t = table(tasks=CHAIN)
    assert t.build("ann", "a")["state"] == "submitted"
    t.rita("review_task", task_id="a", verdict="reject", feedback="no tests")
    assert t.bob("claim_task")["feedback"] == "no tests"
    t.bob("submit_task", task_id="a")
    t.rita("review_task", task_id="a", verdict="approve", score=0.9)
    assert t.seen("task.completed") == [("bob", "a")]
    assert [(task["state"], task["ready"]) for task in t.lead("list_tasks")["tasks"]] == [
        ("completed", False),
        ("pending", True),
    ]


def test_claims_go_by_priority_then_age_and_skip_what_is_blocked(table):
    tasks = {"low": {"priority": "low"}, "old": {}, "new": {}, "top": {"priority": "high"}}
    t = table(tasks=tasks | {"blocked": {"priority": "high", "needs": ["low"]}})
    assert [t.ann("claim_task")["id"] for _ in range(5)] == ["top", "old", "new", "low", None]


def test_a_repeated_claim_starts_nothing_twice(table):
    t = table(tasks=CHAIN)
    assert t.ann("claim_task", task_id="a") == t.ann("claim_task", task_id="a")
    assert t.seen("task.started") == [("ann", "a")]


@pytest.mark.parametrize(
    ("agent", "tool", "args", "reason"),
    [
        ("bob", "claim_task", {"task_id": "a"}, "a is in progress with ann"),
        ("bob", "claim_task", {"task_id": "b"}, "b needs a first"),
        ("bob", "claim_task", {"task_id": "aa"}, 'no task is called "aa"; did you mean a?'),
        ("bob", "claim_task", {"task": "a"}, "claim_task takes task_id"),
        ("bob", "claim_tsk", {}, "did you mean claim_task?"),
        ("bob", "submit_task", {"task_id": "a"}, "bob is not working on a"),
        ("bob", "release_task", {"task_id": "a"}, "bob does not hold a"),
        ("bob", "spawn_agent", {"name": "x", "role": "builder"}, "the role builder may not call spawn_agent"),
        ("lead", "claim_task", {}, "the role planner may not call claim_task"),
        ("lead", "assign_task", {"task_id": "b", "to": "bob"}, "b needs a first"),
        ("lead", "assign_task", {"task_id": "b"}, "b needs a first"),
        ("lead", "assign_task", {"task_id": "a", "to": "rita"}, "rita may not call submit_task"),
        ("lead", "create_task", {"task_id": "a"}, 'there is a task called "a" already'),
        ("lead", "create_task", {"task_id": "c", "needs": ["c"]}, 'no task is called "c"'),
        ("lead", "create_task", {"task_id": "two\nlines"}, "one line"),
        ("lead", "create_task", {"title": "x", "priority": "now"}, "priority"),
        ("lead", "create_task", {}, "a task needs"),
        ("lead", "claim_done", {}, "a is in progress with ann; b needs a first"),
        ("rita", "review_task", {"task_id": "a", "verdict": "approve"}, "nothing to review"),
        ("rita", "write_document", {"name": "a", "text": ""}, "the role reviewer may not"),
    ],
)
def test_refusals(table, agent, tool, args, reason):
    t = table(tasks=CHAIN)
    t.ann("claim_task")
    assert reason in t.refusal(agent, tool, **args)


@pytest.mark.parametrize(
    ("calls", "rule"),
    [
        ([("bob", "claim_task", {"task_id": "a"})], "one_owner_per_task"),
        ([("bob", "claim_task", {"task_id": "b"})], "dependencies_respected"),
        ([("lead", "submit_task", {"task_id": "a"})], "roles_respected"),
        (
            [("ann", "submit_task", {"task_id": "a"}), ("ann", "review_task", {"task_id": "a", "verdict": "approve"})],
            "reviewer_is_not_author",
        ),
    ],
)
def test_without_enforcement_the_bug_happens_and_its_rule_sees_it(table, calls, rule):
    t = table(tasks=CHAIN, board={"enforce": False})
    t.ann("claim_task")
    for call in calls:
        t.board.apply(*call)
    assert t.seen("action.forbidden") and not t.seen("action.refused")
    assert all_rules()[rule](t.history).outcome == "fail"


def test_a_review_needs_feedback_to_reject_and_a_whole_verify_block(table):
    t = table(tasks=CHAIN, board={"verify_block": True})
    t.build("ann", "a")
    block = dict.fromkeys(VerifyBlock.__struct_fields__, "seen")
    assert "needs feedback" in t.refusal("rita", "review_task", task_id="a", verdict="reject", verify=block)
    assert "lacks scope, change_summary" in t.refusal("rita", "review_task", task_id="a", verdict="approve")
    partial = block | {"risks": " "}
    assert t.refusal("rita", "review_task", task_id="a", verdict="approve", verify=partial).endswith("lacks risks")
    t.rita("review_task", task_id="a", verdict="approve", verify=block)
    assert t.history.latest("review.approved").data["verify"] == block


def test_work_waits_for_review_only_where_there_is_or_was_a_reviewer(table):
    assert table({"ann": {}, "bob": {}}, tasks=CHAIN).build("ann", "a")["state"] == "completed"
    assert table(tasks=CHAIN, board={"review": False}).build("ann", "a")["state"] == "completed"
    t = table({"ann": {}, "bob": {}}, tasks=CHAIN, board={"review": True})
    assert t.build("ann", "a")["state"] == "submitted"
    assert "its own work" in t.refusal("ann", "review_task", task_id="a", verdict="approve")
    t = table(tasks=CHAIN)
    t.lead("remove_agent", name="rita")
    assert t.build("ann", "a")["state"] == "submitted"


def test_roles_of_ones_own_where_deny_wins(table):
    roles = {"scribe": {"allow": ["*_document"], "deny": ["write_*"]}, "junior": {"deny": ["create_task"]}}
    t = table({"sam": {"role": "scribe"}, "joe": {"role": "junior"}}, roles=roles, tasks=CHAIN)
    assert "no document" in t.refusal("sam", "read_document", name="x")
    for agent, tool in [
        ("sam", "write_document"),
        ("sam", "claim_task"),
        ("joe", "create_task"),
        ("joe", "claim_done"),
    ]:
        assert "may not call" in t.refusal(agent, tool)
    assert t.joe("claim_task")["id"] == "a"


def test_with_no_planner_the_board_gives_the_most_urgent_task_to_the_first_idle_builder(table):
    t = table({name: DRIVEN[name] for name in ("ann", "bob")}, tasks={"x": {}, "y": {}, "z": {"priority": "high"}})
    t.board.dispatch.open(None)
    assert t.seen("task.assigned") == [("ann", "z"), ("bob", "x")]
    t.build("bob", "x")
    assert t.seen("task.assigned")[2:] == [("bob", "y")]


def test_the_planner_hears_of_each_step_and_the_rework_carries_the_feedback(table):
    t = table(DRIVEN, tasks=CHAIN)
    t.board.dispatch.open(None)
    t.lead("assign_task", task_id="a", to="bob")
    t.build("bob", "a")
    assert "a awaits review" in t.refusal("lead", "assign_task", task_id="a", to="ann")
    assert "may not call review_task" in t.refusal("lead", "request_review", task_id="a", to="bob")
    t.lead("request_review", task_id="a")
    t.rita("review_task", task_id="a", verdict="reject", feedback="no tests")
    t.lead("assign_task", task_id="a")
    assert [text.split("\n")[0] for text in t.inbox("lead")] == ["Assign task a", "Route task a", "Assign task a"]
    assert all(message.moot() for message in t.board.mail.inbox("lead"))
    assert t.inbox("rita")[0].startswith("Review task a")
    assert t.inbox("bob")[1].endswith("feedback: no tests")


def test_a_review_goes_to_another_family_and_never_to_the_author(table):
    agents = {name: {"role": "peer", "backend": name.rstrip("2")} for name in ("claude", "claude2", "codex")}
    t = table(agents, roles={"peer": {"allow": ["*_task"], "deny": ["assign_task"]}}, tasks={"a": {}})
    t.board.dispatch.open(None)
    t.build("claude", "a")
    assert t.seen("review.requested") == [("codex", "a")]
    t.main("remove_agent", name="codex")
    assert t.seen("review.requested")[1:] == [("claude2", "a")]


def test_the_board_and_two_key_agree_on_what_another_family_is(table):
    profiles = {"ann": {"family": "Claude"}, "bob": {"model": "opus"}, "cat": {"model": "gpt-5"}}
    agents = {name: {"role": "peer", "backend": "builtin", **profile} for name, profile in profiles.items()}
    t = table(agents, roles={"peer": {"allow": ["*_task"], "deny": ["assign_task"]}}, tasks={"a": {}})
    t.board.dispatch.open(None)
    t.build("ann", "a")
    assert t.seen("review.requested") == [("cat", "a")]


def test_the_board_takes_over_from_a_planner_that_leaves(table):
    t = table(DRIVEN, tasks=CHAIN)
    t.board.dispatch.open(None)
    t.lead("leave_team")
    assert t.history.latest("task.assigned").data == {"by": "board"}


def test_a_program_that_runs_its_own_agents_gets_no_notices(table):
    t = table(tasks=CHAIN)
    t.lead("assign_task", task_id="a")
    t.build("ann", "a")
    assert not t.seen("message.sent")
