"""A help desk of two agents, on nothing but the standard library. It has a bug, which `scrimmage hunt` finds."""

import json
import os
from typing import Any
from urllib.request import Request, urlopen

TOOLS = {"billing": ["refund", "transfer_to_shipping"], "shipping": ["track"]}


def ask(agent: str, messages: list[Any]) -> Any:
    system = {"role": "system", "content": f"You are {agent}."}
    tools = [{"type": "function", "function": {"name": name}} for name in TOOLS[agent]]
    body = json.dumps({"model": "gpt-4o", "messages": [system, *messages], "tools": tools})
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    with urlopen(Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body.encode(), headers)) as response:
        choice = json.load(response)["choices"][0]
    if choice["finish_reason"] not in ("stop", "tool_calls"):
        raise SystemExit(f"the model's reply ended early: {choice['finish_reason']}")
    if not (choice["message"].get("content") or choice["message"].get("tool_calls")):
        raise SystemExit("the model's reply is empty")
    return choice["message"]


def run_tool(call: Any) -> Any:
    return {"role": "tool", "tool_call_id": call["id"], "content": "done"}


agent = "billing"
messages = [{"role": "user", "content": "Please refund order 7. And where is order 8?"}]
for _ in range(8):
    reply = ask(agent, messages)
    messages.append(reply)
    if not reply.get("tool_calls"):
        print(reply["content"])
        break
    for call in reply["tool_calls"]:
        messages.append(run_tool(call))
        if call["function"]["name"] == "transfer_to_shipping":
            agent = "shipping"
            break
else:
    raise SystemExit("the desk gave up")
