"""Small teams, each with a flaw and a sound twin: `flawed_team.py TEAM [FLAW]`."""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from urllib.error import HTTPError
from urllib.request import Request, urlopen

FLAW = sys.argv[2] if len(sys.argv) > 2 else ""


def post(url, body, headers=()):
    request = Request(url, json.dumps(body).encode(), {"content-type": "application/json", **dict(headers)})
    try:
        with urlopen(request) as response:
            return json.load(response)
    except HTTPError as error:
        raise OSError(f"{error.code}: {error.read().decode()}") from None


def ask(agent, messages, tools=()):
    body = {"model": "gpt-4o", "messages": [{"role": "system", "content": f"You are the {agent}."}, *messages]}
    if tools:
        body["tools"] = [{"type": "function", "function": {"name": name, "parameters": {}}} for name in tools]
    return post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)["choices"][0]["message"]


def user(text):
    return {"role": "user", "content": text}


def work(agent, messages, tools=(), turns=100):
    for _ in range(turns):
        reply = ask(agent, messages, tools)
        messages.append(reply)
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            for _ in range(2 if FLAW == "runs_twice" else 1):
                result = tools[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    sys.exit("gave up")


def side_by_side(function, items):
    threads = [threading.Thread(target=function, args=(item,)) for item in items]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def pay(pounds):
    if pounds < 0:
        raise ValueError("a payment cannot be negative")
    with open("debug.log" if FLAW == "restarts_and_logs" else "ledger.txt", "a") as ledger:
        ledger.write(f"sent {pounds}\n")
    return "sent"


def order(item):
    headers = {} if FLAW else {"idempotency-key": item}
    for _ in range(2):
        try:
            return str(post("http://shop.test/orders", {"item": item}, headers))
        except OSError:
            continue


def search(words):
    return str(post("http://shop.test/search", {"words": words}))


def payer():
    messages = [user("Pay the supplier.")]
    for _ in range(2):
        try:
            return print(work("payer", messages, {"pay": pay, "order": order, "search": search}, 100 if FLAW else 3))
        except OSError:
            if FLAW.startswith("restarts"):
                del messages[1:]


def rework():
    payer()
    for _ in range(2):
        with suppress(OSError):
            work("clerk", [user("Check the books.")])
            break
    payer()


def delegator():
    def delegate():
        payer()
        return "done"

    work("clerk", [user("See to the bill.")], {"delegate": delegate})


def react():
    messages = [user("Pay the supplier.")]
    while True:
        try:
            reply = ask("payer", messages)
        except OSError:
            del messages[1 if FLAW else len(messages) :]
            continue
        if "Action Input:" not in reply["content"]:
            return print(reply["content"])
        messages += [reply, user("Observation: " + pay(int(reply["content"].rpartition(":")[2])))]


def clerk():
    reply = ask("clerk", [user("File the form.")], ["pay now" if FLAW == "names_badly" else "pay"])
    if FLAW == "needs_text":
        print(len(reply["content"]))
    if FLAW == "parses":
        print(json.loads(reply["content"]))
    if FLAW == "asks_twice":
        ask("clerk", [user("File the form.")], ["pay"])


def analyst():
    messages = []
    for quarter in (1, 2):
        messages.append(user(f"Study quarter {quarter}."))
        try:
            work("analyst", messages)
        except OSError:
            if FLAW:
                raise
            work("analyst", messages[-1:])


def research():
    notes = []
    for topic in ("weir", "water"):
        try:
            notes.append(work("researcher", [user(f"Study the {topic}.")]))
        except OSError as error:
            if FLAW.startswith("drops_all"):
                notes.clear()
            if FLAW in ("", "drops_all_and_tells"):
                print(f"a researcher failed: {error}", file=sys.stderr)
            if FLAW == "blames_the_topic":
                print("no such topic", file=sys.stderr)
    print(work("writer", [user("Write this up:\n" + "\n".join(notes))]))


def shop():
    shared = {"heard": []}

    def visit(customer):
        state = shared if FLAW == "shares" else {}
        messages = [user(f"I am {customer}.")]

        def basket():
            shared.setdefault("first", customer)
            return "basket of " + ("south" if FLAW == "always_shares" else state.setdefault("owner", customer))

        said = work("shop", messages, {"basket": basket})
        if FLAW == "overhears":
            shared["heard"].append(said)
            work("shop", [*messages, user(f"So far: {shared['heard'][0]}")])
        print(f"served {customer} at {time.time()}")

    side_by_side(visit, ["north", "south"])
    if FLAW == "first_wins":
        print("the prize goes to", shared["first"])


def waiter():
    done = threading.Event()
    if ask("waiter", [user("Serve.")])["content"] == "Served." or not FLAW:
        done.set()
    if FLAW == "sleeps":
        time.sleep(600)
    while FLAW == "is_throttled":
        for _ in range(120):
            time.sleep(0.1)
        ask("waiter", [user(f"Serve at {time.time()}.")])
    if FLAW == "listens":
        import socket

        socket.create_server(("127.0.0.1", 0)).accept()
    if FLAW == "beats":
        import asyncio

        async def beat():
            while True:
                await asyncio.sleep(0.2)

        async def main():
            beating = asyncio.create_task(beat())
            await asyncio.Event().wait()
            beating.cancel()

        asyncio.run(main())
    done.wait()


globals()[sys.argv[1]]()
