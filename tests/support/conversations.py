"""Small requests in each protocol's own words."""

from typing import NamedTuple

from scrimmage.wire.signatures import sign

CLOSED = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"], "additionalProperties": False}


class Asked(NamedTuple):
    protocol: str
    path: str
    body: dict
    headers: dict | None = None


def said(role, content, **more):
    return {"role": role, "content": content, **more}


USER = said("user", "hi")


def chat(*messages, model="gpt-4o", **fields):
    return Asked("chat", "/v1/chat/completions", {"model": model, "messages": list(messages or [USER]), **fields})


def chat_calls(*ids, name="look", **more):
    calls = [{"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}} for id in ids]
    calls[0] |= more
    return said("assistant", None, tool_calls=calls)


def chat_result(id):
    return said("tool", "ok", tool_call_id=id)


def chat_tool(name="look", **more):
    return {"type": "function", "function": {"name": name, "parameters": CLOSED, **more}}


def responses(*items, model="gpt-5", **fields):
    return Asked("responses", "/v1/responses", {"model": model, "input": list(items or [USER]), **fields})


def function_call(call_id, name="look", **more):
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": "{}", **more}


def output(call_id):
    return {"type": "function_call_output", "call_id": call_id, "output": "ok"}


def reasoning(id="rs_7", **more):
    return {"type": "reasoning", "id": id, "summary": [], **more}


def function(name="look", **more):
    return {"type": "function", "name": name, "parameters": CLOSED, **more}


def claude(*messages, model="claude-sonnet-4-5", headers=None, **fields):
    body = {"model": model, "max_tokens": 2048, "messages": list(messages or [USER]), **fields}
    return Asked("messages", "/v1/messages", body, headers)


def text(words, **more):
    return {"type": "text", "text": words, **more}


def use(id):
    return {"type": "tool_use", "id": id, "name": "look", "input": {}}


def result(id):
    return {"type": "tool_result", "tool_use_id": id, "content": "ok"}


def thought(words="hm", signature=None):
    return {"type": "thinking", "thinking": words, "signature": signature or sign(words)}


def from_claude(*blocks):
    return said("assistant", list(blocks))


def to_claude(*blocks):
    return said("user", list(blocks))


def claude_tool(name="look", schema=CLOSED, **more):
    return {"name": name, "input_schema": schema, **more}


def converse(*messages, model="us.anthropic.claude-sonnet-4-5-20250929-v1%3A0", tools=True, **fields):
    body = {"messages": list(messages), **fields}
    if tools:
        body["toolConfig"] = {"tools": [{"toolSpec": {"name": "look", "inputSchema": {"json": CLOSED}}}]}
    return Asked("converse", f"/model/{model}/converse", body)


def gemini(*contents, model="gemini-2.5-flash", vertex=False, **fields):
    prefix = "/v1beta1/projects/p/locations/l/publishers/google" if vertex else "/v1beta"
    body = {"contents": list(contents or [to_gemini(HI)]), **fields}
    return Asked("gemini", f"{prefix}/models/{model}:generateContent", body)


HI = {"text": "hi"}
CALL = {"functionCall": {"name": "look", "args": {}}}
SIGNED = CALL | {"thoughtSignature": sign("look")}
RESPONSE = {"functionResponse": {"name": "look", "response": {"output": "ok"}}}


def to_gemini(*parts):
    return {"role": "user", "parts": list(parts)}


def from_gemini(*parts):
    return {"role": "model", "parts": list(parts)}
