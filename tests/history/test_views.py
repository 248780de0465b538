"""The joins that rules, metrics and reports share."""

from scrimmage.history.family import family_of
from scrimmage.history.handoffs import handoffs
from scrimmage.history.tasks import Holders, reworks, tasks
from scrimmage.history.views import conversations, model_calls, run_info, tool_calls
from tests.support import history_of


def test_a_model_call_has_its_answer_and_its_faults():
    history = history_of(
        ("model.requested", "a"),
        ("model.requested", "b"),
        ("fault.injected", "a", None, {"do": "http", "request": 1}),
        ("model.replied", "b", None, {"request": 2, "text": "hello"}),
        ("model.failed", "a", None, {"request": 1, "status": 500}),
        ("model.replied", "b", None, {"text": "to no request"}),
        ("model.requested", "a"),
    )
    refused, answered, pending = model_calls(history)
    assert (refused.answer.seq, refused.failure.status, refused.reply) == (5, 500, None)
    assert [fault.do for fault in refused.faults] == ["http"]
    assert (answered.answer.seq, answered.reply.text, answered.faults) == (4, "hello", ())
    assert pending.answer is None


def test_a_view_is_worked_out_once_for_each_history():
    history = history_of("model.requested")
    assert model_calls(history) is model_calls(history)
    assert model_calls(history_of()) == []


def test_two_agents_with_one_opening_have_a_conversation_each():
    asked = [("a", "x"), ("b", "x"), ("a", "y"), ("a", "x")]
    history = history_of(*[("model.requested", agent, None, {"conversation": id}) for agent, id in asked])
    found = [(one.agent, one.id, [call.event.seq for call in one.calls]) for one in conversations(history)]
    assert found == [("a", "x", [1, 4]), ("b", "x", [2]), ("a", "y", [3])]


def test_a_result_belongs_to_one_call_even_where_ids_are_reused_or_missing():
    history = history_of(
        ("tool.called", "a", None, {"tool": "ls", "id": 1, "fault": "bad_args"}),
        ("tool.returned", "a", None, {"id": "1", "result": "first"}),
        ("tool.called", "a", None, {"tool": "ls", "id": 1}),
        ("tool.called", "a", None, {"tool": "cat"}),
        ("tool.returned", "a", None, {"tool": "cat", "result": "by name"}),
        ("tool.returned", "a", None, {"id": 1, "result": "second"}),
        ("tool.called", "a", None, {"tool": "rm", "id": 2}),
    )
    found = [(use.injected, use.result and use.result.result) for use in tool_calls(history)]
    assert found == [(True, "first"), (False, "second"), (False, "by name"), (False, None)]


def test_results_without_ids_answer_the_open_calls_from_the_latest_back():
    story = ["tool.called", "tool.called", "tool.returned", "tool.returned", "tool.returned"]
    history = history_of(*[(type, "a", None, {"tool": "ls"}) for type in story])
    assert [(use.event.seq, use.returned.seq) for use in tool_calls(history)] == [(1, 4), (2, 3)]


def test_handoffs_come_from_tools_and_from_events_in_order():
    history = history_of(
        ("tool.called", "a", None, {"tool": "transfer_to_agent", "args": {"agent_name": "b"}}),
        ("tool.called", "b", None, {"tool": "ls"}),
        ("agent.handoff", "b", None, {"to": "c"}),
        ("tool.called", "c", None, {"tool": "transfer_back_to_a"}),
    )
    assert [(handoff.event.seq, handoff.target) for handoff in handoffs(history)] == [(1, "b"), (3, "c"), (4, "a")]


def test_a_new_submission_is_a_rework_for_the_report_as_for_the_rule():
    story = ["task.started", "task.submitted", "review.rejected", "task.submitted", "review.rejected"]
    history = history_of(*[(type, "a", "t") for type in story])
    [rework] = reworks(history)["t"]
    assert (rework.rejection.seq, rework.resumption.seq) == (3, 4)
    assert tasks(history)["t"].reworks == 1
    assert tasks(history)["t"].rejection.seq == 5


def test_a_task_has_one_holder_and_anyone_may_release_it():
    holders = Holders()
    story = history_of(("task.started", "a", "t"), ("task.assigned", "b", "t"), ("task.released", "boss", "t"))
    held = []
    for event in story:
        holders.apply(event)
        held.append([agent for agent in "ab" if holders.held_by(agent)])
    assert held == [["a"], ["b"], []]


def test_a_family_is_declared_or_else_inferred():
    claude = family_of("Claude", "gpt-4o", None)
    assert claude.shared_with(family_of(None, "claude-opus-4", None)) == "anthropic"
    assert claude.shared_with(family_of("anthropic", None, None)) is None
    assert family_of(None, None, "codex").name == "openai"
    assert family_of(None, "home-made", "codex") is None


def test_a_history_that_does_not_begin_with_its_run_says_nothing_of_it():
    assert run_info(history_of("task.started")).mode is None
