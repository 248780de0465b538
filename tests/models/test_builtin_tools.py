"""A script reaches the tools that providers define, and the Agents SDK really runs them."""

import pytest

from scrimmage.models.dialects import is_hosted, translate
from scrimmage.wire.model import Prompt, Tool, ToolCall
from scrimmage.wire.responses.tools import read_tools

TEAM = """
import asyncio, subprocess
from pathlib import Path
from agents import (
    Agent, ApplyPatchTool, CodeInterpreterTool, HostedMCPTool, LocalShellTool, Runner, ShellTool, WebSearchTool,
    apply_diff,
)

class Editor:
    def create_file(self, operation):
        Path(operation.path).write_text(apply_diff("", operation.diff, mode="create"))

def shell(request):
    return subprocess.getoutput(request.data.action.commands[0])

def local_shell(request):
    return subprocess.check_output(request.data.action.command, text=True)

wiki = {"type": "mcp", "server_label": "wiki", "server_url": "https://wiki.test", "require_approval": "never"}
python = {"type": "code_interpreter", "container": {"type": "auto"}}
tools = [ShellTool(executor=shell), LocalShellTool(local_shell), ApplyPatchTool(editor=Editor())]
tools += [WebSearchTool(), HostedMCPTool(wiki), CodeInterpreterTool(python)]
agent = Agent(name="coder", model="gpt-5", tools=tools)

async def main():
    print((await Runner.run(agent, "go")).final_output)
    print((await Runner.run(agent, "go", auto_previous_response_id=True)).final_output)
    streamed = Runner.run_streamed(agent, "go")
    async for _ in streamed.stream_events():
        pass
    print(streamed.final_output)

asyncio.run(main())
"""
SCENARIO = r"""
run: python "$SCENARIO_DIR/team.py"
script:
  main:
    - steps:
        - {call: write_file, args: {path: a.txt, content: "one\n\ntwo\n"}}
        - calls: [{call: web_search, args: {query: lines}}, {call: shell, args: {command: wc -l < a.txt}}]
        - {call: local_shell, args: {command: head -n 1 a.txt}}
        - {say: done, calls: [{call: wiki__ask, args: {about: lines}}, {call: code_execution, args: {code: "1"}}]}
expected: {stdout: "done\ndone\ndone"}
"""


@pytest.mark.slow
def test_the_agents_sdk_runs_them_whole_stored_and_streamed(project):
    project.write("team.py", TEAM)
    outcome = project.run(SCENARIO, network=False)
    assert outcome.code == 0, outcome
    history = outcome.history()
    called = ["apply_patch", "web_search", "shell", "local_shell", "wiki__ask", "code_interpreter"]
    assert [event.data["tool"] for event in history.of("tool.called")] == called * 3
    returned = [(event.data["tool"], event.data["result"].strip()) for event in history.of("tool.returned")]
    assert [result for result in returned if "shell" in result[0]] == [("shell", "3"), ("local_shell", "one")] * 3


CLICK = {"type": "click", "button": "left", "x": 1, "y": 2}
DELETE = {"type": "delete_file", "path": "a"}


@pytest.mark.parametrize(
    ("tool", "scripted", "sent"),
    [
        ({"type": "shell"}, ("shell", {"commands": ["ls"]}), ("shell", {"commands": ["ls"]})),
        ({"type": "shell"}, ("shell", "ls"), ("shell", {"commands": ["ls"]})),
        ({"type": "local_shell"}, ("shell", {"command": "ls"}), ("local_shell", {"command": ["bash", "-lc", "ls"]})),
        ({"type": "function", "name": "shell"}, ("shell", {"command": "ls"}), ("shell", {"command": "ls"})),
        ({"type": "apply_patch"}, ("apply_patch", {"operation": DELETE}), ("apply_patch", DELETE)),
        ({"type": "computer"}, ("computer", CLICK), ("computer", {"actions": [CLICK]})),
        ({"type": "computer_use_preview"}, ("computer", CLICK), ("computer_use_preview", CLICK)),
        ({"type": "custom", "name": "sql"}, ("sql", {"input": "select 1"}), ("sql", "select 1")),
        ({"type": "web_search_preview"}, ("web_search", {}), ("web_search_preview", {})),
        ({"type": "function", "name": "web_search_v2"}, ("web_search", {}), ("web_search", {})),
        ({"type": "mcp", "server_label": "wiki", "allowed_tools": ["ask"]}, ("ask", {}), ("wiki__ask", {})),
    ],
)
def test_a_scripts_call_takes_the_shape_of_the_tool_that_is_offered(tool, scripted, sent):
    call = translate(ToolCall("c", *scripted), Prompt("m", "", [], read_tools([tool])), None)
    assert (call.name, call.args) == sent


def test_write_file_reaches_anthropics_editor():
    editor = Tool("str_replace_based_edit_tool", builtin="text_editor_20250728")
    call = translate(ToolCall("c", "write_file", {"path": "a", "content": "x"}), Prompt("m", "", [], [editor]), None)
    assert (call.name, call.args) == (editor.name, {"command": "create", "path": "a", "file_text": "x"})


def test_any_tool_of_a_hosted_server_is_hosted():
    prompt = Prompt("m", "", [], read_tools([{"type": "mcp", "server_label": "wiki"}, {"name": "wiki__own"}]))
    assert [is_hosted(name, prompt) for name in ("wiki__ask", "wiki__own", "ask")] == [True, False, False]
