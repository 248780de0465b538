"""What Anthropic refuses in the conversation of a Messages request."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from scrimmage.refusals.anthropic import BOOK, DOCS, rule
from scrimmage.refusals.claude import NO_PREFILL, from_version, signature_flaw
from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.refusals.rounds import holder
from scrimmage.wire.signatures import is_intact, sign

__all__ = ["BOOK"]

_ID = re.compile(r"[a-zA-Z0-9_-]+")
_THOUGHTS = ("thinking", "redacted_thinking")
_NO_RESULT = (
    "messages.{place}: `tool_use` ids were found without `tool_result` blocks immediately after: {ids}. "
    "Each `tool_use` block must have a corresponding `tool_result` block in the next message."
)


def _blocks(message: Any) -> list[Any]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _of_type(kind: str, message: Any) -> Iterator[tuple[int, Any]]:
    return ((number, block) for number, block in enumerate(_blocks(message)) if block["type"] == kind)


def _result_number(request: ModelRequest, place: int, id: str) -> int:
    """The last block of this message that answers the call."""
    results = _of_type("tool_result", request.turns[place].json)
    return max(number for number, block in results if (block["tool_use_id"] or "") == id)


def _is_prefill(request: ModelRequest, place: int) -> bool:
    return request.is_last(place) and request.turns[place].role == "assistant"


# Calls and results.


@rule("turns", "https://github.com/anthropics/claude-code/issues/18947")
def result_without_call(request: ModelRequest) -> Objection | None:
    """A tool's result is not of a call in the assistant's turn before it."""
    for round in request.uneven_rounds:
        for id in round.unasked:
            place = holder(request.turns, round.answered_in, id)
            number = _result_number(request, place, id)
            message = (
                f"messages.{place}.content.{number}: unexpected `tool_use_id` found in `tool_result` blocks: {id}. "
                "Each `tool_result` block must have a corresponding `tool_use` block in the previous message."
            )
            return Objection(message, turns=[place, *round.asked_in], calls=[id])
    return None


@rule("turns", "https://github.com/anthropics/claude-code/issues/8612")
def call_without_result(request: ModelRequest) -> Objection | None:
    """A tool call has no result in the next user turn."""
    for round in request.uneven_rounds:
        if ids := round.unanswered:
            place = holder(request.turns, round.asked_in + round.answered_in, ids[0])
            message = _NO_RESULT.format(place=place, ids=", ".join(ids))
            return Objection(message, turns=[place, *round.answered_in], calls=ids)
    return None


@rule("turns", "https://github.com/sipeed/picoclaw/issues/1792")
def duplicate_result(request: ModelRequest) -> Objection | None:
    """A tool call has two results."""
    for round in request.uneven_rounds:
        for id, count in Counter(round.results).items():
            if count > 1 and round.calls.count(id) == 1:
                place = holder(request.turns, round.answered_in[::-1], id)
                number = _result_number(request, place, id)
                flaw = f"each tool_use must have a single result. Found multiple `tool_result` blocks with id: {id}"
                return Objection(f"messages.{place}.content.{number}: {flaw}", turns=[place], calls=[id])
    return None


@rule("turn", f"{DOCS}/agents-and-tools/tool-use/handle-tool-calls")
def text_before_result(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """Text comes before a tool's result in the user's turn."""
    ids = request.turns[place].results
    if not ids or place == 0:
        return None
    kinds = [block["type"] for block in message["content"]]
    before = request.turns[place - 1].json
    if before["role"] == "user":
        kinds.insert(0, _blocks(before)[-1]["type"])
    if ("text", "tool_result") not in pairwise(kinds) or request.has_stray_result(place):
        return None
    return Objection(_NO_RESULT.format(place=place - 1, ids=", ".join(ids)), turns=[place, place - 1], calls=ids)


@rule("request", f"{DOCS}/build-with-claude/mid-conversation-system-messages")
def misplaced_system(request: ModelRequest) -> Objection | None:
    """A `system` message does not follow a user's turn."""
    for place, turn in request.new_turns():
        if turn.json["role"] != "system" or not turn.json["content"]:  # One that only changes settings goes anywhere.
            continue
        if place == 0 or _ends_the_assistants_turn(request.turns[place - 1].json):
            flaw = "role 'system' must follow a 'user' message or an 'assistant' message ending in a server tool result"
            return Objection(f"messages.{place}: {flaw}", turns=[place, place - 1], certain=False)
    return None


def _ends_the_assistants_turn(message: Any) -> bool:
    return message["role"] == "assistant" and not _blocks(message)[-1]["type"].endswith("_tool_result")


