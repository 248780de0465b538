"""What is different when Gemini speaks this protocol."""

from functools import lru_cache
from typing import Any

from scrimmage.wire.model import Prompt
from scrimmage.wire.names import Version, known
from scrimmage.wire.signatures import sign_call

_FIRST_TO_SIGN = (2, 5)


@lru_cache(maxsize=256)
def version(model: str) -> Version | None:
    """None if the model is not Gemini. Vertex puts the publisher before its name."""
    found = known(model.removeprefix("google/"))
    if found is None or found.maker != "google":
        return None
    return found.version


def signature(prompt: Prompt, first_call: str) -> dict[str, Any]:
    """The fields that the first call of a reply gains."""
    found = version(prompt.model)
    if found is None or found < _FIRST_TO_SIGN:
        return {}
    return {"extra_content": {"google": {"thought_signature": sign_call(first_call, prompt.live)}}}
