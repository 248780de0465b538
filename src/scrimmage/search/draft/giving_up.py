"""Tells a program that finished its work from one that ran into a limit, or gave up. Each may exit with 0."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from scrimmage.history import History
from scrimmage.history.marks import marks_in
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.models.improvised.formats.recognition import is_a_complaint
from scrimmage.search.retold.tree import substance
from scrimmage.search.retold.turns import Turn
from scrimmage.text.terminal import one_line, plain

_OF_A_CHAT = "turns?|rounds?|messages|replies"
"""A chat is often meant to end after so many."""
_UNIT = rf"(?:{_OF_A_CHAT}|steps?|iterations?|iters?|retries|attempts|tries|stalls|resets|recursion)"
_LIMIT = rf"(?:max(?:imum)?[ _-]?(?:number of |allowed |consecutive )?{_UNIT}|{_UNIT}[ _-]limit)"
_REACHED = r"(?:reached|exceeded|hit|exhausted)"
_SAYS_SO = re.compile(
    rf"\b{_REACHED} (?:the |its |my )?{_LIMIT}|\b{_LIMIT}\b[ \d():=]*(?:is |was |has been )?{_REACHED}"
    rf"|\bstopped due to {_LIMIT}|\berror_max_turns\b|\b(?:gave|giving) up after \d|\bout of {_UNIT}\b",
    re.IGNORECASE,
)
_COULD_NOT_PARSE = re.compile(
    r"\b(?:could ?n[o']t|failed to|unable to|cannot) (?:parse|decode)"
    r"|\bpars\w+ (?:error|failed)|\binvalid json|JSONDecodeError",
    re.IGNORECASE,
)
_AN_ERROR = re.compile(
    r"went wrong|\berror(?::| occurred| in| while)|\w+(?:Error|Exception)\b|\[Errno|\bfailed(?: to|:)", re.IGNORECASE
)
_HIT = "the program only ended by hitting a limit"
_TROUBLE = re.compile(r"error|invalid|fail|pars|retry|could not|cannot", re.IGNORECASE)
_MOST_REFUSALS = 1
"""A model may miss the format once, and then find it."""
_MOST_ROUNDS = 4


class Limit(NamedTuple):
    sign: str
    """What happened. The name of the turn's agent goes in place of {agent}."""
    turn: Turn
    """The first that would have had to be answered otherwise."""
    is_a_failure: bool
    """The program did not get what it wanted. Otherwise it may be meant to end so."""
    words: str = ""
    """Those in which the program says so."""


def limit_of(history: History, replies: list[tuple[Turn, ObservedImprovisation]]) -> Limit | None:
    turns = [turn for turn, _ in replies]
    printed = plain(f"{history.output()}\n{history.output(stream='stderr')}")
    talks = _tries_to_end(replies)
    for talk in talks:
        if _all_refused(talk, turns, printed):
            return Limit(f"{_HIT}: it asked {{agent}} {len(talk)} times, and took none of the answers", talk[0], True)
    longest = max(reversed(talks), key=len, default=turns[-1:])
    if longest and (found := _phrase(_SAYS_SO, printed, turns)):
        line = one_line(found.string[max(found.start() - 40, 0) :].strip(" │|"), 120)
        return Limit(
            f'{_HIT}: it printed "{line}"', longest[0], not re.search(_OF_A_CHAT, found[0], re.IGNORECASE), found[0]
        )
    if len(longest) > _MOST_ROUNDS + len(history.of("step.started")):
        sign = f"{_HIT}: it asked {{agent}} {len(longest)} times, though each answer was meant to end"
        return Limit(sign, longest[0], False)
    return _swallowed_error(history, talks, turns, printed)


def _swallowed_error(history: History, talks: list[list[Turn]], turns: list[Turn], printed: str) -> Limit | None:
    """An error that is printed beside an answer which the program had no use for."""
    unused = [talk[-1] for talk in talks if not _is_used(talk[-1:], turns, printed)]
    last_line = plain(history.output()).strip().rpartition("\n")[2]
    found = _phrase(_COULD_NOT_PARSE, printed, turns) or _phrase(_AN_ERROR, last_line, turns)
    if not (unused and found):
        return None
    stuck = unused[0] if found.re is _COULD_NOT_PARSE else unused[-1]
    sign = f'the program had no use for the answer of {{agent}}, and printed "{one_line(found.string, 160)}"'
    return Limit(sign, stuck, True, found[0])


def _tries_to_end(replies: list[tuple[Turn, ObservedImprovisation]]) -> list[list[Turn]]:
    """For each conversation, the turns at which the model had no more work for anyone."""
    talks = defaultdict(list)
    for turn, said in replies:
        if said.usual and not said.move.startswith(("calls", "chooses")):
            talks[said.site.rpartition("#")[0]].append(turn)
    return list(talks.values())


def _all_refused(talk: list[Turn], turns: list[Turn], printed: str) -> bool:
    """The program complains each time, or it only asks again and has no use for the answers."""
    pairs = [(before, after) for before, after in pairwise(talk) if before.answered_at < after.asked_at]
    if len(pairs) <= _MOST_REFUSALS:
        return False
    if all(_complains(before, after) for before, after in pairs[-_MOST_REFUSALS - 1 :]):
        return len(pairs) > _MOST_ROUNDS or not _is_used(talk[-1:], turns, printed)
    asks_the_same = all(before.prompt.text == after.prompt.text for before, after in pairs[1:])
    return asks_the_same and not _is_used(talk, turns, printed)


def _complains(before: Turn, after: Turn) -> bool:
    is_new = after.prompt.messages != before.prompt.messages
    return is_new and is_a_complaint(after.prompt.messages[-1].text)


def _is_used(talk: list[Turn], turns: list[Turn], printed: str) -> bool:
    """Whether one of its replies gets to another agent, or is printed as a result."""
    known = marks_in(talk[0].whole_text)
    own = {mark for turn in talk for mark in marks_in(substance(turn.reply).decode())} - known
    elsewhere = [turn.whole_text for turn in turns if turn.agent != talk[0].agent]
    results = [line for line in printed.splitlines() if not _TROUBLE.search(line)]
    return any(own & marks_in(text) for text in [*elsewhere, *results])


def _phrase(pattern: re.Pattern[str], printed: str, turns: list[Turn]) -> re.Match[str] | None:
    """Not one that only repeats a prompt."""
    prompts = "\n".join({text for turn in turns for text in (turn.prompt.system, turn.prompt.opening)})
    found = filter(None, map(pattern.search, printed.splitlines()))
    return next((one for one in found if one[0] not in prompts), None)
