"""A stored run's model calls, in the shapes that the gateway had them in."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from msgspec import Struct, convert
from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.history.views import model_calls
from scrimmage.models.recalled import Recorded
from scrimmage.models.script.recognition import is_reply
from scrimmage.models.script.templates import Speech
from scrimmage.search.retold.phrases import steady
from scrimmage.wire.model import Message, Prompt, Reply, Tool, Usage


class Turn(Struct, eq=False, dict=True):
    agent: str
    lane: str
    prompt: Prompt
    asked_at: int
    answered_at: int
    """Both are the `seq` of an event."""
    reply: Reply | None = None
    """None unless the team got it as the model gave it."""
    spoilt: Reply | None = None
    """What a fault gave the team in its place."""
    follows: "Turn | None" = None
    """The latest of the agent's own whose reply the request carries."""

    @cached_property
    def whole_text(self) -> str:
        return self.prompt.whole_text

    @cached_property
    def key(self) -> str:
        """A retry has the same, and so has this request in another run."""
        return steady(self.whole_text)


def turns_of(history: History) -> list[Turn]:
    turns: list[Turn] = []
    for call in model_calls(history):
        request = call.request
        messages = convert(history.content_list(request.messages), list[Message])
        tools = convert(history.content(request.tools) or [], list[Tool])
        prompt = Prompt(request.model, history.content(request.system) or "", messages, tools)
        answered_at = (call.answer or call.event).seq
        turn = Turn(call.event.agent or "main", request.lane or "main", prompt, call.event.seq, answered_at)
        if call.reply:
            reply = convert(history.content(call.reply.reply) or {"text": call.reply.text}, Reply)
            if call.reply.fault:
                turn.spoilt = reply
            else:
                turn.reply = reply
        own = [one for one in turns if (one.agent, one.lane) == (turn.agent, turn.lane)]
        turn.follows = _followed(turn, [one for one in reversed(own) if one.answered_at < turn.asked_at])
        turns.append(turn)
    return turns


def without_usage(turns: list[Turn]) -> list[Turn]:
    """For a script that leaves the tokens to be estimated."""
    return changed(turns, lambda turn: replace(turn, reply=turn.reply and replace(turn.reply, usage=Usage())))


def renamed(turns: Iterable[Turn], name_for: Callable[[Turn], str]) -> list[Turn]:
    return changed(turns, lambda turn: replace(turn, agent=name_for(turn)))


def changed(turns: Iterable[Turn], change: Callable[[Turn], Turn]) -> list[Turn]:
    copies: dict[Turn | None, Turn] = {}
    for turn in turns:
        copies[turn] = replace(change(turn), follows=copies.get(turn.follows))
    return list(copies.values())


def _followed(turn: Turn, latest_first: list[Turn]) -> Turn | None:
    for place, message in reversed(list(enumerate(turn.prompt.messages))):
        authors = [one for one in latest_first if one.reply and _carries(message, one.reply)]
        if authors:  # Several conversations may have had the same reply.
            return max(authors, key=lambda one: _shared_start(one, turn.prompt.messages[:place], turn.prompt.system))
    return None


def _shared_start(turn: Turn, messages: list[Message], system: str) -> tuple[bool, bool, bool]:
    own = turn.prompt
    return own.messages == messages, own.messages[:1] == messages[:1], own.system == system


def _carries(message: Message, reply: Reply) -> bool:
    if message.role == "user":  # A ReAct agent's scratchpad.
        return "Action Input:" in reply.text and reply.text.strip() in message.text
    if message.role != "assistant":
        return False
    if not reply.calls:
        return bool(reply.text) and is_reply(Speech(reply.text), Message("assistant", message.text))
    first = reply.calls[0]
    if not message.calls:
        return bool(first.id) and first.id in message.text
    carried = message.calls[0]
    return (bool(first.id) and carried.id == first.id) or (carried.name, carried.args) == (first.name, first.args)


def overlap(calls: Sequence[Turn | Recorded]) -> bool:
    """Whether one was made before the one before it had its answer."""
    return any(later.asked_at < call.answered_at for call, later in pairwise(calls))
