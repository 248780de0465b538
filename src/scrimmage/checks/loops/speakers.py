"""A group chat's chair, who says in words who speaks next, and calls no hand-off tool."""

import re
from collections import defaultdict, deque
from functools import lru_cache

from scrimmage.checks.loops.repetition import AT_ONCE, restates
from scrimmage.history import Event, History
from scrimmage.history.fields import whole_field
from scrimmage.history.payload import Payload, in_order
from scrimmage.history.payloads.models import ModelReplied, ToolCalled
from scrimmage.history.payloads.work import TaskCompleted, TaskSubmitted
from scrimmage.history.views import ModelCall, model_calls, model_calls_by_request

_NAMED_NEXT = re.compile(
    r"""(?:"next(?:_?speaker|_?agent)?"|"speaker")\s*:\s*(?:\{.*?"answer"\s*:\s*)?"([^"]+)\"""",
    re.IGNORECASE | re.DOTALL,
)
_ONE_NAME = re.compile(r"\W*(\w[\w-]{2,40})\W*")


def idle_picks(history: History, limit: int) -> tuple[str, list[Event]] | None:
    """A speaker whom one chair picked more than `limit` times running with nothing new between, and those replies."""
    if not any(reply.text for reply in ModelReplied.all(history)):
        return None
    choice = ("", "")
    picks: list[Event] = []
    chat = _Chat(history)
    for event, payload in in_order(history, ModelReplied, ToolCalled, TaskSubmitted, TaskCompleted):
        if isinstance(payload, ModelReplied) and payload.text:
            following = chat.call_after(event)
            if speaker := chat.picked(event, payload, following):
                chair = chat.asker_of_reply(event, payload)
                # Where the speaker asks no model, only the chair's own question can show progress.
                moved_on = following and chat.asker_of_call(following) == chair and chat.asks_anew(event, payload)
                if (chair, speaker) != choice or moved_on:
                    choice = (chair, speaker)
                    picks = []
                picks.append(event)
                if len(picks) > limit:
                    return speaker, picks
                continue
        if picks and chat.is_news(event, payload):
            picks = picks[-1:]
    return None


class _Chat:
    """Who has asked, said and done what, since a chair first spoke."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._calls = model_calls_by_request(history)
        self._later_calls = iter(model_calls(history))
        self._next_call = next(self._later_calls, None)
        self._deeds: set[str] = set()
        self._questions: dict[str, str] = defaultdict(str)
        self._askers: dict[str, str] = {}
        """For a system prompt's id, that of the first prompt from which it grew."""
        self._prompts: deque[tuple[str, str]] = deque(maxlen=AT_ONCE)

    def call_after(self, event: Event) -> ModelCall | None:
        """The events must come in order."""
        while self._next_call and self._next_call.event.seq < event.seq:
            self._next_call = next(self._later_calls, None)
        return self._next_call

    def picked(self, event: Event, reply: ModelReplied, following: ModelCall | None) -> str | None:
        """Whom the reply names as the next speaker: in a field for that, or as the one who then does speak."""
        if "{" in reply.text:
            field = _NAMED_NEXT.search(str(whole_field(self._history, event, "text")))
            if field:
                return field[1]
        if following is None:
            return None
        if speaker := _named_agent(following.event):
            is_called_on = speaker != event.agent and _has_name(reply.text, speaker)
            return speaker if is_called_on else None
        name = _ONE_NAME.fullmatch(reply.text)
        if name is None or self.asker_of_reply(event, reply) == self.asker_of_call(following):
            return None
        first_sentence = self._prompt(following.request.system).partition(".")[0]
        return name[1] if _has_name(first_sentence, name[1]) else None

    def asker_of_call(self, call: ModelCall) -> str:
        return _named_agent(call.event) or self._owner_of(call.request.system)

    def asker_of_reply(self, event: Event, reply: ModelReplied) -> str:
        call = self._calls.get(reply.request)
        return _named_agent(event) or self._owner_of(call.request.system if call else None)

    def is_news(self, event: Event, payload: Payload) -> bool:
        if isinstance(payload, ToolCalled):
            return self._is_new(f"{payload.tool} {payload.args}")
        if isinstance(payload, ModelReplied):
            new_question = self.asks_anew(event, payload)
            new_answer = self._is_new(f"{event.agent} {whole_field(self._history, event, 'text')}")
            return new_question or new_answer
        return True

    def asks_anew(self, event: Event, reply: ModelReplied) -> bool:
        """Whether this reply answers another question than its agent's last one did."""
        asker = self.asker_of_reply(event, reply)
        call = self._calls.get(reply.request)
        request = call.event if call else event
        question = str(whole_field(self._history, request, "text") or "")
        earlier = self._questions[asker]
        self._questions[asker] = question
        return not restates(question, earlier)

    def _owner_of(self, system: str | None) -> str:
        """Agents with no name are told apart by their system prompts. A chair's may grow with the chat."""
        id = str(system)
        if id not in self._askers:
            prompt = self._prompt(system)
            self._askers[id] = next((asker for asker, earlier in self._prompts if restates(prompt, earlier)), id)
            self._prompts.appendleft((self._askers[id], prompt))
        return self._askers[id]

    def _is_new(self, deed: str) -> bool:
        new = deed not in self._deeds
        self._deeds.add(deed)
        return new

    def _prompt(self, system: str | None) -> str:
        return str(self._history.content(system) or "")


def _named_agent(event: Event) -> str | None:
    return None if event.agent == "main" else event.agent


def _has_name(text: str, name: str) -> bool:
    return _name_pattern(name).search(text) is not None


@lru_cache(maxsize=256)
def _name_pattern(name: str) -> re.Pattern[str]:
    spelt = r"[\W_]?".join(map(re.escape, re.split(r"[-_ ]", name)))
    return re.compile(rf"\b{spelt}(?:_?agent)?\b", re.IGNORECASE)
