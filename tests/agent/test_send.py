"""A turn: with a model, streamed, through a backend, and when it goes wrong."""

import json
import subprocess
import sys

import pytest

from scrimmage.agent import Agent, AgentError, Reply, Tool, ToolError, Usage
from scrimmage.testing import ScriptedGateway
from tests.support.chat_server import Raw, calls, delta, events

NUMBERS = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}, "required": ["a", "b"]}
ADD = Tool("add", lambda args: {"sum": args["a"] + args["b"]}, "Adds.", NUMBERS)


def refusal(status, **headers):
    return Raw(status, json.dumps({"error": {"message": "not now"}}), headers)


def test_text_comes_back_and_is_remembered(make, model):
    model.replies = ["hello"]
    agent = make(system="Be brief.")
    reply = agent.send("hi")
    assert (reply.text, reply.tool_calls, reply.pending, reply.usage) == ("hello", [], [], Usage(10, 5))
    assert reply.latency_ms > 0
    assert agent.history == [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]
    assert model.seen == [("system", "Be brief."), ("user", "hi")]
    assert model.keys == ["Bearer dummy"]


def test_turns_accumulate_context_and_usage(make, model):
    model.replies = ["one", "two"]
    agent = make()
    agent.send("a")
    assert agent.send("b").usage == Usage(10, 5)
    assert model.seen == [("user", "a"), ("assistant", "one"), ("user", "b")]
    assert agent.usage == Usage(20, 10)


def test_the_model_gets_each_tools_result(make, model):
    model.replies = [calls(("add", {"a": 1, "b": 2}), ("add", {"a": 3, "b": 4})), "3 and 7"]
    reply = make(tools=[ADD]).send("add them")
    assert [(call.tool, call.args, call.result) for call in reply.tool_calls] == [
        ("add", {"a": 1, "b": 2}, {"sum": 3}),
        ("add", {"a": 3, "b": 4}, {"sum": 7}),
    ]
    assert (reply.text, reply.usage) == ("3 and 7", Usage(20, 10))
    assert model.requests[-1]["messages"][-1] == {"role": "tool", "content": '{"sum": 7}', "tool_call_id": "c1"}
    assert model.requests[0]["tools"][0]["function"] == {"name": "add", "description": "Adds.", "parameters": NUMBERS}


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("sub", {}), "no tool is called sub; there are add, fussy"),
        (("add", '{"a": 1'), "not valid JSON"),
        (("add", "[1, 2]"), "must be a JSON object"),
        (("add", {"a": 1}), "add needs b"),
        (("add", {"a": 1, "b": "2"}), "b must be of type integer"),
        (("fussy", ""), "not today"),
    ],
)
def test_a_bad_call_is_told_to_the_model(make, model, call, told):
    def fussy(args):
        raise ToolError("not today")

    model.replies = [calls(call), "sorry"]
    reply = make(tools=[ADD, Tool("fussy", fussy)]).send("go")
    assert (reply.text, reply.tool_calls[0].is_error) == ("sorry", True)
    assert told in model.seen[-1][1]


def test_a_model_that_never_stops_is_cut_off(make, model):
    model.replies = [calls(("add", {"a": 1, "b": 2}))] * 9
    with pytest.raises(AgentError, match="after 3 steps"):
        make(tools=[ADD], max_steps=3).send("go")
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("failure", "message", "tries"),
    [
        (refusal(400), "400: not now", 1),
        (refusal(500), "500: not now", 3),
        (Raw(429, '{"error": {"code": "insufficient_quota"}}'), "429", 1),
        (refusal(429, **{"retry-after": "86400"}), "takes no request for another", 1),
        (Raw(200, "<html>"), "malformed", 3),
        (Raw(200, "{}"), "holds no message", 3),
        (Raw(200, '{"error": {"message": "overloaded"}}'), "overloaded", 3),
    ],
)
def test_a_message_that_got_no_answer_is_taken_back(make, model, failure, message, tries):
    agent = make()
    agent.send("first")
    before, model.replies = agent.export(), [failure] * 3
    with pytest.raises(AgentError, match=message):
        agent.send("second")
    assert (agent.export(), len(model.requests)) == (before, 1 + tries)


def test_a_tool_that_ran_is_remembered_after_the_model_fails(make, model):
    model.replies = [calls(("add", {"a": 1, "b": 2})), refusal(400), "3"]
    agent = make(tools=[ADD])
    with pytest.raises(AgentError):
        agent.send("go")
    assert agent.send().text == "3"
    assert model.seen == [("user", "go"), ("assistant", None), ("tool", '{"sum": 3}')]


