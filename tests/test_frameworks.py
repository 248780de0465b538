"""Real teams on real frameworks, none of which imports Scrimmage."""

import os
import shutil

import pytest
import yaml

from tests.support import EXAMPLES, PATH
from tests.support.installed import node_modules_for, python_with


@pytest.mark.slow
def test_the_openai_agents_sdk_team(project):
    outcome = project.run(EXAMPLES / "openai-agents", network=False)
    assert outcome.code == 0, outcome
    history = outcome.history("one rework")
    assert [(review.agent, review.task) for review in history.of("review.rejected")] == [("reviewer", "mul")]
    assert sum(call.data["tool"] == "transfer_to_reviewer" for call in history.of("tool.called")) == 4
    assert [failed.data["status"] for failed in outcome.history("rate limit").of("model.failed")] == [429]


@pytest.mark.slow
def test_the_langgraph_team(project):
    outcome = project.run(EXAMPLES / "langgraph", network=False)
    assert outcome.code == 0, outcome
    history = outcome.history("one rework")
    assert {request.data["protocol"] for request in history.of("model.requested")} == {"messages"}
    assert [done.task for done in history.of("task.completed")] == ["mul", "add", "calc"]
    assert [failed.data["status"] for failed in outcome.history("overloaded").of("model.failed")] == [529]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["autogen", "crewai", "google-adk", "node", "pydantic-ai"])
def test_a_recipe_passes_and_so_does_the_draft_of_its_program(project, name):
    shutil.copytree(EXAMPLES / "frameworks" / name, project.path, dirs_exist_ok=True)
    if name == "node":
        (project.path / "node_modules").symlink_to(node_modules_for(project.path / "package.json"))
        command, path = ["node", "team.mjs"], PATH
    else:
        programs = python_with(name, *(project.path / "requirements.txt").read_text().split())
        command, path = ["python", "team.py"], os.pathsep.join([str(programs), PATH])
    options = {"env": {"PATH": path}, "network": False}
    recipe = project.run(project.path / "team.yaml", "--strict", **options)
    assert (recipe.code, len(recipe.tests)) == (0, 2), recipe

    drafted = project.scrimmage("init", "--file", "draft.yaml", "--", *command, **options)
    assert list(yaml.safe_load((project.path / "draft.yaml").read_text())["agents"]) == ["writer", "editor"], drafted
    draft = project.run(project.path / "draft.yaml", **options)
    assert draft.code == 0, draft
