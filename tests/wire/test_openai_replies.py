"""How replies end, what comes with them, and how they are streamed, on Chat Completions and Responses."""

import json

import openai
import pytest
from openai.types.responses import ResponseErrorEvent, ResponseFailedEvent

from scrimmage.wire import chat, responses
from scrimmage.wire.item_ids import reasoning_of
from scrimmage.wire.model import Refusal, Reply, ToolCall, Usage
from scrimmage.wire.reading import stream_data
from scrimmage.wire.signatures import sign
from tests.support.openai_replies import asking

both_ways = pytest.mark.parametrize("stream", [False, True])
CALLS = [ToolCall("a", "weather", {"city": "Zürich"}), ToolCall("b", "time", {"city": "東京"})]
CUT = Reply(calls=[CALLS[0], ToolCall("b", "time", '{"city": "東')], stop="length")


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with asking(tmp_path_factory.mktemp("replies")) as asker:
        yield asker


@both_ways
@pytest.mark.parametrize(
    ("stop", "seen"),
    [
        ("length", ("length", "So far", None)),
        ("safety", ("content_filter", "So far", None)),
        ("refusal", ("stop", None, "So far")),
    ],
)
def test_a_stop_on_chat(ask, stream, stop, seen):
    choice = ask.chat(Reply("So far", stop=stop), stream)
    assert (choice.finish_reason, choice.message.content, choice.message.refusal) == seen
    assert (ask.source.read_back.text, ask.source.read_back.stop) == ("So far", stop)


@both_ways
@pytest.mark.parametrize(("stop", "reason"), [("length", "max_output_tokens"), ("safety", "content_filter")])
def test_an_incomplete_response(ask, stream, stop, reason):
    response = ask.respond(Reply("So far", stop=stop), stream)
    assert (response.status, response.incomplete_details.reason) == ("incomplete", reason)
    assert (response.output_text, response.output[0].status) == ("So far", "incomplete")
    assert not stream or ask.events[-1].type == "response.incomplete"
    assert ask.source.read_back.stop == stop


@both_ways
def test_a_refusal_on_responses(ask, stream):
    response = ask.respond(Reply("I will not.", stop="refusal"), stream)
    assert (response.status, response.output_text) == ("completed", "")
    assert response.output[0].content[0].refusal == "I will not."
    assert not stream or "".join(ask.streamed("refusal")) == "I will not."
    assert (ask.source.read_back.text, ask.source.read_back.stop) == ("I will not.", "refusal")


def test_a_refusal_that_is_sent_back_is_what_the_model_said(ask):
    refused = Reply("I will not.", stop="refusal")
    user = {"role": "user", "content": "go"}
    ask.chat(Reply(), False, messages=[user, ask.chat(refused, False).message, user])
    assert ask.source.prompt.messages[1].text == "I will not."
    ask.respond(Reply(), False, input=[user, *ask.respond(refused, False).output, user])
    assert ask.source.prompt.messages[1].text == "I will not."


@both_ways
def test_arguments_cut_in_the_middle(ask, stream):
    choice = ask.chat(CUT, stream)
    assert (choice.finish_reason, choice.message.tool_calls[1].function.arguments) == ("length", '{"city": "東')
    assert (ask.source.read_back.calls, ask.source.read_back.stop) == (CUT.calls, "length")
    whole, cut = ask.respond(CUT, stream).output
    assert (whole.status, cut.status, cut.arguments) == ("completed", "incomplete", '{"city": "東')
    assert (ask.source.read_back.calls, ask.source.read_back.stop) == (CUT.calls, "length")


@both_ways
def test_a_limit_that_is_reached_while_reasoning_leaves_no_message(ask, stream):
    response = ask.respond(Reply(stop="length"), stream, model="o3")
    assert ([item.type for item in response.output], response.status) == (["reasoning"], "incomplete")


@pytest.mark.parametrize("protocol", ["chat", "respond"])
def test_the_client_raises_an_error_in_mid_stream(ask, protocol):
    refusal = Refusal(429, "No credit.", code="insufficient_quota")
    with pytest.raises(openai.APIError, match="No credit") as raised:
        getattr(ask, protocol)(lambda call: call.broken_stream(call.reply(Reply("So far")).response, refusal), True)
    assert (raised.value.code, raised.value.type) == ("insufficient_quota", "insufficient_quota")
    assert ask.source.read_back.message == "No credit."


def test_a_broken_response_ends_as_failed(ask):
    ask.source.next = lambda call: call.broken_stream(call.reply(Reply("So far")).response, Refusal(500, "Oops."))
    with ask.client.responses.with_streaming_response.create(model="gpt-4o", input="go", stream=True) as response:
        events = list(stream_data(response.read()))
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    assert ResponseErrorEvent.model_validate(events[-2]).message == "Oops."
    failed = ResponseFailedEvent.model_validate(events[-1]).response
    assert (failed.id, failed.status, failed.error.code) == (events[0]["response"]["id"], "failed", "server_error")


