"""The one writer of a run's history."""

import time
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from scrimmage.errors import InternalError
from scrimmage.history.append_file import AppendFile
from scrimmage.history.events import Event
from scrimmage.history.folder import RunFolder
from scrimmage.history.payload import Payload
from scrimmage.history.payloads.run import ObservedFailure, ObservedSecret, ObservedWarning
from scrimmage.history.secrets import Secret, Secrets
from scrimmage.text.encoding import encode

if TYPE_CHECKING:
    from scrimmage.history.content import ContentWriter

Watcher = Callable[[Event], None]

_ECHOES = ("run.started", "process.started", "step.started", "user.typed")
"""These repeat the scenario's own words, so a secret in them is not the team's doing."""


def _raise(error: InternalError) -> None:
    raise error


class Log:
    """Gives out `seq` and appends. It keeps no events, so that its memory stays flat however long the run is."""

    def __init__(
        self, folder: RunFolder, secrets: Mapping[str, str] = {}, failed: Callable[[InternalError], None] = _raise
    ) -> None:
        self.folder = folder
        self.failed = failed
        self.seq = 0
        self.used: set[str] = set()
        """The keys of the script's replies and mappings that the run has used. `run.finished` lists them."""
        self.whole_texts: dict[int, str] | None = None
        """By `seq`, the text of which an event holds only the start. A watcher that wants them sets and empties it."""
        self.reply_readers: list[Callable[[Event, str], None]] = []
        """Each is given every `model.replied` with the whole of its text, of which the event holds only the start."""
        self.secrets = Secrets(secrets, self._sight)
        self.forbidden: set[str] = set()
        """The names of the private values whose sighting fails the run, as that of a key does."""
        self._started = time.monotonic()
        self._events = AppendFile(folder.history, failed)
        self._content = AppendFile(folder.content, failed)
        self._watchers: list[Watcher] = []
        self._watched: list[str | None] = []
        self._unannounced: list[Event] = []
        self._sighted: dict[tuple[str, bool], bool] = {}
        """By name and whether it is a key: whether the sighting has been reported."""

    def now(self) -> float:
        """Seconds since the run started."""
        return time.monotonic() - self._started

    def write(
        self,
        payload: Payload,
        *,
        source: str = "run",
        agent: str | None = None,
        task: str | None = None,
        t: float | None = None,
        whole_text: str = "",
    ) -> int:
        """Writes one of Scrimmage's own events, and returns its `seq`. `t` is for one that happened elsewhere."""
        if whole_text and self.whole_texts is not None:
            self.whole_texts[self.seq + 1] = whole_text
        event = self._append(payload.TYPE, payload, source, agent, task, t)
        if self.reply_readers and payload.TYPE == "model.replied":
            for read in self.reply_readers:
                read(replace(event, data=payload.to_data()), whole_text)
        return event.seq

    def add(
        self,
        type: str,
        data: dict[str, Any] | None = None,
        *,
        source: str = "run",
        agent: str | None = None,
        task: str | None = None,
        t: float | None = None,
    ) -> Event:
        """Writes an event of any type with any fields, as a team reports them, and tells the watchers."""
        return self._append(type, data or {}, source, agent, task, t)

    def fail(self, check: str, message: str, *events: Event, agent: str | None = None, **details: Any) -> None:
        """Records that a check failed while the run went on. `details` are further fields of `Failure`."""
        cited = [event.seq for event in events]
        self.write(ObservedFailure(check, message, cited, **details), agent=agent)

    def warn(self, message: str) -> None:
        self.write(ObservedWarning(message))

    def unmet(self, message: str, key: str = "") -> None:
        """Warns that something which the scenario mentions met nothing. Under `strict` that fails `evidence`.

        With its `key`, another case of the same file may vouch for it.
        """
        self.write(ObservedWarning(message, unmet=True, key=key))

    def watch(self, watcher: Watcher, needs: str | None = None) -> Callable[[], None]:
        """Tells `watcher` of every later event, in order. Returns the function that ends this.

        A watcher that `needs` only one type may be spared the others.
        """
        self._watchers = [*self._watchers, watcher]
        self._watched.append(needs)

        def stop() -> None:
            if watcher in self._watchers:
                self._watchers = [other for other in self._watchers if other is not watcher]
                self._watched.remove(needs)

        return stop

    def keep(self, value: Any, after: str | None = None) -> str:
        """Stores a value once, outside the events, and returns the id that `History.content` takes."""
        return self.content.keep(encode(value), after)

    @cached_property
    def content(self) -> "ContentWriter":
        from scrimmage.history.content import (
            ContentWriter,
        )  # Most short runs keep nothing, and hashlib is slow to load.

        return ContentWriter(self._content, self.secrets)

    def keep_list(self, values: Iterable[Any]) -> str | None:
        """Stores a list for `History.content_list`. Lists that start alike, as conversations do, share that start."""
        key = None
        for value in values:
            key = self.keep(value, key)
        return key

    def report_sightings(self, where: str, agent: str | None = None) -> None:
        """Records each secret that was redacted for the first time since the last call."""
        new = [sighting for sighting, reported in self._sighted.items() if not reported]
        self._sighted |= dict.fromkeys(new, True)
        for name, is_key in new:
            if is_key or name in self.forbidden:
                self.write(ObservedSecret(name, where), agent=agent)
            else:
                self.warn(f"the value of {name} appeared in {where} (it is redacted in the stored run)")

    @property
    def hid_private(self) -> bool:
        """Whether the stored run lacks a private value that the real one had."""
        return any(not is_key for _, is_key in self._sighted)

    def close(self) -> None:
        self._events.close()
        self._content.close()

    def _append(self, type: str, data: Any, source: str, agent: str | None, task: str | None, t: float | None) -> Event:
        """A payload encodes as its data does, so it is turned into that only for a watcher."""
        self.seq += 1
        if t is None:
            t = self.now()
        event = Event(self.seq, round(t * 1e6) / 1e6, type, source, agent, task, data)
        line = encode(event)
        if self.secrets and type in _ECHOES:
            with self.secrets.unreported():
                line = self.secrets.redact_json(line)
        self._events.write(self.secrets.redact_json(line) + b"\n")
        if type in self._watched or None in self._watched:
            self._announce(replace(event, data=data.to_data()) if isinstance(data, Payload) else event)
        if self._sighted:
            self.report_sightings(f"a {type} event", agent)
        return event

    def _sight(self, secret: Secret) -> None:
        self._sighted.setdefault((secret.name, secret.is_key), False)

    def _announce(self, event: Event) -> None:
        # A watcher may add events itself. They wait, so that every watcher sees the order of the file.
        self._unannounced.append(event)
        if len(self._unannounced) == 1:
            try:
                for waiting in self._unannounced:
                    for watcher in self._watchers:
                        watcher(waiting)
            finally:
                self._unannounced.clear()
