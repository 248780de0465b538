"""A planner, builders that work in parallel, and a reviewer, on LangGraph with Anthropic's client."""

import json
import operator
from pathlib import Path
from typing import Annotated, TypedDict

from anthropic import Anthropic
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

client = Anthropic()
TEXT = {"type": "string"}
WRITE_FILE = {"name": "write_file", "input_schema": {"type": "object", "properties": {"path": TEXT, "content": TEXT}}}


class State(TypedDict):
    plan: dict[str, list[str]]
    built: Annotated[list[str], operator.add]
    done: list[str]


def ask(system, prompt, tools=()):
    messages = [{"role": "user", "content": prompt}]
    while True:
        reply = client.messages.create(
            model="claude-sonnet-4-6", max_tokens=1024, system=system, messages=messages, tools=list(tools)
        )
        if reply.stop_reason != "tool_use":
            return reply.content[-1].text
        results = []
        for call in (block for block in reply.content if block.type == "tool_use"):
            Path(call.input["path"]).write_text(call.input["content"])
            results.append({"type": "tool_result", "tool_use_id": call.id, "content": "written"})
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


def say(line):
    print(f"{line}\n", end="")  # One write, so that parallel builders do not mix their lines.


def plan(state):
    return {"plan": json.loads(ask("You are the planner.", "Plan a calculator."))}


def dispatch(state):
    done = set(state["done"])
    ready = [task for task, needs in state["plan"].items() if task not in done and done >= set(needs)]
    return [Send("build", {"task": task, "builder": f"builder-{n}"}) for n, task in enumerate(ready[:2], 1)] or END


def build(job):
    say(f"{job['builder']} starts {job['task']}")
    ask(f"You are {job['builder']}.", f"Build {job['task']}.", [WRITE_FILE])
    say(f"{job['builder']} submits {job['task']}")
    return {"built": [job["task"]]}


def review(state):
    done = list(state["done"])
    for task in sorted(set(state["built"]) - set(done)):
        approved = ask("You are the reviewer.", f"Review {task}.").startswith("APPROVE")
        say(f"reviewer {'approves' if approved else 'rejects'} {task}")
        done += [task] * approved
    return {"done": done}


graph = StateGraph(State).add_node(plan).add_node(build).add_node(review)
graph.add_edge(START, "plan").add_conditional_edges("plan", dispatch)
graph.add_edge("build", "review").add_conditional_edges("review", dispatch)
graph.compile().invoke({"built": [], "done": []})
print("DONE")
