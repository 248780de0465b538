"""Neutral tool names and lanes, on requests in the shapes that the coding agents send."""

import json
import os
import subprocess

import pytest

from scrimmage.models.dialects import translate
from scrimmage.wire import messages
from scrimmage.wire.model import Prompt, Tool, ToolCall
from tests.support import ROOT
from tests.support.gateway import serving

OFFERS = {
    "claude": ["Bash", "Write", "mcp__other__claim_task", "mcp__board__claim_task"],
    "gemini": ["run_shell_command", "write_file", "mcp_board_claim_task"],
    "opencode": ["bash", "write", "board_claim_task"],
    "codex": ["exec"],
    None: ["shell", "write_file", "reclaim_task", "safe_claim_task"],
}
FILE = {"path": "a.txt", "content": "x"}


def translated(client, name, args):
    prompt = Prompt("m", "", [], [Tool(name) for name in OFFERS[client]])
    return translate(ToolCall("1", name, args), prompt, client)


@pytest.mark.parametrize(
    ("client", "neutral", "own"),
    [
        ("claude", ("claim_task", {}), ("mcp__board__claim_task", {})),
        ("claude", ("approve", {}), ("mcp__board__approve", {})),
        ("claude", ("shell", {"command": "ls"}), ("Bash", {"command": "ls"})),
        ("claude", ("write_file", FILE), ("Write", {"file_path": "a.txt", "content": "x"})),
        ("gemini", ("claim_task", {}), ("mcp_board_claim_task", {})),
        ("gemini", ("shell", {"command": "ls"}), ("run_shell_command", {"command": "ls"})),
        ("gemini", ("write_file", FILE), ("write_file", {"file_path": "a.txt", "content": "x"})),
        ("opencode", ("claim_task", {}), ("board_claim_task", {})),
        ("opencode", ("write_file", FILE), ("write", {"filePath": "a.txt", "content": "x"})),
        ("codex", ("claim_task", {}), ("mcp__board__claim_task", {})),
        ("codex", ("shell", {"command": "ls"}), ("exec_command", {"cmd": "ls", "yield_time_ms": 30000})),
        (None, ("write_file", FILE), ("write_file", FILE)),
        (None, ("claim_task", {}), ("claim_task", {})),
    ],
)
def test_a_neutral_name_becomes_what_the_request_offers(client, neutral, own):
    call = translated(client, *neutral)
    assert (call.name, call.args) == own


@pytest.mark.parametrize("content", ["", "no newline", "'\"$(touch owned)` %s \\n\nEOF\n"])
def test_with_no_tool_for_files_the_shell_writes_exactly_the_content(tmp_path, content):
    call = translated("codex", "write_file", {"path": "-new dir/it's.txt", "content": content})
    subprocess.run(["sh", "-c", call.args["cmd"]], cwd=tmp_path, check=True)
    assert [(file.name, file.read_text()) for file in tmp_path.rglob("*") if file.is_file()] == [("it's.txt", content)]


def test_codex_gets_a_namespace_and_its_context_is_not_user_text(tmp_path):
    with serving(tmp_path, "main: [{when: {exact: Do T1}, steps: [{call: claim_task}, done]}]") as gateway:
        items = [
            {"type": "additional_tools", "tools": [{"type": "custom", "name": "exec"}]},
            {"role": "user", "content": "Do T1"},
            {"role": "user", "content": "<environment_context>today</environment_context>"},
        ]
        headers = {"user-agent": "codex_exec/1"}
        [call] = json.loads(gateway.send("/v1/responses", {"input": items}, headers).data)["output"]
        assert (call["namespace"], call["name"]) == ("mcp__board", "claim_task")
        items += [call, {"type": "function_call_output", "call_id": call["call_id"], "output": "ok"}]
        assert b'"done"' in gateway.send("/v1/responses", {"input": items}, headers).data
        assert [(c["tool"], c["offered"]) for c in gateway.data("tool.called")] == [("mcp__board__claim_task", True)]


