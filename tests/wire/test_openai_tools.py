"""The tools that OpenAI defines: those that the client runs, and those that the provider does."""

import gzip
import json

import pytest

from scrimmage.wire import responses
from scrimmage.wire.model import HostedCall, Page, Reply, ToolCall
from scrimmage.wire.protocols import named
from tests.support import corpus
from tests.support.openai_replies import asking

both_ways = pytest.mark.parametrize("stream", [False, True])
USER = {"role": "user", "content": "go"}
CLICK = {"type": "click", "button": "left", "x": 1, "y": 2}
SCREENSHOT = {"output": {"type": "computer_screenshot", "image_url": "data:,"}}
PREVIEW = {"type": "computer_use_preview", "display_width": 9, "display_height": 9, "environment": "linux"}
FAILED = {"stdout": "out", "stderr": "err", "outcome": {"type": "exit", "exit_code": 1}}
FOUND = {"type": "function", "name": "found", "parameters": {}, "strict": False}
PAGES = [Page("https://a.test/1", "One"), Page("https://b.test/2", "Two")]

# The tool, a call's arguments, the item of its result, and that result's text and whether it is an error.
RUN_BY_THE_CLIENT = {
    "shell_call": (
        {"type": "shell"},
        {"commands": ["ls -l", "pwd"], "timeout_ms": 9},
        {"type": "shell_call_output", "call_id": "c", "output": [FAILED]},
        ("out\nerr", True),
    ),
    "local_shell_call": (
        {"type": "local_shell"},
        {"type": "exec", "command": ["ls"], "env": {}},
        {"type": "local_shell_call_output", "id": "c", "output": "out"},
        ("out", False),
    ),
    "apply_patch_call": (
        {"type": "apply_patch"},
        {"type": "delete_file", "path": "a"},
        {"type": "apply_patch_call_output", "call_id": "c", "status": "failed", "output": "no such file"},
        ("no such file", True),
    ),
    "computer_call": (
        {"type": "computer"},
        {"actions": [CLICK]},
        {"type": "computer_call_output", "call_id": "c", **SCREENSHOT},
        ("", False),
    ),
    "computer_call, in preview": (
        PREVIEW,
        CLICK,
        {"type": "computer_call_output", "call_id": "c", **SCREENSHOT},
        ("", False),
    ),
    "tool_search_call": (
        {"type": "tool_search", "execution": "client"},
        {"query": "maps"},
        {"type": "tool_search_output", "call_id": "c", "execution": "client", "tools": [FOUND]},
        ("found", False),
    ),
    "custom_tool_call": (
        {"type": "custom", "name": "sql"},
        "select 1",
        {"type": "custom_tool_call_output", "call_id": "c", "output": "1"},
        ("1", False),
    ),
}
HOSTED = {
    "web_search_call": ({"type": "web_search"}, HostedCall("", "web_search", {"query": "news"}, PAGES)),
    "file_search_call": (
        {"type": "file_search", "vector_store_ids": ["v"]},
        HostedCall("", "file_search", {"queries": ["terms"]}, [Page("file-1", "terms.pdf")], "30 days"),
    ),
    "code_interpreter_call": (
        {"type": "code_interpreter", "container": {"type": "auto"}},
        HostedCall("", "code_interpreter", {"code": "print(6 * 7)"}, output="42"),
    ),
    "image_generation_call": ({"type": "image_generation"}, HostedCall("", "image_generation", {"prompt": "an otter"})),
    "mcp_call": (
        {"type": "mcp", "server_label": "wiki", "server_url": "https://wiki.test", "require_approval": "never"},
        HostedCall("", "wiki__ask", {"about": "otters"}, output="They swim."),
    ),
    "shell_call": (
        {"type": "shell", "environment": {"type": "container_auto"}},
        HostedCall("", "shell", {"commands": ["ls"]}, output="a.txt"),
    ),
    "tool_search_call": ({"type": "tool_search"}, HostedCall("", "tool_search", {"paths": ["maps"]})),
}
INCLUDE = ["web_search_call.action.sources", "file_search_call.results", "code_interpreter_call.outputs"]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    with asking(tmp_path_factory.mktemp("tools")) as asker:
        yield asker


@both_ways
@pytest.mark.parametrize("kind", RUN_BY_THE_CLIENT)
def test_a_call_goes_out_in_its_own_shape_and_comes_back_with_its_result(ask, stream, kind):
    tool, args, result, meaning = RUN_BY_THE_CLIENT[kind]
    call = ToolCall("c", tool.get("name", tool["type"]), args)
    [item] = ask.respond(Reply(calls=[call]), stream, tools=[tool]).output
    assert item.type == kind.partition(",")[0]
    assert (ask.source.read_back.calls, ask.source.read_back.hosted) == ([call], [])

    ask.respond(Reply(), False, tools=[tool], input=[USER, item, result])
    prompt = ask.source.prompt
    _, asked, answered = prompt.messages
    assert (asked.calls, answered.text, answered.is_error) == ([call], *meaning)
    assert [(turn.calls, turn.results) for turn in prompt.sent.turns[1:]] == [(("c",), ()), ((), ("c",))]
    assert not prompt.tools[0].hosted


