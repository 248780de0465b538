"""The providers' own clients, with their response validation on, are the judges of the wire."""

import json
import math
from contextlib import ExitStack

import anthropic
import openai
import pytest
from google import genai
from google.genai import errors, types

from tests.support.gateway import serving

SCRIPT = """
main:
  - when: weather
    steps:
      - say: Looking.
        thinking: Two cities, so two calls.
        calls: [{call: weather, args: {city: Zürich}}, {call: weather, args: {city: 東京}}]
        usage: {input_tokens: 100, output_tokens: 20, cached_tokens: 60}
      - {call: report, args: {sunny: true}}
      - Sunny in both ☀
  - steps: [hello]
"""
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOLS = ["weather", "report"]


def openai_client(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key="x", max_retries=0, _strict_response_validation=True)


def anthropic_client(url):
    return anthropic.Anthropic(base_url=url, api_key="x", max_retries=0, _strict_response_validation=True)


def gemini_client(url):
    return genai.Client(api_key="x", vertexai=False, http_options={"base_url": url})


def chat(url, stream):
    """Each of these yields (text, thinking, calls, usage) for every reply of one conversation."""
    client = openai_client(url)
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "weather?"}]
    tools = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in TOOLS]
    while True:
        request = {"model": "gpt-5", "messages": messages, "tools": tools}
        if stream:
            state = openai.lib.streaming.chat.ChatCompletionStreamState()
            for chunk in client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True}):
                state.handle_chunk(chunk)
            reply = state.get_final_completion()
        else:
            reply = client.chat.completions.create(**request)
        message, usage = reply.choices[0].message, reply.usage
        uses = message.tool_calls or []
        assert reply.choices[0].finish_reason == ("tool_calls" if uses else "stop")
        calls = [(use.function.name, json.loads(use.function.arguments)) for use in uses]
        used = usage.prompt_tokens, usage.completion_tokens, usage.prompt_tokens_details.cached_tokens
        yield message.content or "", getattr(message, "reasoning_content", ""), calls, used
        messages += [message.model_dump(), *({"role": "tool", "tool_call_id": u.id, "content": "fine"} for u in uses)]


def responses(url, stream, stored=False):
    client, items, previous = openai_client(url), [{"role": "user", "content": "weather?"}], {}
    tools = [{"type": "function", "name": name, "parameters": SCHEMA, "strict": False} for name in TOOLS]
    while True:
        request = {"model": "gpt-5", "instructions": "Be brief.", "input": items, "tools": tools, **previous}
        if stream:
            with client.responses.stream(**request) as events:
                deltas = [event.delta for event in events if event.type == "response.output_text.delta"]
                reply = events.get_final_response()
            assert "".join(deltas) == reply.output_text
        else:
            reply = client.responses.create(**request)
        uses, usage = [item for item in reply.output if item.type == "function_call"], reply.usage
        thinking = "".join(part.text for item in reply.output if item.type == "reasoning" for part in item.summary)
        used = usage.input_tokens, usage.output_tokens, usage.input_tokens_details.cached_tokens
        yield reply.output_text, thinking, [(use.name, json.loads(use.arguments)) for use in uses], used
        results = [{"type": "function_call_output", "call_id": use.call_id, "output": "fine"} for use in uses]
        if stored:
            items, previous = results, {"previous_response_id": reply.id}
        else:
            items = [*items, *(item.model_dump(warnings=False) for item in reply.output), *results]


def stored_responses(url, stream):
    return responses(url, stream, stored=True)


def messages(url, stream):
    client, turns = anthropic_client(url), [{"role": "user", "content": "weather?"}]
    tools = [{"name": name, "input_schema": SCHEMA} for name in TOOLS]
    while True:
        request = {"model": "claude-x", "max_tokens": 99, "system": "Be brief.", "messages": turns, "tools": tools}
        if stream:
            with client.messages.stream(**request) as events:
                reply = events.get_final_message()
        else:
            reply = client.messages.create(**request)
        uses, usage = [block for block in reply.content if block.type == "tool_use"], reply.usage
        assert reply.stop_reason == ("tool_use" if uses else "end_turn")
        text, thinking = ("".join(getattr(b, key, "") for b in reply.content) for key in ("text", "thinking"))
        used = usage.input_tokens + usage.cache_read_input_tokens, usage.output_tokens, usage.cache_read_input_tokens
        yield text, thinking, [(use.name, use.input) for use in uses], used
        results = [{"type": "tool_result", "tool_use_id": use.id, "content": "fine"} for use in uses]
        turns += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


