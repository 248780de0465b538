"""gpt-researcher as it is released, with its searches and pages from the scenario and its downloads from a cassette."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.support import EXAMPLES, PATH, ROOT, need, offline
from tests.support.installed import python_with
from tests.support.outside import stored_bytes

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

EXAMPLE = EXAMPLES / "gpt-researcher"
WITH_VOCABULARIES = ROOT / "tests" / "fixtures" / "outside" / "with_vocabularies.py"
TAVILY_KEY = "tvly-secret-0123456789"


@pytest.fixture(scope="module")
def programs():
    return python_with("gpt-researcher", *(EXAMPLE / "requirements.txt").read_text().split())


@pytest.fixture(scope="module")
def vocabularies(programs):
    """litellm, which gpt-researcher installs, ships the real ones."""
    [folder] = programs.parent.glob("lib/*/site-packages/litellm/litellm_core_utils/tokenizers")
    return folder


@pytest.fixture(scope="module")
def recorded(shared, programs, vocabularies):
    """A copy of the example, with its cassettes. It takes its key from outside, since a run stores its scenario."""
    shutil.copytree(EXAMPLE, shared.path, ignore=shutil.ignore_patterns("cassettes", ".*"), dirs_exist_ok=True)
    scenario = yaml.safe_load((EXAMPLE / "research.yaml").read_text())
    del scenario["env"]["TAVILY_API_KEY"]
    scenario["pass_env"] = ["TAVILY_API_KEY"]
    shared.write("research.yaml", yaml.safe_dump(scenario, sort_keys=False))
    shared.env |= {"PATH": os.pathsep.join([str(programs), PATH]), "TAVILY_API_KEY": TAVILY_KEY}
    world = [*offline(), sys.executable, WITH_VOCABULARIES, vocabularies]
    record = [sys.executable, "-m", "scrimmage", "run", "research.yaml", "--record-outside"]
    subprocess.run([*world, *record], cwd=shared.path, env=shared.env | {"PYTHONPATH": ROOT}, check=True)
    return shared


def test_the_vocabularies_are_kept_once_beside_small_cassettes(recorded, vocabularies):
    cassettes = recorded.path / "cassettes"
    assert [file.stat().st_size < 1000 for file in cassettes.glob("*.json")] == [True, True]
    real = [file.read_bytes() for file in vocabularies.iterdir() if file.is_file()]
    assert [file.read_bytes() in real for file in (cassettes / "files").iterdir()] == [True, True]


@pytest.mark.parametrize("isolation", ["process", "sandbox"])
def test_it_reports_with_no_network_and_its_key_is_not_stored(recorded, isolation):
    need("bwrap")
    scenario = (recorded.path / "research.yaml").read_text() + f"isolation: {isolation}\n"
    outcome = recorded.run(scenario, "--strict", network=False)
    assert (outcome.code, len(outcome.tests)) == (0, 2), outcome

    history = outcome.history("reports from the pages")
    searches = [call.get("body") for call in history.of("http.requested") if call.get("host") == "api.tavily.com"]
    assert {search["query"] for search in searches} == {
        "Why did salmon return to the river Ell?",
        "salmon at the fish pass of the weir",
        "oxygen in the water of the river",
    }
    assert {reply.get("path"): reply.get("answered_by") for reply in history.of("http.replied")} == {
        "/search": "scenario",
        "/weir": "scenario",
        "/water": "scenario",
        "/recipes": "scenario",
        "/encodings/o200k_base.tiktoken": "cassette",
        "/encodings/cl100k_base.tiktoken": "cassette",
    }
    assert {search["api_key"] for search in searches} == {"[redacted]"}
    assert TAVILY_KEY.encode() not in stored_bytes(recorded.path)
