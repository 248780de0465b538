"""HTTP and MCP calls in an exported run."""

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status, TracesData

from scrimmage.history import History, Result
from scrimmage.text.encoding import encode
from scrimmage.traces.exporting import to_otlp, to_protobuf
from scrimmage.traces.importing import read_operations
from tests.support.checkout import checkout


@pytest.fixture
def exported(tmp_path):
    folder = checkout(tmp_path).folder
    return to_otlp(History.load(folder), Result.load(folder))


@pytest.fixture
def spans(exported):
    """By the `seq` of a call, and else by name."""
    found = TracesData.FromString(to_protobuf(exported)).resource_spans[0].scope_spans[0].spans
    return {attributes(span).get("scrimmage.seq", span.name): span for span in found}


def attributes(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}


def test_a_call_is_a_client_span_under_the_tool_call_that_caused_it(spans):
    assert [(spans[seq].name, spans[seq].kind, spans[seq].parent_span_id) for seq in (6, 13)] == [
        ("POST", Span.SPAN_KIND_CLIENT, spans[2].span_id),
        ("tools/call read_file", Span.SPAN_KIND_CLIENT, spans[8].span_id),
    ]
    http = {"http.request.method": "POST", "url.full": "https://pay.test/charges", "http.response.status_code": 201}
    assert attributes(spans[6]).items() >= (http | {"server.address": "pay.test", "server.port": 443}).items()
    assert attributes(spans[9])["url.full"] == "http://search.test:8080/find?q=tea"
    assert attributes(spans[13])["mcp.method.name"] == "tools/call"
    assert attributes(spans[13])["gen_ai.tool.call.result"].endswith("A long page")
    assert {event.name for span in spans.values() for event in span.events} == {
        "run.started",
        "fault.injected",
        "run.finished",
    }


def test_a_call_with_no_known_cause_hangs_from_the_run_and_links_to_the_candidates(spans):
    assert spans[9].parent_span_id == spans["invoke_workflow checkout"].span_id
    assert [link.span_id for link in spans[9].links] == [spans[2].span_id, spans[8].span_id]
    assert "gen_ai.agent.name" not in attributes(spans[9])


def test_a_call_that_failed_says_how(spans):
    calls = [spans[seq] for seq in (3, 6, 9, 13, 16)]
    errors = [span for span in calls if span.status.code == Status.STATUS_CODE_ERROR]
    assert [(attributes(span)["error.type"], span.status.message) for span in errors] == [
        ("_OTHER", "it happened, and the team never heard so (fault: lost_reply)"),
        ("503", "503 (fault: http; it never reached its server)"),
        ("_OTHER", "no reply"),
    ]


def test_an_import_of_it_has_no_more_tool_calls_than_the_run(exported, tmp_path):
    (tmp_path / "run.json").write_bytes(encode(exported))
    operations = read_operations([tmp_path / "run.json"])
    assert [operation.name for operation in operations if operation.kind == "tool"] == ["pay", "look"]