def gemini(url, stream):
    client, contents = gemini_client(url), [types.UserContent("weather?")]
    declarations = [types.FunctionDeclaration(name=name, parameters_json_schema=SCHEMA) for name in TOOLS]
    config = {"system_instruction": "Be brief.", "tools": [{"function_declarations": declarations}]}
    while True:
        request = {"model": "gemini-x", "contents": contents, "config": config}
        models = client.models
        chunks = list(models.generate_content_stream(**request)) if stream else [models.generate_content(**request)]
        assert chunks[-1].candidates[0].finish_reason == "STOP"
        parts, usage = [part for chunk in chunks for part in chunk.parts], chunks[-1].usage_metadata
        uses = [part.function_call for part in parts if part.function_call]
        text, thinking = ("".join(p.text or "" for p in parts if bool(p.thought) == kind) for kind in (False, True))
        used = usage.prompt_token_count, usage.candidates_token_count, usage.cached_content_token_count
        yield text, thinking, [(use.name, use.args) for use in uses], used
        # The client's own helper sends no id with a result.
        results = [types.Part.from_function_response(name=use.name, response={"result": "fine"}) for use in uses]
        contents += [*(chunk.candidates[0].content for chunk in chunks), types.UserContent(results)]


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(serving(tmp_path, SCRIPT, **options))


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("converse", [chat, responses, stored_responses, messages, gemini])
def test_a_conversation_with_thinking_parallel_calls_and_usage(serve, converse, stream):
    gateway = serve()
    replies = converse(gateway.url, stream)
    cities = [("weather", {"city": "Zürich"}), ("weather", {"city": "東京"})]
    assert next(replies) == ("Looking.", "Two cities, so two calls.", cities, (100, 20, 60))
    assert next(replies)[:3] == ("", "", [("report", {"sunny": True})])
    assert next(replies)[:3] == ("Sunny in both ☀", "", [])

    history, calls = gateway.history, gateway.data("tool.called")
    assert [(call["tool"], call["args"]) for call in calls] == [*cities, ("report", {"sunny": True})]
    assert all(call["offered"] for call in calls)
    assert [(back["id"], back["result"]) for back in gateway.data("tool.returned")] == [
        (c["id"], "fine") for c in calls
    ]
    last = gateway.data("model.requested")[-1]
    assert (last["call"], last["stream"], last["text"]) == (3, stream, "weather?")
    assert history.content(last["system"]) == "Be brief."
    assert [tool["name"] for tool in history.content(last["tools"])] == TOOLS
    assert [turn["role"] for turn in history.content_list(last["messages"])].count("tool") == 3
    assert gateway.data("model.replied")[0]["usage"] == {"input_tokens": 100, "output_tokens": 20, "cached_tokens": 60}
    assert len({request["conversation"] for request in gateway.data("model.requested")}) == 1


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("converse", "error", "shape"),
    [
        (chat, openai.RateLimitError, lambda error: error.code == "rate_limit_exceeded"),
        (responses, openai.RateLimitError, lambda error: error.response.headers["retry-after"] == "2"),
        (messages, anthropic.RateLimitError, lambda error: error.body["error"]["type"] == "rate_limit_error"),
        (gemini, errors.ClientError, lambda error: error.details["error"]["details"][0]["retryDelay"] == "1.5s"),
    ],
)
def test_an_error_comes_in_the_providers_shape(serve, converse, error, shape, stream):
    gateway = serve(faults=[{"do": "http", "status": 429, "message": "slow down", "retry_after": 1.5}])
    with pytest.raises(error, match="slow down") as raised:
        next(converse(gateway.url, stream))
    assert shape(raised.value)
    assert [(failed["status"], failed["retry_after"]) for failed in gateway.data("model.failed")] == [(429, 1.5)]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("converse", [chat, responses, messages, gemini])
@pytest.mark.parametrize("damage", [{"do": "cut_stream"}, {"do": "cut_stream", "clean": True}, {"do": "malformed"}])
def test_a_damaged_reply_is_not_taken_for_a_whole_one(serve, converse, stream, damage):
    gateway = serve(faults=[damage])
    with pytest.raises(Exception):  # noqa: B017 (each client has an error of its own, or lacks its finish reason)
        next(converse(gateway.url, stream))
    assert len(gateway.data("model.failed")) == 1
    assert gateway.data("tool.called") == []


def test_a_gemini_chat_keeps_a_streamed_reply_in_pieces(tmp_path):
    with serving(tmp_path, "main: [{steps: [the first, the second]}]") as gateway:
        client = gemini_client(gateway.url)
        talk = client.chats.create(model="gemini-x")
        heard = ["".join(chunk.text for chunk in talk.send_message_stream(text)) for text in ("a", "b")]
        assert heard == ["the first", "the second"]


def test_embeddings_are_repeatable_unit_vectors_that_follow_the_words(serve):
    gateway = serve()
    client = openai.OpenAI(base_url=f"{gateway.url}/v1", api_key="x")
    texts = ["the red car", "a red car", "quarterly tax filing"]
    packed = [item.embedding for item in client.embeddings.create(model="e", input=texts).data]
    plain = client.embeddings.create(model="e", input=texts[0], encoding_format="float").data[0].embedding
    assert (len(plain), math.hypot(*plain)) == (1536, pytest.approx(1))
    assert packed[0] == pytest.approx(plain, abs=1e-6)
    assert math.dist(packed[0], packed[1]) < math.dist(packed[0], packed[2])
    google = gemini_client(gateway.url)
    made = google.models.embed_content(model="e", contents=texts[0], config={"output_dimensionality": 1536})
    assert made.embeddings[0].values == plain
    assert gateway.data("model.requested") == []


def test_model_lists_and_token_counts(serve):
    url = serve().url
    ours, claude, google = openai_client(url), anthropic_client(url), gemini_client(url)
    assert [model.owned_by for model in ours.models.list()] == ["scrimmage"] * 2
    assert ours.models.retrieve("any").id == claude.models.retrieve("any").id == "any"
    assert [model.id for model in claude.models.list()] == ["claude-sonnet-4-6"]
    assert [model.name for model in google.models.list()] == ["models/gemini-2.5-pro"]
    text = "word " * 800
    counts = [
        ours.responses.input_tokens.count(model="m", input=text).input_tokens,
        claude.messages.count_tokens(model="m", messages=[{"role": "user", "content": text}]).input_tokens,
        google.models.count_tokens(model="m", contents=text).total_tokens,
    ]
    assert all(1000 <= count < 1050 for count in counts)
