import asyncio
import copy
import gzip
import json
from collections import Counter
from contextlib import suppress
from random import Random
from tempfile import TemporaryDirectory

import pytest
from google.protobuf.json_format import MessageToJson, Parse
from google.rpc.status_pb2 import Status
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.trace import StatusCode

from scrimmage.errors import UsageError
from scrimmage.history import FORMAT, History, Log, Result, RunFolder
from scrimmage.metrics import measure
from scrimmage.metrics.attribution import attributed
from scrimmage.scenario.model import Scenario
from scrimmage.text.encoding import encode
from scrimmage.traces.exporting import to_otlp, to_protobuf
from scrimmage.traces.files import read_spans, unpack
from scrimmage.traces.importing import read_operations, write_history
from scrimmage.traces.operations import operations_of
from scrimmage.traces.pairing import pair_requests
from scrimmage.traces.receiver import Receiver
from scrimmage.traces.spans import NotATrace
from scrimmage.web import Request
from tests.support import EXAMPLES, ROOT, corpus

seeded = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), database=None)


def history_from(operations, folder):
    log = Log(RunFolder(folder))
    write_history(log, operations, Scenario())
    log.close()
    return History.load(folder)


def summary(history):
    metrics = measure(history, True)
    tools = Counter(f"{call.agent}:{call.data['tool']}" for call in history.of("tool.called"))
    return list(history.info["agents"]), metrics["tokens_by_agent"], tools


ANY = "any_agent:get_current_time any_agent:write_file"
FILES = {
    "agent_prism/rag_earnings_agent": ({"main": 648}, ""),
    "agent_prism/quo_tav_agent": ({"AgentExecutor": 0}, "AgentExecutor:tavily_search AgentExecutor:tavily_extract"),
    "agentevals/k8s": ({"k8s_agent": 2342}, ""),
    "agentevals/tempo_export_with_batches": ({"helm_agent": 2269 + 2508}, "helm_agent:helm_list_releases"),
    "any_agent/LANGCHAIN_trace": ({"any_agent": 1262 + 125}, ANY),
    "any_agent/LLAMA_INDEX_trace": ({"any_agent": 1563}, f"{ANY} any_agent:final_output"),
    "any_agent/OPENAI_trace": ({"any_agent": 1020 + 76}, ANY),
    "any_agent/SMOLAGENTS_trace": ({"any_agent": 2294 + 87}, f"{ANY} any_agent:final_answer"),
    "any_agent/TINYAGENT_trace": ({"any_agent": 1369 + 156}, f"{ANY} any_agent:final_answer"),
    "strands_evals/autogen_live_spans": ({"math_assistant": None}, "math_assistant:calculate"),
    "strands_evals/claude_adot_spans": (
        {"ClaudeAgentSDK.query": 32_312 + 767, "math-agent": None, "conversion-agent": None},
        "ClaudeAgentSDK.query:Agent ClaudeAgentSDK.query:Agent math-agent:Bash conversion-agent:Bash",
    ),
    "strands_evals/openai_agents_genai_adot_spans": (
        {"coordinator": 195, "math_specialist": 599},
        "coordinator:transfer_to_math_specialist coordinator:transfer_to_research_specialist "
        "math_specialist:multiply_numbers",
    ),
    "strands_evals/openai_agents_genai_live_spans": (
        {"coordinator": 985, "research_specialist": 350, "math_specialist": 788},
        "coordinator:ask_research_specialist coordinator:ask_math_specialist research_specialist:lookup_stock_price "
        + "math_specialist:multiply_numbers " * 2,
    ),
    "strands_evals/openai_agents_openinference_live_spans": (
        {"coordinator": 581, "math_specialist": 841},
        "coordinator:ask_math_specialist math_specialist:multiply_numbers " + "math_specialist:divide_numbers " * 2,
    ),
    "strands_evals/openinference_live_spans": ({"main": 0}, "main:get_weather main:finish"),
    "strands_evals/pydantic_ai_live_spans": ({"agent": 1251 + 78}, "agent:get_weather"),
    "strands_evals/smolagents_live_spans": ({"CodeAgent": 6256 + 163}, "CodeAgent:web_search CodeAgent:final_answer"),
}


