"""What a user's Python function makes from a request."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar

from scrimmage.models.source import Play, Unanswerable
from scrimmage.scenario.script import ScriptStep
from scrimmage.spec import Spec, SpecError, read
from scrimmage.spec.python import load_function
from scrimmage.wire.model import Prompt

S = TypeVar("S", bound=Spec)


def step_from(play: Play | str, prompt: Prompt, folder: Path) -> ScriptStep | None:
    """`play` may be a FILE.py:FUNCTION in the folder. None if it declines to answer."""
    if isinstance(play, str):
        return spec_from(play, lambda: load_function(play, folder)(prompt), ScriptStep, "say", "a reply")
    return spec_from(getattr(play, "__name__", "the play"), lambda: play(prompt), ScriptStep, "say", "a reply")


def spec_from(name: str, call: Callable[[], Any], shape: type[S], text_key: str, noun: str) -> S | None:
    """What the call returns, read as a scenario's own would be. Plain text goes under `text_key`."""
    try:
        made = call()
    except (Exception, SystemExit) as error:
        from traceback import extract_tb

        place = extract_tb(error.__traceback__)[-1]
        raise Unanswerable(f"{name} raised {error!r} at {place.filename}:{place.lineno}") from None
    if made is None or isinstance(made, shape):
        return made
    if isinstance(made, Coroutine):
        made.close()
        raise Unanswerable(f"{name} is async; make it a plain function")
    try:
        return read(shape, {text_key: made} if isinstance(made, str) else made)
    except SpecError as error:
        why = error if isinstance(made, dict | str) else "return text, or a map with the keys of one"
        raise Unanswerable(f"{name} returned {made!r:.200}, which is not {noun}: {why}") from None
