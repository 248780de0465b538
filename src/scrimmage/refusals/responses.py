"""What OpenAI refuses over Responses."""

import re
from typing import Any

from msgspec.structs import replace

from scrimmage.refusals import openai
from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.refusals.rulebook import RECORDED, Rulebook, Setting
from scrimmage.wire.item_ids import reasoning_of
from scrimmage.wire.names import Model
from scrimmage.wire.signatures import is_intact, is_ours

BOOK = Rulebook("openai", turns="input")
rule = BOOK.rule

_CURE = "send reasoning and what came with it together, each with its id, or leave out the reasoning and the ids"
_REAL_RESPONSE = re.compile(r"resp_[0-9a-f]{32,}")
_OUR_REASONING = re.compile(r"rs_([0-9]{1,18})")
_ASYNC = re.compile(rb'"async"\s*:\s*true')
"""The model does not wait for such a tool: https://developers.openai.com/api/docs/guides/async-tool-calling"""


# The conversation.


@rule(Setting("previous_response_id"), "https://github.com/router-for-me/CLIProxyAPI/issues/2954", recoverable=True)
def unknown_previous(request: ModelRequest) -> Objection | None:
    """`previous_response_id` is not of a stored response."""
    id = request.prompt.previous
    if not id or request.knows_previous or _REAL_RESPONSE.fullmatch(id):  # OpenAI may have that one.
        return None
    return Objection(
        f"Previous response with id '{id}' not found.", "previous_response_not_found", "previous_response_id"
    )


@rule("turns", "https://github.com/vercel/ai/issues/7883")
def duplicate_item(request: ModelRequest) -> Objection | None:
    """Two items have one id."""
    if not any(turn.json.get("id") for _, turn in request.new_turns()):
        return None
    ids = [turn.json.get("id") for turn in request.turns]
    if len(set(ids) - {None, ""}) == len(ids) - ids.count(None) - ids.count(""):
        return None
    places: dict[str, int] = {}
    for place, id in enumerate(ids):
        if id and places.setdefault(id, place) != place:
            message = f"Duplicate item found with id {id}. Remove duplicate items from your input and try again."
            return Objection(message, param="input", turns=[place, places[id]])
    return None


@rule("turns", "https://github.com/continuedev/continue/issues/10092")
def result_without_call(request: ModelRequest) -> Objection | None:
    """A tool's output fits no call."""
    if not _may_be_unpaired(request) or _has_unseen_items(request):
        return None
    calls = {call.id for message in request.prompt.messages for call in message.calls}
    for place, turn in request.new_turns():
        for id in turn.results:
            if id and id not in calls:
                message = f"No tool call found for {_kind(turn.json)} with call_id {id}."
                return Objection(message, param="input", turns=[place], calls=[id])
    return None


@rule("request", "https://github.com/openai/openai-agents-python/issues/673")
def call_without_result(request: ModelRequest) -> Objection | None:
    """A tool call, in the input or in the response before it, has no output."""
    if not _may_be_unpaired(request):
        return None
    messages = request.prompt.messages
    results = {message.call_id for message in messages if message.role == "tool"}
    if "" in results or any(message.reference for message in messages):  # Either may be any call's output.
        return None
    for id in [call.id for message in messages for call in message.calls]:
        if id not in results:
            if _ASYNC.search(request.body):
                return None
            places = [place for place, turn in enumerate(request.turns) if id in turn.calls]
            kind = _kind(request.turns[places[0]].json) if places else "function call"
            return Objection(f"No tool output found for {kind} {id}.", param="input", turns=places, calls=[id])
    return None


def _may_be_unpaired(request: ModelRequest) -> bool:
    if request.prompt.previous or request.uneven_rounds:
        return True
    return any(turn.json.get("type") == "item_reference" for _, turn in request.new_turns())


def _has_unseen_items(request: ModelRequest) -> bool:
    if request.settings.conversation or request.settings.prompt or not request.knows_previous:
        return True
    return any(message.reference for message in request.prompt.messages)


def _kind(item: Any) -> str:
    return str(item["type"]).replace("_", " ")


@rule("turn", "https://github.com/vercel/ai/issues/7543")
def reasoning_not_stored(request: ModelRequest, place: int, item: Any) -> Objection | None:
    """Under `store: false`, reasoning comes back by its id, without its encrypted content."""
    if request.prompt.store or not _is_reasoning(item) or item.get("encrypted_content"):
        return None
    message = (
        f"Item with id '{item['id']}' not found. Items are not persisted when `store` is set to false. "
        "Try again with `store` set to true, or remove this item from your input."
    )
    return Objection(message, param="input", status=404, turns=[place], issued_at=_issued_at(item["id"]))


@rule("turn", "https://github.com/LibreChat-AI/agents/pull/422")
def altered_reasoning(request: ModelRequest, place: int, item: Any) -> Objection | None:
    """The encrypted content of reasoning is not what was issued."""
    content = item.get("encrypted_content")
    if not content or not is_ours(content) or is_intact(content):
        return None
    message = f"The encrypted content for item {item.get('id')} could not be verified."
    return Objection(message, "invalid_encrypted_content", turns=[place], issued_at=_issued_at(item.get("id") or ""))


