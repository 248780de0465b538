"""Real clients in a real run, with no network, and set up by nothing but the run's variables."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.installed import python_with

HERE = Path(__file__).parent
CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
SCRIPT = {"main": [{"steps": [{"call": "weather", "args": {"city": "Oslo"}, "thinking": "hm"}, "It rains"]}]}
CLIENTS = {
    "azure": ("chat", "prod"),
    "azure_responses": ("responses", "prod"),
    "azure_v1": ("responses", "prod"),
    "openai_module": ("chat", "gpt-4o"),
    "openai_at_openrouter": ("chat", "openai/gpt-4o"),
    "vertex_gemini": ("gemini", "gemini-2.5-pro"),
    "vertex_express": ("gemini", "gemini-2.5-pro"),
    "vertex_by_its_own_variables": ("gemini", "unnamed"),
    "vertex_claude": ("messages", "claude-sonnet-4-5@20250929"),
    "bedrock_claude": ("messages", CLAUDE),
    "bedrock": ("converse", CLAUDE),
    "ollama": ("ollama", "llama3.2"),
}


def scenario(names, python=sys.executable, **keys):
    run = [str(python), str(HERE / "clients.py"), *names]
    return json.dumps({"run": run, "timeout": 150, "expected": {"stdout": [f"{n}: It rains" for n in names]}, **keys})


def assert_clean(outcome):
    assert (outcome.test["status"], outcome.test["warnings"]) == ("PASS", []), outcome


@pytest.mark.slow
def test_each_official_client_calls_a_tool_and_streams_its_answer(project):
    outcome = project.run(scenario(CLIENTS, script=SCRIPT), network=False)
    assert_clean(outcome)
    history = outcome.history()
    asked = [(event.data["protocol"], event.data["model"]) for event in history.of("model.requested")]
    assert asked[::2] == asked[1::2] == list(CLIENTS.values())
    assert len(history.of("tool.returned")) == len(CLIENTS)


@pytest.mark.slow
def test_each_official_client_is_recorded_and_then_replayed(project):
    """The gateway of an outer run stands in for the providers, and the inner run finds it by the same variables."""
    inner = project.write("inner.yaml", scenario([name for name in CLIENTS if "unnamed" not in CLIENTS[name]]))
    keys = ["GOOGLE_OAUTH_ACCESS_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "OPENROUTER_API_KEY"]
    keys += ["OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"]
    outer = {
        "run": [sys.executable, "-m", "scrimmage", "run", str(inner), "--models", "record"],
        "env": {name: f"real-key-in-{name}" for name in keys} | {"GOOGLE_CLOUD_PROJECT": "real"},
        "script": SCRIPT,
        "timeout": 150,
        "expected": {"stdout": "1 passed"},
    }
    assert_clean(project.run(json.dumps(outer), network=False))
    assert "real-key" not in (project.path / "cassettes/inner.json").read_text()
    assert_clean(project.run(inner, "--models", "replay", network=False))


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, {"models": {"providers": ["vertex"]}}])
def test_variables_turn_googles_client_to_vertex(project, keys):
    env = {"GOOGLE_GENAI_USE_VERTEXAI": "True", "GOOGLE_CLOUD_PROJECT": "mine", "GOOGLE_CLOUD_LOCATION": "us-east5"}
    outcome = project.run(scenario(["google_by_variables"], script=SCRIPT, env=env, **keys), network=False)
    assert_clean(outcome)
    assert {event.data["model"] for event in outcome.history().of("model.requested")} == {"gemini-2.5-pro"}


@pytest.mark.slow
def test_openrouters_own_client(project):
    python = python_with("openrouter", "openrouter==1.3.277") / "python"
    models = {"providers": ["openrouter"]}
    assert_clean(project.run(scenario(["openrouter"], python, script=SCRIPT, models=models), network=False))


FRAMEWORKS = {
    "litellm": (
        ["litellm==1.115.1", "boto3", "google-auth"],
        "azure/prod bedrock/CLAUDE bedrock/invoke/CLAUDE ollama_chat/llama3.2 openrouter/openai/gpt-4o "
        "vertex_ai/gemini-2.5-pro vertex_ai/claude-sonnet-4-5 gemini/gemini-2.5-pro",
    ),
    "langchain": (
        [
            "langchain-aws==1.10.4",
            "langchain-ollama==1.2.0",
            "langchain-openai==1.8.11",
            "langchain-google-genai==4.6.0",
        ],
        "azure vertex ollama converse invoke",
    ),
    "strands": (["strands-agents[ollama]==1.70.0"], "bedrock ollama"),
    "pydantic_ai": (
        ["pydantic-ai-slim[openai,google,bedrock]==2.84.0"],
        "azure:prod bedrock:CLAUDE ollama:llama3.2 google-cloud:gemini-2.5-pro",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_framework_finds_each_provider(project, framework):
    requirements, providers = FRAMEWORKS[framework]
    wanted = [f"{framework}={provider}" for provider in providers.split()]
    run = [str(python_with(f"providers-{framework}", *requirements) / "python"), str(HERE / "frameworks.py"), *wanted]
    expected = {"stdout": [f"{name} It rains" for name in wanted]}
    keys = {"run": run, "timeout": 150, "script": SCRIPT, "expected": expected}
    assert_clean(project.run(json.dumps(keys), network=False))
