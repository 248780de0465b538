"""A group chat's chair, who says in words who speaks next, and calls no hand-off tool."""

import re
from collections import defaultdict
from collections.abc import Iterator

from scrimmage.checks.repetition import latest_text, restates
from scrimmage.history import Event, History
from scrimmage.history.fields import whole_field

_NAMED_NEXT = re.compile(
    r"""(?:"next(?:_?speaker|_?agent)?"|"speaker")\s*:\s*(?:\{.*?"answer"\s*:\s*)?"([^"]+)\"""",
    re.IGNORECASE | re.DOTALL,
)
_ONE_NAME = re.compile(r"\W*(\w[\w-]{2,40})\W*")


def idle_picks(history: History, limit: int) -> tuple[str, list[Event]] | None:
    """A speaker whom one chair picked more than `limit` times running with nothing new between, and those replies."""
    choice = ("", "")
    picks: list[Event] = []
    news = _News(history)
    for event, following in _with_next_request(history):
        if event.type == "model.replied" and (speaker := _picked(history, event, following)):
            asker = _asker(history, event)
            # Where the speaker asks no model, only the chair's own question can show progress.
            moved_on = following is not None and _asker(history, following) == asker and news.asked(event)
            if (asker, speaker) != choice or moved_on:
                choice = (asker, speaker)
                picks = []
            picks.append(event)
            if len(picks) > limit:
                return speaker, picks
        elif picks and news.brings(event):
            picks = picks[-1:]
    return None


class _News:
    """What has been asked, said and done since a chair first spoke."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._seen: set[str] = set()
        self._questions: dict[str, str] = defaultdict(str)

    def brings(self, event: Event) -> bool:
        if event.type == "tool.called":
            return self._is_new(f"{event.data.get('tool')} {event.data.get('args')}")
        if event.type == "model.replied":
            said = whole_field(self._history, event, "text")
            return self.asked(event) | self._is_new(f"{event.agent} {said}")
        return True

    def asked(self, reply: Event) -> bool:
        """Whether this reply answers another question than its agent's last one did."""
        asker, question = _asker(self._history, reply), latest_text(self._history, _request(self._history, reply))
        earlier, self._questions[asker] = self._questions[asker], question
        return not restates(question, earlier)

    def _is_new(self, deed: str) -> bool:
        new = deed not in self._seen
        self._seen.add(deed)
        return new


def _with_next_request(history: History) -> Iterator[tuple[Event, Event | None]]:
    requests = iter(history.of("model.requested"))
    following = next(requests, None)
    for event in history.of("model.replied", "tool.called", "task.submitted", "task.completed"):
        while following and following.seq < event.seq:
            following = next(requests, None)
        yield event, following


def _picked(history: History, reply: Event, following: Event | None) -> str | None:
    """Whom the reply names as the next speaker: in a field for that, or as the one who then does speak."""
    text = str(reply.data.get("text") or "")
    if "{" in text and (field := _NAMED_NEXT.search(whole_field(history, reply, "text"))):
        return field[1]
    if following is None or _asker(history, following) == _asker(history, reply):
        return None
    if following.agent and following.agent != "main":
        return following.agent if _has_name(text, following.agent) else None
    name = _ONE_NAME.fullmatch(text)
    system = history.content(following.data.get("system")) if name else None
    return name[1] if name and _has_name(str(system or "").partition(".")[0], name[1]) else None


def _has_name(text: str, name: str) -> bool:
    spelt = r"[\W_]?".join(map(re.escape, re.split(r"[-_ ]", name)))
    return re.search(rf"\b{spelt}(?:_?agent)?\b", text, re.IGNORECASE) is not None


def _request(history: History, event: Event) -> Event:
    seq = event.data.get("request")
    return (history.at(seq) if isinstance(seq, int) else None) or event


def _asker(history: History, event: Event) -> str:
    """Agents that the scenario does not name are told apart by their system prompts."""
    if event.agent and event.agent != "main":
        return event.agent
    return str(_request(history, event).data.get("system"))
