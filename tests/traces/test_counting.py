"""Each way in which instrumentations would lead to a wrong count, in a few spans."""

import json

import pytest

from scrimmage.history import History
from scrimmage.history.handoffs import handoffs
from scrimmage.history.views import model_calls, tool_calls
from scrimmage.suite.importing import import_run


def span(id, start, end, parent=None, name=None, library=None, error=None, trace="t", **attributes):
    made = {"trace_id": trace, "span_id": id, "parent_span_id": parent, "name": name or id, "attributes": attributes}
    made |= {"start_time": 1.7e9 + start, "end_time": 1.7e9 + end, "scope": {"name": library}}
    return made | ({"status": {"code": "ERROR", "message": error}} if error else {})


def agent(name, start=0, end=99, parent=None, **more):
    about = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    return span(name, start, end, parent, **about | more)


def chat(id, start, end, parent=None, said=None, calls=(), asked=None, tokens=(10, 2), model="gpt-4o", **more):
    about = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model}
    if tokens:
        about |= {"gen_ai.usage.input_tokens": tokens[0], "gen_ai.usage.output_tokens": tokens[1]}
    if said is not None or calls:
        about["gen_ai.output.messages"] = json.dumps([turn(said, calls)])
    if asked:
        about["gen_ai.input.messages"] = json.dumps(asked)
    return span(id, start, end, parent, **about | more)


def turn(said=None, calls=()):
    parts = [{"type": "tool_call", "id": id, "name": name, "arguments": args} for id, name, args in calls]
    return {"role": "assistant", "parts": [{"type": "text", "content": said or ""}, *parts]}


def tool(id, start, end, called, parent=None, **more):
    return span(id, start, end, parent, **{"openinference.span.kind": "TOOL", "tool.name": called} | more)


USER = {"role": "user", "content": "go"}


@pytest.fixture
def imported(tmp_path):
    def store(*spans):
        file = tmp_path / "trace.json"
        file.write_text(json.dumps(spans))
        run = import_run([file], str(tmp_path / "runs"), None)
        return run, History.load(run.dir)

    return store


def askers(history):
    return [call.event.agent for call in model_calls(history)]


def test_a_name_on_every_call_gives_way_to_the_agents_own(imported):
    stamp = {"gen_ai.agent.name": "Some Agent"}
    run, history = imported(
        span("run", 0, 9, **stamp),
        agent("ann", 1, 4, "run"),
        chat("a", 2, 3, "ann", **stamp),
        agent("bob", 5, 8, "run"),
        chat("b", 6, 7, "bob", **stamp),
    )
    assert askers(history) == run.agents == ["ann", "bob"]


def test_names_that_differ_between_calls_are_believed(imported):
    calls = [chat(name, at, at + 1, "team", **{"gen_ai.agent.name": name}) for at, name in [(1, "ann"), (3, "bob")]]
    assert askers(imported(agent("team"), *calls)[1]) == ["ann", "bob"]


def test_a_graphs_node_is_the_agent_unless_it_is_only_a_step_of_one(imported):
    paths = ["ann:1|agent:2", "bob:3", "agent:4"]
    calls = [
        chat(f"c{at}", at, at, metadata=json.dumps({"langgraph_checkpoint_ns": ns})) for at, ns in enumerate(paths)
    ]
    run, history = imported(*calls)
    assert askers(history) == ["ann", "bob", "main"]
    assert run.warnings == ["no span says which agent made 1 model call; they count for main"]


def test_a_call_whose_parent_is_lost_goes_to_the_only_agent_at_work(imported):
    spans = [agent("ann", 0, 6), agent("bob", 3, 9), chat("a", 1, 2, "lost"), chat("b", 4, 5, "lost")]
    assert askers(imported(*spans)[1]) == ["ann", "main"]


CALL = ("call_0123456789abcdef", "look", {"q": 1})


@pytest.mark.parametrize(
    ("framework", "client", "count"),
    [
        ({"calls": [CALL]}, {"calls": [CALL], "model": "a-deployment"}, 1),
        ({"calls": [("", "look", {"q": 1})], "tokens": None}, {"calls": [CALL]}, 1),
        ({"said": "YES"}, {"said": "YES", "model": "gpt-4o-2024-08-06", "trace": "another"}, 1),
        ({"tokens": None}, {"said": "YES"}, 1),
        ({"said": "YES"}, {"said": "NO"}, 2),
        ({"said": "YES"}, {"said": "YES", "model": "claude-sonnet-4-5"}, 2),
        ({"said": "YES"}, {"said": "YES", "tokens": (10, 3)}, 2),
        ({"said": "YES", "library": "one"}, {"said": "YES", "library": "one"}, 2),
        ({"said": "YES", "name": "chat"}, {"said": "YES", "name": "chat"}, 2),
        ({"said": "YES", "name": "chat", "library": "a"}, {"said": "YES", "name": "chat", "library": "b"}, 1),
    ],
)
def test_spans_side_by_side_are_one_call_only_if_two_libraries_tell_the_same(imported, framework, client, count):
    run, history = imported(agent("ann"), chat("outer", 1, 3, "ann", **framework), chat("inner", 1.05, 2.95, **client))
    assert askers(history)[:1] == ["ann"]
    assert (run.model_calls, run.tool_calls_total) == (count, int("calls" in client))
    assert count == 2 or run.total_tokens == 12


