"""Real recorded traffic passes through unchanged, is understood, and replays."""

import json
from functools import cache
from urllib.parse import urlsplit

import anthropic
import openai
import yaml
from google import genai

from scrimmage.exchange import cassette
from scrimmage.exchange.cassette import Placeholders
from scrimmage.history.secrets import Secrets
from scrimmage.models.live import Live
from scrimmage.models.recorder import Recorder
from scrimmage.models.recordings import ModelRecordings
from scrimmage.models.replayed import Replayed
from scrimmage.models.upstream import Upstreams
from scrimmage.scenario.models import Models, Upstream
from scrimmage.wire.protocols import named, understand
from tests.support import corpus
from tests.support.gateway import provider, serving


def exchanges():
    for file in sorted(corpus("provider-traffic").glob("*/*.yaml")):
        for exchange in yaml.load(file.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))["interactions"]:
            request, response = exchange["request"], exchange["response"]
            address = urlsplit(request["uri"])
            whole = "parsed_body" in response
            yield {
                "agent": file.stem,
                "path": address.path.removeprefix("/api") + (f"?{address.query}" if address.query else ""),
                "request": json.dumps(request["parsed_body"], indent=1).encode(),
                "status": response["status"]["code"],
                "headers": {"content-type": response["headers"]["content-type"][0]},
                "body": (json.dumps(response["parsed_body"]) if whole else response["body"]["string"]).encode(),
                "stream": not whole,
            }


def as_the_official_client_reads_it(url, exchange):
    """Text, calls and usage, by code that shares nothing with the gateway's."""
    path, stream = exchange["path"], exchange["stream"]
    if "/chat/" in path:
        api = openai_client(url).chat.completions
        reply = final(api.stream, "get_final_completion", messages=[]) if stream else api.create(model="m", messages=[])
        message, usage = reply.choices[0].message, reply.usage
        calls = [(use.function.name, json.loads(use.function.arguments)) for use in message.tool_calls or ()]
        cached = usage.prompt_tokens_details.cached_tokens
        return message.content or "", calls, (usage.prompt_tokens, usage.completion_tokens, cached)
    if "/responses" in path:
        api = openai_client(url).responses
        reply = final(api.stream, "get_final_response", input="") if stream else api.create(model="m", input="")
        calls = [(item.name, json.loads(item.arguments)) for item in reply.output if item.type == "function_call"]
        usage = reply.usage
        return (
            reply.output_text,
            calls,
            (usage.input_tokens, usage.output_tokens, usage.input_tokens_details.cached_tokens or 0),
        )
    if "/messages" in path:
        api, ask = anthropic_client(url).messages, {"messages": [], "max_tokens": 1}
        reply = final(api.stream, "get_final_message", **ask) if stream else api.create(model="m", **ask)
        calls, usage = [(block.name, block.input) for block in reply.content if block.type == "tool_use"], reply.usage
        given = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens
        text = "".join(block.text for block in reply.content if block.type == "text")
        return text, calls, (given, usage.output_tokens, usage.cache_read_input_tokens)
    api, ask = gemini_client(url).models, {"model": "m", "contents": "x"}
    chunks = list(api.generate_content_stream(**ask)) if stream else [api.generate_content(**ask)]
    calls, usage = [(c.name, c.args) for chunk in chunks for c in chunk.function_calls or ()], chunks[-1].usage_metadata
    given = usage.prompt_token_count
    used = given, usage.total_token_count - given, usage.cached_content_token_count or 0
    return "".join(chunk.text or "" for chunk in chunks), calls, used


def final(stream, getter, **request):
    with stream(model="m", **request) as events:
        return getattr(events, getter)()


@cache
def openai_client(url):
    return openai.OpenAI(base_url=url, api_key="x")


@cache
def anthropic_client(url):
    return anthropic.Anthropic(base_url=url, api_key="x")


@cache
def gemini_client(url):
    return genai.Client(api_key="x", vertexai=False, http_options={"base_url": url})


def send(gateway, exchange):
    response = gateway.send(f"/a/{exchange['agent']}{exchange['path']}", exchange["request"])
    assert (response.status, response.data) == (exchange["status"], exchange["body"]), exchange["agent"]
    assert response.headers["content-type"] == exchange["headers"]["content-type"]


def test_every_recorded_exchange(tmp_path, monkeypatch):
    traffic, current = list(exchanges()), {}
    assert len(traffic) >= 50
    monkeypatch.setenv("CORPUS_KEY", "a-key-for-loopback")
    recorder = Recorder(Placeholders({}), Secrets({}, print))

    def answer(request):
        body = current["body"]  # In pieces that split events and characters alike.
        return current["status"], current["headers"], (body[at : at + 997] for at in range(0, len(body), 997))

    with provider(answer) as upstream:
        there = Upstream(upstream.url, "CORPUS_KEY")
        models = Models("live", None, Upstream(f"{upstream.url}/v1", "CORPUS_KEY"), there, there)
        expected = []
        with serving(tmp_path, source=lambda log: Live(log, Upstreams(models), [], recorder)) as gateway:
            for exchange in traffic:
                current.update(exchange)
                send(gateway, exchange)
                assert (upstream.seen[-1].path, upstream.seen[-1].body) == (exchange["path"], exchange["request"])
                if exchange["status"] == 200:
                    expected.append(as_the_official_client_reads_it(upstream.url, exchange))

    history = gateway.history
    replies = [history.content(event.data["reply"]) for event in history.of("model.replied")]
    understood = [
        (r["text"], [(c["name"], c["args"]) for c in r["calls"]], tuple(r["usage"].values())[:3]) for r in replies
    ]
    assert understood == expected
    assert any(reply["usage"].get("cache_write_tokens") for reply in replies)
    assert len(history.of("tool.called")) == sum(len(calls) for _, calls, _ in expected) > 15
    assert len(history.of("tool.returned")) > 15
    assert [(failed["status"], failed["message"]) for failed in gateway.data("model.failed")] == [
        (each["status"], json.loads(each["body"])["error"]["message"]) for each in traffic if each["status"] != 200
    ]

    cassette.save(tmp_path / "all.json", Secrets({}, print), recorder.recordings())
    with serving(
        tmp_path,
        source=lambda log: Replayed(log, cassette.load(tmp_path / "all.json", ModelRecordings), Placeholders({})),
    ) as again:
        for exchange in traffic:
            send(again, exchange)
        assert again.data("observed.warning") == []


def test_a_compacted_reply_counts_each_of_its_passes():
    body = (corpus("provider-verdicts") / "anthropic-compaction-reply.json").read_bytes()
    assert 3 * understand(named("messages"), 200, body).usage.total == 166_647
