"""Neutral tool names and lanes, on requests in the shapes that the coding agents send."""

import json
import subprocess

import pytest

from scrimmage.gateway.dialects import translate
from scrimmage.wire.model import Prompt, Tool, ToolCall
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
        ("codex", ("shell", {"command": "ls"}), ("exec_command", {"cmd": "ls"})),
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