def test_votes_that_two_libraries_traced_are_paired_off(imported):
    votes = [chat(f"{by}{n}", 1 + n / 10, 5, said="YES", library=by) for by in "ab" for n in range(3)]
    assert imported(*votes)[0].model_calls == 3


def test_one_tool_call_in_two_replies_is_a_warning(imported):
    run, _ = imported(chat("a", 1, 2, calls=[CALL]), chat("b", 3, 4, calls=[CALL]))
    assert "may be one call that counts twice" in run.warnings[0]


@pytest.mark.parametrize(
    "told",
    [
        '{"city": "Oslo"}',
        "{'city': 'Oslo'}",
        '{"args": [], "kwargs": {"city": "Oslo"}, "sanitize": false}',
        '{"input_str": "{\'city\': \'Oslo\'}", "tags": []}',
    ],
)
def test_arguments_that_a_reply_lacks_come_from_the_tools_span(imported, told):
    _, history = imported(chat("a", 1, 2, calls=[("", "look", {})]), tool("t", 3, 4, "look", **{"input.value": told}))
    [use] = tool_calls(history)
    [asked] = history.content(model_calls(history)[0].reply.reply)["calls"]
    assert use.call.args == asked["args"] == {"city": "Oslo"}


def test_spans_without_ids_go_to_the_call_with_their_arguments(imported):
    asked = chat("a", 1, 2, calls=[("1", "look", {"city": "Oslo"}), ("2", "look", {"city": "Rome"})])
    ran = [
        tool(city, at, 9, "look", **{"input.value": city, "output.value": f"in {city}"})
        for at, city in [(3, "Rome"), (4, "Oslo")]
    ]
    results = {use.call.id: use.result.result for use in tool_calls(imported(asked, *ran)[1])}
    assert results == {"1": "in Oslo", "2": "in Rome"}


def test_the_next_request_gives_a_reply_and_a_result_that_no_span_has(imported):
    result = {"role": "tool", "tool_call_id": CALL[0], "content": "x" * 900}
    _, history = imported(chat("a", 1, 2, asked=[USER]), chat("b", 3, 4, asked=[USER, turn(calls=[CALL]), result]))
    [use] = tool_calls(history)
    assert (use.call.args, history.content(use.result.content)) == ({"q": 1}, "x" * 900)
    assert model_calls(history)[1].reply.reply is None


@pytest.mark.parametrize(("calls", "tool_calls"), [([("1", "transfer_to_trip_writer", {})], 1), ([], 0)])
@pytest.mark.parametrize(
    "handoff",
    [
        {"name": "handoff to Trip Writer", "openinference.span.kind": "TOOL"},
        {"gen_ai.operation.name": "agent_handoff", "gen_ai.handoff.to_agent": "Trip Writer"},
    ],
)
def test_a_handoff_counts_once(imported, handoff, calls, tool_calls):
    run, history = imported(agent("ann"), chat("a", 1, 2, "ann", calls=calls), span("h", 3, 3, "ann", **handoff))
    assert (len(handoffs(history)), run.tool_calls_total) == (1, tool_calls)


def test_the_summary_of_parallel_tools_is_no_tool(imported):
    assert imported(tool("a", 1, 2, "look"), tool("b", 2, 2, "(merged tools)"))[0].tool_calls_total == 1


@pytest.mark.parametrize(
    ("given", "total", "whole"), [(4, None, 104), (500, 602, 600), (500, 502, 500), (500, None, 500)]
)
def test_cached_tokens_are_part_of_the_input(imported, given, total, whole):
    cache = {"gen_ai.usage.cache_read.input_tokens": 70, "llm.token_count.prompt_details.cache_write": 30}
    _, history = imported(chat("a", 1, 2, tokens=(given, 2), **cache, **{"gen_ai.usage.total_tokens": total}))
    usage = model_calls(history)[0].reply.usage
    assert (usage.input_tokens, usage.cached_tokens, usage.cache_write_tokens) == (whole, 70, 30)


SPENT = {"gen_ai.usage.input_tokens": 90}


