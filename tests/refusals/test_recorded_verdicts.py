"""Requests that real providers answered or refused."""

import gzip
import json
from functools import cache

from tests.support import corpus
from tests.support.gateway import serving

NOT_KNOWN_OFFLINE = ("model_not_found", "unsupported_file", "invalid_image_url", "tool_use_failed", "Cannot fetch")


@cache
def verdicts():
    with gzip.open(corpus("provider-verdicts", "requests.jsonl.gz")) as lines:
        return [json.loads(line) for line in lines]


def send(gateway, verdict):
    return gateway.send(verdict["path"], verdict["request"])


def test_what_a_provider_answered_is_answered(tmp_path):
    answered = [verdict for verdict in verdicts() if verdict["status"] == 200]
    assert len(answered) > 1500
    with serving(tmp_path, "main: ok") as gateway:
        responses = [send(gateway, verdict) for verdict in answered]
    # This one's recording was edited, and the run issued no such id.
    refused = [response.data for response in responses if response.status != 200]
    assert [json.loads(data)["error"]["message"] for data in refused] == [
        "Previous response with id 'resp_1234' not found."
    ]


def test_what_a_provider_refused_is_refused_in_its_own_words(tmp_path):
    refused = [
        verdict
        for verdict in verdicts()
        if verdict["status"] == 400
        and verdict["host"] in ("api.openai.com", "api.anthropic.com")
        and not any(reason in verdict["error"] for reason in NOT_KNOWN_OFFLINE)
    ]
    assert len(refused) >= 4
    with serving(tmp_path, "main: ok") as gateway:
        for verdict in refused:
            response = send(gateway, verdict)
            assert (response.status, json.loads(response.data)["error"]) == (400, json.loads(verdict["error"])["error"])