@rule("turn", "https://github.com/openai/openai-agents-python/issues/2503")
def reasoning_left_alone(request: ModelRequest, place: int, item: Any) -> Objection | None:
    """Reasoning comes back without the item that followed it, or that item has lost its id."""
    if not _is_reasoning(item) or not request.prompt.store:  # OpenAI knows what followed only if it stored that.
        return None
    following = {} if request.is_last(place) else request.turns[place + 1].json
    if following.get("id") and following.get("role") in (None, "assistant"):
        return None
    message = f"Item '{item['id']}' of type 'reasoning' was provided without its required following item."
    # LiteLLM and Vercel's AI SDK send every call that way. For a message there is a recorded refusal.
    doubtful = following.get("type") == "function_call"
    turns = [place, place + 1]
    return Objection(
        message, param="input", turns=turns, about=_CURE, issued_at=_issued_at(item["id"]), certain=not doubtful
    )


@rule("turn", "https://github.com/VRSEN/agency-swarm/issues/367")
def reasoning_dropped(request: ModelRequest, place: int, item: Any) -> Objection | None:
    """An item comes back with its id, and the reasoning that it came with is gone or has lost its id."""
    reasoning = item.get("id") and reasoning_of(item["id"])
    if not reasoning or not request.prompt.store or request.prompt.previous or request.settings.conversation:
        return None
    for earlier in range(place - 1, -1, -1):
        if request.turns[earlier].json.get("id") == reasoning:
            return None
    kind = item.get("type") or "message"
    message = f"Item '{item['id']}' of type '{kind}' was provided without its required 'reasoning' item: '{reasoning}'."
    return Objection(message, param="input", turns=[place, place - 1], about=_CURE, issued_at=_issued_at(reasoning))


def _does_not_reason(model: Model) -> bool:
    return model.maker == "openai" and (0, 0) < model.version < (5, 0)


@rule("turn", "https://github.com/openai/openai-agents-python/issues/569", _does_not_reason)
def reasoning_unwanted(request: ModelRequest, place: int, item: Any) -> Objection | None:
    """Reasoning is sent to a model that does not reason. It used to be refused, and may be no longer."""
    if item.get("type") != "reasoning":
        return None
    message = "Reasoning input items can only be provided to a reasoning or computer use model."
    return Objection(message, param="input", turns=[place], certain=False)


@rule("turn", "https://github.com/mcp-use/mcp-use/issues/90")
def call_name(request: ModelRequest, place: int, item: Any) -> Objection | None:
    """An earlier call's name has a character other than a letter, a digit, `_` or `-`."""
    if item.get("type") != "function_call":
        return None
    return openai.bad_name(item["name"], f"input[{place}].name", (place,))


def _is_reasoning(item: Any) -> bool:
    """With an id, whole or as a reference."""
    return bool(item.get("id")) and item["id"].startswith("rs_")


def _issued_at(reasoning: str) -> int | None:
    found = _OUR_REASONING.fullmatch(reasoning)
    return int(found[1]) if found else None


# The tools.


@rule("tool", "https://github.com/ragapp/ragapp/issues/210")
def tool_name(request: ModelRequest, place: int, tool: Any) -> Objection | None:
    """A tool's name has a character other than a letter, a digit, `_` or `-`."""
    return openai.bad_name(tool["name"], f"tools[{place}].name") if tool["type"] == "function" else None


@rule("tool", openai.STRICT_MODE)
def strict_tool(request: ModelRequest, place: int, tool: Any) -> Objection | None:
    """An object in a strict tool's schema is not closed, or has an optional property."""
    return openai.function_not_strict(tool, f"tools[{place}].parameters")


@rule(Setting("tool_choice"), "https://github.com/anomalyco/opencode/issues/48857", recoverable=True)
def choice_without_tools(request: ModelRequest) -> Objection | None:
    """A tool call is required, and there are no tools."""
    if request.settings.tool_choice != "required" or request.prompt.tools or request.settings.prompt:
        return None
    return Objection("Tool choice 'required' must be specified with 'tools' parameter.", param="tool_choice")


# The settings.


@rule(Setting("text"), openai.STRICT_MODE)
def strict_output(request: ModelRequest) -> Objection | None:
    """An object in a strict output schema is not closed, or has an optional property."""
    if not request.prompt.schema:
        return None
    shape = request.settings.text["format"]
    if shape.get("strict") is not True:
        return None
    owner = f"response_format '{shape.get('name')}'"
    return openai.not_strict(request.prompt.schema, owner, "invalid_json_schema", "text.format.schema")


@rule(Setting("text"), openai.STRICT_MODE, recoverable=True)
def json_unmentioned(request: ModelRequest) -> Objection | None:
    """JSON mode is on, and no message has the word "json"."""
    if request.prompt.schema is None or request.settings.text["format"]["type"] != "json_object":
        return None
    if request.prompt.previous or _has_unseen_items(request) or openai.mentions_json(request):
        return None
    message = (
        "Response input messages must contain the word 'json' in some form to use 'text.format' of type 'json_object'."
    )
    # The instructions are said not to count.
    return Objection(message, param="input", certain="json" not in request.prompt.system.lower())


@rule(Setting("temperature"), RECORDED, openai.is_openais)
def temperature_range(request: ModelRequest) -> Objection | None:
    """The `temperature` is not from 0 to 2."""
    return openai.out_of_range(request.settings.temperature)


@rule("request", openai.SAMPLING, openai.reasons, recoverable=True)
def sampling(request: ModelRequest) -> Objection | None:
    """A model is sent a `temperature` or a `top_p` other than 1 while it reasons."""
    settings = request.settings
    for parameter in ("temperature", "top_p"):
        if getattr(settings, parameter) not in (None, 1):
            effort = (settings.reasoning or {}).get("effort")
            if openai.is_reasoning(request.model, effort):
                return replace(openai.unsupported(parameter), code=None)
    return None
