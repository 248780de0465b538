"""What Bedrock, Ollama and OpenRouter say in words of their own, as their clients understand it."""

import json

import boto3
import ollama
import openai
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, EventStreamError, ResponseStreamingError
from urllib3.exceptions import ProtocolError

from scrimmage.exchange.cassette import Placeholders
from scrimmage.history.secrets import Secrets
from scrimmage.models.live import Live
from scrimmage.models.recorder import Recorder
from scrimmage.models.replayed import Replayed
from scrimmage.models.upstream import Upstreams
from scrimmage.scenario.models import Models, Upstream
from scrimmage.wire.event_stream import EVENT_STREAM
from scrimmage.wire.model import HostedCall, Page, Prompt, Refusal, Reply, ToolCall, Usage
from scrimmage.wire.protocols import named, understand, without_ending
from scrimmage.wire.signatures import sign
from scrimmage.wire.writing import splitter
from tests.support import wait_until
from tests.support.gateway import provider, serving

ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc"
ASK = {"modelId": ARN, "messages": [{"role": "user", "content": [{"text": "hi"}]}]}
HI = [{"role": "user", "content": "hi"}]
INVOKE = {"modelId": "anthropic.claude-x", "body": json.dumps({"messages": HI, "max_tokens": 9})}
KEY = "real-key-0123456789"


@pytest.fixture(scope="module")
def session():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield boto3.Session("dummy", "dummy", "dummy-session", region_name="us-east-1")


@pytest.fixture
def bedrock(session):
    config = Config(retries={"total_max_attempts": 1})
    return lambda gateway: session.client("bedrock-runtime", endpoint_url=f"{gateway.url}/bedrock", config=config)


def deltas(events):
    return [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]


def test_converse_signs_its_reasoning_and_counts_the_cache_apart(tmp_path, bedrock):
    usage = "{input_tokens: 10, output_tokens: 5, cached_tokens: 4}"
    step = f"{{thinking: hmm, say: so, calls: [{{call: f, args: {{a: 1}}}}, {{call: g}}], usage: {usage}}}"
    with serving(tmp_path, f"main: [{{steps: [{step}]}}]") as gateway:
        client = bedrock(gateway)
        whole = client.converse(**ASK)
        events = list(client.converse_stream(**ASK)["stream"])
        assert client.count_tokens(modelId="m", input={"converse": {"messages": ASK["messages"]}})["inputTokens"]
        assert gateway.data("model.requested")[0]["model"] == ARN
    thought, text, *uses = whole["output"]["message"]["content"]
    assert thought["reasoningContent"]["reasoningText"] == {"text": "hmm", "signature": sign("hmm")}
    assert (text["text"], [use["toolUse"]["input"] for use in uses]) == ("so", [{"a": 1}, {}])
    assert {"reasoningContent": {"signature": sign("hmm")}} in deltas(events)
    assert "".join(delta["toolUse"]["input"] for delta in deltas(events) if "toolUse" in delta) == '{"a":1}'
    assert whole["stopReason"] == events[-2]["messageStop"]["stopReason"] == "tool_use"
    assert whole["usage"] == events[-1]["metadata"]["usage"]
    assert [whole["usage"][key] for key in ("inputTokens", "cacheReadInputTokens", "totalTokens")] == [6, 4, 15]


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        ({"do": "http", "status": 429}, "ThrottlingException"),
        ({"do": "http", "status": 503}, "ServiceUnavailableException"),
        ({"do": "http", "status": 429, "code": "ModelNotReadyException"}, "ModelNotReadyException"),
        ({"do": "overflow"}, "ValidationException"),
    ],
)
def test_boto_raises_the_exception_that_a_fault_means(tmp_path, bedrock, fault, name):
    with serving(tmp_path, "main: hello", faults=[fault]) as gateway:
        client = bedrock(gateway)
        with pytest.raises(getattr(client.exceptions, name)) as raised:
            client.converse_stream(**ASK)
        assert raised.value.response["Error"]["Message"] == gateway.data("model.failed")[0]["message"]


@pytest.mark.parametrize("route", ["converse", "invoke"])
@pytest.mark.parametrize(
    ("fault", "error"), [("stream_error", EventStreamError), ("cut_stream", (ProtocolError, ResponseStreamingError))]
)
def test_bedrocks_streams_break(tmp_path, bedrock, route, fault, error):
    with serving(tmp_path, "main: hello", faults=[{"do": fault}]) as gateway:
        client = bedrock(gateway)
        if route == "converse":
            stream = client.converse_stream(**ASK)["stream"]
        else:
            stream = client.invoke_model_with_response_stream(**INVOKE)["body"]
        seen = []
        with pytest.raises(error):
            seen.extend(stream)
    assert "messageStop" not in str(seen) and "message_delta" not in str(seen)
    assert seen or fault == "cut_stream"  # A client may drop what arrives together with the break.


