"""A step that a Python function makes from the request."""

from pathlib import Path

from scrimmage.models.source import Play, Unanswerable
from scrimmage.scenario.script import ScriptStep
from scrimmage.spec import SpecError, read
from scrimmage.spec.python import load_function
from scrimmage.wire.model import Prompt


def step_from(play: Play | str, prompt: Prompt, folder: Path) -> ScriptStep | None:
    """`play` may be a FILE.py:FUNCTION in the folder. None if it declines to answer."""
    name = play if isinstance(play, str) else getattr(play, "__name__", "the play")
    try:
        if isinstance(play, str):
            play = load_function(play, folder)
        step = play(prompt)
    except (Exception, SystemExit) as error:
        from traceback import extract_tb

        place = extract_tb(error.__traceback__)[-1]
        raise Unanswerable(f"{name} raised {error!r} at {place.filename}:{place.lineno}") from None
    if step is None or isinstance(step, ScriptStep):
        return step
    try:
        return read(ScriptStep, {"say": step} if isinstance(step, str) else step)
    except SpecError as error:
        raise Unanswerable(f"{name} returned {step!r:.200}, which is not a step: {error}") from None
