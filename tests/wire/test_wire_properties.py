"""What is written reads back, and no body makes a reader fail in a way that the gateway does not expect."""

import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scrimmage.text.encoding import encode
from scrimmage.wire.model import Prompt, Refusal, Reply, ToolCall, Usage
from scrimmage.wire.protocols import named, understand, without_ending
from scrimmage.wire.reading import MALFORMED
from scrimmage.wire.writing import splitter

seeded = settings(
    derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
each_protocol = pytest.mark.parametrize("name", ["chat", "responses", "messages", "gemini"])

TRAPS = ["\n\n", "data: [DONE]", '"finish_reason":"', '"finishReason":"', '"type":"message_stop"', "\u2028", "%s"]
texts = st.lists(st.text(st.characters(codec="utf-8"), max_size=6) | st.sampled_from(TRAPS), max_size=3).map("".join)
calls = st.builds(ToolCall, st.just("c"), st.just("f"), st.dictionaries(st.just("k"), texts | st.integers(0, 9)))
replies = st.builds(Reply, texts, st.lists(calls, max_size=1), texts, st.just(Usage(9, 5, 3)))

SAMPLES = {
    "chat": {
        "messages": [
            {"role": "system", "content": "s"},
            {"role": "user", "content": [{"type": "text", "text": "u"}]},
            {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "1", "content": "r"},
        ],
        "tools": [{"type": "function", "function": {"name": "f", "description": "d"}}],
        "tool_choice": {"function": {"name": "f"}},
        "response_format": {"json_schema": {"schema": {}}},
    },
    "responses": {
        "instructions": "s",
        "input": [
            {"role": "user", "content": [{"text": "u"}]},
            {"type": "function_call", "call_id": "1", "name": "f", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "1", "output": "r"},
        ],
        "tools": [{"type": "namespace", "name": "n", "tools": [{"type": "custom", "name": "f"}]}],
        "text": {"format": {"schema": {}}},
    },
    "messages": {
        "system": [{"text": "s"}],
        "messages": [
            {"role": "user", "content": "u"},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "f", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": [{"text": "r"}]}]},
        ],
        "tools": [{"name": "f"}],
        "tool_choice": {"name": "f"},
    },
    "gemini": {
        "system_instruction": {"parts": {"text": "s"}},
        "contents": [
            {"parts": [{"text": "u"}]},
            {"role": "model", "parts": [{"function_call": {"id": "1", "name": "f", "args": {}}}]},
            {"parts": [{"functionResponse": {"id": "1", "name": "f", "response": {"output": "r"}}}]},
        ],
        "tools": [{"function_declarations": [{"name": "f"}]}],
        "toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["f"]}},
    },
}


def mutations(value):
    """The value with each of its parts in turn removed, or replaced by one of every JSON type."""
    yield from (None, True, -1, 1.5, "", "x", [], [[]], [None], {}, {"text": 1})
    if isinstance(value, dict):
        for key in value:
            yield {other: item for other, item in value.items() if other != key}
            yield from (value | {key: changed} for changed in mutations(value[key]))
    elif isinstance(value, list):
        for place, item in enumerate(value):
            yield from ([*value[:place], changed, *value[place + 1 :]] for changed in mutations(item))


@each_protocol
@seeded
@given(reply=replies, stream=st.booleans())
def test_a_reply_reads_back_and_a_cut_one_does_not(name, reply, stream):
    protocol, prompt = named(name), Prompt("m%", "", [])
    body = protocol.write_stream(reply, prompt, 1, splitter(7)) if stream else protocol.write_reply(reply, prompt, 1)
    back = understand(protocol, 200, body)
    assert (back.text, back.calls, back.thinking, back.usage) == (reply.text, reply.calls, reply.thinking, reply.usage)
    assert understand(protocol, 200, without_ending(protocol, body) if stream else body[:-1]) is None


@each_protocol
def test_an_error_reads_back(name):
    refusal = Refusal(529, "busy")
    assert understand(named(name), 529, encode(named(name).write_error(refusal))) == refusal
    assert understand(named(name), 502, b"<html>") == Refusal(502, "<html>")


@each_protocol
def test_the_four_protocols_say_the_same_thing(name):
    prompt = named(name).read_prompt(encode(SAMPLES[name]), "/models/m:generateContent")
    assert (prompt.system, prompt.text, len(prompt.tools)) == ("s", "u", 1)
    assert [(turn.role, turn.text, turn.calls, turn.call_id) for turn in prompt.messages[1:]] == [
        ("assistant", "", [ToolCall("1", "f", {})], None),
        ("tool", "r", [], "1"),
    ]


@each_protocol
def test_a_request_of_any_shape_is_refused_or_read_into_the_right_types(name):
    read = 0
    for body in mutations(SAMPLES[name]):
        prompt = None
        with suppress(*MALFORMED):
            prompt = named(name).read_prompt(encode(body), "/")
        if prompt:
            msgspec.json.decode(encode(prompt), type=Prompt)
            read += 1
    assert read > 50


@each_protocol
def test_a_response_of_any_shape_is_understood_or_passed_over(name):
    protocol, reply = named(name), Reply("t", [ToolCall("1", "f", {})], "h", Usage(1, 1, 1))
    for body in mutations(json.loads(protocol.write_reply(reply, Prompt("m", "", []), 1))):
        for raw in (encode(body), b"data: %s\n\ndata: [DONE]\n\n" % encode(body)):
            if meaning := understand(protocol, 200, raw):
                msgspec.json.decode(encode(meaning), type=type(meaning))


def test_long_texts_of_one_length_are_told_apart():
    texts = ["a" * 5000, "a" * 4999 + "b", "a" * 5000]
    bodies = [json.dumps({"system": text, "messages": []}).encode() for text in texts]
    assert [named("messages").read_prompt(body, "").system for body in bodies] == texts