@pytest.mark.parametrize("name", FILES)
def test_other_peoples_traces(name, tmp_path):
    tokens, tools = FILES[name]
    history = history_from(read_operations([corpus("traces", f"{name}.json")]), tmp_path)
    spent = {agent: count for agent, count in tokens.items() if count is not None}
    assert summary(history) == (list(tokens), spent, Counter(tools.split()))
    if spent:
        assert history.of("model.requested")[0].data["text"]
        replies = [history.content(reply.data["reply"]) for reply in history.of("model.replied")]
        assert all(reply["text"] or reply["calls"] for reply in replies)


def test_what_other_peoples_traces_say_in_detail(tmp_path_factory):
    def imported(name):
        return history_from(read_operations([corpus("traces", f"{name}.json")]), tmp_path_factory.mktemp("run"))

    assert len(imported("agent_prism/quo_tav_agent").of("model.requested")) == 3
    assert imported("any_agent/LLAMA_INDEX_trace").of("tool.called")[0].data["args"] == {"timezone": "America/New_York"}
    [reply] = imported("strands_evals/claude_adot_spans").of("model.replied")
    usage = reply.data["usage"]
    assert (usage["input_tokens"], usage["cached_tokens"], usage["output_tokens"]) == (32_312, 29_447, 767)


class SeededIds(IdGenerator):
    chance = Random(1)

    def generate_span_id(self):
        return self.chance.getrandbits(58)  # Which leaves a leading zero for Jaeger to drop.

    def generate_trace_id(self):
        return self.chance.getrandbits(128)


@pytest.fixture(scope="module")
def finished():
    """Spans from the real SDK. Two libraries traced the one model call, and the agent repeats its usage."""
    provider, exporter = TracerProvider(id_generator=SeededIds()), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    ticks = iter(range(1_800_000_000 * 10**9, 10**19, 10**9))

    def trace(name, attributes, *inside, failed=False):
        def run():
            with provider.get_tracer("t").start_as_current_span(
                name, start_time=next(ticks), end_on_exit=False
            ) as span:
                span.set_attributes(attributes)
                for each in inside:
                    each()
                if failed:
                    span.set_status(StatusCode.ERROR, "no such city")
                    span.add_event("task.completed", {"task": "trip"}, next(ticks))
            span.end(next(ticks))

        return run

    usage = {"gen_ai.usage.input_tokens": 30, "gen_ai.usage.output_tokens": 7}
    asked = [
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "map", "arguments": {"q": "Å"}}]}
    ]
    call = {"gen_ai.operation.name": "chat", "gen_ai.output.messages": json.dumps(asked, ensure_ascii=False), **usage}
    trace(
        "invoke_agent guide",
        {"gen_ai.operation.name": "invoke_agent", **usage},
        trace("call_llm", {"gen_ai.request.model": "own", **usage}, trace("POST", {}, trace("chat", call))),
        trace("execute_tool map", {"gen_ai.operation.name": "execute_tool", "list": [1, 2]}, failed=True),
    )()
    return exporter.get_finished_spans()


def flat(finished):
    return [json.loads(span.to_json()) for span in finished]


def jaeger(finished):
    spans = [
        {
            "traceID": span.trace,
            "spanID": span.id.lstrip("0").upper(),
            "operationName": span.name,
            "references": [{"refType": "CHILD_OF", "spanID": span.parent}] if span.parent else [],
            "startTime": span.start // 1000,
            "duration": (span.end - span.start) // 1000,
            "tags": [{"key": k, "value": v} for k, v in (span.attributes | {"error": bool(span.error)}).items()],
            "logs": [
                {
                    "timestamp": n.time // 1000,
                    "fields": [{"key": "event", "value": n.name}, {"key": "task", "value": "trip"}],
                }
                for n in span.events
            ],
        }
        for span in read_spans(encode_spans(finished).SerializeToString())
    ]
    return {"data": [{"traceID": "1", "spans": spans}]}