@both_ways
@pytest.mark.parametrize("kind", RUN_BY_THE_CLIENT)
def test_a_call_that_is_cut_short_is_still_a_valid_item(ask, stream, kind):
    tool = RUN_BY_THE_CLIENT[kind][0]
    cut = Reply(calls=[ToolCall("c", tool.get("name", tool["type"]), '{"comm')], stop="length")
    [item] = ask.respond(cut, stream, tools=[tool]).output
    assert item.status != "completed"


def test_a_custom_tool_on_chat(ask):
    reply = Reply(calls=[ToolCall("c", "sql", "12")])
    tools = [{"type": "custom", "custom": {"name": "sql"}}]
    [use] = ask.chat(reply, False, tools=tools).message.tool_calls
    assert (use.type, use.custom.name, use.custom.input) == ("custom", "sql", "12")
    # The client's types for a stream know only functions, so this one is not validated.
    request = {"model": "gpt-5", "messages": [USER], "tools": tools, "stream": True}
    with ask.client.chat.completions.with_streaming_response.create(**request) as response:
        assert b'"type":"custom","custom":{"name":"sql","input":""}' in response.read()
    assert ask.source.read_back.calls == reply.calls


@both_ways
@pytest.mark.parametrize("kind", HOSTED)
def test_a_hosted_call_is_written_and_read_and_needs_no_result(ask, stream, kind):
    tool, call = HOSTED[kind]
    output = ask.respond(Reply("Found.", hosted=[call]), stream, model="gpt-5", tools=[tool], include=INCLUDE).output
    assert (output[1].type, output[-1].type) == (kind, "message")
    [back] = ask.source.read_back.hosted
    assert (back.name, back.args, back.pages, back.output) == (call.name, call.args, call.pages, call.output)
    assert ask.source.read_back.calls == []

    for sent_back in (output, [{"type": "item_reference", "id": item.id} for item in output]):
        ask.respond(Reply(), False, model="gpt-5", tools=[tool], input=[USER, *sent_back, USER])
        prompt = ask.source.prompt
        assert [message.text for message in prompt.messages] == ["go", "Found.", "go"]
        assert not any(turn.calls or turn.results for turn in prompt.sent.turns)
        assert prompt.tools[0].hosted


@both_ways
def test_a_search_is_cited_on_both_protocols(ask, stream):
    reply = Reply("It rains.", hosted=[HOSTED["web_search_call"][1]])
    cited = [(page.url, page.title, 0, 9) for page in PAGES]
    search, message = ask.respond(reply, stream, tools=[{"type": "web_search"}]).output
    assert (search.action.query, search.action.sources) == ("news", None)
    assert [(one.url, one.title, one.start_index, one.end_index) for one in message.content[0].annotations] == cited
    assert not stream or sum(event.type.endswith("annotation.added") for event in ask.events) == 2
    assert ask.source.read_back.hosted[0].pages == PAGES

    annotations = ask.chat(reply, stream, model="gpt-4o-search-preview").message.annotations
    citations = [annotation.url_citation for annotation in annotations]
    assert [(one.url, one.title, one.start_index, one.end_index) for one in citations] == cited
    assert [(tool.name, tool.hosted) for tool in ask.source.prompt.tools] == [("web_search", True)]
    assert ask.source.read_back.hosted[0].pages == PAGES


def test_a_live_search_has_the_name_of_the_tool_that_was_offered():
    item = {"type": "web_search_call", "id": "ws_a", "status": "completed"}
    reply = responses.read_reply([{"output": [item], "tools": [{"type": "web_search_preview"}]}])
    assert reply.hosted == [HostedCall("ws_a", "web_search_preview", {})]


def test_live_searches_are_billed_and_opened_pages_are_not():
    items = [{"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page", "search")]
    [charge] = responses.read_reply([{"output": items, "usage": {"input_tokens": 9}}]).usage.charges
    assert (charge.input_tokens, charge.web_searches) == (9, 2)


def test_a_live_hosted_call_that_failed_says_so():
    item = {"type": "mcp_call", "id": "m", "server_label": "wiki", "name": "ask", "arguments": "{}", "error": "down"}
    reply = responses.read_reply([{"output": [item]}])
    assert reply.hosted == [HostedCall("m", "wiki__ask", {}, output="down", is_error=True)]


def test_every_call_in_a_request_that_a_provider_accepted_has_its_result():
    paired = 0
    with gzip.open(corpus("provider-verdicts", "requests.jsonl.gz")) as lines:
        recordings = [json.loads(line) for line in lines]
    for recorded in recordings:
        request = recorded["request"]
        is_whole = not request.get("previous_response_id") and not request.get("conversation")
        if recorded["protocol"] in ("chat", "responses") and recorded["status"] == 200 and is_whole:
            turns = named(recorded["protocol"]).read_prompt(json.dumps(request).encode(), "/").sent.turns
            calls = [id for turn in turns for id in turn.calls]
            assert sorted(calls) == sorted(id for turn in turns for id in turn.results)
            paired += len(calls)
    assert paired > 100
