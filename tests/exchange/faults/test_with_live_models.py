"""What a fault writes goes back to a real provider, which knows none of the gateway's signatures."""

import pytest

from scrimmage.exchange.cassette import Placeholders
from scrimmage.history.secrets import Secrets
from scrimmage.models.live import Live
from scrimmage.models.recorder import Recorder
from scrimmage.models.upstream import Upstreams
from scrimmage.scenario.models import Models, Upstream
from scrimmage.wire.model import HostedCall, Page, Reply, ToolCall, Usage
from scrimmage.wire.routes import route_of
from scrimmage.wire.signatures import sign
from tests.support import conversations as asking
from tests.support.gateway import provider, serving

OURS = sign("")[:12].encode()
SEARCH = HostedCall("s1", "web_search", {"query": "cats"}, [Page("https://example.com/", "Cats")])
SAID = Reply("Found.", [ToolCall("c1", "look", {"at": "cats"})], "Hm.", Usage(5, 5), hosted=[SEARCH])
REQUESTS = [
    asking.chat(model="gemini-3-pro-preview", tools=[asking.chat_tool()]),
    asking.responses(tools=[asking.function()]),
    asking.claude(tools=[asking.claude_tool()], thinking={"type": "enabled", "budget_tokens": 1024}),
    asking.gemini(model="gemini-3-pro-preview", tools=[{"functionDeclarations": [{"name": "look"}]}]),
    asking.converse(asking.said("user", [{"text": "hi"}])),
]
KINDS = ["bad_args", "unknown_tool", "empty", "decline", "truncate"]


def answer(request):
    protocol = route_of(request.path).protocol
    written = protocol.write_reply(SAID, protocol.read_prompt(request.body, request.path), 1)
    return 200, {"content-type": "application/json"}, written.replace(OURS, b"FromProvider")


@pytest.mark.parametrize("asked", REQUESTS, ids=lambda asked: asked.protocol)
def test_a_fault_signs_nothing_in_a_live_conversation(tmp_path, asked):
    faults = [{"do": kind, "call": call} for call, kind in enumerate(KINDS, 1)]
    recorder = Recorder(Placeholders({}), Secrets({}, print))
    with provider(answer) as upstream:
        there = Upstream(upstream.url)
        upstreams = Upstreams(Models("live", openai=there, anthropic=there, google=there, bedrock=there))
        with serving(tmp_path, source=lambda log: Live(log, upstreams, [], recorder), faults=faults) as gateway:
            replies = [gateway.send(asked.path, asked.body).data for _ in KINDS]
    assert [reply["fault"] for reply in gateway.data("model.replied")] == KINDS
    assert [reply for reply in replies if OURS in reply] == []
    if "gemini" in f"{asked.path} {asked.body}":
        assert b"skip_thought_signature_validator" in replies[0]
