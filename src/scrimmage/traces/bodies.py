"""The provider's own request and response, which OpenInference keeps beside what it makes of them.

They are whole where the rest is not: a span holds 128 attributes by default, and each message takes several.
"""

from contextlib import suppress

from scrimmage.text.encoding import encode
from scrimmage.text.json_text import json_in
from scrimmage.traces.attributes import first
from scrimmage.traces.spans import Span
from scrimmage.wire.model import Prompt, Reply
from scrimmage.wire.protocols import named, read_prompt, understand
from scrimmage.wire.reading import MALFORMED


def sent_prompt(span: Span) -> Prompt | None:
    body = json_in(first(span.attributes, "input.value"))
    turns = first(body, "messages", "input")
    if not (isinstance(turns, list) and turns and isinstance(turns[0], dict)):
        return None
    protocol = "responses"
    if "messages" in body:
        protocol = "messages" if first(span.attributes, "llm.system") == "anthropic" else "chat"
    with suppress(*MALFORMED):
        return read_prompt(named(protocol), encode({"model": ""} | body), "")
    return None


def received_reply(span: Span) -> Reply | None:
    body = json_in(first(span.attributes, "output.value"))
    protocols = {"choices": "chat", "stop_reason": "messages", "parallel_tool_calls": "responses"}
    for sign, protocol in protocols.items():
        if isinstance(body, dict) and sign in body:
            reply = understand(named(protocol), 200, encode(body))
            return reply if isinstance(reply, Reply) else None
    return None
