import json

import pytest

from scrimmage.agent import AgentError, Tool, Usage
from tests.support.chat_server import calls


@pytest.fixture
def deleted():
    return []


@pytest.fixture
def delete(deleted):
    def run(args):
        deleted.append(args["path"])
        return f"deleted {args['path']}"

    return Tool("delete", run, approval=lambda args: not args["path"].endswith(".tmp"))


@pytest.fixture
def waiting(make, model, delete):
    """An agent whose call to delete a.txt is pending."""
    model.replies = [calls(("delete", {"path": "a.txt"})), "done"]
    agent = make(tools=[delete])
    [pending] = agent.send("delete a.txt").pending
    assert (pending.id, pending.tool, pending.args, pending.status) == ("1", "delete", {"path": "a.txt"}, "pending")
    return agent


def test_a_call_runs_only_once_it_is_approved(waiting, deleted, model):
    assert (deleted, len(model.requests)) == ([], 1)
    assert waiting.approve("1").result == "deleted a.txt"
    assert (deleted, waiting.pending, waiting.approvals[0].status) == (["a.txt"], [], "approved")
    assert waiting.send().text == "done"
    assert model.seen[-1] == ("tool", "deleted a.txt")


def test_a_denied_call_never_runs_and_the_model_hears_why(waiting, deleted, model):
    waiting.deny("1", "we need it")
    waiting.send()
    assert (deleted, waiting.approvals[0].status, waiting.approvals[0].reason) == ([], "denied", "we need it")
    assert "we need it" in model.seen[-1][1]


def test_talking_on_does_not_let_a_call_through(waiting, deleted, model):
    assert [approval.id for approval in waiting.send("well?").pending] == ["1"]
    assert deleted == []
    assert "waits for a person's approval" in model.seen[-2][1]


@pytest.mark.parametrize("first", ["approve", "deny"])
@pytest.mark.parametrize("second", ["approve", "deny"])
def test_deciding_twice_is_an_error(waiting, deleted, first, second):
    getattr(waiting, first)("1")
    with pytest.raises(AgentError, match="already"):
        getattr(waiting, second)("1")
    with pytest.raises(AgentError, match="no call with the id 2"):
        getattr(waiting, second)("2")
    assert len(deleted) == (first == "approve")


def test_the_args_can_decide_whether_approval_is_needed(make, model, delete, deleted):
    model.replies = [calls(("delete", {"path": "a.txt"}), ("delete", {"path": "b.tmp"}))]
    reply = make(tools=[delete]).send("tidy up")
    assert (deleted, [approval.args for approval in reply.pending]) == (["b.tmp"], [{"path": "a.txt"}])


def test_a_mock_replaces_the_tool_but_not_its_approval(make, model, deleted):
    model.replies = [calls(("delete", {"path": "a"}))]
    agent = make(tools=[Tool("delete", deleted.append, approval=True)])
    agent.mock_tool("delete", lambda args: f"pretended to delete {args['path']}")
    assert agent.send("go").tool_calls == []
    assert (agent.approve("1").result, deleted) == ("pretended to delete a", [])
    with pytest.raises(AgentError, match="no tool is called other"):
        agent.mock_tool("other", "x")


def test_a_mock_that_raises_ends_the_turn_with_every_call_answered(make, model):
    model.replies = [calls(("look", {}), ("look", {}))]
    agent = make(tools=[Tool("look", lambda args: "real")])
    agent.mock_tool("look", lambda args: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        agent.send("go")
    assert [message.get("tool_call_id") for message in agent.history] == [None, None, "c0", "c1"]
    assert agent.send("again").text == "ok"


def test_a_restored_agent_goes_on_where_the_other_stopped(waiting, make, delete, deleted, model):
    other = make(tools=[delete])
    other.restore(json.loads(json.dumps(waiting.export())))
    assert (other.history, other.usage, other.pending) == (waiting.history, waiting.usage, waiting.pending)
    other.approve("1")
    assert (other.send().text, deleted, len(waiting.pending)) == ("done", ["a.txt"], 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: {key: value for key, value in state.items() if key != "messages"}, "field `messages`"),
        (lambda state: {key: value for key, value in state.items() if key != "format"}, "field `format`"),
        (lambda state: state | {"messages": [{"content": "x"}]}, "field `role`"),
        (lambda state: state | {"messages": []}, "messages that it lacks"),
        (lambda state: state | {"format": 2}, "has format 2"),
        (lambda state: [state], "Expected `object`"),
    ],
)
def test_damaged_state_is_refused_whole(waiting, change, message):
    before = waiting.export()
    with pytest.raises(AgentError, match=message):
        waiting.restore(change(before))
    assert waiting.export() == before


def test_clear_forgets_everything_but_the_tools(waiting, model):
    waiting.clear()
    assert (waiting.history, waiting.usage, waiting.approvals) == ([], Usage(), [])
    with pytest.raises(AgentError, match="nothing to go on from"):
        waiting.send()
    waiting.send("new")
    assert (model.seen, len(model.requests[-1]["tools"])) == ([("user", "new")], 1)
