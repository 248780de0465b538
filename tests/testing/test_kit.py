"""What `scrimmage.testing` offers to tests written in Python."""

import json
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from scrimmage.spec import SpecError
from scrimmage.testing import (
    FailingBackend,
    FunctionBackend,
    LocalBoard,
    NoopBackend,
    Refused,
    ScriptedGateway,
    reply_sequence,
    text_reply,
    tool_call_reply,
    wait_for,
)


def post(url, body, **headers):
    with build_opener(ProxyHandler({})).open(Request(url, json.dumps(body).encode(), headers)) as response:
        return json.load(response)


def chat(gateway, messages, agent=None):
    reply = post(gateway.env(agent)["OPENAI_BASE_URL"] + "/chat/completions", {"model": "m", "messages": messages})
    messages.append(reply["choices"][0]["message"])
    return messages[-1]


def user(text):
    return {"role": "user", "content": text}


def test_replies_in_one_conversation_and_in_separate_ones():
    with ScriptedGateway(reply_sequence("one", tool_call_reply("add", {"a": 1}, then="two"), "last")) as gateway:
        messages = [user("hi")]
        assert chat(gateway, messages)["content"] == "one"
        messages.append(user("go on"))
        [call] = chat(gateway, messages)["tool_calls"]
        assert (call["function"]["name"], json.loads(call["function"]["arguments"])) == ("add", {"a": 1})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": "1"})
        assert chat(gateway, messages)["content"] == "two"
        assert [chat(gateway, [user("anew")])["content"] for _ in range(2)] == ["last", "last"]

        gateway.script({"ann": text_reply("for ann", output_tokens=77), "*": "for others"})
        assert [chat(gateway, [user("hi")], who)["content"] for who in ("ann", "bob")] == ["for ann", "for others"]
        assert gateway.history.latest("model.replied", agent="ann").data["usage"]["output_tokens"] == 77
        with pytest.raises(SpecError, match="did you mean steps"):
            gateway.script([{"stepz": ["x"]}])


def test_the_board_is_called_directly_and_over_http():
    with LocalBoard() as board:
        token = board.add("ann", role="builder")
        board.add("bob", role="builder")
        board.call("main", "create_task", task_id="t")
        post(f"{board.url}/tools/claim_task", {"task_id": "t"}, Authorization=f"Bearer {token}")
        with pytest.raises(Refused):
            board.call("bob", "claim_task", task_id="t")
        assert [event.agent for event in board.history.of("task.started", "action.refused")] == ["ann", "bob"]


def test_backends_take_turns():
    with LocalBoard() as board:
        idle, shaky = NoopBackend(), FailingBackend(2)
        board.add("idle", backend=idle)
        board.add("shaky", backend=shaky)
        board.add(
            "relay", backend=FunctionBackend(lambda _: board.call("relay", "send_message", text="psst", to="shaky"))
        )
        board.call("main", "send_message", text="go", to="relay")
        board.run(timeout=300)
        assert (idle.prompts, ["psst" in prompt for prompt in shaky.prompts]) == ([], [True] * 3)


def test_what_a_backends_function_raises_reaches_the_test():
    with LocalBoard() as board, pytest.raises(ZeroDivisionError):
        board.add("ann", backend=FunctionBackend(lambda _: 1 / 0))
        board.call("main", "send_message", text="go", to="ann")
        board.run(timeout=300)


def test_wait_for():
    answers = iter([0, None, "there"])
    assert wait_for(lambda: next(answers), timeout=300, interval=0) == "there"
    inbox = []
    with pytest.raises(TimeoutError, match=r"waited 0 s for `.*lambda: inbox.*`; it last returned \[\]"):
        wait_for(lambda: inbox, timeout=0)

    def filled():
        assert inbox, "nothing came"

    with pytest.raises(TimeoutError, match="for filled; it last failed: nothing came"):
        wait_for(filled, timeout=0)
