"""A help desk of two agents, with a tool loop of its own. Each argument plants a bug.

scrimmage hunt -- python desk.py drops-results
"""

import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path

BUGS = set(sys.argv[1:])
MOST_TURNS = 10**6 if "no-limit" in BUGS else 8


def tool(name, description, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


TOOLS = {
    "billing": [
        tool("refund", "Pay an order back.", order={"type": "integer"}, how={"enum": ["card", "voucher"]}),
        tool("transfer_to_shipping", "Hand the customer over to shipping."),
    ],
    "shipping": [tool("track", "Say where a parcel is.", order={"type": "integer"})],
}


def ask(agent, messages):
    system = {"role": "system", "content": f"You are {agent}."}
    body = json.dumps({"model": "gpt-4o", "messages": [system, *messages], "tools": TOOLS[agent]}).encode()
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    with urllib.request.urlopen(urllib.request.Request(url, body, {"content-type": "application/json"})) as response:
        choice = json.load(response)["choices"][0]
    if choice["finish_reason"] not in ("stop", "tool_calls") or not any(
        map(choice["message"].get, ("content", "tool_calls"))
    ):
        sys.exit(f"the model gave no whole reply ({choice['finish_reason']})")
    return choice["message"]


def refund(order, how):
    fees = {"card": 1} if "no-vouchers" in BUGS else {"card": 1, "voucher": 0}
    with Path("ledger.txt").open("a") as ledger:
        ledger.write(f"refunded order {order}\n")
    return {"order": order, "how": how, "fee": fees.get(how)}


def result_of(call):
    name = call["function"]["name"]
    try:
        if name == "refund":
            paid = refund(**json.loads(call["function"]["arguments"]))
        else:
            return "on its way" if name == "track" else "done"
    except (TypeError, ValueError) as error:
        return f"Error: {error}"
    return f"refunded, less {paid['fee'] * 100} pence"


def serve(question):
    agent = "billing"
    messages = [{"role": "user", "content": question}]
    for _ in range(MOST_TURNS):
        reply = ask(agent, messages)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result_of(call)})
            if call["function"]["name"] == "transfer_to_shipping":
                agent = "shipping"
                if "drops-results" in BUGS:
                    break
    sys.exit("the desk gave up")


try:
    print(serve("Please refund order 7. And where is order 8?"))
except urllib.error.HTTPError as error:
    if "starts-over" not in BUGS:
        raise
    print(f"{error}, so once more:", serve("Please refund order 7. And where is order 8?"))
