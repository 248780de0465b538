"""Stops, signatures, streams and hosted tools, as Anthropic's and Google's own clients see them."""

import json
from contextlib import contextmanager

import anthropic
import pytest
from google import genai
from google.genai import errors, types

from scrimmage.models.source import Source
from scrimmage.wire.model import HostedCall, Page, Refusal, Reply, ToolCall
from scrimmage.wire.protocols import named, understand
from scrimmage.wire.signatures import sign
from tests.support.gateway import serving

streamed_or_not = pytest.mark.parametrize("stream", [False, True])

CUT = Reply("Saving.", [ToolCall("c1", "save", '{"path": "a,b", "lines": [1, 2], "body": "one, tw')], stop="length")
PAGES = [Page("https://example.com/a", "A"), Page("https://example.com/b", "B")]
THINKING = {"type": "enabled", "budget_tokens": 1024}
SCRIPT = """
main:
  - steps:
      - calls: [{call: weather, args: {city: Zürich}}, {call: weather, args: {city: Rome}}]
      - {call: weather, args: {city: Oslo}}
      - Sunny everywhere.
      - You are welcome.
"""


class Given(Source):
    """Answers with `reply`, and then with `error` in mid-stream if there is one."""

    reply = Reply()
    error = None

    async def answer(self, call):
        self.call = call
        outcome = call.reply(self.reply)
        self.sent = outcome.response.body
        return call.broken_stream(outcome.response, self.error) if self.error else outcome


class Clients:
    def __init__(self, gateway, source=None):
        self.gateway = gateway
        self.source = source
        self.anthropic = anthropic.Anthropic(
            base_url=gateway.url, api_key="x", max_retries=0, _strict_response_validation=True
        )
        self.google = genai.Client(api_key="x", vertexai=False, http_options={"base_url": gateway.url})

    def claude(self, reply, stream, **request):
        self.source.reply = reply
        return self.claude_says([{"role": "user", "content": "Go."}], stream, **request)

    def claude_says(self, messages, stream, **request):
        request |= {"model": "claude-haiku-4-5", "max_tokens": 2000, "messages": messages}
        if not stream:
            return self.anthropic.beta.messages.create(**request)
        with self.anthropic.beta.messages.stream(**request) as events:
            return events.get_final_message()

    def gemini(self, reply, stream, model="gemini-2.5-flash", **config):
        """The chunks."""
        self.source.reply = reply
        request = {"model": model, "contents": "Go.", "config": config}
        if stream:
            return list(self.google.models.generate_content_stream(**request))
        return [self.google.models.generate_content(**request)]

    def read_back(self, protocol):
        return understand(named(protocol), 200, self.source.sent)

    @contextmanager
    def breaking(self, error):
        self.source.error = error
        try:
            yield
        finally:
            self.source.error = None

    def since_the_last_request(self, type):
        history = self.gateway.history
        asked = history.latest("model.requested")
        return [event.data for event in history.of(type) if event.seq > asked.seq]


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    source = Given()
    with serving(tmp_path_factory.mktemp("given"), source=lambda log: source) as gateway:
        yield Clients(gateway, source)


@pytest.fixture(scope="module")
def scripted(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("scripted"), SCRIPT) as gateway:
        yield Clients(gateway)


def parts_of(chunks):
    return [part for chunk in chunks for part in chunk.candidates[0].content.parts or ()]


@streamed_or_not
@pytest.mark.parametrize(
    ("stop", "claude", "gemini"),
    [
        ("length", "max_tokens", "MAX_TOKENS"),
        ("refusal", "refusal", "PROHIBITED_CONTENT"),
        ("safety", "refusal", "SAFETY"),
    ],
)
def test_a_reply_ends_in_its_providers_words(clients, stream, stop, claude, gemini):
    message = clients.claude(Reply("Well", stop=stop), stream)
    assert (message.stop_reason, message.stop_details is None) == (claude, stop == "length")
    assert clients.read_back("messages").stop == stop.replace("safety", "refusal")
    [*_, last] = clients.gemini(Reply(stop=stop), stream)
    assert (last.candidates[0].finish_reason, last.text) == (gemini, None)
    assert clients.read_back("gemini").stop == stop
    assert clients.since_the_last_request("model.replied")[0]["stop"] == stop


