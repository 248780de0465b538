"""One member of the team: `python agent.py NAME`. It answers each envelope in its mailbox with its model and tools."""

import inspect
import json
import os
import sys
import time
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

from bus import Bus
from context import Context
from tools import Tools


def describe(name, tool):
    parameters = {parameter: {} for parameter in list(inspect.signature(tool).parameters)[1:]}
    schema = {"type": "object", "properties": parameters, "required": list(parameters)}
    return {"type": "function", "function": {"name": name, "description": tool.__doc__, "parameters": schema}}


OFFERED = {name: describe(name, tool) for name, tool in vars(Tools).items() if not name.startswith("_")}


def ask(name, messages):
    url = urlsplit(os.environ["OPENAI_BASE_URL"])
    messages = [{"role": "system", "content": f"You are {name}."}, *messages]
    body = json.dumps({"model": "gpt-5.5", "messages": messages, "tools": list(OFFERED.values())})
    connection = (HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc)
    headers = {"content-type": "application/json", "authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    connection.request("POST", f"{url.path}/chat/completions", body, headers)
    return json.load(connection.getresponse())["choices"][0]["message"]


def use(tools, function):
    try:
        result = getattr(tools, OFFERED[function["name"]]["function"]["name"])(**json.loads(function["arguments"]))
    except (OSError, KeyError, TypeError, ValueError) as error:
        result = {"success": False, "error": str(error)}
    return result if isinstance(result, str) else json.dumps(result)


def answer(name, text, context, tools):
    """The reply, and the names of the tools that it took."""
    used = []
    context.begin(text)
    while True:
        context.add(reply := ask(name, context.messages))
        if not reply.get("tool_calls"):
            context.end()
            return reply["content"], used
        for call in reply["tool_calls"]:
            used.append(call["function"]["name"])
            context.add_result(call, use(tools, call["function"]))


def log_turn(name, context, tools, used):
    state = {"prp_state": tools.state, "exhaustion_mode": tools.exhaustion_mode, "quality_score": context.quality}
    with open(f"{name}.jsonl", "a") as log:
        print(
            json.dumps({"timestamp": time.time(), "event_type": "turn", "state": state, "tool_calls": used}), file=log
        )


def main(name):
    bus = Bus(name)
    context, tools = Context(bus), Tools(bus)
    bus.emit("agent.joined")
    print("listening", flush=True)
    while True:
        envelope = bus.receive()
        task = json.loads(envelope.get("payload", "{}")).get("task")
        reply, used = answer(name, envelope["message"], context, tools)
        if os.environ.get("TIME_TRAVEL"):
            log_turn(name, context, tools, used)
        if name == "reviewer" and reply == "APPROVED":
            bus.emit("review.approved", task=task)
        bus.send(envelope["sender"], reply, task=task)


if __name__ == "__main__":
    main(sys.argv[1])
