"""A replay gives each request its own recording, with all that the provider sent and billed."""

import json

import pytest

from scrimmage.exchange import cassette
from scrimmage.exchange.cassette import Placeholders
from scrimmage.history.secrets import Secrets
from scrimmage.models.live import Live
from scrimmage.models.recorder import Recorder
from scrimmage.models.recordings import ModelRecordings
from scrimmage.models.replayed import Replayed
from scrimmage.models.upstream import Upstreams
from scrimmage.scenario.models import Models, Upstream
from scrimmage.wire.framing import SSE
from scrimmage.wire.model import HostedCall, Page, Reply, ToolCall, Usage
from scrimmage.wire.protocols import named, understand
from scrimmage.wire.routes import route_of
from scrimmage.wire.signatures import sign
from scrimmage.wire.writing import splitter
from tests.support.gateway import provider, serving

JSON = {"content-type": "application/json"}
HELLO = {"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": [{"role": "user", "content": "Plan my week."}]}
BEDROCK = "/model/anthropic.claude-sonnet-4-5-20250929-v1:0"
GEMINI = "/v1beta/models/gemini-3-pro-preview"


def record(folder, requests, answer, workspace="/runs/first"):
    """The cassette as JSON."""
    recorder = Recorder(Placeholders({"workspace": workspace}), Secrets({}, print))
    with provider(answer) as upstream:
        there = Upstream(upstream.url)
        upstreams = Upstreams(Models("live", openai=there, anthropic=there, google=there, bedrock=there))
        with serving(folder, source=lambda log: Live(log, upstreams, [], recorder)) as gateway:
            for path, body in requests:
                assert gateway.send(path, body).status == 200
    cassette.save(folder / "tape.json", Secrets({}, print), recorder.recordings())
    return json.loads((folder / "tape.json").read_text())


def replaying(folder, tape):
    (folder / "tape.json").write_text(json.dumps(tape))
    recordings = cassette.load(folder / "tape.json", ModelRecordings)
    return serving(folder, source=lambda log: Replayed(log, recordings, Placeholders({"workspace": "/other/place"})))


def as_an_older_release_wrote_it(tape, **reply):
    for exchange in tape["exchanges"]:
        del exchange["request"]["settings"]
        exchange["reply"] = {key: value for key, value in exchange["reply"].items() if key not in ("stop", "hosted")}
        exchange["reply"] |= reply
    return tape


def message(text, **more):
    return {"type": "message", "content": [{"type": "text", "text": text}], "usage": {"input_tokens": 1}} | more


def echo(request):
    return 200, JSON, json.dumps(message(json.loads(request.body)["metadata"]["user_id"])).encode()


def tool(name, kind="string"):
    return {"name": name, "input_schema": {"type": "object", "properties": {"day": {"type": kind}}}}


def with_image(data):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    return {"messages": [{"role": "user", "content": [image, {"type": "text", "text": "Plan my week."}]}]}


BY_NAME = [{}, {"model": "claude-haiku-4-5"}, {"tools": [tool("book")]}, {"tools": [tool("cancel")]}]
BY_SETTINGS = [
    {"tools": [tool("book", "integer")]},
    {"tools": [tool("book")], "tool_choice": {"type": "any"}},
    {"output_config": {"format": {"type": "json_schema", "schema": {"title": "a"}}}},
    {"output_config": {"format": {"type": "json_schema", "schema": {"title": "b"}}}},
    {"temperature": 0},
    {"temperature": 1},
    with_image("Y2F0"),
    with_image("ZG9n"),
]


