"""Scrimmage moves in beside a user's packages, and disturbs none of them."""

import os
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.support import ROOT, need
from tests.support.mcp_team import work_over_mcp

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
FRAMEWORKS = [
    "autogen-agentchat autogen-ext[openai]",
    "crewai",
    "google-adk",
    "langchain-mcp-adapters",
    "langgraph langchain-anthropic",
    "openai-agents",
    "pydantic-ai",
    "strands-agents",
]


def bounds(requirement):
    return {specifier.operator for specifier in Requirement(requirement).specifier}


def uv(*arguments, **options):
    command = [need("uv"), "--quiet", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def resolved(*requirements):
    options = ["--python", sys.executable, "--no-header", "--no-annotate"]
    return set(uv("pip", "compile", *options, "-", input="\n".join(requirements)).splitlines())


def test_a_plain_install_has_lower_bounds_and_no_caps():
    assert [each for each in PROJECT["dependencies"] if bounds(each) != {">="}] == []


def test_every_extra_has_lower_bounds():
    others = [each for extra in PROJECT["optional-dependencies"].values() for each in extra if "scrimmage" not in each]
    assert [each for each in others if ">=" not in bounds(each)] == []


@pytest.mark.slow
def test_no_test_tool_lifts_a_dependency_above_its_lower_bound():
    options = ["--python", sys.executable, "--no-header", "--no-annotate", "--resolution", "lowest-direct"]
    pins = uv("pip", "compile", *options, "--group", "lowest", "pyproject.toml", cwd=ROOT).splitlines()
    lowest = dict(pin.split("==") for pin in pins)
    bounded = dict(each.split(">=") for each in PROJECT["dependencies"])
    assert [name for name, bound in bounded.items() if Version(lowest[name]) != Version(bound)] == []


@pytest.mark.slow
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_no_version_changes_beside_a_frameworks_current_release(framework):
    alone = resolved(*framework.split())
    together = resolved(*framework.split(), f"scrimmage[dask,plots,redis,similar] @ {ROOT.as_uri()}")
    assert alone - together == set()


@pytest.mark.slow
@pytest.mark.parametrize("sdk", ["mcp==1.*", "mcp==2.*"])
def test_the_newest_client_of_each_major_works_the_board(project, tmp_path, sdk):
    uv("venv", "--python", sys.executable, tmp_path / "client")
    uv("pip", "install", "--python", tmp_path / "client", sdk)
    work_over_mcp(project, tmp_path / "client/bin/python")


@pytest.mark.slow
@pytest.mark.parametrize("source", [str(ROOT), f"git+{ROOT.as_uri()}"], ids=["path", "git"])
def test_as_a_tool_it_runs_a_team_with_the_teams_own_interpreter(project, tmp_path, source):
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    uv("tool", "install", "--python", sys.executable, source, env=os.environ | places)
    uv("venv", "--python", sys.executable, tmp_path / "own")
    project.write("team.yaml", f"run: python -c 'import sys; print(sys.prefix)'\nexpected: {{stdout: {tmp_path}/own}}")
    env = project.env | {"PATH": os.pathsep.join([str(tmp_path / "own/bin"), os.defpath])}
    for arguments in (["demo"], ["run", "team.yaml"]):
        subprocess.run([tmp_path / "bin/scrimmage", *arguments], cwd=project.path, env=env, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout(project, tmp_path, source):
    pip = [tmp_path / "venv/bin/pip", "--quiet"]
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
    subprocess.run(
        [*pip, "install", *(tmp_path.glob("*.whl") if source == "wheel" else [f"git+file://{ROOT}"])], check=True
    )
    for arguments in (
        ["demo"],
        ["init"],
        ["run", "team.yaml", "--out", "out"],
        ["report", "out", "--html", "page.html"],
    ):
        done = subprocess.run([tmp_path / "venv/bin/scrimmage", *arguments], cwd=project.path, env=project.env)
        assert done.returncode == 0, arguments
