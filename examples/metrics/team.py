"""A builder offers work until a reviewer accepts it. It uses only the standard library."""

import json
import os
import sys
from pathlib import Path
from urllib.request import Request, urlopen

GOAL = "Write median(values) in stats.py, for lists of odd and even length, and test it in test_stats.py."
WRITE_FILE = {
    "name": "write_file",
    "parameters": {"type": "object", "properties": {"path": {"type": "string"}, "content": {"type": "string"}}},
}


def ask(agent, text, tools=()):
    messages = [{"role": "system", "content": f"You are the {agent}."}, {"role": "user", "content": text}]
    while True:
        body = {"model": "gpt-4o", "messages": messages}
        if tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in tools]
        headers = {"content-type": "application/json", "authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
        request = Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", json.dumps(body).encode(), headers)
        with urlopen(request) as response:
            reply = json.load(response)["choices"][0]["message"]
        if not reply.get("tool_calls"):
            return reply["content"]
        messages.append(reply)
        for call in reply["tool_calls"]:
            args = json.loads(call["function"]["arguments"])
            Path(args["path"]).write_text(args["content"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": "written"})


def log(type, agent, **data):
    with open("events.jsonl", "a") as file:
        print(json.dumps({"type": type, "agent": agent, "task": "median", **data}), file=file)


def main():
    feedback = ""
    for attempt in range(1, 6):
        log("task.started", "builder")
        summary = ask("builder", f"Attempt {attempt}. {GOAL} {feedback}", [WRITE_FILE])
        log("task.submitted", "builder", summary=summary)
        review = json.loads(ask("reviewer", f"Attempt {attempt}. {GOAL} The builder says: {summary}"))
        if review.pop("accept"):
            log("review.approved", "reviewer", **review)
            log("task.completed", "builder")
            return 0
        log("review.rejected", "reviewer", **review)
        feedback = review["feedback"]
    return 1


sys.exit(main())
