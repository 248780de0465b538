"""An agent whose backend is a coding agent: the real programs, against the scripted gateway and with no network."""

import gc
import json
import os
import re
import sys
import textwrap

import psutil
import pytest

from scrimmage.agent import Agent, AgentError, Tool
from scrimmage.sandbox.descendants import is_alive
from tests.support import wait_until
from tests.support.coding_agents import CODING_AGENTS, MODELS, pinned

PRELUDE = """
import json, os, sys
from msgspec import to_builtins
from scrimmage.agent import Agent, AgentError

backend, model = sys.argv[1:]

def send(agent, message):
    try:
        outcome = to_builtins(agent.send(message))
    except AgentError as error:
        outcome = {"error": str(error), "status": error.status}
    print(json.dumps(outcome | {"total": to_builtins(agent.usage), "messages": len(agent.history)}))
"""
OWN_SETTINGS = {
    "claude": (".claude/settings.json", '{"env": {"ANTHROPIC_BASE_URL": "$OWN", "ANTHROPIC_AUTH_TOKEN": "dummy"}}'),
    "codex": (
        ".codex/config.toml",
        'model_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "$OWN/v1"',
    ),
    "gemini": (".gemini/settings.json", '// Mine.\n{"security": {"auth": {"selectedType": "gemini-api-key"}}}'),
    "opencode": (
        ".config/opencode/opencode.json",
        '{"\\$schema": "x", "provider": {"own": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$OWN/v1"},'
        ' "models": {"m": {}}}}}',
    ),
}


def slowly(*backends):
    return [pytest.param(backend, marks=pytest.mark.slow) for backend in backends]


def usage(scale):
    return {"input_tokens": 100 * scale, "output_tokens": 10 * scale}


def run(project, backend, command, script, **more):
    """The history, and what the command printed."""
    scenario = {"run": command, "script": {"*": script}, "expected": {"exit_code": 0}, "timeout": "10m", **more}
    done = project.run(json.dumps(scenario), **pinned(backend))
    assert done.code == 0, [done, *(log.read_text() for log in done.dir().glob("main.*.log"))]
    return done.history(), (done.dir() / "main.stdout.log").read_text()


def run_python(project, backend, program, script, **more):
    file = project.write("program.py", PRELUDE + textwrap.dedent(program))
    history, printed = run(project, backend, ["python", str(file), backend, MODELS[backend]], script, **more)
    return history, [json.loads(line) for line in printed.splitlines()]


def prompts(history):
    """All that each request gave the model."""
    requests = [event.data for event in history.of("model.requested")]
    return [json.dumps([history.content(one["system"]), history.content_list(one["messages"])]) for one in requests]


@pytest.mark.parametrize("backend", CODING_AGENTS)
def test_turns_have_their_text_calls_and_usage_and_remember_until_cleared(project, backend):
    program = """
        os.mkdir("work")
        agent = Agent(model, backend=backend, system='Say "ahoy".\\nÉtienne', workspace="work")
        send(agent, "- first-word")
        send(agent, "second-word")
        agent.clear()
        send(agent, "third-word")
        assert open("work/made").read() == "42\\n"
    """
    call = {"call": "shell", "args": {"command": "expr 40 + 2 | tee made"}, "usage": usage(1)}
    script = [
        {"times": 1, "steps": [call, {"say": "one", "usage": usage(2)}]},
        {"steps": [{"say": "two", "usage": usage(4)}]},
    ]
    history, (first, second, third) = run_python(project, backend, program, script)
    assert (first["text"], first["usage"]) == ("one", usage(3))
    [made] = first["tool_calls"]
    assert "tee made" in made["args"]["command"] and (made["result"].strip(), made["is_error"]) == ("42", False)
    assert (second["text"], second["usage"], second["total"], second["messages"]) == ("two", usage(4), usage(7), 4)
    assert (third["usage"], third["total"]) == (usage(4), usage(4))
    *_, resumed, cleared = prompts(history)
    assert all(word in resumed for word in ("first-word", "tee made", "second-word", "ahoy"))
    assert "first-word" not in cleared and "ahoy" in cleared
    assert {event.data["model"] for event in history.of("model.requested")} == {MODELS[backend]}


@pytest.mark.parametrize(
    ("backend", "messages"),
    [
        ("claude", ["/clear"]),
        *(
            pytest.param(
                backend, ["/clear", " /init", "? me", "!touch a", "# b", "@c", "--help"], marks=pytest.mark.slow
            )
            for backend in MODELS
        ),
    ],
)
def test_a_message_that_looks_like_a_command_goes_to_the_model_and_stays(project, backend, messages):
    program = f"""
        agent = Agent(model, backend=backend)
        for message in {["first-word", *messages]}:
            send(agent, message)
    """
    history, replies = run_python(project, backend, program, [{"steps": [{"say": "ok"}]}])
    assert {reply["text"] for reply in replies} == {"ok"}
    last = history.content_list(history.of("model.requested")[-1].data["messages"])
    said = [message.get("text", "") for message in last if message["role"] == "user"]
    assert all(any(text.endswith(message) for text in said) for message in ["first-word", *messages])


