"""A planner, two builders and a reviewer, on nothing but the standard library. It knows nothing of Scrimmage.

TEAM_BUG plants a bug: early_start, double_claim, self_review, skip_review or drop_last.
"""

import json
import os
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

BUG = os.environ.get("TEAM_BUG")
BUILDERS = ["builder-1", "builder-2"]
ATTEMPTS = 5
TEXT = {"type": "string"}
WRITE_FILE = {"name": "write_file", "parameters": {"type": "object", "properties": {"path": TEXT, "content": TEXT}}}


def log(event: str, agent: str, task: str) -> None:
    with open("events.jsonl", "a") as file:
        file.write(json.dumps({"event": event, "agent": agent, "task_id": task}) + "\n")


def ask(agent: str, prompt: str) -> str:
    """One conversation with the model, running its tool calls until it answers in text."""
    messages: list[Any] = [{"role": "system", "content": f"You are {agent}."}, {"role": "user", "content": prompt}]
    while True:
        body = {"model": "gpt-4o-mini", "messages": messages, "tools": [{"type": "function", "function": WRITE_FILE}]}
        headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
        url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
        with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
            reply = json.load(response)["choices"][0]["message"]
        if not reply.get("tool_calls"):
            return str(reply["content"])
        messages.append(reply)
        for call in reply["tool_calls"]:
            args = json.loads(call["function"]["arguments"])
            Path(args["path"]).write_text(args["content"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": "written"})


def build(builder: str, task: str) -> bool:
    """Builds and reworks a task until it is approved, or the attempts run out."""
    for attempt in range(ATTEMPTS):
        if attempt:
            log("build_started", builder, task)
        ask(builder, f"BUILD {task}")
        log("built", builder, task)
        reviewer = builder if BUG == "self_review" else "reviewer"
        if BUG != "skip_review":
            if not ask(reviewer, f"REVIEW {task}").startswith("APPROVE"):
                log("rejected", reviewer, task)
                continue
            log("approved", reviewer, task)
        log("merged", "planner", task)
        return True
    return False


def main() -> int:
    plan: dict[str, list[str]] = json.loads(ask("planner", "PLAN a calculator"))
    if BUG == "drop_last":
        plan.popitem()
    done: list[str] = []
    while ready := [task for task, needs in plan.items() if task not in done and set(needs) <= set(done)]:
        if BUG == "early_start" and not done:
            ready = list(plan)[::-1]
        if BUG == "double_claim" and len(ready) == 1:
            ready *= 2
        tasks = ready[: len(BUILDERS)]
        for builder, task in zip(BUILDERS, tasks, strict=False):
            log("build_started", builder, task)
        with ThreadPoolExecutor() as pool:
            if not all(list(pool.map(build, BUILDERS, tasks))):
                print("FAILED")
                return 1
        done += tasks
    print("DONE")
    return 0


if __name__ == "__main__":
    sys.exit(main())
