"""Writes down the made-up answers of stored runs, where that is short.

`improvise` stays behind them. It gives the same answer to the same call, so what is left out is not lost.
"""

from collections.abc import Sequence
from urllib.parse import unquote

from scrimmage.history import History
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.outside import HttpReplied, HttpRequested
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.outside import HttpAnswer, is_loopback
from scrimmage.search.retold.phrases import steady
from scrimmage.text.json_text import as_text

_MOST_ADDRESSES = 5
_LONGEST_BODY = 400


def outside_for(scenario: Scenario, histories: Sequence[History]) -> dict[str, list[HttpAnswer]] | None:
    if scenario.outside is None:
        return None
    plain = plain_answers(histories)
    if len(plain) > _MOST_ADDRESSES:
        return scenario.outside
    own = {key: answers for key, answers in scenario.outside.items() if not answers[0].is_improvised}
    return own | plain | scenario.outside


def plain_answers(histories: Sequence[History]) -> dict[str, list[HttpAnswer]]:
    """By address, where it always got the same short answer."""
    heard: dict[str, list[HttpAnswer | None]] = {}
    for history in histories:
        for one in outside_calls(history):
            if isinstance(one.call, HttpRequested) and not one.was_intercepted:
                answers = heard.setdefault(f"{one.call.method} {one.call.host}{one.call.path}", [])
                if isinstance(one.ending, HttpReplied) and not one.ending.fault:
                    answers.append(_answer(one.call, one.ending))
    return {
        address: [answers[0]]
        for address, answers in heard.items()
        if answers and answers[0] and answers.count(answers[0]) == len(answers)
    }


def _answer(call: HttpRequested, reply: HttpReplied) -> HttpAnswer | None:
    text = as_text(reply.body)
    path = unquote(call.path)
    is_short_data = isinstance(reply.body, dict) and len(text) <= _LONGEST_BODY and "$" not in text
    is_steady = steady(path[1:] + text) == path[1:] + text and not set(path) & set(" *?[")
    if reply.answered_by != "improvised" or is_loopback(call.host) or not (is_short_data and is_steady):
        return None
    return HttpAnswer(status=reply.status, json=reply.body)
