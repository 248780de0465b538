"""What OpenAI refuses over Chat Completions, and Google over its imitation of that."""

import re
from typing import Any

from scrimmage.refusals import google, openai
from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.refusals.rounds import holder
from scrimmage.refusals.rulebook import RECORDED, Rulebook, Setting
from scrimmage.wire.names import Model

BOOK = Rulebook("openai", turns="messages")
rule = BOOK.rule

_SPACE = re.compile(r"\s")


# The conversation.


@rule("turns", "https://github.com/simonw/llm/issues/937")
def result_without_call(request: ModelRequest) -> Objection | None:
    """A tool's result does not follow the message with its call."""
    for round in request.uneven_messages:
        if round.unanswered and not round.unasked:  # OpenAI tells of whichever comes first.
            break
        for id in round.unasked:
            place = holder(request.turns, round.answered_in, id)
            if request.turns[place].json["role"] != "tool":  # The older role `function` goes by name.
                continue
            turns = [place, *round.asked_in]
            if round.calls:
                message = f"Invalid parameter: 'tool_call_id' of '{id}' not found in 'tool_calls' of previous message."
                return Objection(message, param=f"messages.[{place}].tool_call_id", turns=turns, calls=[id])
            # The misspelling is OpenAI's.
            message = "messages with role 'tool' must be a response to a preceeding message with 'tool_calls'."
            return Objection(f"Invalid parameter: {message}", param=f"messages.[{place}].role", turns=turns, calls=[id])
    return None


@rule("turns", "https://github.com/BerriAI/litellm/issues/28995")
def call_without_result(request: ModelRequest) -> Objection | None:
    """A tool call has no result straight after it."""
    for round in request.uneven_messages:
        if ids := round.unanswered:
            turns = round.asked_in + round.answered_in
            following = turns[-1] + 1
            message = (
                "An assistant message with 'tool_calls' must be followed by tool messages responding to each "
                f"'tool_call_id'. The following tool_call_ids did not have response messages: {', '.join(ids)}"
            )
            return Objection(message, param=f"messages.[{following}].role", turns=[*turns, following], calls=ids)
    return None


