"""A team that does whatever the Python in $DO says, with these functions."""

import json
import os
import urllib.request


def log(type, agent=None, task=None, **fields):
    with open("events.jsonl", "a") as file:
        print(json.dumps({"type": type, "agent": agent, "task": task, **fields}), file=file)


def chat(name, messages, tools=()):
    body = {"model": "gpt-4o", "messages": [{"role": "system", "content": f"You are the {name}."}, *messages]}
    if tools:
        body["tools"] = [{"type": "function", "function": {"name": tool, "parameters": {}}} for tool in tools]
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json.dumps(body).encode())
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def ask(name, text="go", tools=()):
    return chat(name, [{"role": "user", "content": text}], tools)["content"]


def work(name, text="go", tools=("shell", "deploy"), result="ok"):
    """One conversation, in which every tool gives this result."""
    messages = [{"role": "user", "content": text}]
    while calls := (reply := chat(name, messages, tools)).get("tool_calls"):
        messages += [reply, *({"role": "tool", "tool_call_id": call["id"], "content": result} for call in calls)]
    return reply["content"]


if __name__ == "__main__":
    exec(os.environ["DO"])
