"""What Anthropic refuses in the tools and the settings of a Messages request."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from scrimmage.refusals import claude
from scrimmage.refusals.claude import from_version
from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.refusals.rulebook import RECORDED, Rulebook, Setting
from scrimmage.refusals.schemas import Path, cycle, first_open, optional, subschemas
from scrimmage.wire.names import Model

BOOK = Rulebook("anthropic", turns="messages")
rule = BOOK.rule

DOCS = "https://platform.claude.com/docs/en"
_THINKING = f"{DOCS}/build-with-claude/extended-thinking"
_SCHEMAS = f"{DOCS}/build-with-claude/structured-outputs/schema-rules"

_TOOL_NAME = "^[a-zA-Z0-9_-]{1,128}$"
_BOUNDS = (
    "exclusiveMaximum",
    "exclusiveMinimum",
    "maximum",
    "minimum",
    "multipleOf",
    "maxLength",
    "minLength",
    "maxItems",
)
_MOST_MARKS = 4
_MOST_STRICT_TOOLS = 20
_MOST_OPTIONAL = 24
_MOST_UNIONS = 16


def _before_version(major: int, minor: int) -> Callable[[Model], bool]:
    return lambda model: model.maker == "anthropic" and model.version < (major, minor)


def _has_budget(request: ModelRequest) -> bool:
    return bool(request.settings.thinking["type"] == "enabled")


# The tools.


@rule("tool", f"{DOCS}/agents-and-tools/tool-use/define-tools")
def tool_name(request: ModelRequest, place: int, tool: Any) -> Objection | None:
    """A tool's name is too long, or has a character other than a letter, a digit, `_` or `-`."""
    if re.fullmatch(_TOOL_NAME, tool["name"]):
        return None
    return Objection(f"tools.{place}.custom.name: String should match pattern '{_TOOL_NAME}'")


@rule("tools", "https://github.com/anthropics/claude-code/issues/10687")
def duplicate_tool(request: ModelRequest) -> Objection | None:
    """Two tools have one name."""
    names = Counter(tool["name"] for tool in request.prompt.sent.tools.json if "name" in tool)
    name, count = names.most_common(1)[0]
    return (
        Objection("tools: Tool names must be unique.", about=f"{count} tools are called {name}") if count > 1 else None
    )


@rule("tool", _SCHEMAS)
def strict_tool(request: ModelRequest, place: int, tool: Any) -> Objection | None:
    """A strict tool's schema has an open object, a bound, `oneOf` or a recursion."""
    return _unsupported(tool["input_schema"], f"tools.{place}.custom") if tool.get("strict") else None


@rule("request", _SCHEMAS)
def strict_output(request: ModelRequest) -> Objection | None:
    """The output schema has an open object, a bound, `oneOf` or a recursion."""
    return _unsupported(request.prompt.schema, "output_config.format.schema") if request.prompt.schema else None


@rule("tools", _SCHEMAS)
def too_strict(request: ModelRequest) -> Objection | None:
    """There are over 20 strict tools, or they have over 24 optional parameters or 16 unions in all."""
    schemas = [tool["input_schema"] for tool in request.prompt.sent.tools.json if _is_compiled(tool)]
    if len(schemas) > _MOST_STRICT_TOOLS:
        limit = f"The maximum number of strict tools supported is {_MOST_STRICT_TOOLS}."
        return Objection(f"Too many strict tools ({len(schemas)}). {limit}")
    count = sum(1 for schema in schemas for _ in optional(schema))
    if count > _MOST_OPTIONAL:
        return Objection(
            f"Schemas contains too many optional parameters ({count}), which would make grammar compilation "
            f"inefficient. Reduce the number of optional parameters in your tool schemas (limit: {_MOST_OPTIONAL})."
        )
    count = sum(1 for schema in schemas for path, inner in subschemas(schema) if _is_union_parameter(path, inner))
    if count > _MOST_UNIONS:
        return Objection(
            f"Schemas contains too many parameters with union types ({count} parameters with type arrays or anyOf). "
            "This causes exponential compilation cost. Reduce the number of nullable or union-typed parameters "
            f"(limit: {_MOST_UNIONS} parameters with unions)."
        )
    return None


def _is_compiled(tool: Any) -> bool:
    return bool(tool.get("strict")) and not tool.get("defer_loading")


def _is_union_parameter(path: Path, schema: dict[str, Any]) -> bool:
    return path[-2:-1] == ("properties",) and ("anyOf" in schema or isinstance(schema.get("type"), list))