def test_converse_streams_no_json_for_a_call_with_no_arguments(tmp_path, bedrock):
    tools = {"tools": [{"toolSpec": {"name": "now", "inputSchema": {"json": {"type": "object"}}}}]}
    with serving(tmp_path, "main: [{steps: [{call: now}]}]") as gateway:
        events = list(bedrock(gateway).converse_stream(**ASK, toolConfig=tools)["stream"])
    deltas = [event["contentBlockDelta"]["delta"] for event in events if "contentBlockDelta" in event]
    assert deltas == [{"toolUse": {"input": ""}}]


def test_a_malformed_event_is_well_framed(tmp_path, bedrock):
    with serving(tmp_path, "main: hello", faults=[{"do": "malformed"}]) as gateway:
        [event] = bedrock(gateway).invoke_model_with_response_stream(**INVOKE)["body"]
    with pytest.raises(json.JSONDecodeError):
        json.loads(event["chunk"]["bytes"])


def test_ollama_thinks_formats_and_generates(tmp_path):
    with serving(tmp_path, "main: [{steps: [{say: {ok: true}, thinking: hmm}]}]") as gateway:
        client = ollama.Client(f"{gateway.url}/ollama")
        reply = client.chat("m", HI, format={"type": "object"}, think=True)
        assert (json.loads(reply.message.content), reply.message.thinking) == ({"ok": True}, "hmm")
        assert reply.eval_count / reply.eval_duration > 0
        assert client.chat("m", HI, think=False).message.thinking is None
        chunks = list(client.generate("m", "hi", system="Be brief", stream=True))
        assert json.loads("".join(chunk.response for chunk in chunks)) == {"ok": True}
        assert [chunk.done for chunk in chunks[-2:]] == [False, True]
        unasked = gateway.send("/api/chat", {"model": "m", "messages": HI})
        assert unasked.getheader("content-type") == "application/x-ndjson"


def test_looking_after_ollama_asks_no_model(tmp_path):
    with serving(tmp_path) as gateway:
        client = ollama.Client(f"{gateway.url}/ollama")
        assert "llama3.2:latest" in [model.model for model in client.list().models]
        assert "tools" in client.show("m").capabilities
        assert [step.status for step in client.pull("m", stream=True)] == ["success"]
        assert (client.generate("m").done_reason, client.chat("m", keep_alive=0).done_reason) == ("load", "unload")
        assert client.embeddings("m", "x").embedding == client.embed("m", "x").embeddings[0]
        assert client.ps().models == []
        assert "version" in json.loads(gateway.send("/api/version", method="GET").data)
        assert len(gateway.history) == 1


@pytest.mark.parametrize(
    ("fault", "error"),
    [("http", ollama.ResponseError), ("stream_error", ollama.ResponseError), ("malformed", json.JSONDecodeError)],
)
def test_ollamas_streams_break(tmp_path, fault, error):
    with serving(tmp_path, "main: hello", faults=[{"do": fault}]) as gateway, pytest.raises(error):
        list(ollama.Client(gateway.url).chat("m", HI, stream=True))


def test_openrouters_errors_have_the_status_for_a_code(tmp_path):
    faults = [{"do": "http", "status": 429, "call": 1}, {"do": "stream_error", "call": 2}]
    with serving(tmp_path, "main: hello", faults=faults) as gateway:
        client = openai.OpenAI(base_url=f"{gateway.url}/api/v1", api_key="dummy", max_retries=0)
        with pytest.raises(openai.RateLimitError) as raised:
            client.chat.completions.create(model="a/b", messages=HI)
        assert raised.value.body["code"] == 429
        with pytest.raises(openai.APIError):
            list(client.chat.completions.create(model="a/b", messages=HI, stream=True))


CALLS = [ToolCall("1", "f", {"done": True, "messageStop": {}})]
REPLIES = [
    ("converse", Reply("a\nb", CALLS, "hmm", Usage(9, 2, 3, 4))),
    ("converse", Reply("found", hosted=[HostedCall("h", "nova_grounding", {"q": 1}, [Page("https://a.test", "A")])])),
    ("converse", Reply("", [ToolCall("1", "f", {})])),
    *[("converse", Reply("no", stop=stop)) for stop in ("length", "refusal", "safety")],
    ("invoke", Reply("a\nb", CALLS, "hmm", Usage(9, 2, 3, 4))),
    ("ollama", Reply("a\nb", CALLS, "hmm", Usage(9, 2))),
    ("ollama.generate", Reply("a\nb", [], "hmm", Usage(9, 2), stop="length")),
    ("openrouter", Reply("a\nb", CALLS, "hmm", Usage(9, 2, 3))),
]


