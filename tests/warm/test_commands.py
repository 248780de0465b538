"""The ways in which a team may be started."""

import json

import pytest

from scrimmage.warm.launch import Cold, read_launch
from scrimmage.warm.probe import with_stand_in
from tests.support.warm import Runs

REPORT = """
import library, json, os, sys

def main():
    program = sys.modules["__main__"]
    seen = [sys.argv, sys.path, sys.flags, sys._xoptions, os.getcwd(), os.environ.get("A"), os.environ.get("PWD")]
    seen += [sys.executable, getattr(program, "__file__", None), program.__package__, sorted(vars(program))]
    print(str(seen).replace(os.path.dirname(os.environ["HOME"]), "RUN"))

if __name__ == "__main__":
    main()
"""
COMMANDS = {
    "flags": 'python -uB -X utf8 -I "$SCENARIO_DIR/team.py" --x "a b" \'$c\' *.py',
    "prepared": "cd inner && export B=2 && A=$B exec python ../app.py",
    "module": ["python3", "-m", "app", "${SCRIMMAGE_SEED}"],
    "installed module": "python -mtool",
    "console script": ["tool", "--x"],
    "hash bang": "env A=1 ./app.py",
    "code": ["python", "-c", "import app; app.main()"],
}


@pytest.mark.slow
def test_each_form_starts_warm_as_it_does_cold(team):
    project = team.project
    team.install(library="", tool=REPORT)
    project.write("work/app.py", f"#!/usr/bin/env python\n{REPORT}").chmod(0o755)
    project.write("work/inner/file", "")
    project.write("../venv/bin/tool", f"#!{team.venv}/bin/python\nfrom tool import main\nmain()").chmod(0o755)
    file = team.write(REPORT, workspace="work", repeat=2, cases={name: {"run": run} for name, run in COMMANDS.items()})
    warm = project.run(file, env=team.env)
    cold = project.run(file, "--no-warm", env=team.env)
    assert warm.code == 0, warm
    for name in COMMANDS:
        runs = Runs(warm, name)
        assert (runs.warm, runs.warnings) == ([False, True], []), runs
        assert runs.ends == Runs(cold, name).ends


def test_another_command_runs_cold_and_says_why_once_without_failing_a_strict_test(team):
    cases = {
        "more than one plain command": {"run": 'python "$SCENARIO_DIR/team.py" | cat'},
        "true is not Python": {"run": ["true"]},
        "PYTHONHASHSEED is read as Python starts": {"env": {"PYTHONHASHSEED": "${SCRIMMAGE_SEED}"}},
        "your own sitecustomize.py": {"env": {"PYTHONPATH": "${SCENARIO_DIR}/lib"}},
        "only the program in `run`": {"run": None, "steps": [{"run": "true"}], "expected": None},
    }
    team.project.write("lib/sitecustomize.py", "")
    file = team.write("", repeat=2, warm=None, cases=cases, rules=["no_leaks"])
    outcome = team.project.run(file, "--warm", "--strict", env=team.env)
    assert outcome.code == 0, outcome
    for reason, test in outcome.tests.items():
        [warning] = test["warnings"]
        assert warning.startswith("warm: started cold, since") and reason in warning
        assert '"warm"' not in (outcome.dir(reason) / "history.jsonl").read_text()
        assert json.loads((outcome.dir(reason) / "result.json").read_text())["warnings"] == [warning]


@pytest.mark.parametrize(
    ("command", "before"),
    [
        ("python a.py", ""),
        ("A='x y' B= python a.py \\\n  --b\n", "A='x y' B= "),
        ('. "$V/bin/activate" && cd a&&python a.py', '. "$V/bin/activate" && cd a&&'),
        ("uv run --frozen --project x python a.py", "uv run --frozen --project x "),
        ("poetry run tool", "poetry run "),
    ],
)
def test_the_stand_in_goes_just_before_the_program(command, before):
    assert with_stand_in(command, {})[2].partition("/bin/sh -c")[0] == before


@pytest.mark.parametrize(
    "command",
    ["a; b", "a && b", "a > b", "a &", "a\nb", 'a "$(b)"', "a `b`", "a # b", "A=1", "uv run --with b a", "a '"],
)
def test_a_command_that_might_do_more_is_never_probed(command):
    with pytest.raises(Cold, match="more than one plain command"):
        with_stand_in(command, {})


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["-i", "a.py"], "option -i"),
        (["-"], "option -"),
        (["-X", "importtime", "a.py"], "report its imports"),
        (["missing.py"], "no source file"),
        (["-m"], "no source file"),
    ],
)
def test_a_start_of_python_that_cannot_be_forked_says_why(tmp_path, words, reason):
    (tmp_path / "python").touch(0o755)
    (tmp_path / "a.py").touch()
    with pytest.raises(Cold, match=reason):
        read_launch(["python", *words], str(tmp_path), {"PATH": str(tmp_path)})
