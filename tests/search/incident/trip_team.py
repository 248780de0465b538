"""Plans a trip, and writes OpenInference spans to $TRACE_FILE. It starts quickly, since it imports no framework."""

import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from uuid import uuid4

KEY = os.environ["TRIP_API_KEY"]
BOTH_SCOUTS = threading.Barrier(2)


@contextmanager
def span(kind, parent=None, **attributes):
    made = {"trace_id": "1", "span_id": uuid4().hex[:16], "parent_id": parent, "start_time": time.time_ns()}
    made["attributes"] = {"openinference.span.kind": kind, **attributes}
    try:
        yield made
    except Exception as error:
        made["status"] = {"code": "ERROR", "message": f"{type(error).__name__}: {error}"}
        raise
    finally:
        with open(os.environ.get("TRACE_FILE", os.devnull), "a") as file:
            file.write(json.dumps(made | {"end_time": time.time_ns()}) + "\n")


def ask(messages, parent, model):
    about = {"llm.model_name": model, "llm.input_messages": [{"message": message} for message in messages]}
    with span("LLM", parent, **about) as made:
        if "--together" in sys.argv and "scout" in messages[0]["content"]:
            BOTH_SCOUTS.wait()
        tools = [{"type": "function", "function": {"name": name}} for name in TOOLS]
        body = json.dumps({"model": model, "messages": messages, "tools": tools}).encode()
        answer = json.load(urlopen(Request(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body)))
        [choice] = answer["choices"]
        made["attributes"] |= {
            "llm.output_messages": [{"message": choice["message"]}],
            "llm.finish_reason": choice["finish_reason"],
            "llm.token_count.prompt": answer["usage"]["prompt_tokens"],
        }
        if answer["usage"]["prompt_tokens"] > 10_000:
            sys.exit("the conversation is too long")
        return choice["message"]


def weather(city):
    now = json.load(urlopen(f"https://weather.test/now?city={city}&api_key={KEY}")).get("now", {})
    return f"{city}: {now.get('degrees')} C, {now.get('sky', '').lower()}"


TOOLS = {"weather": weather, "hotels": lambda city: urlopen(f"https://hotels.test/in/{city}").read().decode()}


def work(name, task, parent):
    messages = [{"role": "system", "content": f"You are the {name}."}, {"role": "user", "content": task}]
    with span("AGENT", parent, **{"agent.name": name.title()}) as agent:
        while True:
            try:
                reply = ask(messages, agent["span_id"], "large")
            except HTTPError:
                reply = ask(messages, agent["span_id"], "small")
            if not reply.get("tool_calls"):
                return reply["content"]
            messages.append(reply)
            for call in reply["tool_calls"]:
                name, args = call["function"]["name"], call["function"]["arguments"]
                with span("TOOL", agent["span_id"], **{"tool.name": name, "input.value": args}):
                    result = TOOLS[name](**json.loads(args))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


with span("CHAIN") as trip, ThreadPoolExecutor(2 if "--together" in sys.argv else 1) as pool:
    wishes = input().split(" and ") if "--together" in sys.argv else [input()]
    looks = [pool.submit(work, "scout", wish, trip["span_id"]) for wish in wishes]
    notes = [look.result() for look in as_completed(looks)]
    assert len(notes) == 1 or "Oslo" in notes[0], "the days are swapped"
    print(json.loads(work("writer", " ".join(notes), trip["span_id"]))["plan"])
