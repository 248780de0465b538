"""Tells from a request how it wants its reply."""

from scrimmage.models.improvised.formats.format import TEXT, Calling, Shape
from scrimmage.wire.model import Prompt


def calling_of(prompt: Prompt) -> Calling | None:
    return None


def shapes_of(prompt: Prompt) -> list[Shape]:
    if prompt.schema is not None:
        return [Shape("schema", prompt.schema)]
    return [TEXT]