def test_side_calls_and_subagents_take_nothing_from_the_main_script(tmp_path):
    script = "main: [{times: 1, steps: [first]}, {lane: subagent, when: explore, steps: [explored]}, later]"
    tools = [{"type": "function", "function": {"name": "bash"}}]
    own = {"user-agent": "opencode/1"}
    child = own | {"x-parent-session-id": "s"}
    shape = {"json_schema": {"schema": {"properties": {"score": {"type": "INTEGER"}, "kind": {"enum": ["a"]}}}}}
    with serving(tmp_path, script) as gateway:
        assert gateway.say({"role": "system", "content": "You are a title generator"}, "x", headers=own) == "Done."
        assert json.loads(gateway.say("x", headers=own, response_format=shape)) == {"score": 1, "kind": "a"}
        assert gateway.say("explore", headers=child, tools=tools) == "explored"
        assert gateway.say("other", headers=child, tools=tools) == "Done."
        assert gateway.say("x", headers=own, tools=tools) == "first"
        assert gateway.say("summarise", headers=own) == "Done."
        assert gateway.say("a plain client needs no tools") == "later"
        lanes = [request["lane"] for request in gateway.data("model.requested")]
        assert lanes == ["side", "side", "subagent", "subagent", "main", "side", "main"]


def test_claude_codes_reminders_are_neither_user_text_nor_part_of_a_result():
    reminder = "<system-reminder>9 tokens left</system-reminder>"
    result = {"type": "tool_result", "tool_use_id": "1", "content": f"ok\n\n{reminder}"}
    turns = [[{"text": reminder}, {"text": "Do T1"}], [result, {"text": reminder}]]
    prompt = messages.read_prompt(
        json.dumps({"messages": [{"role": "user", "content": t} for t in turns]}).encode(), ""
    )
    assert [(turn.role, turn.text) for turn in prompt.messages if turn.text != reminder] == [
        ("user", "Do T1"),
        ("tool", "ok"),
    ]


DELEGATE = {
    "claude": {"call": "Agent", "args": {"description": "look", "prompt": "Look around"}},
    "codex": {"call": "multi_agent_v1__spawn_agent", "args": {"message": "Look around"}},
    "gemini": {"call": "invoke_agent", "args": {"agent_name": "generalist", "prompt": "Look around"}},
    "opencode": {"call": "task", "args": {"description": "look", "prompt": "Look around", "subagent_type": "general"}},
}


@pytest.mark.slow
@pytest.mark.parametrize("backend", DELEGATE)
def test_a_real_subagent_has_a_lane_of_its_own(project, backend):
    programs = ROOT / ".tools/agents/node_modules/.bin"
    if not (programs / backend).exists():
        pytest.skip(f"{backend} is not installed in {programs}")
    content = "print(\"a\\nb\", '$HOME')"
    write = {"call": "write_file", "args": {"path": "child.py", "content": content}}
    steps = [
        {"call": "claim_task", "args": {"task_id": "t"}},
        DELEGATE[backend],
        {"call": "shell", "args": {"command": "until [ -s child.py ]; do sleep 0.1; done"}},
        {"call": "submit_task", "args": {"task_id": "t", "summary": "done"}},
        "over",
    ]
    scenario = {
        "agents": {"a": {"role": "builder", "backend": backend, **({"model": "mock"} if backend == "codex" else {})}},
        "tasks": {"t": {}},
        "script": {"a": [{"times": 1, "steps": steps}, "idle", {"lane": "subagent", "steps": [write]}]},
        "rules": ["tasks_completed"],
    }
    env = {"PATH": os.pathsep.join([str(programs), project.env["PATH"]])}
    outcome = project.run(json.dumps(scenario), "--keep", env=env, network=False)
    assert outcome.test["status"] == "PASS", outcome
    assert (outcome.dir() / "workspace/child.py").read_text() == content
    assert {"main", "subagent"} <= {request.data["lane"] for request in outcome.history().of("model.requested")}
