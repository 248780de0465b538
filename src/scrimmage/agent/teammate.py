"""The built-in agent as one process of a roster.

Each line of stdin is JSON: first an `Assignment`, then a prompt for each turn. Each line of stdout is an event.
"""

import gc
import json
import sys
import warnings
from typing import Annotated, Any
from urllib.parse import quote

import msgspec
from msgspec import Meta, Struct

from scrimmage.agent import Agent, AgentError, Budget, Tool, ToolError, skill_tools, workspace_tools
from scrimmage.agent.json_api import JsonApi
from scrimmage.http_client.direct import FAILURES

_Positive = Annotated[int, Meta(gt=0)]


class Settings(Struct, forbid_unknown_fields=True):
    """What a scenario's `settings` may say."""

    context_tokens: _Positive = Budget().context_tokens
    tool_output_chars: _Positive = Budget().tool_output_chars
    max_steps: _Positive = 100
    retries: Annotated[int, Meta(ge=0)] = 2


class Assignment(Struct):
    model: str
    system: str
    board_url: str
    token: str
    skills: list[str]
    settings: Settings
    sandboxed: bool


def board_tools(url: str, token: str) -> list[Tool]:
    board = JsonApi(url, token, timeout=None)  # A fault may hold a call for as long as it likes.

    def call(path: str, body: Any = None) -> str:
        try:
            with board.request(path, body) as response:
                text = response.read().decode(errors="replace")
        except FAILURES as error:
            raise ToolError(f"the board did not answer: {error}") from None
        if response.status >= 400:
            raise ToolError(text)
        return text

    def tool(listed: dict[str, Any]) -> Tool:
        path = f"/tools/{quote(listed['name'], safe='')}"
        return Tool(listed["name"], lambda args: call(path, args), listed["description"], listed["input_schema"])

    return [tool(listed) for listed in json.loads(call("/tools"))["tools"]]


def tell(type: str, data: dict[str, Any]) -> None:
    print(json.dumps({"type": type, "data": data}), flush=True)


def main() -> None:
    gc.freeze()  # What the imports made lives to the end, and sweeping it there would cost each agent some ms.
    gc.set_threshold(50_000)  # Each request copies the conversation, which would set off a collection.
    warnings.showwarning = lambda message, *_: tell("observed.warning", {"message": str(message)})
    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=Assignment)
    settings = job.settings
    if job.sandboxed:  # The shell cannot make a sandbox inside the run's, and needs none.
        warnings.filterwarnings("ignore", "bubblewrap")
    try:
        skills = skill_tools(*job.skills) if job.skills else []
        agent = Agent(
            job.model,
            system=job.system,
            tools=[*board_tools(job.board_url, job.token), *workspace_tools("."), *skills],
            budget=Budget(settings.context_tokens, settings.tool_output_chars),
            max_steps=settings.max_steps,
            retries=settings.retries,
            on_event=tell,
        )
    except (AgentError, ToolError) as error:
        return tell("failed", {"text": str(error)})
    tell("done", {"text": ""})
    for line in sys.stdin.buffer:
        try:
            tell("done", {"text": agent.send(json.loads(line)).text})
        except AgentError as error:
            tell("failed", {"text": str(error), "status": error.status})


if __name__ == "__main__":
    main()