@streamed_or_not
def test_claude_keeps_the_whole_arguments_of_a_cut_call_and_gemini_drops_it(clients, stream):
    message = clients.claude(CUT, stream)
    assert (message.stop_reason, message.content[-1].input) == ("max_tokens", {"path": "a,b", "lines": [1, 2]})
    assert [call["cut"] for call in clients.since_the_last_request("tool.called")] == [True]
    if stream:
        assert clients.source.sent.count(b"event: content_block_stop") == 1
        assert clients.read_back("messages").calls == CUT.calls
    chunks = clients.gemini(CUT, stream)
    assert "".join(part.text for part in parts_of(chunks)) == "Saving."
    assert chunks[-1].candidates[0].finish_reason == "MAX_TOKENS"
    assert clients.since_the_last_request("tool.called") == []


def test_each_client_raises_an_error_that_comes_in_mid_stream(clients):
    with clients.breaking(Refusal(529, "Overloaded")), pytest.raises(anthropic.APIStatusError) as caught:
        clients.claude(Reply("Half of it"), stream=True)
    assert caught.value.body["error"] == {"type": "overloaded_error", "message": "Overloaded"}
    with clients.breaking(Refusal(503, "Busy {", code="ABORTED")), pytest.raises(errors.ServerError) as caught:
        clients.gemini(Reply("Half of it"), stream=True)
    assert (caught.value.code, caught.value.status, caught.value.message) == (503, "ABORTED", "Busy {")


@pytest.mark.parametrize(
    ("name", "opening"), [("messages", b'data: {"type":"ping"}\n\n'), ("gemini", b"data: {}\r\n\r\n")]
)
def test_an_error_in_mid_stream_reads_back(name, opening):
    body = opening + named(name).write_stream_error(Refusal(503, "Busy"), opening)
    assert understand(named(name), 200, body).message == "Busy"


def test_a_call_without_arguments_streams_only_an_empty_delta(clients):
    assert clients.claude(Reply(calls=[ToolCall("c1", "now", {})]), stream=True).content[0].input == {}
    assert clients.source.sent.count(b'"partial_json"') == clients.source.sent.count(b'"partial_json":""') == 1


@pytest.mark.parametrize(("model", "sizes"), [("gemini-2.5-pro", [2]), ("gemini-3-pro-preview", [1, 1, 0])])
def test_geminis_parallel_calls_arrive_as_that_model_sends_them(clients, model, sizes):
    chunks = clients.gemini(Reply(calls=[ToolCall(id, "f", {"n": 1}) for id in "ab"]), True, model)
    assert [len(chunk.function_calls or ()) for chunk in chunks] == sizes


@streamed_or_not
@pytest.mark.parametrize(
    ("model", "config", "signed"),
    [
        ("gemini-3-flash-preview", {}, True),
        ("gemini-2.5-flash", {}, True),
        ("gemini-2.5-flash", {"thinking_config": {"thinking_budget": 0}}, False),
        ("gemini-2.5-flash-lite", {}, False),
        ("gemini-2.0-flash", {}, False),
    ],
)
def test_a_gemini_that_thinks_signs_its_first_call(clients, stream, model, config, signed):
    reply = Reply("Looking.", [ToolCall(id, "f", {}) for id in "ab"])
    parts = parts_of(clients.gemini(reply, stream, model, tools=[{"function_declarations": [{"name": "f"}]}], **config))
    assert [part.function_call.id for part in parts if part.thought_signature] == ["a"] * signed


@streamed_or_not
def test_geminis_chat_sends_its_signatures_back_and_follows_the_script(scripted, stream):
    asked = []

    def weather(city: str) -> str:
        asked.append(city)
        return "sunny"

    chat = scripted.google.chats.create(model="gemini-3-pro-preview", config={"tools": [weather]})

    def say(text):
        chunks = chat.send_message_stream(text) if stream else [chat.send_message(text)]
        return "".join(part.text or "" for part in parts_of(chunks))

    assert [say("Weather?"), say("Thanks.")] == ["Sunny everywhere.", "You are welcome."]
    assert asked == ["Zürich", "Rome", "Oslo"]
    sent_back = json.dumps([content.model_dump(mode="json") for content in chat.get_history()])
    assert sign("weather") in sent_back
    assert sign("Sunny everywhere.") in sent_back
    assert scripted.gateway.data("observed.failure") == []


