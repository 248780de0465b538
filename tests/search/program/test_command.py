"""A bare command runs as it would for the user, in the sandbox too, wherever its environment is."""

import json
import os
import sys
import venv
from pathlib import Path

import pytest

from scrimmage.sandbox.availability import sandbox_problem
from scrimmage.search.program import folder_parts
from scrimmage.search.program.command import scenario_for
from scrimmage.spec import dump
from tests.support import need

APP = """
import os, sys, installed, editable, beside
assert not os.path.exists(os.path.join(installed.HOME, "diary")), "the home is shown"
assert not os.access(installed.__file__, os.W_OK), "the environment can be changed"
print("read", sys.stdin.read().split())
"""


def write(path: Path, text: str = "") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def make_home(home: Path) -> None:
    write(home / "diary")
    for environment in (home / "envs/team", home / "project/.venv"):
        venv.create(environment, symlinks=True)
        [packages] = environment.glob("lib/*/site-packages")
        write(packages / "installed.py", f"HOME = {str(home)!r}")
        write(packages / "editable.pth", f"{home}/sources\n")
    write(home / "sources/editable.py")
    for folder in (home, home / "project", home / "elsewhere"):
        write(folder / "app.py", APP)
        write(folder / "beside.py")
    (home / "project/beside.py").unlink()
    (home / "project/beside.py").symlink_to("../beside.py")
    (home / "current").symlink_to("envs/team")
    write(home / "envs/team/bin/team", f"#!{home}/current/bin/python\nimport editable; print('read []')").chmod(0o755)
    (home / "team").symlink_to(home / "envs/team/bin/team")


def test_the_sandbox_shows_a_commands_environment_and_no_more(project, tmp_path, monkeypatch):
    need("bwrap")
    home = tmp_path / "user"
    make_home(home)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TEAM_PYTHON", f"{home}/envs/team/bin/python")
    commands = {
        "own": ("project", [".venv/bin/python", "app.py"], None),
        "relative": ("project", ["../current/bin/python", "../elsewhere/app.py"], "a\nb\n"),
        "variable": ("project", ['"$TEAM_PYTHON" app.py'], None),
        "console script": ("project", [f"{home}/team"], None),
        "at home": (".", ["envs/team/bin/python app.py"], None),
    }
    documents = []
    for name, (folder, command, stdin) in commands.items():
        monkeypatch.chdir(home / folder)
        keys = dump(scenario_for(command, stdin, {}, 60))
        keys |= {"isolation": "sandbox", "expected": {"stdout": f"read {(stdin or '').split()}"}}
        documents.append(json.dumps(keys | {"name": name, "id": name.replace(" ", "-")}))
    outcome = project.run("\n---\n".join(documents), env={name: os.environ[name] for name in ("HOME", "TEAM_PYTHON")})
    assert {name: (test["status"], test["warnings"]) for name, test in outcome.tests.items()} == dict.fromkeys(
        commands, ("PASS", [])
    ), outcome


def test_what_is_large_is_not_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_parts, "MOST_FILES", 10)
    for name in ["app.py", "src/a.py", "web/node_modules/a.js", ".venv/pyvenv.cfg"]:
        write(tmp_path / name)
    for number in range(11):
        for folder in ("data", ".git", ".scrimmage"):
            write(tmp_path / folder / str(number))
    parts = folder_parts.parts_for(tmp_path, ["python", "app.py"])
    assert parts == {".venv": "link", "web/node_modules": "link", "data": "link", ".git": "skip"}


@pytest.mark.skipif(sys.platform != "linux", reason="the reason is another")
def test_a_missing_sandbox_is_explained(monkeypatch):
    need("bwrap")
    assert sandbox_problem.__wrapped__() is None
    monkeypatch.setenv("PATH", os.devnull)
    assert "install bubblewrap" in sandbox_problem.__wrapped__()
