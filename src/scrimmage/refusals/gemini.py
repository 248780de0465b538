"""What Google refuses over generateContent."""

from typing import Any

from scrimmage.refusals import google
from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.refusals.rulebook import Rulebook
from scrimmage.refusals.schemas import subschemas
from scrimmage.wire.gemini.request import field
from scrimmage.wire.names import Model
from scrimmage.wire.reading import as_list

BOOK = Rulebook("google", turns="contents")
rule = BOOK.rule


def _before_3(model: Model) -> bool:
    return model.maker == "google" and (0, 0) < model.version < (3, 0)


def _continues_a_cache(request: ModelRequest) -> bool:
    return b'"cachedContent"' in request.body or b'"cached_content"' in request.body


# The conversation.


@rule("request", "https://github.com/langchain-ai/langchain/issues/27799")
def result_without_call(request: ModelRequest) -> Objection | None:
    """A turn of results does not follow a turn of calls."""
    for round in request.uneven_rounds:
        if round.results and not round.calls and (round.asked_in or not _continues_a_cache(request)):
            place = next(place for place in round.answered_in if request.turns[place].results)
            message = "Please ensure that function response turn comes immediately after a function call turn."
            return Objection(message, turns=[place, *round.asked_in], calls=round.results)
    return None


@rule("request", "https://github.com/google-gemini/gemini-cli/issues/11814")
def call_comes_first(request: ModelRequest) -> Objection | None:
    """The conversation opens with a call, as when trimming has taken the user's turn."""
    for place, turn in enumerate(request.turns):
        if turn.role != "assistant" or _continues_a_cache(request):
            break
        if turn.calls:
            flaw = "function call turn comes immediately after a user turn or after a function response turn"
            return Objection(f"Please ensure that {flaw}.", turns=[place])
    return None


@rule("request", "https://github.com/google-gemini/gemini-cli/issues/3814")
def call_without_result(request: ModelRequest) -> Objection | None:
    """The turn after a turn of calls has another number of results."""
    for round in request.uneven_rounds:
        if round.calls and round.answered_in and len(round.calls) != len(round.results):
            message = (
                "Please ensure that the number of function response parts is equal to the number of function call "
                "parts of the function call turn."
            )
            place = next(place for place in round.asked_in + round.answered_in if request.turns[place].calls)
            ids = [id for id in round.unanswered + round.unasked if id]
            return Objection(message, turns=[place, *round.answered_in], calls=ids)
    return None


@rule("request", google.SIGNATURES, google.checks_signatures)
def missing_signature(request: ModelRequest) -> Objection | None:
    """A call to Gemini 3 or later comes back without its thought signature."""
    return google.first_unsigned(request, _first_signature)


def _first_signature(content: Any) -> Any:
    call = next(part for part in as_list(content["parts"]) if field(part, "functionCall"))
    return field(call, "thoughtSignature")


@rule("turn", "https://github.com/coze-dev/coze-studio/issues/46")
def empty_message(request: ModelRequest, place: int, content: Any) -> Objection | None:
    """A content has no parts."""
    if content.get("parts"):
        return None
    if request.provider == "vertex":
        message = "Unable to submit request because it must include at least one parts field."
    else:
        message = f"* GenerateContentRequest.contents[{place}].parts: contents.parts must not be empty."
    # Older reports have a model's empty turn refused, but Haystack now sends it on purpose and says that it is taken:
    # https://github.com/deepset-ai/haystack-core-integrations/pull/3953
    doubtful = content.get("role") == "model" and request.provider != "vertex"
    return Objection(message, turns=[place], certain=not doubtful)


@rule(
    "request",
    "https://github.com/Zoo-Code-Org/Zoo-Code/issues/1052",
    lambda model: model.maker == "google" and model.version >= (3, 6),
)
def prefill(request: ModelRequest) -> Objection | None:
    """The conversation ends with the model's turn. Users report that Gemini 3.6 refuses that."""
    if request.turns[-1].role != "assistant":
        return None
    message = "Requests ending with a model turn are not supported."
    return Objection(message, turns=[len(request.turns) - 1], certain=False)


# The tools.


@rule("tool", "https://github.com/Laisky/one-api/issues/60")
def additional_properties(request: ModelRequest, place: int, group: Any) -> Objection | None:
    """A tool's `parameters` use `additionalProperties`, which only Vertex and `parametersJsonSchema` take."""
    if request.provider == "vertex":
        return None
    for number, function in enumerate(field(group, "functionDeclarations") or ()):
        for _, schema in subschemas(function.get("parameters")):
            for keyword in schema.keys() & {"additionalProperties", "additional_properties"}:
                where = f"tools[{place}].function_declarations[{number}].parameters"
                message = f"Invalid JSON payload received. Unknown name \"{keyword}\" at '{where}': Cannot find field."
                return Objection(message, about=f"the tool is {function['name']}")
    return None


@rule("request", "https://github.com/google/adk-python/issues/5735", _before_3, recoverable=True)
def functions_with_json(request: ModelRequest) -> Objection | None:
    """A model before Gemini 3 is offered functions, and asked for JSON."""
    if request.prompt.schema is None or not _may_call(request):
        return None
    return Objection("Function calling with a response mime type: 'application/json' is unsupported")


@rule("request", "https://github.com/google/adk-python/issues/134", _before_3, recoverable=True)
def functions_with_hosted_tool(request: ModelRequest) -> Objection | None:
    """A model before Gemini 3 is offered functions beside a hosted tool. Some models take that."""
    if any(tool.hosted for tool in request.prompt.tools) and _may_call(request):
        return Objection("Tool use with function calling is unsupported", certain=False)
    return None


def _may_call(request: ModelRequest) -> bool:
    config = request.settings.toolConfig or request.settings.tool_config or {}
    mode = (field(config, "functionCallingConfig") or {}).get("mode") or "AUTO"
    return mode.upper() != "NONE" and any(tool.builtin is None for tool in request.prompt.tools)