@rule("turn", "https://github.com/openai/openai-node/issues/1341")
def empty_calls(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """An assistant's message has an empty list of tool calls."""
    if message.get("tool_calls") != [] or message["role"] != "assistant":
        return None
    field = f"messages[{place}].tool_calls"
    flaw = "empty array. Expected an array with minimum length 1, but got an empty array instead."
    return Objection(f"Invalid '{field}': {flaw}", "empty_array", field, turns=[place])


@rule("turn", "https://github.com/mcp-use/mcp-use/issues/90")
def call_name(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """An earlier call's name has a character other than a letter, a digit, `_` or `-`."""
    for number, call in enumerate(message.get("tool_calls") or ()):
        field = f"messages[{place}].tool_calls[{number}].function.name"
        if "function" in call and (objection := openai.bad_name(call["function"]["name"], field, (place,))):
            return objection
    return None


@rule("turn", "https://github.com/run-llama/llama_index/pull/17921")
def null_content(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A message's content is null, and it has no call or refusal in its place."""
    if message.get("content", "") is not None or message["role"] == "function":
        return None
    if any(map(message.get, ("tool_calls", "function_call", "refusal", "audio"))):
        return None
    flaw = "Invalid value for 'content': expected a string, got null."
    return Objection(flaw, param=f"messages.[{place}].content", turns=[place])


@rule("turn", "https://github.com/microsoft/autogen/issues/3582")
def speaker_name(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A message's `name` has a space in it."""
    if "name" in message and message["role"] != "tool" and _SPACE.search(message["name"]):
        return openai.mismatch(f"messages[{place}].name", r"^[^\s<|\\/>]+$", (place,))
    return None


@rule("turn", RECORDED)
def untyped_part(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A part of a message has no `type`."""
    content = message.get("content")
    if isinstance(content, list):
        for number, part in enumerate(content):
            if isinstance(part, dict) and "type" not in part:
                field = f"messages[{place}].content[{number}].type"
                return Objection(
                    f"Missing required parameter: '{field}'.", "missing_required_parameter", field, turns=[place]
                )
    return None


def _is_deaf(model: Model) -> bool:
    return model.maker == "openai" and "audio" not in model.family


@rule("turn", RECORDED, _is_deaf, recoverable=True)
def audio_part(request: ModelRequest, place: int, message: Any) -> Objection | None:
    """A message has audio, and the model takes none."""
    content = message.get("content")
    if isinstance(content, list) and any(part.get("type") == "input_audio" for part in content):
        flaw = "Content blocks are expected to be either text or image_url type."
        return Objection(f"Invalid 'messages[{place}]'. {flaw}", "invalid_value", f"messages[{place}]", turns=[place])
    return None


@rule("request", RECORDED, lambda model: model.family == "o", recoverable=True)
def system_role(request: ModelRequest) -> Objection | None:
    """A system prompt is sent to o1-mini."""
    if not request.prompt.model.startswith("o1-mini"):
        return None
    for place, turn in request.new_turns():
        role = turn.json["role"]
        if role in ("system", "developer"):
            field = f"messages[{place}].role"
            flaw = f"Unsupported value: '{field}' does not support '{role}' with this model."
            return Objection(flaw, "unsupported_value", field, turns=[place])
    return None


@rule("turns", google.SIGNATURES, google.checks_signatures)
def missing_signature(request: ModelRequest) -> Objection | None:
    """A call to Gemini 3 or later comes back without its thought signature."""
    return google.first_unsigned(request, _first_signature)


def _first_signature(message: Any) -> Any:
    extra = message["tool_calls"][0].get("extra_content") or {}
    return (extra.get("google") or {}).get("thought_signature")


# The tools.


@rule("tool", "https://github.com/ragapp/ragapp/issues/210")
def tool_name(request: ModelRequest, place: int, tool: Any) -> Objection | None:
    """A tool's name has a character other than a letter, a digit, `_` or `-`."""
    return openai.bad_name(tool["function"]["name"], f"tools[{place}].function.name")


@rule("tool", openai.STRICT_MODE)
def strict_tool(request: ModelRequest, place: int, tool: Any) -> Objection | None:
    """An object in a strict tool's schema is not closed, or has an optional property."""
    return openai.function_not_strict(tool["function"], f"tools[{place}].function.parameters")


@rule(Setting("tool_choice"), "https://github.com/dapr/dapr-agents/issues/248", recoverable=True)
def choice_without_tools(request: ModelRequest) -> Objection | None:
    """There is a `tool_choice`, and no tools."""
    if request.prompt.sent.tools.json:
        return None
    flaw = "'tool_choice' is only allowed when 'tools' are specified."
    return Objection(f"Invalid value for 'tool_choice': {flaw}", param="tool_choice")


# The settings.


@rule(Setting("response_format"), openai.STRICT_MODE)
def strict_output(request: ModelRequest) -> Objection | None:
    """An object in a strict output schema is not closed, or has an optional property."""
    if not request.prompt.schema:
        return None
    shape = request.settings.response_format["json_schema"]
    if shape.get("strict") is not True:
        return None
    return openai.not_strict(request.prompt.schema, f"response_format '{shape.get('name')}'", None, "response_format")


@rule(Setting("response_format"), "https://github.com/simonw/llm/issues/373", recoverable=True)
def json_unmentioned(request: ModelRequest) -> Objection | None:
    """JSON mode is on, and no message has the word "json"."""
    shape = request.settings.response_format
    if shape.get("type") != "json_object" or openai.mentions_json(request):
        return None
    message = "'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'."
    return Objection(message, param="messages")


@rule(Setting("max_tokens"), RECORDED, openai.reasons, recoverable=True)
def max_tokens(request: ModelRequest) -> Objection | None:
    """A reasoning model is sent `max_tokens`."""
    return openai.unsupported("max_tokens", " Use 'max_completion_tokens' instead.")


@rule(Setting("stop"), RECORDED, openai.reasons, recoverable=True)
def stop_sequence(request: ModelRequest) -> Objection | None:
    """A reasoning model is sent `stop`. o3-mini takes it and others may, so it is certain only for o1-mini."""
    if not request.settings.stop or request.prompt.model.startswith("o3-mini"):
        return None
    return openai.unsupported("stop", certain=request.prompt.model.startswith("o1-mini"))


@rule(Setting("temperature"), openai.SAMPLING, openai.reasons, recoverable=True)
def sampling(request: ModelRequest) -> Objection | None:
    """A model is sent a `temperature` other than 1 while it reasons."""
    value = request.settings.temperature
    if value == 1 or not openai.is_reasoning(request.model, request.settings.reasoning_effort):
        return None
    flaw = f"'temperature' does not support {value} with this model. Only the default (1) value is supported."
    return Objection(f"Unsupported value: {flaw}", "unsupported_value", "temperature")


@rule(Setting("temperature"), RECORDED, openai.is_openais)
def temperature_range(request: ModelRequest) -> Objection | None:
    """The `temperature` is not from 0 to 2."""
    return openai.out_of_range(request.settings.temperature)


def _has_no_tools_while_reasoning(model: Model) -> bool:
    return openai.reasons(model) and model.version >= (5, 4)


@rule(
    Setting("reasoning_effort"),
    "https://github.com/openai/openai-openapi/issues/541",
    _has_no_tools_while_reasoning,
    recoverable=True,
)
def tools_with_effort(request: ModelRequest) -> Objection | None:
    """GPT-5.4 or later is offered functions, and asked to reason. It does both only over Responses."""
    if request.settings.reasoning_effort == "none" or not request.prompt.sent.tools.json:
        return None
    message = (
        f"Function tools with reasoning_effort are not supported for {request.prompt.model} in /v1/chat/completions. "
        "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
    )
    return Objection(message, param="reasoning_effort")


def _cannot_search(model: Model) -> bool:
    return model.maker == "openai" and (0, 0) < model.version <= (4, 1) and "search" not in model.family


@rule(Setting("web_search_options"), RECORDED, _cannot_search, recoverable=True)
def web_search_options(request: ModelRequest) -> Objection | None:
    """A model that does not search is sent `web_search_options`."""
    return Objection("Web search options not supported with this model.", param="web_search_options")