@pytest.mark.parametrize(("name", "reply"), REPLIES)
def test_a_reply_is_understood_as_it_was_meant_and_only_when_whole(name, reply):
    protocol = named(name)
    prompt = Prompt("m", "", [])
    stream = protocol.write_stream(reply, prompt, 1, splitter(7))
    assert understand(protocol, 200, protocol.write_reply(reply, prompt, 1)) == reply
    assert understand(protocol, 200, stream) == reply
    begun = without_ending(protocol, stream)
    assert len(list(protocol.FRAMING.events(begun))) > 3
    assert {understand(protocol, 200, begun[:size]) for size in range(0, len(begun) + 1, 7)} == {None}
    assert understand(protocol, 200, begun + protocol.write_stream_error(Refusal(500, "no"), begun)).message == "no"


def test_a_damaged_frame_is_not_understood():
    converse = named("converse")
    stream = converse.write_stream(Reply("hello"), Prompt("m", "", []), 1, lambda text: [text])
    assert understand(converse, 200, stream.replace(b"hello", b"jello")) is None


def test_an_exception_in_a_live_stream_hides_the_key_and_is_replayed(tmp_path, bedrock, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK_TEST", KEY)
    stream = EVENT_STREAM.frame(b'{"role":"assistant"}', b"messageStart")
    stream += EVENT_STREAM.exception("throttlingException", f"{KEY} is busy")
    pieces = [stream[start : start + 5] for start in range(0, len(stream), 5)]
    recorder = Recorder(Placeholders({}), Secrets())

    def error_of(source):
        with serving(tmp_path, source=source) as gateway:
            with pytest.raises(ClientError) as raised:
                list(bedrock(gateway).converse_stream(**ASK)["stream"])
            wait_until(lambda: gateway.data("model.failed"))
        return raised.value.response["Error"]

    with provider(lambda _: (200, EVENT_STREAM.headers, pieces)) as upstream:
        models = Models("live", bedrock=Upstream(upstream.url, "AWS_BEARER_TOKEN_BEDROCK_TEST"))
        live = error_of(lambda log: Live(log, Upstreams(models), (), recorder))
    [seen] = upstream.seen
    assert (seen.headers["authorization"], seen.headers["x-amz-security-token"]) == (f"Bearer {KEY}", None)
    assert live == {"Code": "throttlingException", "Message": "scrimmage-dummy-key is busy"}
    assert error_of(lambda log: Replayed(log, recorder.recordings(), Placeholders({}))) == live


@pytest.mark.parametrize(
    ("method", "path", "fails"),
    [
        ("POST", "/api/create", True),
        ("GET", "/v1/responses/resp_1", True),
        ("DELETE", "/v1/files/f", True),
        ("POST", "/bedrock/model/meta.llama3-8b-instruct-v1%3A0/invoke", True),
        ("POST", "/api/event_logging/batch", False),
        ("GET", "/api/hello", False),
        ("GET", "/v1/model/info", False),
        ("GET", "/", False),
    ],
)
def test_a_route_that_is_not_served_fails_unless_it_is_a_probe(tmp_path, method, path, fails):
    with serving(tmp_path) as gateway:
        assert gateway.send(path, {}, method=method).status == 404
        [complaint] = gateway.data("observed.failure" if fails else "observed.warning")
    assert complaint["message"] == f"the gateway does not serve {method} {path}"


def test_only_dummy_credentials_are_given_without_the_secret(tmp_path):
    with serving(tmp_path, "main: hello") as gateway:
        gateway.url = ""
        token = gateway.send("/computeMetadata/v1/instance/service-accounts/default/token", method="GET")
        assert json.loads(token.data)["access_token"] == "scrimmage-dummy-key"
        assert gateway.send("/computeMetadata/v1/chat/completions", {"messages": HI}).status == 401
        assert gateway.send("/computeMetadata/v1/models", method="GET").status == 404
        assert len(gateway.history) == 1


@pytest.mark.parametrize("path", ["/model/m/converse", "/model/m/invoke", "/api/chat", "/api/embed"])
@pytest.mark.parametrize("body", [b"[]", b'{"model": "m", "input": [1], "messages": [{"role": 1, "content": 1}]}'])
def test_a_body_of_the_wrong_shape_is_a_400(tmp_path, path, body):
    with serving(tmp_path, "main: hello") as gateway:
        response = gateway.send(path, body)
    assert response.status == 400 and b"cannot be read" in response.data
