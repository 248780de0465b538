"""The providers' variables leave a team's own arrangements alone."""

import pytest

from scrimmage.models.variables import DUMMY_KEY, client_variables, readdressed

CASES = """
run: env
expected: {exit_code: 0}
cases:
  usual: {}
  passed: {pass_env: [AZURE_OPENAI_ENDPOINT, AWS_PROFILE, OPENAI_BASE_URL]}
  dotenv: {workspace: with-dotenv}
  listed: {models: {providers: [openai, openrouter]}}
  direct: {models: direct}
  live: {models: live}
  logs in: {models: live, pass_env: [AWS_PROFILE]}
  has a url: {models: {mode: live, bedrock: "http://127.0.0.1:1"}, pass_env: [AWS_PROFILE]}
  serves: {services: {llm: ": ollama serve; exec sleep 600"}}
"""


@pytest.fixture(scope="module")
def env(shared):
    shared.write("with-dotenv/.env", "AWS_DEFAULT_REGION=eu-west-1\nAZURE_OPENAI_ENDPOINT=https://mine.test\n")
    own = {"AZURE_OPENAI_ENDPOINT": "", "AWS_PROFILE": "mine", "OPENAI_BASE_URL": "http://127.0.0.1:1"}
    outcome = shared.run(CASES, env=own)
    assert outcome.code == 0, outcome

    def of(case):
        lines = (outcome.dir(case) / "main.stdout.log").read_text().splitlines()
        return dict(line.split("=", 1) for line in lines)

    return of


def test_nothing_that_is_usual_leads_a_program_away_from_the_gateway(env):
    usual = env("usual")
    assert usual["AZURE_OPENAI_ENDPOINT"].startswith(usual["SCRIMMAGE_URL"])
    misleading = {"OPENROUTER_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_ENDPOINT_URL", "GOOGLE_APPLICATION_CREDENTIALS"}
    assert not usual.keys() & {*misleading, "GOOGLE_CLOUD_PROJECT", "GOOGLE_GENAI_USE_VERTEXAI"}


def test_what_is_passed_wins_except_for_the_makers(env):
    passed = env("passed")
    assert passed["AZURE_OPENAI_ENDPOINT"] == "" and "AWS_DEFAULT_REGION" not in passed
    assert passed["OPENAI_BASE_URL"].startswith(passed["SCRIMMAGE_URL"])


def test_a_dotenv_keeps_its_settings_but_not_its_addresses(env):
    assert "AWS_DEFAULT_REGION" in env("usual") and "AWS_DEFAULT_REGION" not in env("dotenv")
    assert "AZURE_OPENAI_ENDPOINT" in env("dotenv")


def test_listed_providers_have_all_their_variables_and_others_none(env):
    listed = env("listed")
    assert listed["OPENROUTER_API_KEY"] == listed["OPENAI_API_KEY"] == DUMMY_KEY
    assert not [name for name in listed if name.startswith(("AZURE", "AWS", "GCE", "OLLAMA", "OPENAI_API_TYPE"))]


def test_variables_that_could_only_do_harm_are_not_set(env):
    assert not env("direct").keys() & client_variables("").keys()
    assert "AZURE_OPENAI_ENDPOINT" not in env("live") and "OLLAMA_HOST" in env("live")
    assert "OLLAMA_HOST" not in env("serves")


def test_a_live_team_with_its_own_login_keeps_a_cloud_that_the_gateway_cannot_reach(env):
    bedrock = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"
    assert [bedrock in env(case) for case in ("logs in", "has a url", "live", "passed")] == [False, True, True, True]


def test_a_roster_agent_gets_its_own_address_only_in_place_of_the_gateways():
    url = "http://127.0.0.1:1/secret"
    changed = readdressed(client_variables(url) | {"OLLAMA_HOST": "mine"}, f"{url}/a/ann")
    assert changed["AZURE_OPENAI_ENDPOINT"] == f"{url}/a/ann/azure"
    assert not changed.keys() & {"OLLAMA_HOST", "OPENROUTER_API_KEY"}


def test_a_model_request_that_drops_the_secret_fails_though_others_were_answered(project):
    project.write(
        "team.py",
        """
        import os, urllib.request
        for url in (os.environ["SCRIMMAGE_URL"], os.environ["SCRIMMAGE_URL"].rpartition("/")[0]):
            urllib.request.urlopen(url + "/api/generate", b'{"model": "m", "prompt": "hi"}')
        """,
    )
    outcome = project.run("run: python3 $SCENARIO_DIR/team.py || true\nscript: {main: hi}\nexpected: {}")
    [failure] = outcome.test["failures"]
    assert "/api/generate lacks the run's secret" in failure["message"]
