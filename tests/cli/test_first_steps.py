"""What a newcomer types first."""

import subprocess
import sys

import pytest
import yaml

from tests.support import ROOT

TEAM = """
    import json, os, urllib.request

    def ask(system, messages, tools=(), **more):
        tools = [{"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": args}}}
                 for name, args in tools]
        body = {"model": "gpt-4o", "messages": [{"role": "system", "content": system}, *messages], "tools": tools}
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        return json.load(urllib.request.urlopen(url, json.dumps(body | more).encode()))["choices"][0]["message"]

    def log(kind, **fields):
        print(json.dumps({"kind": kind, **fields}), file=open("audit.log", "a"), flush=True)

    shape = {"type": "object", "properties": {"jobs": {"type": "array", "items": {"type": "string"}}}}
    plan = ask("Acme bot.\\nBreak work down: # carefully", [{"role": "user", "content": "plan"}],
               response_format={"type": "json_schema", "json_schema": {"name": "plan", "schema": shape}})
    for job in json.loads(plan["content"])["jobs"]:
        log("job_started", worker="coder", job_id=job)
        messages = [{"role": "user", "content": f"do {job}"}]
        tools = [("delete_all", {"path": {"type": "string"}}), ("transfer_to_critic", {})]
        reply = ask("Acme bot.\\nYou are the coder.", messages, tools)
        [call] = reply["tool_calls"]
        assert call["function"]["name"] == "transfer_to_critic"
        log("job_submitted", worker="coder", job_id=job)
        messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": "over to you"}]
        assert ask("Acme bot.\\nJudge it. Say APPROVE if it is good.", messages)["content"] == "APPROVE"
        log("job_approved", worker="critic", job_id=job)
    log("lunch")
"""


def test_the_demo_passes_a_sound_team_and_catches_two_that_print_done(project):
    outcome = project.scrimmage("demo")
    assert outcome.code == 0, outcome
    assert "1 passed, 2 failed" in outcome.stdout
    assert "no_false_done: the team claimed to be done" in outcome.stdout
    rerun = next(line for line in outcome.stdout.splitlines() if "rerun:" in line).split()[2:]
    assert project.scrimmage(*rerun).code == 1


def test_init_writes_a_sample_that_passes_and_overwrites_nothing(project):
    assert project.scrimmage("init").code == 0
    assert len(project.run(project.path / "team.yaml").tests) == 3
    project.write("team.yaml", "mine")
    again = project.scrimmage("init")
    assert again.code == 2 and "team.yaml already exists" in again.stderr
    assert (project.path / "team.yaml").read_text() == "mine"


def test_init_drafts_a_passing_scenario_from_one_run(project):
    project.write("team.py", TEAM)
    outcome = project.scrimmage("init", "--file", "tests/team.yaml", "--", "python", "team.py")
    assert "saw 3 agents: agent-1, coder and critic" in outcome.stdout, outcome
    text = (project.path / "tests/team.yaml").read_text()
    draft = yaml.safe_load(text)
    assert draft["agents"]["critic"] == {"match": "Judge it"}
    assert '{"call": "delete_all", "args": {"path": "example"}}' in text
    assert draft["events"][0]["fields"] == {"agent": "worker", "task": "job_id"}
    assert "reviewer_is_not_author" in draft["rules"] and "own names: lunch" in text
    assert not (project.path / "audit.log").exists()
    run = project.run(project.path / "tests/team.yaml")
    assert run.code == 0, run


def test_init_says_when_the_program_did_not_get_far(project):
    missing = project.scrimmage("init", "--", "no-such-program")
    assert missing.code == 2 and "cannot start no-such-program" in missing.stderr
    assert not (project.path / "team.yaml").exists()
    crashed = project.scrimmage("init", "--", "echo 'no module named x' >&2; exit 1")
    assert "did not carry the program to its end" in crashed.stdout and "no module named x" in crashed.stdout


def test_help_imports_nothing_heavy_and_a_wrong_command_gets_a_hint(project):
    imports = project.scrimmage("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "explore" in imports.stdout and "msgspec" not in imports.stderr and "asyncio" not in imports.stderr
    wrong = project.scrimmage("explor")
    assert (wrong.code, wrong.stderr) == (2, 'no command is called "explor"; did you mean explore?\n')


def test_paths_may_follow_flags_and_an_unknown_flag_is_named(project):
    for name in "ab":
        project.write(f"{name}.yaml", "{run: 'true', expected: {}}")
    assert len(project.scrimmage("list", "a.yaml", "--json", "b.yaml").json["tests"]) == 2
    wrong = project.scrimmage("list", "a.yaml", "--jsn")
    assert wrong.code == 2 and "--jsn" in wrong.stderr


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
