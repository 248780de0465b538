"""What users add to the real coding agents, and the other ways to run them."""

import json
import re

import psutil
import pytest

from scrimmage.history import History, RunFolder
from tests.support import EXAMPLES
from tests.support.coding_agents import CODING_AGENTS, MODELS, pinned, zones_a_day_apart

SLOWLY = ("--time-scale", 3)
SERVER = """
    import os
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("weather")

    @server.tool()
    def forecast(city: str) -> str:
        return f"{os.environ['SKY']} in {city}"

    server.run()
"""
SKILL = "---\nname: by-plugin\ndescription: Greets.\n---\nSay hello.\n"
PLUGINS = {
    "claude": {".claude-plugin/plugin.json": '{"name": "mine"}', "skills/by-plugin/SKILL.md": SKILL},
    "codex": {
        ".codex-plugin/plugin.json": '{"name": "mine", "skills": "./skills/"}',
        "skills/by-plugin/SKILL.md": SKILL,
    },
    "gemini": {"gemini-extension.json": '{"name": "mine", "version": "1.0.0"}', "skills/by-plugin/SKILL.md": SKILL},
    "opencode": {
        "index.js": """export const Mine = async () => ({
            "experimental.chat.system.transform": async (_, output) => { output.system.push("by-plugin") },
        })"""
    },
}
OPTIONS = {
    "claude": {"args": ["--system-prompt", "by-args"], "settings": {"model": "claude-by-settings"}},
    "codex": {"args": ["--model", "by-args"], "settings": {"model_instructions_file": "${WORKSPACE}/NOTES.md"}},
    "gemini": {"args": ["--model", "by-args"], "settings": {"context": {"fileName": "NOTES.md"}}},
    "opencode": {"args": ["--agent=mine"], "settings": {"agent": {"mine": {"prompt": "by-args, by-settings"}}}},
}
SUBAGENTS = {
    "claude": {
        "call": "Agent",
        "args": {"description": "Look", "prompt": "Look around.", "run_in_background": False},
    },
    "gemini": {"call": "invoke_agent", "args": {"agent_name": "generalist", "prompt": "Look around."}},
    "opencode": {"call": "task", "args": {"description": "Look", "prompt": "Look around.", "subagent_type": "general"}},
}


def told(history, request):
    """All that a request gave the model."""
    parts = (
        request.data["model"],
        history.content(request.data["system"]),
        history.content_list(request.data["messages"]),
    )
    return json.dumps(parts)


@pytest.mark.parametrize("backend", CODING_AGENTS)
@pytest.mark.slow
def test_the_users_args_settings_plugin_and_server_take_effect_and_a_subagent_shifts_no_step(project, backend):
    for name, text in PLUGINS[backend].items():
        project.write(f"mine/{name}", text)
    project.write("weather.py", SERVER)
    project.write("work/NOTES.md", "by-settings")
    server = {"command": "python", "args": ["${SCENARIO_DIR}/weather.py"], "env": {"SKY": "snow"}}
    plugin = "mine/index.js" if backend == "opencode" else "mine"
    agent = {"backend": backend, "prompt": "by-prompt", "plugins": [plugin], "mcp_servers": {"weather": server}}
    steps = [
        {"call": "claim_task", "args": {"task_id": "a"}},
        *([SUBAGENTS[backend]] if backend in SUBAGENTS else []),
        {"call": "mcp__weather__forecast" if backend == "codex" else "forecast", "args": {"city": "Oslo"}},
        {"call": "submit_task", "args": {"task_id": "a"}},
        "Done.",
    ]
    scenario = {
        "workspace": "work",
        "agents": {"builder": agent | OPTIONS[backend]},
        "tasks": {"a": {}},
        "script": {"builder": [{"steps": steps}]},
        "rules": ["tasks_completed"],
    }
    done = project.run(json.dumps(scenario), *SLOWLY, **pinned(backend))
    assert done.code == 0, done
    history = done.history()
    requests = history.of("model.requested")
    first = told(history, requests[0])
    assert [word for word in ("by-args", "by-settings", "by-plugin", "by-prompt") if word not in first] == []
    assert any("snow in Oslo" in str(event.data["result"]) for event in history.of("tool.returned"))
    lanes = [request.data["lane"] for request in requests]
    assert (lanes.count("main"), "subagent" in lanes) == (len(steps), backend in SUBAGENTS)