@pytest.mark.parametrize("older", [False, True])
def test_requests_with_the_same_text_get_their_own_replies_in_any_order(tmp_path, older):
    variants = list(enumerate(BY_NAME if older else BY_NAME + BY_SETTINGS))
    requests = [("/v1/messages", HELLO | more | {"metadata": {"user_id": str(place)}}) for place, more in variants]
    tape = record(tmp_path, requests, echo)
    with replaying(tmp_path, as_an_older_release_wrote_it(tape) if older else tape) as gateway:
        for place, more in reversed(variants):
            reply = gateway.send("/v1/messages", HELLO | more | {"metadata": {"user_id": "another session"}})
            assert json.loads(reply.data)["content"][0]["text"] == str(place)
        assert gateway.data("observed.warning") == []


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", ["messages", "gemini", "responses", "chat", "converse", "invoke"])
def test_a_reply_that_names_the_workspace_keeps_the_providers_own_signature(tmp_path, name, stream):
    method = "streamGenerateContent?alt=sse" if stream else "generateContent"
    path, body = {
        "messages": ("/v1/messages", HELLO | {"stream": stream}),
        "chat": ("/v1/chat/completions", HELLO | {"model": "gemini-3-pro-preview", "stream": stream}),
        "responses": ("/v1/responses", {"model": "gpt-5", "input": "Go.", "stream": stream}),
        "gemini": (f"{GEMINI}:{method}", {"contents": [{"parts": [{"text": "Go."}]}]}),
        "converse": (
            f"{BEDROCK}/converse{'-stream' * stream}",
            {"messages": [{"role": "user", "content": [{"text": "Go."}]}]},
        ),
        "invoke": (f"{BEDROCK}/invoke{'-with-response-stream' * stream}", HELLO),
    }[name]
    protocol = route_of(path.partition("?")[0]).protocol
    prompt = protocol.read_prompt(json.dumps(body).encode(), path.partition("?")[0])

    framing = protocol.FRAMING if stream else SSE

    def reply(folder):
        calls = [ToolCall(f"call_{file}", "write", {"path": f"{folder}/{file}"}) for file in "ab"]
        return Reply(f"In {folder}", calls, f"{folder}?", Usage(5, 5))

    def answer(request):
        if stream:
            written = protocol.write_stream(reply("/runs/first"), prompt, 1, splitter(7 << 32 | 15))
        else:
            written = protocol.write_reply(reply("/runs/first"), prompt, 1)
        text = framing.to_text(written).replace(sign("")[:12].encode(), b"FromProvider")
        return 200, framing.headers if stream else JSON, framing.from_text(text)

    tape = record(tmp_path, [(path, body)], answer)
    assert "runs" not in json.dumps(tape)
    with replaying(tmp_path, tape) as gateway:
        replayed = gateway.send(path, body).data
    assert b"FromProvider" in framing.to_text(replayed)
    said = understand(protocol, 200, replayed)
    moved = reply("/other/place")
    assert (said.text, said.calls, said.thinking) == (moved.text, moved.calls, moved.thinking)


def test_an_older_cassette_gains_what_its_wire_shows(tmp_path):
    passes = [{"type": "compaction", "input_tokens": 5000, "output_tokens": 100}, {"input_tokens": 20}]
    sent = message("Hi", stop_reason="max_tokens", usage={"input_tokens": 20, "iterations": passes})
    tape = record(tmp_path, [("/v1/messages", HELLO)], lambda _: (200, JSON, json.dumps(sent).encode()))
    with replaying(tmp_path, as_an_older_release_wrote_it(tape, usage={"input_tokens": 20})) as gateway:
        assert json.loads(gateway.send("/v1/messages", HELLO).data) == sent
        [replied] = gateway.data("model.replied")
    assert (replied["usage"]["input_tokens"], replied["usage"]["output_tokens"]) == (5020, 100)
    assert replied["stop"] == "length"


def test_an_older_cassette_of_a_grounded_reply_shows_the_search_and_no_drift(tmp_path):
    path = f"{GEMINI}:generateContent"
    body = {"contents": [{"parts": [{"text": "News?"}]}], "tools": [{"googleSearch": {}}]}
    gemini = named("gemini")
    search = HostedCall("", "google_search", {"query": "news"}, [Page("https://example.com/a", "A")])
    sent = gemini.write_reply(Reply("None.", hosted=[search]), gemini.read_prompt(json.dumps(body).encode(), path), 1)
    tape = as_an_older_release_wrote_it(record(tmp_path, [(path, body)], lambda _: (200, JSON, sent)))
    tape["exchanges"][0]["request"]["tools"] = []
    with replaying(tmp_path, tape) as gateway:
        assert gateway.send(path, body).data == sent
        assert [(call["tool"], call["hosted"]) for call in gateway.data("tool.called")] == [("google_search", True)]
        assert gateway.data("observed.warning") == []


def test_an_edited_stop_is_sent(tmp_path):
    tape = record(tmp_path, [("/v1/messages", HELLO)], lambda _: (200, JSON, json.dumps(message("Hi")).encode()))
    tape["exchanges"][0]["reply"]["stop"] = "length"
    with replaying(tmp_path, tape) as gateway:
        assert json.loads(gateway.send("/v1/messages", HELLO).data)["stop_reason"] == "max_tokens"


def test_tasks_that_differ_only_in_a_date_keep_their_replies_when_other_workers_take_them(tmp_path):
    def task(day, worker):
        asked = {"messages": [{"role": "user", "content": f"Sum up 2025-03-0{day}."}], "metadata": {"user_id": worker}}
        return "/v1/messages", HELLO | asked

    tape = record(tmp_path, [task(1, "first"), task(2, "second")], echo)
    with replaying(tmp_path, tape) as gateway:
        assert json.loads(gateway.send(*task(1, "second")).data)["content"][0]["text"] == "first"