@pytest.mark.parametrize("backend", CODING_AGENTS)
def test_a_providers_error_is_raised_and_its_message_is_taken_back(project, backend):
    program = """
        agent = Agent(model, backend=backend, retries=0)
        for message in ("first-word", "refused-word", "third-word"):
            send(agent, message)
    """
    fault = {"do": "http", "status": 403, "message": "not for you", "call": 2}
    script = [{"steps": [{"say": "fine-word", "usage": usage(1)}]}]
    history, (_, refused, third) = run_python(project, backend, program, script, faults=[fault])
    assert "not for you" in refused["error"] and (refused["status"], refused["messages"]) == (403, 2)
    assert (third["usage"], third["total"], third["messages"]) == (usage(1), usage(2), 4)
    last = prompts(history)[-1]
    assert "first-word" in last and "fine-word" in last and "refused-word" not in last


@pytest.mark.parametrize("backend", CODING_AGENTS)
def test_with_no_address_it_goes_by_the_users_settings_and_leaves_them_alone(project, backend):
    file, text = OWN_SETTINGS[backend]
    model = "own/m" if backend == "opencode" else MODELS[backend]
    project.write(
        "own.sh",
        f"""set -e
OWN=$SCRIMMAGE_URL/a/own
mkdir -p ~/.gemini "$(dirname ~/{file})"
cat > ~/{file} <<END\n{text}\nEND
printf 'GEMINI_API_KEY=dummy\\nGOOGLE_GEMINI_BASE_URL=%s\\n' "$OWN" > ~/.gemini/.env
cp ~/{file} before
env -i PATH="$PATH" HOME="$HOME" TMPDIR="$TMPDIR" npm_config_offline=true OPENCODE_DISABLE_MODELS_FETCH=1 \\
    scrimmage agent --backend {backend} --model {model} --system ahoy hi
cmp before ~/{file}
""",
    )
    history, printed = run(project, backend, 'sh "$SCENARIO_DIR/own.sh"', "Hello.")
    assert (printed, {event.agent for event in history.of("model.replied")}) == ("Hello.\n", {"own"})
    assert "ahoy" in prompts(history)[0]


@pytest.mark.parametrize("backend", ["claude", *slowly("codex", "gemini", "opencode")])
def test_the_command_asks_at_the_address_given_and_remembers_through_its_file(project, backend):
    command = f'scrimmage agent --backend {backend} --base-url "$SCRIMMAGE_URL/a/given/v1" --state chat.json'
    history, printed = run(project, backend, f"{command} first-word && {command} second-word", "Hello.")
    assert (printed, {event.agent for event in history.of("model.replied")}) == ("Hello.\n" * 2, {"given"})
    assert "first-word" in prompts(history)[-1]


@pytest.mark.parametrize("backend", ["claude", *slowly("codex", "gemini")])
def test_without_a_workspace_the_programs_own_permissions_hold(project, backend):
    program = """
        send(Agent(model, backend=backend), "go")
        assert not os.path.exists("made")
    """
    write = {"call": "write_file", "args": {"path": "made", "content": "x"}}
    script = [{"steps": [write, {"call": "shell", "args": {"command": "touch made"}}, "Done."]}]
    history, [reply] = run_python(project, backend, program, script)
    assert (reply["text"], len(history.of("tool.returned"))) == ("Done.", 2)


def test_two_agents_in_one_folder_keep_apart_and_count_their_subagents(project):
    program = """
        agents = [Agent(model, backend=backend, workspace=".") for _ in range(2)]
        for agent, message in zip(agents * 2, ["ann-word", "bo-word", "again", "again"]):
            send(agent, message)
    """
    task = {"description": "Look", "prompt": "Look around.", "run_in_background": False}
    steps = [{"call": "Agent", "args": task, "usage": usage(1)}, {"say": "Done.", "usage": usage(2)}]
    script = [{"lane": "subagent", "steps": [{"say": "Seen.", "usage": usage(4)}]}, {"steps": steps}]
    history, replies = run_python(project, "claude", program, script)
    assert [reply["usage"] for reply in replies] == [usage(7)] * 4
    assert "bo-word" in prompts(history)[-1] and "ann-word" not in prompts(history)[-1]


