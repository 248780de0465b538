"""What a request allows its reply, beyond what a `Prompt` keeps. No two protocols use one key for different things."""

from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from scrimmage.wire.gemini.request import field
from scrimmage.wire.reading import MALFORMED, as_list


class Limits(Struct, frozen=True):
    parallel: bool = True
    callable: frozenset[str] | None = None
    """The tools that may be called, if not all may."""
    stops: tuple[str, ...] = ()
    thinks: bool = False
    """The reply may show the model's thinking."""


class _Settings(Struct):
    tool_choice: Any = None
    parallel_tool_calls: Any = None
    stop: Any = None
    stop_sequences: Any = None
    thinking: Any = None
    think: Any = None
    reasoning: Any = None
    options: Any = None
    inferenceConfig: Any = None
    additionalModelRequestFields: Any = None
    toolConfig: Any = None
    tool_config: Any = None
    generationConfig: Any = None
    generation_config: Any = None


_decode = Decoder(_Settings).decode


def limits_of(body: bytes) -> Limits:
    try:
        settings = _decode(body)
    except MALFORMED:
        return Limits()
    extra = settings.additionalModelRequestFields
    generation = settings.generationConfig or settings.generation_config
    choice = settings.tool_choice or _at(extra, "tool_choice")
    stops = (
        settings.stop
        or settings.stop_sequences
        or _at(generation, "stopSequences")
        or _at(settings.inferenceConfig, "stopSequences")
        or _at(settings.options, "stop")
    )
    thinks = (
        _at(settings.thinking or _at(extra, "thinking"), "type") in ("enabled", "adaptive")
        or _at(generation, "thinkingConfig", "includeThoughts")
        or _at(settings.reasoning, "summary")
        or settings.think
    )
    return Limits(
        parallel=settings.parallel_tool_calls is not False and not _at(choice, "disable_parallel_tool_use"),
        callable=_callable(choice, _at(settings.toolConfig or settings.tool_config, "functionCallingConfig")),
        stops=tuple(stop for stop in as_list(stops) if isinstance(stop, str) and stop),
        thinks=bool(thinks),
    )


def _callable(choice: Any, calling: Any) -> frozenset[str] | None:
    if "none" in (choice, _at(choice, "type")) or _at(calling, "mode") in ("NONE", "none"):
        return frozenset()
    if names := _at(calling, "allowedFunctionNames"):
        return frozenset(map(str, as_list(names)))
    if tools := _at(choice, "allowed_tools", "tools") or _at(choice, "tools"):
        names = [_at(tool, "function", "name") or _at(tool, "name") or _at(tool, "type") for tool in as_list(tools)]
        return frozenset(map(str, names))
    return None


def _at(holder: Any, *keys: str) -> Any:
    for key in keys:
        holder = field(holder, key) if isinstance(holder, dict) else None
    return holder