def test_what_keeps_an_agent_from_starting_is_named(project):
    project.write("silent", "#!/bin/sh\nexec sleep 900\n").chmod(0o755)
    project.write("mine/README", "no manifest")
    done = project.run(
        """
        agents: {ann: {backend: claude, run: ./silent}}
        tasks: {a: {}}
        rules: [tasks_completed]
        cases:
          missing: {agents: {ann: {run: null, env: {PATH: "${WORKSPACE}"}}}}
          no login: {agents: {ann: {home: [.claude/.credentials.json]}}}
          outside home: {agents: {ann: {home: [../elsewhere]}}}
          half a server: {agents: {ann: {mcp_servers: {db: {args: [x]}}}}}
          second board: {agents: {ann: {mcp_servers: {board: {command: x}}}}}
          no plugin: {agents: {ann: {backend: codex, plugins: [mine]}}}
          not taken: {agents: {ann: {backend: builtin, run: null, args: [-v]}}}
          liar: {agents: {ann: {run: "true"}}}
        """
    )
    reasons = {
        "missing": "claude is not on PATH; npm install @anthropic-ai/claude-code@",
        "no login": ".credentials.json cannot be copied: No such file",
        "outside home": "not a path inside your home folder",
        "half a server": "the MCP server db needs either a command or a url",
        "second board": "is taken by the board",
        "no plugin": "plugin.json must be a JSON object",
        "not taken": "the builtin backend takes no args",
        "liar": "exited with code 0: it did not finish its turn",
    }
    for case, reason in reasons.items():
        [message] = [failure["message"] for failure in done.tests[case]["failures"] if failure["check"] == "setup"]
        assert message.startswith("ann cannot start: ") and reason in message


def test_a_program_that_gives_no_sign_of_life_is_ended_at_the_start_up_timeout(project):
    project.write("silent", "#!/bin/sh\nexec sleep 900\n").chmod(0o755)
    scenario = "{agents: {ann: {backend: claude, run: ./silent}}, tasks: {a: {}}, rules: tasks_completed, timeout: 10h}"
    done = project.run(scenario, "--time-scale", 0.01)
    assert "within 0.6 s" in done.broken["setup"]


def test_the_users_own_program_can_start_them(project):
    done = project.run(EXAMPLES / "coding-agents/own-program.yaml", "--strict", *SLOWLY, **pinned("claude", "codex"))
    assert done.code == 0, done
    assert [event.agent for event in done.history().of("tool.called")] == ["author", "checker"]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["gpt-5.5", "gemini-3-pro-preview"])
def test_opencode_asks_a_strict_model_in_a_way_that_it_takes(project, model):
    agents = {"ann": {"backend": "opencode", "model": model, "role": "builder"}}
    scenario = json.dumps({"agents": agents, "tasks": {"a": {}}, "rules": ["tasks_completed"]})
    done = project.run(project.write("team.yaml", scenario), *SLOWLY, **pinned("opencode"))
    assert (done.code, done.test["checks"]["provider_accepts"]) == (0, "pass"), done


def with_provider(project, command, *backends, **env):
    """Runs a shell command while $PROVIDER stands in for the model providers, and plays each role's default."""
    project.write("provider.py", "from scrimmage.roster.board.plays import play")
    scenario = {
        "run": f'cd "$SCENARIO_DIR" && {command}',
        "env": {"PROVIDER": "${SCRIMMAGE_URL}", **env},
        "script": {"*": [{"python": "provider.py:play"}]},
        "expected": {"exit_code": 0},
    }
    done = project.run(project.write("provider.yaml", json.dumps(scenario)), *SLOWLY, **pinned(*backends))
    assert done.code == 0, [done, *(log.read_text() for log in done.dir().glob("main.*.log"))]
    return done.history()


def stored(folder):
    return History.load(RunFolder.find(folder).path)


@pytest.mark.parametrize(
    "pair",
    [
        pytest.param({"claude": "claude", "codex": "codex"}, id="claude-codex"),
        pytest.param(
            {"claude": "gemini", "gemini-sonnet-4-6": "gemini-2.5-pro", "codex": "opencode"},
            id="gemini-opencode",
            marks=pytest.mark.slow,
        ),
    ],
)
@pytest.mark.slow
def test_two_review_each_other_and_the_recording_replays_elsewhere_on_another_date(project, pair):
    team = (EXAMPLES / "coding-agents/two-key.yaml").read_text()
    for old, new in pair.items():
        team = team.replace(old, new)
    names = pair["claude"], pair["codex"]
    upstreams = {"openai": "${PROVIDER}/v1", "anthropic": "${PROVIDER}", "google": "${PROVIDER}"}
    project.write("here/team.yaml", f"{team}models: {json.dumps({'mode': 'record', **upstreams})}\n")
    today, tomorrow = zones_a_day_apart()
    provider = with_provider(project, "scrimmage run here/team.yaml --out recorded --time-scale 3", *names, TZ=today)
    recorded = stored(project.path / "recorded")

    elsewhere = (project.path / "here").rename(project.path / "a folder with another name")
    done = project.run(elsewhere / "team.yaml", "--models", "replay", *SLOWLY, **pinned(*names, TZ=tomorrow))
    assert done.code == 0, done
    replayed = done.history()
    for history in (recorded, replayed):
        reviews = {event.task: event.agent for event in history.of("review.approved")}
        assert reviews == {"parser": names[1], "printer": names[0]}
        assert len(history.of("model.replied")) == len(provider.of("model.replied"))
    for name in names:
        assert dates(recorded, name).isdisjoint(dates(replayed, name))


