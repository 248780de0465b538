"""Budgets and metrics count what the provider bills, through the real command."""

import json

import pytest

from scrimmage.history.models import cost
from scrimmage.metrics import measure
from scrimmage.metrics.prices import look_up, total_cost
from scrimmage.wire.protocols import named, understand
from tests.support.gateway import provider

TEAM = """
    import json, os, urllib.request
    for turn in range(3):
        body = {"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": [{"role": "user", "content": f"Go {turn}"}]}
        url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
        urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode())).read()
"""
PASSES = [
    {"type": "compaction", "input_tokens": 150_000, "output_tokens": 1000},
    {"type": "message", "input_tokens": 100_000, "output_tokens": 0},
    {"type": "advisor_message", "model": "claude-opus-4-5", "input_tokens": 1000, "output_tokens": 1000},
]
COMPACTED = {"input_tokens": 100_000, "output_tokens": 0, "iterations": PASSES}
# No pass is long enough for the higher rates, though their sum is.
COMPACTED_USD = 0.25 * 3 + 0.001 * 15 + 0.001 * 5 + 0.001 * 25
WRITTEN = {"input_tokens": 0, "cache_creation_input_tokens": 100_000}


def whole(usage):
    return json.dumps({"type": "message", "content": [], "usage": usage}).encode()


def streamed(usage):
    start = {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 1}}}
    end = {"type": "message_delta", "delta": {}, "usage": usage}
    return "".join(f"data: {json.dumps(event)}\n\n" for event in (start, end)).encode()


def assert_costs(model, usage, usd):
    assert cost(model, usage) == pytest.approx(usd)
    in_metrics = sum(total_cost(charge.model or model, [charge], look_up) for charge in usage.itemised())
    assert in_metrics == pytest.approx(usd)


@pytest.mark.parametrize("form", [whole, streamed])
@pytest.mark.parametrize(
    ("usage", "tokens", "usd"),
    [
        (COMPACTED, 253_000, COMPACTED_USD),
        (WRITTEN, 100_000, 0.375),
        (WRITTEN | {"cache_creation": {"ephemeral_1h_input_tokens": 100_000}}, 100_000, 0.6),
        ({"input_tokens": 1000, "server_tool_use": {"web_search_requests": 3}}, 1000, 0.033),
    ],
)
def test_each_part_of_anthropics_bill_has_its_own_price(form, usage, tokens, usd):
    used = understand(named("messages"), 200, form(usage)).usage
    assert used.total == tokens
    assert_costs("claude-sonnet-4-5", used, usd)


def test_geminis_images_have_their_own_price():
    counts = {"candidatesTokenCount": 1000, "candidatesTokensDetails": [{"modality": "IMAGE", "tokenCount": 1000}]}
    used = understand(named("gemini"), 200, json.dumps({"usageMetadata": counts}).encode()).usage
    assert_costs("gemini-2.5-flash-image", used, 0.03)


def test_compaction_counts_in_a_budget_live_and_replayed(project):
    project.write("team.py", TEAM)
    with provider(lambda _: (200, {"content-type": "application/json"}, whole(COMPACTED))) as upstream:

        def run(mode, rules):
            models = {"anthropic": upstream.url, "cassette": "tape.json"}
            scenario = {"run": 'python "$SCENARIO_DIR/team.py"', "models": models, "rules": rules}
            project.write("team.yaml", json.dumps(scenario))
            outcome = project.scrimmage("run", "team.yaml", "--models", mode, "--json")
            return outcome.test | {"metrics": measure(outcome.history(), True)}

        assert run("live", [{"budget": {"tokens": 200_000}}])["checks"]["budget"] == "fail"
        assert len(upstream.seen) == 1
        recorded = run("record", [{"context_within": {"tokens": 150_000}}])
    assert recorded["checks"]["context_within"] == "pass"
    replayed = run("replay", [{"budget": {"usd": 3 * COMPACTED_USD - 0.01}}])
    assert replayed["checks"]["budget"] == "fail"
    for metrics in (recorded["metrics"], replayed["metrics"]):
        assert (metrics["total_tokens"], metrics["model_calls"]) == (3 * 253_000, 3)
        assert metrics["total_cost_usd"] == pytest.approx(3 * COMPACTED_USD)
        assert metrics["by_model"]["claude-opus-4-5"]["tokens"] == 6000
