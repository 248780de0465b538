"""Real packages, which do much at their import."""

import json
import os

import pytest

from tests.support import EXAMPLES, PATH
from tests.support.installed import python_with
from tests.support.warm import Runs

MODELS = """
import pydantic

class Used(pydantic.BaseModel, defer_build=True):
    number: int

class Unused(Used):
    pass
"""
CLIENT = """
import certifi, json, models, ssl

was_built = [model.__pydantic_complete__ for model in (models.Used, models.Unused)]
context = ssl.create_default_context(cafile=certifi.where())
loaded_at_once = ssl._SSLContext.cert_store_stats(context)["x509"] > 0
print(json.dumps([was_built, models.Used(number="1").number, loaded_at_once, len(context.get_ca_certs())]))
"""


@pytest.mark.slow
def test_schemas_are_built_ahead_and_certificates_are_loaded_at_need(team):
    import pydantic

    (team.packages / "ours.pth").write_text(os.path.dirname(pydantic.__path__[0]))
    team.install(models=MODELS)
    cold, warm = team.run(CLIENT, repeat=2).reports
    assert cold[:3] == [[False, False], 1, True]
    assert warm == [[True, False], 1, False, cold[3]]


@pytest.mark.slow
@pytest.mark.parametrize("isolation", ["process", "sandbox"])
@pytest.mark.parametrize("name", ["openai-agents", "langgraph", "crewai", "google-adk", "pydantic-ai"])
def test_a_framework_runs_warm_with_nothing_left_out(project, name, isolation):
    folder, path = EXAMPLES / name, PATH
    if not folder.exists():
        folder = EXAMPLES / "frameworks" / name
        path = f"{python_with(name, *(folder / 'requirements.txt').read_text().split())}{os.pathsep}{PATH}"
    keys = f"isolation: {isolation}\nscenario_dir: {json.dumps(str(folder))}\n"
    file = project.write("team.yaml", keys + (folder / "team.yaml").read_text())
    outcome = project.run(file, "--warm", "--repeat", 2, "--strict", env={"PATH": path}, network=False)
    assert outcome.code == 0, outcome
    first, second = (Runs(outcome, case) for case in outcome.tests)
    assert (first.warm, second.warm, first.warnings + second.warnings) == ([False, True], [True, True], [])
    cold, warm = (sorted((event.type, event.agent or "") for event in history) for history in first.histories)
    assert cold == warm
