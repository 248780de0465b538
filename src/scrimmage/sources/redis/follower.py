"""Follows a server's streams without losing an entry.

Teams delete an entry as soon as it is handled, so a reader of the stream comes too late. MONITOR shows every XADD in
the server's own order. The ids come from the stream itself, or from the XDEL of an entry that is already gone.
"""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase
from typing import Any, Protocol

from msgspec import Struct

from scrimmage.sources.redis.commands import Change, Id, changes_in, pairs, parse_id
from scrimmage.sources.redis.connection import Connection

_LINES_AT_ONCE = 10_000
_PING_SECONDS = 1.0


class Listener(Protocol):
    def added(self, stream: str, id: Id | None, fields: dict[str, str]) -> None: ...
    def handled(self, change: Change) -> None: ...
    def broken(self, message: str) -> None: ...


class _Position(Struct):
    last: Id = (0, 0)
    added: int = 0
    """To be compared with the server's `entries-added`."""


class Follower:
    def __init__(self, connect: Callable[[], Connection], database: str, globs: Sequence[str], listener: Listener):
        self._connect, self._database, self._globs, self._listener = connect, database, globs or ["*"], listener
        self._lines: list[Connection] = []
        self._positions: dict[str, _Position] = defaultdict(_Position)
        self._changes: deque[Change] = deque()
        self._pinged = False

    @property
    def connected(self) -> bool:
        return bool(self._lines)

    def open(self, from_now: bool = False) -> None:
        """Raises OSError. With `from_now`, what the streams hold already is none of this run's business."""
        try:
            self._lines += [self._connect()]
            self._lines += [self._connect()]
            self._lines[0].call("MONITOR")
            self._settle(self._all_streams(), from_now)
        except OSError:
            self.close()
            raise

    def drain(self, thoroughly: bool = False) -> None:
        """Passes on all that the server has reported. `thoroughly` also checks every stream for a gap."""
        try:
            for _ in range(_LINES_AT_ONCE):
                if not (self._lines and self._lines[0].has_more()):
                    break
                self._take(self._lines[0].next_line())
            adding = {change.stream for change in self._changes if change.kind == "add"}
            if not (self._lines and (adding or thoroughly)):
                self._pass_on()
            elif self._answers(thoroughly):
                self._settle(adding | set(self._all_streams() if thoroughly else ()))
        except OSError:
            self.close()

    def close(self) -> None:
        for line in self._lines:
            line.close()
        self._lines.clear()
        self._pinged = False
        self._pass_on()

    def _answers(self, insist: bool) -> bool:
        """A server that a fault has paused must not hold up the run, whose clock is what wakes it again."""
        control, patience = self._lines[1], 0 if self._pinged else _PING_SECONDS
        if not self._pinged:
            control.send([["PING"]])
        self._pinged = not (insist or control.has_more(patience))
        if not self._pinged:
            control.next_line()
        return not self._pinged

    def _follows(self, stream: str) -> bool:
        return any(stream == glob or fnmatchcase(stream, glob) for glob in self._globs)

    def _all_streams(self) -> list[str]:
        cursor, names = None, set[str]()
        while cursor != "0":
            cursor, found = self._lines[1].call("SCAN", cursor or "0", "COUNT", "1000", "TYPE", "stream")
            names.update(filter(self._follows, found))
        return sorted(names)

    def _take(self, line: bytes) -> None:
        changes = changes_in(line, self._database)
        self._changes += (change for change in changes if change.stream == "*" or self._follows(change.stream))

    def _settle(self, streams: Collection[str], from_now: bool = False) -> None:
        """Reads the streams and MONITOR up to one and the same instant, and passes on what came before it."""
        while True:
            names, mark = list(streams), f"scrimmage-{os.urandom(8).hex()}"
            looks: list[list[str]] = [["MULTI"]]
            for name in names:
                after = "+" if from_now else "({}-{}".format(*self._positions[name].last)
                looks += [["XRANGE", name, after, "+"], ["XINFO", "STREAM", name]]
            replies = self._lines[1].pipeline([*looks, ["ECHO", mark], ["EXEC"]])[-1]
            while mark.encode() not in (line := self._lines[0].next_line()):
                self._take(line)
            streams = {*names, *(change.stream for change in self._changes if change.kind == "add")}
            if len(streams) == len(names):  # Else yet another stream was written to meanwhile.
                break
        for name, entries, info in zip(names, replies[::2], replies[1::2], strict=False):
            held = {parse_id(id) or (0, 0): pairs(words) for id, words in entries} if isinstance(entries, list) else {}
            self._match(name, held, pairs(info) if isinstance(info, list) else {}, from_now)
        self._pass_on()

    def _match(self, name: str, held: dict[Id, dict[str, str]], info: dict[str, Any], from_now: bool) -> None:
        """Gives each add its id, and accounts for the entries that the server counts and MONITOR never showed."""
        position = self._positions[name]
        changes = [change for change in self._changes if change.stream in (name, "*")]
        drops = [at for at, change in enumerate(changes) if change.kind == "drop"]
        changes = changes[drops[-1] :] if drops else changes
        deleted = {id for change in changes if change.kind == "delete" for id in change.ids if id > position.last}
        newest = parse_id(info.get("last-generated-id", "")) or (0, 0)
        adds = [change for change in changes if change.kind == "add"]
        ids = sorted({id for id in (*held, *deleted) if id <= newest} - {id for add in adds for id in add.ids})
        for add in reversed(adds):  # From the end, since trimming takes the oldest.
            if not add.ids and ids and held.get(ids[-1], add.fields) == add.fields:
                add.ids = [ids.pop()]
        if drops or not info:
            return
        unseen = [id for id in ids if id in held]
        missing = info["entries-added"] - position.added - len(adds) if "entries-added" in info else len(unseen)
        if from_now:
            position.added, position.last = position.added + missing, position.last if adds else newest
            return
        if missing > len(unseen):
            lost = missing - len(unseen)
            self._listener.broken(
                f"{name} has a gap: {lost} of its entries came and went before Scrimmage could follow it"
            )
        if newest < position.last:  # The server has restarted and forgotten.
            position.last = (0, 0)
        position.added += missing
        for id in unseen[max(len(unseen) - missing, 0) :] if missing >= 0 else unseen:
            position.last = id
            self._listener.added(name, id, held[id])

    def _pass_on(self) -> None:
        while self._changes:
            change = self._changes.popleft()
            if change.kind == "add":
                self._add(change, self._positions[change.stream])
            elif change.kind != "drop":
                self._listener.handled(change)
            elif change.stream == "*":
                self._positions.clear()
            else:
                self._positions.pop(change.stream, None)

    def _add(self, change: Change, position: _Position) -> None:
        id = change.ids[0] if change.ids else None
        position.added += 1  # Even if it was refused, since `_match` has allowed for that.
        if id is None or id > position.last:
            position.last = id or position.last
            self._listener.added(change.stream, id, change.fields)
        elif id < position.last:  # An equal id is a writer's way to send something only once.
            order = "{}-{} after {}-{}".format(*id, *position.last)
            self._listener.broken(f"{change.stream} was written out of order ({order}), so Redis refused the entry")
