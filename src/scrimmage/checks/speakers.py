"""A group chat's chair, who says in words who speaks next, and calls no hand-off tool."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import lru_cache

from scrimmage.checks.repetition import AT_ONCE, latest_text, restates
from scrimmage.history import Event, History
from scrimmage.history.fields import request_of, whole_field

_NAMED_NEXT = re.compile(
    r"""(?:"next(?:_?speaker|_?agent)?"|"speaker")\s*:\s*(?:\{.*?"answer"\s*:\s*)?"([^"]+)\"""",
    re.IGNORECASE | re.DOTALL,
)
_ONE_NAME = re.compile(r"\W*(\w[\w-]{2,40})\W*")


def idle_picks(history: History, limit: int) -> tuple[str, list[Event]] | None:
    """A speaker whom one chair picked more than `limit` times running with nothing new between, and those replies."""
    choice = ("", "")
    picks: list[Event] = []
    chat = _Chat(history)
    for event, following in _with_next_request(history):
        if event.type == "model.replied" and (speaker := chat.picked(event, following)):
            chair = chat.asker(event)
            # Where the speaker asks no model, only the chair's own question can show progress.
            moved_on = following is not None and chat.asker(following) == chair and chat.asks_anew(event)
            if (chair, speaker) != choice or moved_on:
                choice = (chair, speaker)
                picks = []
            picks.append(event)
            if len(picks) > limit:
                return speaker, picks
        elif picks and chat.is_news(event):
            picks = picks[-1:]
    return None


class _Chat:
    """Who has asked, said and done what, since a chair first spoke."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._deeds: set[str] = set()
        self._questions: dict[str, str] = defaultdict(str)
        self._askers: dict[str, str] = {}
        """For a system prompt's id, that of the first prompt from which it grew."""
        self._prompts: deque[tuple[str, str]] = deque(maxlen=AT_ONCE)

    def picked(self, reply: Event, following: Event | None) -> str | None:
        """Whom the reply names as the next speaker: in a field for that, or as the one who then does speak."""
        text = str(reply.data.get("text") or "")
        if "{" in text and (field := _NAMED_NEXT.search(whole_field(self._history, reply, "text"))):
            return field[1]
        if following is None or not text:
            return None
        if following.agent and following.agent != "main":
            return following.agent if following.agent != reply.agent and _has_name(text, following.agent) else None
        name = _ONE_NAME.fullmatch(text)
        if name is None or self.asker(reply) == self.asker(following):
            return None
        return name[1] if _has_name(self._system(following).partition(".")[0], name[1]) else None

    def asker(self, event: Event) -> str:
        """Agents with no name are told apart by their system prompts. A chair's may grow with the chat."""
        if event.agent and event.agent != "main":
            return event.agent
        request = self._request(event)
        id = str(request.data.get("system"))
        if id not in self._askers:
            prompt = self._system(request)
            self._askers[id] = next((asker for asker, earlier in self._prompts if restates(prompt, earlier)), id)
            self._prompts.appendleft((self._askers[id], prompt))
        return self._askers[id]

    def is_news(self, event: Event) -> bool:
        if event.type == "tool.called":
            return self._is_new(f"{event.data.get('tool')} {event.data.get('args')}")
        if event.type == "model.replied":
            said = whole_field(self._history, event, "text")
            return self.asks_anew(event) | self._is_new(f"{event.agent} {said}")
        return True

    def asks_anew(self, reply: Event) -> bool:
        """Whether this reply answers another question than its agent's last one did."""
        asker = self.asker(reply)
        earlier = self._questions[asker]
        self._questions[asker] = latest_text(self._history, self._request(reply))
        return not restates(self._questions[asker], earlier)

    def _is_new(self, deed: str) -> bool:
        new = deed not in self._deeds
        self._deeds.add(deed)
        return new

    def _request(self, event: Event) -> Event:
        return request_of(self._history, event) or event

    def _system(self, request: Event) -> str:
        return str(self._history.content(request.data.get("system")) or "")


def _with_next_request(history: History) -> Iterator[tuple[Event, Event | None]]:
    requests = iter(history.of("model.requested"))
    following = next(requests, None)
    for event in history.of("model.replied", "tool.called", "task.submitted", "task.completed"):
        while following and following.seq < event.seq:
            following = next(requests, None)
        yield event, following


@lru_cache(maxsize=256)
def _has_name(text: str, name: str) -> bool:
    spelt = r"[\W_]?".join(map(re.escape, re.split(r"[-_ ]", name)))
    return re.search(rf"\b{spelt}(?:_?agent)?\b", text, re.IGNORECASE) is not None
