"""An agent of your own for `backend: command`. It is started for each turn, with the prompt on stdin."""

import json
import os
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from scrimmage.agent import Agent, AgentError, Tool, ToolError, workspace_tools


def board(path, args=None):
    headers = {"Authorization": f"Bearer {os.environ['SCRIMMAGE_TOKEN']}", "Content-Type": "application/json"}
    body = None if args is None else json.dumps(args).encode()
    try:
        with urlopen(Request(os.environ["SCRIMMAGE_BOARD"] + path, body, headers)) as response:
            return json.load(response)
    except HTTPError as refusal:
        raise ToolError(refusal.read().decode()) from None


def board_tool(tool):
    name = tool["name"]
    return Tool(name, lambda args: board(f"/tools/{name}", args), tool["description"], tool["input_schema"])


agent = Agent(
    os.environ.get("SCRIMMAGE_MODEL", "any"),
    system=os.environ["SCRIMMAGE_SYSTEM_PROMPT"],
    tools=[*map(board_tool, board("/tools")["tools"]), *workspace_tools(".")],
)
memory = Path.home() / "conversation.json"  # HOME is this agent's own, and lasts for the run.
if memory.exists():
    agent.restore(json.loads(memory.read_text()))
try:
    print(agent.send(sys.stdin.read()).text)
except AgentError as error:
    sys.exit(str(error))
finally:
    memory.write_text(json.dumps(agent.export()))