def test_it_waits_as_long_as_it_is_told_even_into_the_next_turn(make, model):
    model.replies = [refusal(429, **{"retry-after": "0.2"})] * 2
    agent = make(retries=1)
    with pytest.raises(AgentError) as raised:
        agent.send("a")
    assert (raised.value.status, agent.send("a").text) == (429, "ok")
    first, second, third = model.times
    assert min(second - first, third - second) >= 0.199


def test_a_stream_yields_text_in_order_and_ends_in_the_whole_reply(make, model):
    model.replies = [calls(("add", {"a": 1, "b": 2}), ("add", {"a": 0, "b": 0})), "it is three"]
    stream = make(tools=[ADD]).stream("go")
    assert list(stream) == ["it i", "s th", "ree"]
    assert (stream.reply.text, stream.reply.usage) == ("it is three", Usage(20, 10))
    assert [call.result for call in stream.reply.tool_calls] == [{"sum": 3}, {"sum": 0}]


def test_a_stream_that_is_cut_is_an_error_and_repeats_no_text(make, model):
    model.replies = [events(delta(content="half"))]
    agent, seen = make(), []
    stream = agent.stream("go")
    with pytest.raises(AgentError, match="ended before its last event"):
        for text in stream:
            seen.append(text)
    assert (seen, agent.history, len(model.requests)) == (["half"], [], 1)
    with pytest.raises(AgentError, match="cut short"):
        _ = stream.reply


def test_a_call_in_a_stream_that_is_cut_does_not_run(make, model):
    ran = []
    model.replies = [
        events(delta(tool_calls=[{"index": 0, "id": "c", "function": {"name": "pay", "arguments": "{}"}}]))
    ]
    assert make(tools=[Tool("pay", ran.append)]).stream("go").reply.text == "ok"
    assert ran == []


def test_a_stream_that_is_abandoned_leaves_the_agent_usable(make, model):
    model.replies = ["a long answer", "fresh"]
    agent = make()
    for _ in agent.stream("go"):
        break
    assert agent.send("again").text == "fresh"
    assert model.seen == [("user", "again")]


def test_a_backend_gets_the_message_and_the_system_prompt():
    agent = Agent(backend=lambda message, system: f"{system}/{message}", system="S")
    assert agent.send("hi").text == "S/hi"
    assert agent.history[-1] == {"role": "assistant", "content": "S/hi"}
    assert agent.usage == Usage(0, 0)
    assert list(agent.stream("all in one piece")) == ["S/all in one piece"]


def test_a_backends_usage_adds_up():
    agent = Agent(backend=lambda message, system: Reply("done", usage=Usage(7, 2)))
    agent.send("a")
    agent.send("b")
    assert agent.usage == Usage(14, 4)


def test_a_backends_error_reaches_the_caller():
    def program(message, system):
        return subprocess.run(["sh", "-c", "exit 7"], check=True, text=True, capture_output=True).stdout

    agent = Agent(backend=program)
    with pytest.raises(subprocess.CalledProcessError):
        agent.send("hi")
    assert agent.history == []


def test_a_backend_takes_no_tools():
    with pytest.raises(AgentError, match="brings its own tools"):
        Agent(backend=lambda message, system: "").add_tool(ADD)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a model or a backend"),
        ({"model": "m"}, "OPENAI_BASE_URL"),
        ({"model": "m", "base_url": "localhost:1"}, "must start with http"),
        ({"model": "m", "base_url": "http://127.0.0.1:1", "api_key": "a\nb"}, "cannot be sent in a header"),
    ],
)
def test_an_agent_that_cannot_work_is_refused_at_once(monkeypatch, options, message):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(AgentError, match=message):
        Agent(**options)


def test_a_teammate_starts_without_the_rest_of_scrimmage():
    code = "import sys, scrimmage.agent.teammate; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "scrimmage.agent.loop" in loaded
    assert not {"asyncio", "httpx", "yaml", "subprocess", "scrimmage.history", "scrimmage.spec"} & set(loaded)


@pytest.mark.parametrize("stream", [False, True])
def test_geminis_thought_signature_goes_back_to_it(stream):
    with ScriptedGateway([{"steps": [{"call": "add", "args": {"a": 1, "b": 2}}, "three"]}]) as gateway:
        agent = Agent(model="gemini-3-flash", base_url=f"{gateway.url}/v1", tools=[ADD])
        assert ("".join(agent.stream("sum")) if stream else agent.send("sum").text) == "three"
