"""Whether a team's own code died of what a reply meant, where a real model's reply would have made sense."""

import re

from scrimmage.checks.hunt.exceptions import Raised
from scrimmage.history import History
from scrimmage.history.messages import reply_of, system_of, words_of
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.history.views import model_calls
from scrimmage.text.encoding import encode

_OF_A_VALUE = ("ValueError", "RangeError", "ZeroDivisionError", "StopIteration", "InvalidOperation", "StatisticsError")
_NOTHING = re.compile(r"NoneType|\bof (?:undefined|null)\b")
_AN_END = re.compile(r"\[(?:0|-1)\]")
_ANOTHER_INDEX = re.compile(r"\[(?!(?:0|-1)\]|[\"'])")


def depends_on_a_value(history: History, raised: Raised) -> bool:
    """As a look-up of a made-up id does, or the third item of a list that was given one."""
    invented = [one for one in ObservedImprovisation.all(history) if not one.scripted]
    if not invented or raised.is_in_package:
        return False
    if "=" in invented[-1].move:  # Such as score=0, which the schema or the prompt names as possible.
        return False
    source = next((frame.source for frame in reversed(raised.frames) if not frame.in_library), "")
    if raised.type == "KeyError":  # A key that the code spells out is a matter of shape.
        return not re.search(rf"[\"']{re.escape(_key(raised))}[\"']", source)
    if raised.type == "IndexError":  # Any list may be empty.
        return bool(_ANOTHER_INDEX.search(source) or not _AN_END.search(source))
    if _NOTHING.search(raised.message):  # Unless it is the reply that lacks a text, a call or a field.
        return invented[-1].usual and not invented[-1].calls and "call" not in source.lower()
    return raised.type in _OF_A_VALUE and "too many values" not in raised.message


def lacks_an_offered_key(history: History, raised: Raised) -> bool:
    """The model gave a value that the team itself had offered, and the team has no entry for it."""
    if raised.type != "KeyError":
        return False
    word = re.compile(rf"(?<![\w-]){re.escape(_key(raised))}(?![\w-]|\W?:)")
    moves = {one.request: one.move for one in ObservedImprovisation.all(history)}
    for call in model_calls(history):
        tools = encode(history.content(call.request.tools)).decode()
        offer = "\n".join([system_of(history, call), tools, moves.get(call.event.seq, "")])
        reply = reply_of(history, call)
        said = "\n".join([words_of(reply), *(one["name"] for one in reply.get("calls", ()))])
        if word.search(said) and word.search(offer):
            return True
    return False


def _key(raised: Raised) -> str:
    return raised.message.strip("'\"")