@rule("turn", "https://github.com/anthropics/claude-code/issues/20901")
def duplicate_call(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """Two calls in one turn have the same id."""
    ids = request.turns[place].calls
    if not ids:
        return None
    seen: set[str] = set()
    if place and request.turns[place - 1].role == "assistant":
        seen.update(request.turns[place - 1].calls)
    if not seen and len(ids) == 1:
        return None
    for number, use in _of_type("tool_use", message):
        if use["id"] in seen:
            return Objection(f"messages.{place}.content.{number}: `tool_use` ids must be unique", turns=[place])
        seen.add(use["id"])
    return None


@rule("turn", "https://github.com/maximhq/bifrost/issues/5097")
def call_id(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A call's id has a character other than a letter, a digit, `_` or `-`."""
    for id in request.turns[place].calls:
        if not _ID.fullmatch(id):
            number = next(number for number, use in _of_type("tool_use", message) if (use.get("id") or "") == id)
            flaw = "String should match pattern '^[a-zA-Z0-9_-]+$'"
            return Objection(f"messages.{place}.content.{number}.tool_use.id: {flaw}", turns=[place], calls=[id])
    return None


# Text.


@rule("turn", "https://github.com/glowingjade/obsidian-smart-composer/issues/156")
def empty_message(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A message has no content, as when an empty reply is kept in the conversation."""
    if message["content"] or message["role"] == "system" or _is_prefill(request, place):
        return None
    flaw = "all messages must have non-empty content except for the optional final assistant message"
    return Objection(f"messages.{place}: {flaw}", turns=[place])


@rule("turn", "https://github.com/anthropics/claude-code/issues/59812")
def blank_text(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A text block is empty, or a message's text is all whitespace."""
    if not message["content"]:
        return None
    blocks = _blocks(message)
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    if not texts or _is_prefill(request, place):
        return None
    if "" in texts:
        return Objection("messages: text content blocks must be non-empty", turns=[place])
    if all(map(str.isspace, texts)):
        flaw = "text content blocks must contain non-whitespace text"
        roles = [turn.json["role"] for turn in request.turns[max(place - 1, 0) : place + 2]]
        is_the_whole_turn = len(texts) == len(blocks) and roles.count(message["role"]) == 1
        return Objection(f"messages: {flaw}", turns=[place], certain=is_the_whole_turn)
    return None


@rule("request", "https://github.com/agentjido/req_llm/pull/712")
def blank_system(request: ModelRequest) -> Objection | None:
    """A text block of the system prompt is empty."""
    blocks = request.prompt.sent.system.json
    if isinstance(blocks, list) and any(block["text"] == "" for block in blocks):
        return Objection("system: text content blocks must be non-empty")
    return None


@rule("request", f"{DOCS}/api/errors", from_version(4, 6))
def prefill(request: ModelRequest) -> Objection | None:
    """The conversation ends with the assistant's text, which Claude 4.6 and later do not continue."""
    place = len(request.turns) - 1
    last = request.turns[place]
    if last.role != "assistant" or not last.messages[0].text:
        return None
    if any(block["type"] not in ("text", *_THOUGHTS) for block in _blocks(last.json)):  # A paused turn may go on.
        return None
    return Objection(NO_PREFILL, turns=[place])


@rule("request", "https://github.com/tailcallhq/forgecode/issues/1872")
def trailing_whitespace(request: ModelRequest) -> Objection | None:
    """The conversation ends with the assistant's text, and that ends in whitespace."""
    last = request.turns[-1]
    if last.role != "assistant" or not _blocks(last.json)[-1].get("text", "")[-1:].isspace():
        return None
    flaw = "final assistant content cannot end with trailing whitespace"
    return Objection(f"messages: {flaw}", turns=[len(request.turns) - 1])


# Thinking.


@rule("turn", "https://github.com/anthropics/anthropic-sdk-python/issues/1598")
def thinking_signature(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A thinking block's signature is not one that was issued."""
    if message["role"] != "assistant":
        return None
    for number, block in _of_type("thinking", message):
        if flaw := signature_flaw(block.get("signature"), f"messages.{place}.content.{number}"):
            return Objection(flaw, turns=[place])
    return None


@rule("turns", f"{DOCS}/api/errors")
def thinking_modified(request: ModelRequest) -> Objection | None:
    """The thinking in the assistant's latest message was edited or moved."""
    places = range(len(request.turns) - 1, request.start - 1, -1)
    place = next((place for place in places if request.turns[place].role == "assistant"), None)
    if place is None:
        return None
    message = request.turns[place].json
    first = _blocks(message)[0]["type"]
    is_adaptive = (request.settings.thinking or {}).get("type") == "adaptive"
    # Claude may think after a hosted tool or a compaction, and after text when it decides for itself.
    is_moved = first == "tool_use" or (first == "text" and not is_adaptive)
    for number, block in _of_type("thinking", message):
        signature = block["signature"]
        is_unedited = signature in (sign(block["thinking"]), sign(""))  # Text in a block that had none is ignored.
        if is_intact(signature) and (is_moved or not is_unedited):
            flaw = (
                "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified. "
                "These blocks must remain as they were in the original response."
            )
            return Objection(f"messages.{place}.content.{number}: {flaw}", turns=[place])
    return None


@rule("turns", "https://github.com/RooCodeInc/Roo-Code/issues/10351")
def thinking_dropped(request: ModelRequest) -> Objection | None:
    """A turn of tool calls comes back without its thinking. That used to be refused, and now switches thinking off."""
    turns = request.turns
    if (request.settings.thinking or {}).get("type") != "enabled" or len(turns) < 3 or not turns[-1].results:
        return None
    opens_the_turn = turns[-2].calls and turns[-3].role == "user" and not turns[-3].results
    found = _blocks(turns[-2].json)[0]["type"]
    if not opens_the_turn or found in _THOUGHTS:
        return None
    place = len(turns) - 2
    flaw = f"Expected `thinking` or `redacted_thinking`, but found `{found}`."
    return Objection(f"messages.{place}.content.0.type: {flaw}", turns=[place], certain=False)
