"""aiohttp, boto3, Stripe and the providers' SDKs, each with a real address written into the program."""

import os

import pytest

from tests.support import PATH, ROOT, need
from tests.support.installed import python_with
from tests.support.outside import broken, got, run_cases

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

FIXTURES = ROOT / "tests" / "fixtures" / "outside"
RELEASES = [
    "aiohttp==3.14.5",
    "anthropic==2.25.0",
    "boto3==1.45.9",
    "google-genai==3.12.0",
    "openai[aiohttp]==3.76.1",
    "stripe==17.2.0",
    "uvloop",
]
SAID = "Hello from the script, in several words."


def run(project, program, **keys):
    need("bwrap")
    path = os.pathsep.join([str(python_with("outside-clients", *RELEASES)), PATH])
    project.write(program, (FIXTURES / program).read_bytes())
    cases = {"process": {}, "sandbox": {"isolation": "sandbox"}}
    shared = {"run": f'python "$SCENARIO_DIR/{program}"', **keys}
    return run_cases(project, cases, shared=shared, env={"PATH": path}, network=False)


def test_clients_that_ignore_a_variable_are_caught(project):
    bucket = "notes.s3.eu-west-1.amazonaws.com"
    outside = {"api.test": {"body": "ok"}, f"PUT {bucket}/a.txt": {}, f"GET {bucket}/a.txt": {"body": "ok"}}
    outside["POST api.stripe.com/v1/charges"] = {"json": {"id": "ok", "object": "charge"}}
    outcome = run(project, "http_clients.py", outside=outside)
    for case in ("process", "sandbox"):
        assert broken(outcome, case) == []
        seen = dict(got(outcome, case))
        assert seen.pop("aiohttp on uvloop") == ("ok" if case == "sandbox" else "missed")
        assert seen == dict.fromkeys(["aiohttp", "aiohttp with trust_env", "boto3", "stripe"], "ok")
        calls = [call for call in outcome.history(case).of("http.requested") if call.get("host") == bucket]
        assert [call.get("method") for call in calls] == ["PUT", "GET"]


def test_an_sdk_reaches_the_scripted_model_at_its_providers_address(project):
    outcome = run(project, "model_clients.py", outside={}, script={"*": SAID})
    for case in ("process", "sandbox"):
        assert broken(outcome, case) == []
        seen = dict(got(outcome, case))
        assert seen == {client: [SAID, SAID] for client in seen}
        assert len(outcome.history(case).of("model.replied")) == 14
        assert not outcome.history(case).of("http.requested")
