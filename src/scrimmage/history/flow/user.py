"""Which agents got the words of the team's user, as a scenario's steps gave them."""

from functools import cache

from scrimmage.history.flow.quotes import Text
from scrimmage.history.history import History, view
from scrimmage.history.messages import strings_in, texts_of
from scrimmage.history.payloads.stack import StepStarted
from scrimmage.history.payloads.user import UserTyped
from scrimmage.history.views import model_calls
from scrimmage.text.json_text import data_in

USER = "user"
_SHORTEST = 4
"""An answer such as `y` is in any prompt by chance."""


@view
def users_lines(history: History) -> list[str]:
    """What was typed, and the longest text in each HTTP request's body."""
    lines = [typed.text for typed in UserTyped.all(history)]
    for step in StepStarted.all(history):
        if step.do == "stdin" and isinstance(step.request, str):
            lines += [_longest_text(data_in(line)) for line in step.request.splitlines()]
        elif step.do == "http" and isinstance(step.request, dict):
            lines.append(_longest_text([step.request.get("json"), step.request.get("body")]))
    return [line for line in lines if len(_words(line).strip()) >= _SHORTEST]


@view
def told_by_the_user(history: History) -> list[str]:
    """The agents that had one of those lines in a request."""
    lines = list(map(_words, users_lines(history)))
    words = cache(_words)
    calls = [call for call in model_calls(history) if lines and call.request.lane != "side"]
    told = (call for call in calls if any(line in words(text) for text in texts_of(history, call) for line in lines))
    return list(dict.fromkeys(call.event.agent or "main" for call in told))


def _longest_text(data: object) -> str:
    return max(strings_in(data), key=len, default="")


def _words(text: str) -> str:
    return f" {' '.join(Text(text).folded)} "
