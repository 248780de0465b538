"""Whether a request fits its model's context window. Tokens are estimated, at four characters each."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.refusals.rulebook import RECORDED, Rule
from scrimmage.usage import CHARACTERS_PER_TOKEN
from scrimmage.wire.model import Prompt, Refusal
from scrimmage.wire.names import Model, makers_name
from scrimmage.wire.writing import json_text

_MARGIN = 1.5
"""Prose with long words, or code with deep indents, comes to six characters a token."""
_LEAST_WINDOW = 100_000
_LEAST_OLD_WINDOW = 8_000
_LONG_WINDOW = 1_000_000


def context_window(
    request: ModelRequest, given: int | None, overflow: Callable[[int, int], Refusal]
) -> Objection | None:
    """The request is longer than the model's context window."""
    window = given or _known_window(request)
    if not window or _is_shorter(request, window) or _provider_trims(request):
        return None
    tokens = _characters(request.prompt) // CHARACTERS_PER_TOKEN
    if tokens <= window:
        return None
    # No token spans two words.
    certain = bool(given) or tokens > window * _MARGIN or _words(request.prompt) > window
    refusal = overflow(tokens, window)
    return Objection(refusal.message, refusal.code, refusal.param, refusal.status, certain=certain)


RULE = Rule(context_window, "request", RECORDED, None, recoverable=True)


def least_bytes(given: int | None) -> int:
    """A request no longer than this fits, whatever its model."""
    return (given or _LEAST_OLD_WINDOW) * CHARACTERS_PER_TOKEN


def _is_shorter(request: ModelRequest, tokens: int) -> bool:
    """Known without counting, since the text is part of the body."""
    return len(request.body) <= tokens * CHARACTERS_PER_TOKEN and not request.prompt.previous


def _known_window(request: ModelRequest) -> int | None:
    # The windows take a third of a second to load, so a request that any window holds does without.
    if request.model is None or _is_shorter(request, _least_window(request.model)):
        return None
    if request.has_beta("context-1m"):
        return _LONG_WINDOW
    return _window_of(request.model.maker, makers_name(request.prompt.model))


def _least_window(model: Model) -> int:
    is_old = model.maker == "openai" and (0, 0) < model.version <= (4, 0) and not model.family.startswith("gpto")
    return _LEAST_OLD_WINDOW if is_old else _LEAST_WINDOW


@cache
def _window_of(maker: str, name: str) -> int | None:
    """Some of Google's models have their window only in OpenRouter's list."""
    from genai_prices import Usage, calc_price

    for listed_as, provider in [(name, None), (f"{maker}/{name}", "openrouter")]:
        with suppress(LookupError):
            if window := calc_price(Usage(), listed_as, provider_id=provider).model.context_window:
                return window
    return None


def _provider_trims(request: ModelRequest) -> bool:
    settings = request.settings
    if getattr(settings, "truncation", None) == "auto":
        return True
    match getattr(settings, "context_management", None):
        case {"edits": [{"type": str(kind)}]} if kind.startswith("clear_thinking"):  # Thinking is not counted.
            return False
        case management:
            return bool(management)


def _characters(prompt: Prompt) -> int:
    """Images and other media are left out."""
    total = len(prompt.system)
    for tool in prompt.tools:
        total += len(tool.name) + len(tool.description) + len(json_text(tool.parameters))
    for message in prompt.messages:
        total += len(message.text)
        for call in message.calls:
            total += len(call.name) + len(json_text(call.args))
    return total


def _words(prompt: Prompt) -> int:
    return len(prompt.system.split()) + sum(len(message.text.split()) for message in prompt.messages)