@pytest.mark.slow
@pytest.mark.parametrize("backend", MODELS)
def test_a_daemons_sessions_use_one_program_at_once_and_each_remembers_its_own(project, backend):
    program = """
        import subprocess
        from concurrent.futures import ThreadPoolExecutor
        from scrimmage.agent.daemon import ask

        daemon = subprocess.Popen(["scrimmage", "agent", "--model", "m", "--serve", "s"], stdout=subprocess.PIPE)
        daemon.stdout.readline()

        def converse(name):
            ask("s", {"action": "session_add", "name": name, "backend": backend, "model": model})
            return [ask("s", {"action": "send", "session": name, "message": text}) for text in (name, "again")]

        with ThreadPoolExecutor() as pool:
            print(json.dumps(sum(pool.map(converse, ["ann-word", "bo-word", "cy-word"]), [])))
        ask("s", {"action": "shutdown"})
        daemon.wait()
    """
    history, [responses] = run_python(project, backend, program, "Hello.")
    assert [response.get("error") for response in responses] == [None] * 6
    heard = [tuple(set(re.findall(r"(?:ann|bo|cy)-word", prompt))) for prompt in prompts(history)]
    assert sorted(heard) == sorted([("ann-word",), ("bo-word",), ("cy-word",)] * 2)


@pytest.fixture
def stand_in(project, monkeypatch):
    """Makes a shell script the only `claude` there is. These faults need a program that misbehaves."""
    folder = project.path / "bin"
    monkeypatch.setattr(os, "environ", project.env | {"PATH": str(folder)})
    monkeypatch.setattr("tempfile.tempdir", str(project.tmp))
    return lambda script: project.write("bin/claude", f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n").chmod(0o755)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "claude is not on PATH; npm install @anthropic-ai/claude-code@"),
        ("printf 'no \\377 luck' >&2; exit 7", "claude exited with code 7: no \ufffd luck"),
        ("echo '{not JSON'", "claude exited with code 0: it did not finish its turn"),
        ("exec sleep 900", "claude timed out: its turn took more than 0.01 s"),
    ],
)
def test_a_program_that_fails_is_an_error_that_names_the_cause(project, stand_in, script, message):
    if script:
        stand_in(script)
    agent = Agent(backend="claude", timeout=0.01 if "timed out" in message else None)
    with pytest.raises(AgentError) as raised:
        agent.send("a long message " * 100_000)
    assert message in str(raised.value) and agent.history == []
    del agent, raised
    gc.collect()
    assert list(project.tmp.iterdir()) == []


def test_a_daemon_that_is_stopped_in_mid_turn_leaves_nothing_behind(project, stand_in):
    escape = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(900)"
    stand_in(f"'{sys.executable}' -c '{escape}' > pid & wait")
    path = project.path / "bin" / "s"
    daemon = project.start("agent", "--backend", "claude", "--serve", "bin/s", env={"PATH": str(path.parent)})
    daemon.stdout.readline()
    client = project.start("agent", "--connect", "bin/s", "hi")
    pid = project.path / "pid"
    child = psutil.Process(int(wait_until(lambda: pid.exists() and pid.read_text())))
    daemon.terminate()
    assert project.finish(daemon).code == 130 and project.finish(client).code != 0
    wait_until(lambda: not is_alive(child), "the program's child to end")
    assert list(project.tmp.iterdir()) == []


def test_clean_removes_what_a_killed_daemon_left_and_spares_a_live_one(project, stand_in):
    stand_in("echo $$ > pid; exec sleep 900")
    daemon = project.start("agent", "--backend", "claude", "--serve", "bin/s", env={"PATH": str(project.path / "bin")})
    daemon.stdout.readline()
    client = project.start("agent", "--connect", "bin/s", "hi")
    pid = project.path / "pid"
    program = psutil.Process(int(wait_until(lambda: pid.exists() and pid.read_text())))
    assert project.scrimmage("clean").stdout == "nothing was left behind\n"
    daemon.kill()
    project.finish(daemon)
    project.finish(client)
    assert f"ending {program.pid}" in project.scrimmage("clean").stdout
    wait_until(lambda: not is_alive(program), "the program to end")
    assert list(project.tmp.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "cursor"}, "no backend is called 'cursor'; there are claude, codex, gemini, opencode"),
        ({"backend": ""}, "no backend is called ''"),
        ({"backend": ["claude"]}, "a coding agent's name or a function"),
        ({"backend": "claude", "workspace": "no/such"}, "no/such is not a folder"),
        ({"backend": "claude", "timeout": 0}, "more than 0 seconds"),
        ({"backend": "claude", "base_url": "localhost:1"}, "must start with http"),
        ({"backend": "claude", "tools": [Tool("x", print)]}, "brings its own tools"),
        ({"backend": print, "timeout": 5}, "for a backend that is a coding agent"),
    ],
)
def test_one_that_cannot_work_is_refused_at_once(options, message):
    with pytest.raises(AgentError, match=message):
        Agent(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--backend", "claude", "--ask", "shell"], "takes neither --skills nor --ask"),
        (["--model", "m", "--timeout", "5"], "--timeout belongs with --backend"),
    ],
)
def test_options_that_would_have_no_effect_are_refused(project, options, message):
    done = project.scrimmage("agent", *options)
    assert done.code == 2 and message in done.stderr