FORMS = {
    "protobuf": lambda spans: encode_spans(spans).SerializeToString(),
    "gzip": lambda spans: gzip.compress(encode_spans(spans).SerializeToString(), mtime=0),
    "base64 ids": lambda spans: MessageToJson(encode_spans(spans)).encode(),
    "snake case": lambda spans: MessageToJson(encode_spans(spans), preserving_proto_field_name=True).encode(),
    "lines": lambda spans: "\r\n\r\n".join(MessageToJson(encode_spans([span]), indent=None) for span in spans).encode(),
    "console": lambda spans: "\n".join(span.to_json() for span in spans).encode(),
    "sent twice": lambda spans: json.dumps(flat(spans) * 2).encode(),
    "utf-16": lambda spans: json.dumps(flat(spans), ensure_ascii=False).encode("utf-16"),
    "marked": lambda spans: json.dumps({"Spans": flat(spans)}, ensure_ascii=False).encode("utf-8-sig"),
    "jaeger": lambda spans: json.dumps(jaeger(spans)).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_one_trace_gives_the_same_history(form, finished, tmp_path):
    history = history_from(operations_of(read_spans(FORMS[form](finished))), tmp_path)
    assert [(event.t, event.type, event.agent) for event in history.events[1:]] == [
        (3, "model.requested", "guide"),
        (4, "model.replied", "guide"),
        (7, "tool.called", "guide"),
        (8, "task.completed", "guide"),
        (9, "tool.returned", "guide"),
        (10, "run.finished", None),
    ]
    _, _, reply, call, completed, returned, _ = history
    assert (reply.data["model"], measure(history, True)["total_tokens"]) == ("own", 37)
    assert call.data == {"tool": "map", "id": "c1", "args": {"q": "Å"}, "request": 2}
    assert returned.data["is_error"] and completed.task == "trip"


def span(id, parent=None, **attributes):
    return {"span_id": id, "parent_span_id": parent, "name": id, "start_time": 1.7e9, "attributes": attributes}


def test_an_agents_usage_counts_where_its_calls_were_not_traced(tmp_path):
    agent = {"openinference.span.kind": "AGENT", "llm.token_count.prompt": 9}
    spans = read_spans(encode([span("boss", **agent), span("remote", "boss", **agent)]))
    assert summary(history_from(operations_of(spans), tmp_path))[1] == {"remote": 9}


def test_names_that_look_the_same_are_one_agent():
    spans = [span(f"s-{n}", **{"gen_ai.agent.name": name}) for n, name in enumerate(["Zo\u00e9", " Zoe\u0301 "])]
    assert {operation.agent for operation in operations_of(read_spans(encode(spans)))} == {"Zo\u00e9"}


def test_deep_and_looping_parents():
    chain = [span(f"s-{n}", f"s-{n - 1}") for n in range(1, 3000)]
    chain += [span("s-0", **{"gen_ai.agent.name": "deep"}), span("x", "y"), span("y", "x"), span("z", "z")]
    assert Counter(operation.agent for operation in operations_of(read_spans(encode(chain)))) == {"deep": 3000, None: 3}


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "it is empty"),
        (b"name,time\n", "neither JSON nor OTLP protobuf"),
        (b'{"messages": []}', "it holds no spans"),
        (b'[{"span_id": "a",\n', "JSON breaks at line 2"),
        (b"[" * 100_000, "nested too deeply"),
        (b'[{"span_id": "caf\xe9"}]', "not Unicode"),
        (b'[{"span_id": "a", "start_time": "01/02/2024"}]', "'01/02/2024', which is neither"),
        (gzip.compress(b"[]", mtime=0)[:-4], "cut short"),
        (encode([span("a", url="/")]), "is of an agent, a model or a tool"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unknown_file_is_refused_by_name_with_the_cause(raw, cause, tmp_path):
    (file := tmp_path / "mystery.json").write_bytes(raw)
    with pytest.raises(UsageError) as caught:
        read_operations([file])
    assert str(file) in str(caught.value) and cause in str(caught.value)


def test_unpacking_stops_at_the_limit():
    with pytest.raises(NotATrace, match="more than 1 MiB"):
        unpack(gzip.compress(bytes(2**21)), 2**20)


def test_an_imported_run_is_shown_checked_and_reported(project, finished):
    project.write("guide.pb", FORMS["protobuf"](finished))
    imported = project.scrimmage("import", "guide.pb", "--out", "runs", "--json").json
    assert (imported["agents"], imported["total_tokens"], imported["dir"]) == (["guide"], 37, "runs/guide")
    assert "guide" in project.scrimmage("show", "runs/guide").stdout
    assert project.scrimmage("report", "runs", "--json").json["modes"] == ["import"]
    assert project.scrimmage("check", "runs/guide").code == 0
    project.write("rules.yaml", "rules: [{budget: {tokens: 10}}, tasks_completed]")
    checked = project.scrimmage("check", "runs/guide", "--scenario", "rules.yaml", "--json")
    assert list(checked.broken) == ["budget"]
    project.write("notes.txt", "hello")
    refused = project.scrimmage("import", "notes.txt", "--out", "nothing")
    assert refused.code == 2 and "notes.txt" in refused.stderr and not (project.path / "nothing").exists()


def test_export_is_parsed_by_the_official_classes_and_imports_again(project, tmp_path):
    outcome = project.run(EXAMPLES / "metrics", "-k", "careful")
    project.scrimmage("export", outcome.dir(), "--format", "otlp", "--out", "run.pb")
    text = project.scrimmage("export", outcome.dir(), "--format", "otlp").stdout
    binary = ExportTraceServiceRequest.FromString((project.path / "run.pb").read_bytes())
    spans, again = (each.resource_spans[0].scope_spans[0].spans for each in (binary, Parse(text, type(binary)())))
    assert [span.name for span in spans] == [span.name for span in again]
    assert Counter(span.name.split()[0] for span in spans) == {
        "invoke_workflow": 1,
        "invoke_agent": 2,
        "chat": 12,
        "execute_tool": 4,
    }
    assert {(len(span.trace_id), len(span.span_id)) for span in spans} == {(16, 8)}
    assert {span.parent_span_id for span in spans} - {span.span_id for span in spans} == {b""}
    assert read_spans(text.encode()) == read_spans((project.path / "run.pb").read_bytes())
    before, after = outcome.history(), history_from(read_operations([project.path / "run.pb"]), tmp_path)
    assert summary(after) == summary(before)
    assert measure(after, True)["exhaustion_modes"] == measure(before, True)["exhaustion_modes"]
    prompts = [[h.content_list(e.data["messages"]) for e in h.of("model.requested")] for h in (before, after)]
    assert prompts[0] == prompts[1]


def test_the_real_exporter_gives_a_team_its_lanes_with_no_match(project):
    team = ROOT / "tests/support/otel_team.py"
    scenario = {
        "run": ["python", str(team)],
        "script": {"*": [{"steps": [{"say": "hello", "usage": {"input_tokens": 10, "output_tokens": 5}}]}]},
        "expected": {"exit_code": 0},
        "cases": {
            "plain": {},
            "gzip": {"env": {"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}},
            "direct": {"run": ["python", str(team), "direct"], "script": None, "models": "direct"},
        },
    }
    outcome = project.run(json.dumps(scenario))
    assert outcome.code == 0, outcome
    for case in ("plain", "gzip"):
        history = attributed(outcome.history(case))
        systems = {event.agent: history.content(event.data["system"]) for event in history.of("model.requested")}
        assert systems == {"writer": "You are writer.", "critic": "You are critic."}
    assert Result.load(RunFolder(outcome.dir("plain"))).metrics["tokens_by_agent"] == {"writer": 15, "critic": 15}
    assert Result.load(RunFolder(outcome.dir("direct"))).metrics["tokens_by_agent"] == {"writer": 5, "critic": 5}


def test_overlapping_spans_without_prompts_are_told_apart_by_their_tool_calls(tmp_path):
    log = Log(RunFolder(tmp_path))
    log.add("run.started", {"format": FORMAT}, t=0)
    for system, id in [("A", None), ("B", "b1"), ("A", "a1")]:  # The first is refused, and retried as the third.
        seq = log.add("model.requested", {"system": log.keep(system)}, source="gateway", agent="main", t=log.seq).seq
        answer = {"request": seq, "reply": log.keep({"calls": [{"id": id}]})}
        log.add("model.replied" if id else "model.failed", answer, source="gateway", agent="main", t=log.seq)
    spans = []
    # By time alone, b's span fits the third request best, and a's the second.
    for name, start, end in [("a", 1, 5), ("b", 3, 6)]:
        said = {"gen_ai.agent.name": name, "gen_ai.completion.0.tool_calls.0.id": f"{name}1", "llm.model_name": "m"}
        spans.append(span(name, **said) | {"start_time": start, "end_time": end})
    for operation, seq in pair_requests(
        operations_of(read_spans(encode(spans))), History.load(tmp_path), lambda ns: ns / 1e9
    ).items():
        log.add("observed.span", {"request": seq}, agent=operation.agent)
    log.close()
    assert [event.agent for event in attributed(History.load(tmp_path)).of("model.requested")] == ["a", "b", "a"]


def test_the_receiver_answers_as_otlp_says(finished, tmp_path):
    log = Log(RunFolder(tmp_path))
    log.add("run.started", {"format": FORMAT})
    receiver = Receiver(log)

    def post(body, kind, path="/v1/traces", method="POST"):
        return receiver.receive(Request(method, path, "", {"content-type": kind}, body, None, asyncio.Event()))

    accepted = post(FORMS["base64 ids"](finished), "Application/JSON; charset=utf-8")
    assert (accepted.status, accepted.headers["content-type"]) == (200, "application/json")
    assert not Parse(accepted.body, ExportTraceServiceResponse()).HasField("partial_success")
    assert post(b"", "application/x-protobuf").status == post(b"?", "application/x-protobuf", "/v1/logs").status == 200
    refused = post(b"\xff\xff", "application/x-protobuf")
    assert (refused.status, Status.FromString(refused.body).message) == (400, "it is not OTLP protobuf")
    assert "line 1" in Parse(post(b"{", "application/json").body, Status()).message
    receiver._room = 3
    assert post(b"[  ]", "application/json").status == 413
    assert (post(b"", "text/plain").status, post(b"", "", method="GET").status) == (415, 405)
    receiver.finish()
    log.close()
    history = History.load(tmp_path)
    assert len(history.of("observed.warning")) == 3 and history.of("model.replied")[0].agent == "guide"


KEYS = ["role", "content", "parts", "type", "text", "tool_calls", "function", "name", "message", "0", "values", "key"]
JUNK = st.recursive(
    st.sampled_from([None, True, -1, 2**70, 1e308, "", "tool_call", "system", "[{}]", '{"a', "²", "\ud800", "AGENT"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=6,
)
ATTRIBUTES = "gen_ai.input.messages gen_ai.output.messages gen_ai.tool.definitions gen_ai.output metadata gen_ai.prompt"
ATTRIBUTES += " llm.input_messages.0.message llm.input_messages.0.message.role llm.tools.0 gen_ai.usage.input_tokens"
ATTRIBUTES += " gcp.vertex.agent.llm_request gen_ai.agent.name gen_ai.system_instructions gen_ai.tool.call.arguments"


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@settings(seeded, max_examples=150)
@given(data=st.data())
@pytest.mark.slow
def test_a_damaged_trace_is_imported_or_refused_and_never_crashes(data, finished):
    document = copy.deepcopy(flat(finished))
    for each in document:
        each["attributes"] |= data.draw(st.dictionaries(st.sampled_from(ATTRIBUTES.split()), JUNK, max_size=2))
    for _ in range(data.draw(st.integers(0, 3))):
        spots = list(places(document))
        node, key = spots[data.draw(st.integers(0, len(spots) - 1))]
        node[key] = data.draw(JUNK)
    with suppress(NotATrace), TemporaryDirectory() as folder:
        if operations := operations_of(read_spans(json.dumps(document).encode())):
            history = history_from(operations, folder)
            assert [event.t for event in history] == sorted(event.t for event in history)
            assert len(history.of("model.requested")) == measure(history, True)["model_calls"]
            assert to_protobuf(to_otlp(history, Result(test_id="a", name="a", status="PASS")))


@settings(seeded, max_examples=100)
@given(st.sampled_from(["protobuf", "gzip", "base64 ids", "utf-16"]), st.integers(0, 5000), st.binary(max_size=4))
def test_damaged_bytes_give_spans_or_a_refusal(finished, form, place, patch):
    raw = FORMS[form](finished)
    place %= len(raw)
    with suppress(NotATrace):
        assert all(span.start <= span.end for span in read_spans(raw[:place] + patch + raw[place + 2 :]))


@pytest.mark.parametrize("id", ["0xYBmx6jhTU=", "0xd316019b1ea38535"])
def test_an_id_that_begins_with_0x_may_be_base64_or_hex(id):
    span = {"traceId": "ab" * 16, "spanId": id, "name": "chat", "startTimeUnixNano": "1", "endTimeUnixNano": "2"}
    [read] = read_spans(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}).encode())
    assert read.id == "d316019b1ea38535"