def _unsupported(schema: Any, field: str) -> Objection | None:
    if first_open(schema) is not None:
        return Objection(f"{field}: For 'object' type, 'additionalProperties' must be explicitly set to false")
    if names := cycle(schema):
        flaw = f"Circular reference detected in schema definitions: {' -> '.join(names)}."
        return Objection(f"{field}: {flaw} Self-referencing or mutually-referencing definitions are not supported.")
    for _, inner in subschemas(schema):
        if "oneOf" in inner:
            return Objection(f"{field}: Schema type 'oneOf' is not supported")
        used = [keyword for keyword in _BOUNDS if inner.get(keyword) is not None]
        if len(used) == 1:
            return Objection(f"{field}: For '{inner.get('type')}' type, property '{used[0]}' is not supported")
        if used:
            return Objection(f"{field}: For '{inner.get('type')}' type, properties {', '.join(used)} are not supported")
    return None


# The settings.


@rule("request", f"{DOCS}/build-with-claude/prompt-caching")
def cache_marks(request: ModelRequest) -> Objection | None:
    """More than four blocks have `cache_control`."""
    sent = request.prompt.sent
    found = sum([piece.cache_marks for piece in (sent.tools, sent.system, *sent.turns)])
    if found <= _MOST_MARKS:
        return None
    return Objection(f"A maximum of {_MOST_MARKS} blocks with cache_control may be provided. Found {found}.")


@rule(Setting("thinking"), f"{DOCS}/api/errors", from_version(4, 7), recoverable=True)
def thinking_budget_unsupported(request: ModelRequest) -> Objection | None:
    """Claude 4.7 or later is given a budget for thinking."""
    if not _has_budget(request):
        return None
    advice = 'Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.'
    return Objection(f'"thinking.type.enabled" is not supported for this model. {advice}')


@rule(Setting("thinking"), f"{DOCS}/api/errors", _before_version(4, 6), recoverable=True)
def adaptive_unsupported(request: ModelRequest) -> Objection | None:
    """Claude 4.5 or earlier is asked for adaptive thinking."""
    return (
        Objection("adaptive thinking is not supported on this model")
        if request.settings.thinking["type"] == "adaptive"
        else None
    )


@rule(Setting("thinking"), _THINKING, recoverable=True)
def thinking_with_forced_tool(request: ModelRequest) -> Objection | None:
    """Thinking has a budget, and a tool call is forced."""
    if request.prompt.must_call and _has_budget(request):
        return Objection("Thinking may not be enabled when tool_choice forces tool use.")
    return None


@rule(Setting("thinking"), _THINKING, recoverable=True)
def thinking_over_max_tokens(request: ModelRequest) -> Objection | None:
    """The budget for thinking is not below `max_tokens`."""
    if not _has_budget(request) or request.settings.thinking["budget_tokens"] < request.settings.max_tokens:
        return None
    if request.has_beta("interleaved-thinking"):  # The budget is then for the whole turn.
        return None
    return Objection("`max_tokens` must be greater than `thinking.budget_tokens`.")


@rule(Setting("thinking"), _THINKING, recoverable=True)
def thinking_with_temperature(request: ModelRequest) -> Objection | None:
    """Thinking has a budget, and the `temperature` is not 1."""
    if request.settings.temperature in (None, 1) or not _has_budget(request):
        return None
    return Objection("`temperature` may only be set to 1 when thinking is enabled.")


@rule("request", "https://github.com/pollinations/pollinations/pull/11319", from_version(4, 7), recoverable=True)
def sampling(request: ModelRequest) -> Objection | None:
    """Claude 4.7 or later is sent a `temperature`, `top_p` or `top_k` other than the default."""
    settings = request.settings
    flaw = claude.sampling_flaw(settings.temperature, settings.top_p, settings.top_k)
    return Objection(flaw) if flaw else None


@rule(Setting("top_p"), "https://github.com/BerriAI/litellm/issues/15097", from_version(4, 1), recoverable=True)
def temperature_with_top_p(request: ModelRequest) -> Objection | None:
    """Claude 4.1 or later is sent both `temperature` and `top_p`."""
    if request.settings.temperature is None:
        return None
    return Objection(claude.NOT_BOTH)


@rule(Setting("output_config"), RECORDED, _before_version(4, 7), recoverable=True)
def effort_level(request: ModelRequest) -> Objection | None:
    """Claude 4.6 or earlier is asked for an effort that it lacks."""
    effort = request.settings.output_config.get("effort")
    assert request.model
    if effort is None:
        return None
    if request.model.version == (4, 6):
        levels = ["high", "low", "max", "medium"]
    elif (request.model.family, request.model.version) == ("opus", (4, 5)):
        levels = ["high", "low", "medium"]
    else:
        return Objection("This model does not support the effort parameter.")
    if effort in levels:
        return None
    return Objection(f"This model does not support effort level '{effort}'. Supported levels: {', '.join(levels)}.")
