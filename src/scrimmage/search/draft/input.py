"""Plays the user of a program that reads its input, as far as `--stdin` does not."""

import re
from collections.abc import Sequence

from scrimmage.history import History, TextMatcher
from scrimmage.history.payloads.user import UserLeft, UserTyped
from scrimmage.scenario.steps import Step, Whenever
from scrimmage.search.retold.phrases import common, steady
from scrimmage.text.terminal import plain

GREETING = "Hello, I need your help."

_YES_OR_NO = re.compile(r"\b(y(?:es)?)\W{0,3}(?:/|or|\|)\W{0,3}no?\b", re.IGNORECASE)
_OPTION = re.compile(r"""(?<!\w)["'`](\w{1,20})["'`](?! to (?:quit|exit|stop|end|leave))|[(\[]\*?(\w{1,20})[/|]""")
_A_NUMBER = re.compile(r"\b(?:how many|number of|1-\d)\b", re.IGNORECASE)
_TO_LEAVE = ("quit", "exit", "q", "bye", "stop", "cancel")
_MOST_MADE_UP = 5


def better_input(steps: Sequence[Step], given: Sequence[Step], history: History) -> list[Step] | None:
    """What the next run should get in place of `steps`, if anything. `given` are the user's own."""
    if not all(step.action in ("stdin", "type", "whenever") for step in steps):
        return None
    typed = UserTyped.all(history)
    if "EOFError" in history.output(stream="stderr") and not _is_a_dialogue(steps):
        lines = plain(history.output()).split("\n")
        return _line_by_line(steps) or [_answer(next(filter(_YES_OR_NO.search, reversed(lines)), lines[-1]))]
    own = _line_by_line(given)
    if left := UserLeft.latest(history):
        is_new = steady(left.prompt) not in {steady(one.prompt) for one in typed}
        answer = _answer(left.prompt)
        if not (is_new and is_a_question(left.prompt)) or len(steps) >= len(own) + _MOST_MADE_UP:
            return None
        return [answer, *steps] if answer.whenever else [*steps, answer]
    is_left_over = steps and steps[-1].type and steps[-1] not in own and not _is_used(steps[-1], steps, typed)
    return list(steps[:-1]) if is_left_over else None


def used_in(history: History, steps: Sequence[Step], given: Sequence[Step]) -> list[Step]:
    """Without the answers to questions that came only in other runs."""
    typed = UserTyped.all(history)
    return [step for step in steps if not step.whenever or step in given or _is_used(step, steps, typed)]


def made_up(steps: Sequence[Step], given: Sequence[Step]) -> list[str]:
    """The lines among `steps` that the user did not give."""
    own = _line_by_line(given)
    lines = [step.whenever.type if step.whenever else step.type for step in _line_by_line(steps) if step not in own]
    return list(dict.fromkeys(filter(None, lines)))


def _is_a_dialogue(steps: Sequence[Step]) -> bool:
    return any(step.action != "stdin" for step in steps)


def _line_by_line(steps: Sequence[Step]) -> list[Step]:
    """Each is typed when the program asks, and then its input stays open."""
    lines = [[step] if step.stdin is None else [Step(type=line) for line in step.stdin.split("\n")] for step in steps]
    return [step for group in lines for step in group]


def is_a_question(prompt: str) -> bool:
    """A program that asks with no prompt has last printed something else, which is new every time."""
    return prompt.rstrip().endswith((":", "?", ">", "]", ")"))


def _answer(question: str) -> Step:
    """The one that most likely lets the work go on."""
    if found := _YES_OR_NO.search(question):
        phrase = next(common([question[: found.start()].rstrip("([ ")]), found[0])
        return Step(whenever=Whenever(TextMatcher([phrase]), found[1].lower()))
    if _A_NUMBER.search(question):
        return Step(type="1")
    options = (quoted or first for quoted, first in _OPTION.findall(question))
    return Step(type=next((option for option in options if option.lower() not in _TO_LEAVE), GREETING))


def _is_used(step: Step, steps: Sequence[Step], typed: Sequence[UserTyped]) -> bool:
    if step.whenever:
        return any(step.whenever.output.matches(one.prompt) for one in typed)
    return sum(one.text == step.type for one in typed) >= sum(other == step for other in steps)