@streamed_or_not
def test_claude_thinks_at_the_start_of_each_turn_and_follows_the_script(scripted, stream):
    messages = [{"role": "user", "content": "Weather?"}]
    tools = [{"name": "weather", "input_schema": {"type": "object"}}]
    kinds = []
    for _ in range(4):
        content = scripted.claude_says(messages, stream, thinking=THINKING, tools=tools).content
        kinds.append([block.type for block in content])
        assert all(block.signature == sign(block.thinking) for block in content if block.type == "thinking")
        results = [{"type": "tool_result", "tool_use_id": block.id} for block in content if block.type == "tool_use"]
        messages += [{"role": "assistant", "content": content}, {"role": "user", "content": results or "Thanks."}]
    assert kinds == [["thinking", "tool_use", "tool_use"], ["tool_use"], ["text"], ["thinking", "text"]]
    assert content[-1].text == "You are welcome."
    assert scripted.gateway.data("observed.failure") == []


@streamed_or_not
def test_claudes_hosted_tools_come_with_results_and_citations(clients, stream):
    hosted = [
        HostedCall("h1", "web_search", {"query": "news"}, PAGES),
        HostedCall("h2", "web_fetch", {"url": PAGES[0].url}, PAGES[:1], "The page."),
        HostedCall("h3", "code_execution", {"code": "print(2)"}, output="2"),
        HostedCall("h4", "code_execution", {"command": "ls"}, output="a.txt"),
        HostedCall("h5", "tool_search_tool_bm25", {"query": "rates"}, output="convert quote"),
        HostedCall("h6", "wiki__ask", {"question": "Why?"}, output="Because."),
    ]
    tools = [{"type": "web_search_20250305", "name": "web_search"}, {"type": "bash_20250124", "name": "bash"}]
    servers = [{"type": "url", "name": "wiki", "url": "https://example.com/mcp"}]
    message = clients.claude(Reply("No news.", hosted=hosted), stream, tools=tools, mcp_servers=servers)
    assert [tool.hosted for tool in clients.source.call.prompt.tools] == [True, False, True]
    assert (message.stop_reason, message.usage.server_tool_use.web_search_requests) == ("end_turn", 1)
    assert message.content[0].input == {"query": "news"}
    assert [citation.url for citation in message.content[-1].citations] == [page.url for page in PAGES]
    back = clients.read_back("messages").hosted
    assert [(c.name, c.args, c.pages, c.output) for c in back] == [(c.name, c.args, c.pages, c.output) for c in hosted]
    called = clients.since_the_last_request("tool.called")
    returned = clients.since_the_last_request("tool.returned")
    assert [(call["id"], call["hosted"], call["offered"]) for call in called] == [(c.id, True, True) for c in hosted]
    assert returned[0]["result"] == "A https://example.com/a\nB https://example.com/b"

    turns = [{"role": "user", "content": "Go."}, {"role": "assistant", "content": message.content}]
    clients.claude_says([*turns, {"role": "user", "content": "More."}], stream, tools=tools)
    carried = clients.source.call.prompt.sent.turns[1]
    assert (carried.calls, carried.messages[0].text) == ((), "No news.")


@streamed_or_not
@pytest.mark.parametrize("model", ["gemini-2.5-flash", "gemini-3-flash-preview"])
def test_geminis_hosted_tools_come_as_parts_and_grounding(clients, stream, model):
    hosted = [
        HostedCall("h1", "code_execution", {"code": "print(2)"}, output="2"),
        HostedCall("h2", "google_search", {"query": "news"}, PAGES),
    ]
    tools = [{"google_search": {}}, {"code_execution": {}}]
    config = {"include_server_side_tool_invocations": model == "gemini-3-flash-preview"}
    chunks = clients.gemini(Reply("Zürich", hosted=hosted), stream, model, tools=tools, tool_config=config)
    assert [tool.name for tool in clients.source.call.prompt.tools if tool.hosted] == [
        "google_search",
        "code_execution",
    ]
    code, result, after, *_ = parts_of(chunks)
    assert (code.executable_code.code, result.code_execution_result.output) == ("print(2)", "2")
    assert bool(after.tool_call) == (model == "gemini-3-flash-preview")
    grounding = chunks[-1].candidates[0].grounding_metadata
    assert grounding.web_search_queries == ["news"]
    assert [Page(chunk.web.uri, chunk.web.title) for chunk in grounding.grounding_chunks] == PAGES
    assert grounding.grounding_supports[0].segment == types.Segment(end_index=7, text="Zürich")
    back = clients.read_back("gemini").hosted
    assert [(call.name, call.pages, call.output) for call in back] == [(c.name, c.pages, c.output) for c in hosted]


def test_a_member_of_a_built_in_toolset_is_not_taken_for_a_missing_tool(clients):
    clients.claude(Reply(calls=[ToolCall("c1", "zoom", {})]), False, tools=[{"type": "computer_toolset_20260801"}])
    assert "offered" not in clients.since_the_last_request("tool.called")[0]
