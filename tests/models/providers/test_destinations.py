"""Where a live request would go. Nothing is sent."""

import os

import pytest

from scrimmage.models.destinations import destination
from scrimmage.models.providers import PROVIDERS
from scrimmage.models.source import Unanswerable
from scrimmage.scenario.models import Models, Upstream
from scrimmage.wire.routes import route_of

KEYS = {provider.key_variables[0]: f"key-of-{name}" for name, provider in PROVIDERS.items()}
GEMINI = "publishers/google/models/g:generateContent"


@pytest.fixture
def sent_to(monkeypatch):
    def resolve(path, env=KEYS, **upstreams):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", env)
            to = destination(Models("live", **upstreams), route_of(path).provider, path)
        return f"{to.base}/{to.path}", to.key_header, to.key

    return resolve


@pytest.mark.parametrize(
    ("path", "env", "url", "header", "key"),
    [
        (
            "/azure/openai/deployments/d/chat/completions",
            {"AZURE_OPENAI_ENDPOINT": "https://mine.test/openai/v1/"},
            "https://mine.test/openai/deployments/d/chat/completions",
            "api-key",
            "key-of-azure",
        ),
        (
            "/bedrock/model/a%2Fb/converse",
            {"AWS_REGION": "eu-west-1"},
            "https://bedrock-runtime.eu-west-1.amazonaws.com/model/a%2Fb/converse",
            "authorization",
            "key-of-bedrock",
        ),
        (
            f"/vertex/v1/projects/scrimmage-dummy-project/locations/us-east5/{GEMINI}",
            {"GOOGLE_CLOUD_PROJECT": "real"},
            f"https://us-east5-aiplatform.googleapis.com/v1/projects/real/locations/us-east5/{GEMINI}",
            "authorization",
            "key-of-vertex",
        ),
        ("/ollama/v1/api/chat", {"OLLAMA_HOST": "box"}, "http://box:11434/api/chat", "authorization", "key-of-ollama"),
        (
            "/openrouter/api/v1/chat/completions",
            {"OPENAI_BASE_URL": "https://other.test"},
            "https://openrouter.ai/api/v1/chat/completions",
            "authorization",
            "key-of-openrouter",
        ),
    ],
)
def test_each_provider_gets_its_own_key_at_its_own_url(sent_to, path, env, url, header, key):
    assert sent_to(path, KEYS | env) == (url, header, key)


@pytest.mark.parametrize("prefix", ["/api/v1", "/openai/v1", "/openai/deployments/d"])
def test_a_path_that_the_team_built_goes_to_the_url_given_for_openai(sent_to, prefix):
    path = f"{prefix}/chat/completions"
    assert sent_to(path, openai=Upstream("https://a.test")) == (
        f"https://a.test{path}",
        "authorization",
        "key-of-openai",
    )


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/azure/openai/responses", "need a URL for azure: set AZURE_OPENAI_ENDPOINT"),
        ("/bedrock/model/m/converse", "set AWS_BEARER_TOKEN_BEDROCK to a Bedrock API key"),
        (f"/vertex/v1/projects/p/locations/global/{GEMINI}", "gcloud auth print-access-token"),
        (f"/vertex/v1/{GEMINI}", "set GOOGLE_CLOUD_PROJECT"),
        (f"/vertex/v1/projects/p/locations/other.test#/{GEMINI}", "is not the name of a region"),
        ("/vertex/models/unnamed:generateContent", "names no model"),
    ],
)
def test_what_cannot_be_passed_on_says_why(sent_to, path, said):
    with pytest.raises(Unanswerable, match=said):
        sent_to(path, {"OPENAI_API_KEY": "key-of-openai"})