@pytest.mark.parametrize(
    ("spans", "warning"),
    [
        ([agent("ann", **{"gen_ai.usage.input_tokens": 12}), chat("a", 1, 2, "ann")], None),
        ([agent("ann", **SPENT), chat("a", 1, 2, "ann")], "ann says 90 tokens, but its model calls add up to 12"),
        ([agent("ann", **SPENT)], "the model calls of ann were not traced one by one"),
        ([agent("ann"), tool("t", 1, 2, "look", "ann")], "ann called tools, but no model call was traced"),
        ([chat("a", 1, 2), chat("b", 3, 4, tokens=None)], "the tokens of 1 of 2 model calls are not in the trace"),
        ([agent("ann", error="KeyError: 'x'"), chat("a", 1, 2, "ann")], "ended in an error: \"KeyError: 'x'\""),
    ],
)
def test_counts_that_cannot_be_right_are_said(imported, spans, warning):
    warnings = imported(*spans)[0].warnings
    assert [warning in told for told in warnings] == ([True] if warning else [])


def test_an_agents_tokens_are_not_one_more_call_beside_those_without_any(imported):
    run, _ = imported(agent("ann", **SPENT), chat("a", 1, 2, "ann", tokens=None), chat("b", 3, 4, "ann", tokens=None))
    assert (run.model_calls, run.total_tokens) == (2, 90)


def test_how_a_call_ended_is_kept(imported):
    cut = chat("a", 1, 2, said="Once up", **{"gen_ai.response.finish_reasons": ["length"]})
    refused = chat("b", 3, 4, tokens=None, error="RateLimitError: Error code: 429 - {}")
    first, second = model_calls(imported(cut, refused)[1])
    assert (first.reply.stop, second.failure.status) == ("length", 429)


def test_a_models_own_json_stays_its_text(imported):
    answer = '[{"type": "hotel", "name": "Grand"}]'
    said = {"openinference.span.kind": "LLM", "llm.output_messages.0.message.content": answer}
    assert model_calls(imported(span("a", 1, 2, **said))[1])[0].reply.text == answer


def test_only_the_http_calls_of_tools_are_kept_and_without_their_keys(imported):
    def get(id, parent):
        about = {"http.request.method": "GET", "url.full": "https://u:pw@api.test/v1/now?key=hush"}
        return span(id, 3, 4, parent, **about, **{"http.response.status_code": 503})

    _, history = imported(chat("a", 2, 5), get("own", "a"), tool("t", 2, 5, "look"), get("tools", "t"))
    [sent], [received] = history.of("http.requested"), history.of("http.replied")
    assert (sent.data["url"], received.data["status"]) == ("https://api.test/v1/now", 503)
    assert history.at(sent.data["cause"]).data["tool"] == "look"


def test_the_rows_of_a_table_from_phoenix(imported):
    row = {"context.span_id": "a", "context.trace_id": "t", "span_kind": "LLM", "start_time": 1_700_000_000_000}
    asked = {"tool_call.function.name": "look", "tool_call.function.arguments": '{"q": 1}'}
    row["attributes.llm.output_messages"] = [{"message.role": "assistant", "message.tool_calls": [asked]}]
    row |= {"attributes.llm.token_count.prompt": 7.0, "attributes.metadata": {"lc_agent_name": "ann"}}
    run, history = imported(row | {"attributes.tool.name": None})
    assert (run.agents, run.total_tokens, tool_calls(history)[0].call.args) == (["ann"], 7, {"q": 1})


def full_span(id, start, **attributes):
    """Of a long conversation, whose reply and tokens found no room."""
    about = {"openinference.span.kind": "LLM", "llm.output_messages.0.message.tool_calls.0.tool_call.id": "1"}
    return span(id, start, start + 1, **about, **attributes) | {"dropped_attributes_count": 9}


def test_a_span_that_lost_attributes_is_read_from_the_providers_own_bodies(imported):
    asked = {"id": "1", "type": "function", "function": {"name": "look", "arguments": '{"q": 1}'}}
    reply = {"choices": [{"message": {"tool_calls": [asked]}}], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
    bodies = {"input.value": json.dumps({"messages": [USER]}), "output.value": json.dumps(reply)}
    run, history = imported(full_span("a", 1, **bodies))
    assert (run.total_tokens, run.warnings, tool_calls(history)[0].call.args) == (9, [], {"q": 1})


def test_a_span_that_lost_its_content_counts_once_and_is_said(imported):
    run, _ = imported(full_span("a", 1), chat("client", 1.7, 1.9))
    assert (run.model_calls, run.tool_calls_total) == (1, 0)
    assert "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in run.warnings[0]


def test_a_refusal_is_no_empty_reply(imported):
    reply = {"choices": [{"message": {"content": None, "refusal": "I cannot."}, "finish_reason": "stop"}]}
    _, history = imported(chat("a", 1, 2, said="", **{"output.value": json.dumps(reply)}))
    [replied] = history.of("model.replied")
    assert (replied.data["stop"], replied.data["text"]) == ("refusal", "I cannot.")


def test_a_last_call_that_failed_is_not_the_programs_end(imported):
    assert imported(chat("a", 1, 2, tokens=None, error="Error code: 500"))[0].warnings == []
