"""What Claude refuses over Messages and over Bedrock's Converse alike."""

from collections.abc import Callable
from typing import Any

from scrimmage.wire.names import Model
from scrimmage.wire.signatures import could_be_issued

NOT_BOTH = "`temperature` and `top_p` cannot both be specified for this model. Please use only one."
NO_PREFILL = "This model does not support assistant message prefill. The conversation must end with a user message."


def from_version(major: int, minor: int) -> Callable[[Model], bool]:
    return lambda model: model.maker == "anthropic" and model.version >= (major, minor)


def sampling_flaw(temperature: Any, top_p: Any, top_k: Any) -> str | None:
    """For a model that takes only the defaults."""
    if temperature not in (None, 1):
        parameter = "temperature"
    elif top_p is not None and top_p < 0.99:
        parameter = "top_p"
    elif top_k is not None:
        parameter = "top_k"
    else:
        return None
    return f"`{parameter}` is deprecated for this model."


def signature_flaw(signature: Any, block: str) -> str | None:
    """`block` reads `messages.1.content.0`."""
    if signature is None:
        return f"{block}.thinking.signature: Field required"
    if not could_be_issued(signature):
        return f"{block}: Invalid `signature` in `thinking` block"
    return None