@pytest.mark.parametrize(("protocol", "param"), [("chat", "messages"), ("respond", "input")])
def test_a_full_window(ask, protocol, param):
    with pytest.raises(
        openai.BadRequestError, match=r"maximum context length is 8 tokens|exceeds the context"
    ) as raised:
        getattr(ask, protocol)(lambda call: call.refuse(call.protocol.overflow(9, 8)), False)
    assert (raised.value.code, raised.value.param) == ("context_length_exceeded", param)


@pytest.mark.parametrize(
    ("model", "effort", "reasons"),
    [
        ("gpt-4o", None, False),
        ("o4-mini", None, True),
        ("gpt-5-mini", None, True),
        ("gpt-5-chat-latest", None, False),
        ("gpt-5.1", None, False),
        ("gpt-5.1", "low", True),
        ("gpt-5.1-codex", None, True),
        ("gpt-5.5", None, True),
        ("gpt-5.5", "none", False),
        ("my-deployment", None, False),
        ("my-deployment", "high", True),
    ],
)
def test_which_models_reason(ask, model, effort, reasons):
    *before, message = ask.respond(Reply("ok"), False, model=model, reasoning={"effort": effort}).output
    assert [(item.type, item.summary) for item in before] == [("reasoning", [])] * reasons
    assert reasoning_of(message.id) == (before[0].id if reasons else None)


@both_ways
def test_every_item_tells_which_reasoning_it_came_with(ask, stream):
    reasoning, *rest = ask.respond(Reply("Looking.", CALLS, "Two cities."), stream).output
    assert (reasoning.summary[0].text, reasoning.encrypted_content) == ("Two cities.", sign(reasoning.id))
    assert [reasoning_of(item.id) for item in rest] == [reasoning.id] * 3
    assert [reasoning_of(id) for id in (reasoning.id, "fc_0050471a34b36ae6", "")] == [None] * 3


@pytest.mark.parametrize("typed", [{"type": "item_reference"}, {}])
def test_items_that_came_with_reasoning_can_be_sent_by_reference(ask, typed):
    output = ask.respond(Reply("Looking.", CALLS[:1]), False, model="gpt-5").output
    result = {"type": "function_call_output", "call_id": "a", "output": "sunny"}
    references = [{"id": item.id, **typed} for item in output]
    ask.respond(Reply(), False, model="gpt-5", input=[{"role": "user", "content": "go"}, *references, result])
    seen = [(message.text, message.calls) for message in ask.source.prompt.messages]
    assert seen == [("go", []), ("Looking.", []), ("", CALLS[:1]), ("sunny", [])]


@both_ways
@pytest.mark.parametrize(
    ("model", "signs"),
    [("gemini-3-pro-preview", True), ("google/gemini-2.5-flash", True), ("gemini-2.0-flash", False), ("gpt-5", False)],
)
def test_gemini_signs_its_first_call(ask, stream, model, signs):
    first, second = ask.chat(Reply(calls=CALLS), stream, model=model).message.tool_calls
    signature = {"google": {"thought_signature": sign("weather")}}
    assert first.to_dict().get("extra_content") == (signature if signs else None)
    assert "extra_content" not in second.to_dict()


def test_openai_streams_calls_one_after_another_and_gemini_all_at_once(ask):
    def chunks(model):
        uses = ask.chat(Reply(calls=CALLS), True, model=model).message.tool_calls
        assert [json.loads(use.function.arguments) for use in uses] == [call.args for call in CALLS]
        return [chunk.choices[0].delta.tool_calls for chunk in ask.events if chunk.choices[0].delta.tool_calls]

    indexes = [piece.index for [piece] in chunks("gpt-4o")]
    assert indexes == sorted(indexes) and min(indexes.count(0), indexes.count(1)) >= 3
    assert [[piece.id for piece in chunk] for chunk in chunks("gemini-3-flash")] == [["a", "b"]]


def test_calls_that_share_an_index_are_told_apart_by_their_ids():
    pieces = [{"index": 0, "id": id, "function": {"name": "f", "arguments": "{}"}} for id in "ab"]
    reply = chat.read_reply([{"choices": [{"delta": {"tool_calls": [piece]}}]} for piece in pieces])
    assert reply.calls == [ToolCall("a", "f", {}), ToolCall("b", "f", {})]


@pytest.mark.parametrize(
    ("usage", "output_tokens"),
    [
        ({"completion_tokens": 12, "total_tokens": 109}, 74),
        ({"completion_tokens": 87, "total_tokens": 122, "completion_tokens_details": {"reasoning_tokens": 64}}, 87),
        ({"completion_tokens": 12}, 12),
    ],
)
def test_thinking_is_counted_once_wherever_it_is_reported(usage, output_tokens):
    assert chat.read_reply([{"choices": [], "usage": {"prompt_tokens": 35, **usage}}]).usage == Usage(35, output_tokens)


@pytest.mark.parametrize("protocol", [chat, responses])
def test_cache_writes_are_counted(ask, protocol):
    (ask.chat if protocol is chat else ask.respond)(Reply("ok", usage=Usage(100, 5, 20, 70)), False)
    assert ask.source.read_back.usage == Usage(100, 5, 20, 70)