def dates(history, agent):
    """What the agent told its model that today is."""
    first = next(request for request in history.of("model.requested") if request.agent == agent)
    found = set(re.findall(r"(?:current_date>|[Tt]oday's date(?: is|:) )([\w ,-]*\d)", told(history, first)))
    assert found
    return found


LOGINS = {
    "claude": (
        ".claude/settings.json",
        '{"env": {"ANTHROPIC_BASE_URL": "$PROVIDER/a/own", "ANTHROPIC_AUTH_TOKEN": "dummy"}}',
    ),
    "codex": (
        ".codex/config.toml",
        'model_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "$PROVIDER/a/own/v1"',
    ),
    "gemini": (".gemini/.env", "GEMINI_API_KEY=dummy\nGOOGLE_GEMINI_BASE_URL=$PROVIDER/a/own"),
    "opencode": (
        ".config/opencode/opencode.json",
        '{"provider": {"google": {"options": {"baseURL": "$PROVIDER/a/own/v1beta", "apiKey": "dummy"},'
        ' "models": {"antigravity-gemini-3-flash": {}}}}}',
    ),
}


@pytest.mark.parametrize("backend", CODING_AGENTS)
def test_under_direct_it_uses_the_login_in_the_users_home_and_the_gateway_sees_nothing(project, backend):
    file, text = LOGINS[backend]
    project.write("login.sh", f'mkdir -p "$(dirname ~/{file})"\ncat > ~/{file} <<END\n{text}\nEND\n')
    agent = {"backend": backend, "home": [file], "model": MODELS[backend]}
    if backend == "gemini":
        agent["settings"] = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    if backend == "opencode":
        agent |= {"model": "google/antigravity-gemini-3-flash", "env": {"npm_config_offline": "true"}}
    team = {"models": "direct", "agents": {"ann": agent}, "tasks": {"a": {}}, "rules": "tasks_completed"}
    project.write("team.yaml", json.dumps(team | {"terminals": True}))
    provider = with_provider(project, "sh login.sh && scrimmage run team.yaml --out direct --time-scale 3", backend)
    assert {event.agent for event in provider.of("model.replied")} == {"own"}
    assert not stored(project.path / "direct").of("model.requested")
    [cast] = project.path.glob("direct/**/ann.cast")
    assert "claim_task task_id: a" in cast.read_text()


@pytest.mark.slow
def test_a_model_that_opencode_does_not_know_is_named(project):
    agent = "{backend: opencode, model: no/such, env: {npm_config_offline: true}}"
    scenario = f"{{models: direct, agents: {{ann: {agent}}}, tasks: {{a: {{}}}}, rules: tasks_completed}}"
    assert "Model not found: no/such" in project.run(scenario, *SLOWLY, **pinned("opencode")).broken["setup"]


@pytest.mark.slow
def test_nine_at_once_leave_no_process_behind(project):
    done = project.run(
        EXAMPLES / "coding-agents/nine-agents.yaml", "--strict", *SLOWLY, **pinned("claude", "codex", "gemini")
    )
    assert done.code == 0, done
    assert len(done.history("three phases").of("turn.started")) == 21
    lives = done.history("all at once").of("process.started", "process.exited")
    assert [event.type for event in lives] == ["process.started"] * 9 + ["process.exited"] * 9
    homes = [process.info["environ"].get("HOME", "") for process in psutil.process_iter(["environ"], {})]
    assert not [home for home in homes if home.startswith(str(project.tmp))]


@pytest.mark.slow
def test_two_real_faults_of_opencode_are_caught_and_the_builtin_agent_has_neither(project):
    example = EXAMPLES / "coding-agents/opencode-faults.yaml"
    done = project.run(example, "--strict", *SLOWLY, **pinned("opencode"))
    assert done.code == 0, done
    sound = project.run(example.read_text().replace("backend: opencode", "backend: builtin"))
    assert [test["status"] for test in sound.tests.values()] == ["FAIL", "FAIL"]
    assert len(sound.history("forgets a tool that it ran").of("invoice.sent")) == 1
    assert len(sound.history("retries for ever").of("model.requested")) == 9


def test_a_subagent_that_is_declared_plays_its_own_script(project):
    subagents = {"critic": {"description": "Reviews", "prompt": "You are the critic.", "tools": ["Read"]}}
    delegation = SUBAGENTS["claude"] | {"args": SUBAGENTS["claude"]["args"] | {"subagent_type": "critic"}}
    scenario = {
        "run": ["claude", "-p", "Review it.", "--system-prompt", "You lead.", "--agents", json.dumps(subagents)],
        "agents": {"lead": {"match": "You lead."}, "critic": {"match": "You are the critic."}},
        "script": {"lead": [{"steps": [delegation, "Done."]}], "critic": "REJECT"},
        "expected": {"events": [{"type": "model.replied", "agent": "critic", "data": {"text": "REJECT"}}]},
    }
    done = project.run(json.dumps(scenario), "--strict", *SLOWLY, **pinned("claude"))
    assert done.code == 0, done
