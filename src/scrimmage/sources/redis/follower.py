"""Follows a server's streams without losing an entry.

Teams delete an entry as soon as it is handled, so a reader of the stream comes too late. MONITOR shows every XADD in
the server's own order. The ids come from the stream itself, or from the XDEL of an entry that is already gone.
"""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Collection
from typing import Any, Protocol

from msgspec import Struct

from scrimmage.sources.redis.commands import Change, Id, changes_in, pairs, parse_id
from scrimmage.sources.redis.connection import Connection

_LINES_AT_ONCE = 10_000
_PING_SECONDS = 1.0
_START: Id = (0, 0)


class Listener(Protocol):
    def follows(self, stream: str) -> bool: ...
    def added(self, stream: str, id: Id | None, fields: dict[str, str]) -> None: ...
    def handled(self, change: Change) -> None: ...
    def broken(self, message: str) -> None: ...


class _Position(Struct):
    last: Id = _START
    added: int = 0
    """To be compared with the server's `entries-added`."""


class _Stream(Struct):
    """What the server says of a stream at one instant."""

    entries: dict[Id, dict[str, str]]
    info: dict[str, Any]
    """XINFO's answer. Empty if there is no such stream."""

    @classmethod
    def read(cls, xrange: Any, xinfo: Any) -> "_Stream":
        """Either reply is an error where the key is gone, or is no stream."""
        stream = cls({}, {})
        if isinstance(xrange, list):
            stream.entries = {parse_id(id) or _START: pairs(words) for id, words in xrange}
        if isinstance(xinfo, list):
            stream.info = pairs(xinfo)
        return stream

    @property
    def newest(self) -> Id:
        return parse_id(self.info.get("last-generated-id", "")) or _START


class Follower:
    def __init__(self, connect: Callable[[], Connection], database: str, listener: Listener) -> None:
        self._connect = connect
        self._database = database
        self._listener = listener
        self._connections: list[Connection] = []
        self._positions: dict[str, _Position] = defaultdict(_Position)
        self._changes: deque[Change] = deque()
        """What MONITOR has shown and the listener has not heard yet."""
        self._awaiting_pong = False

    @property
    def connected(self) -> bool:
        return bool(self._connections)

    @property
    def _monitor(self) -> Connection:
        return self._connections[0]

    @property
    def _control(self) -> Connection:
        """For commands, which a connection takes no more once it monitors."""
        return self._connections[1]

    def open(self, from_now: bool = False) -> None:
        """Raises OSError. With `from_now`, what the streams hold already is none of this run's business."""
        try:
            self._connections.append(self._connect())
            self._connections.append(self._connect())
            self._monitor.call("MONITOR")
            self._catch_up(self._all_streams(), from_now)
        except OSError:
            self.close()
            raise

    def drain(self, thoroughly: bool = False) -> None:
        """Passes on all that the server has reported. `thoroughly` also checks every stream for a gap."""
        if not self.connected:
            return
        try:
            for _ in range(_LINES_AT_ONCE):
                if not self._monitor.has_more():
                    break
                self._take(self._monitor.next_line())
            streams = self._added_to()
            if not (streams or thoroughly):
                self._pass_on()
            elif self._is_answering(insist=thoroughly):
                if thoroughly:
                    streams.update(self._all_streams())
                self._catch_up(streams)
        except OSError:
            self.close()

    def close(self) -> None:
        for connection in self._connections:
            connection.close()
        self._connections.clear()
        self._awaiting_pong = False
        self._pass_on()

    def _is_answering(self, insist: bool) -> bool:
        """A server that a fault has paused must not hold up the run, whose clock is what wakes it again."""
        patience = 0.0
        if not self._awaiting_pong:
            self._control.send([["PING"]])
            self._awaiting_pong = True
            patience = _PING_SECONDS
        if not insist and not self._control.has_more(patience):
            return False
        self._control.next_line()
        self._awaiting_pong = False
        return True

    def _all_streams(self) -> list[str]:
        names: set[str] = set()
        cursor = "0"
        while True:
            cursor, found = self._control.call("SCAN", cursor, "COUNT", "1000", "TYPE", "stream")
            names.update(filter(self._listener.follows, found))
            if cursor == "0":
                return sorted(names)

    def _take(self, line: bytes) -> None:
        changes = changes_in(line, self._database)
        follows = self._listener.follows
        self._changes += (change for change in changes if change.stream == "*" or follows(change.stream))

    def _added_to(self) -> set[str]:
        return {change.stream for change in self._changes if change.kind == "add"}

    def _catch_up(self, names: Collection[str], from_now: bool = False) -> None:
        """Reads the streams and MONITOR up to one and the same instant, and passes on what came before it."""
        streams = self._snapshot(names, from_now)
        while not self._added_to() <= streams.keys():  # Yet another stream was written to meanwhile.
            streams = self._snapshot(self._added_to() | streams.keys(), from_now)
        for name, stream in streams.items():
            self._reconcile(name, stream, from_now)
        self._pass_on()

    def _snapshot(self, names: Collection[str], from_now: bool) -> dict[str, _Stream]:
        """Reads the streams in one transaction, and MONITOR up to the marker that ends it."""
        marker = f"scrimmage-{os.urandom(8).hex()}"
        commands = [["MULTI"]]
        for name in names:
            start = "+" if from_now else "({}-{}".format(*self._positions[name].last)
            commands += [["XRANGE", name, start, "+"], ["XINFO", "STREAM", name]]
        commands += [["ECHO", marker], ["EXEC"]]
        replies = self._control.pipeline(commands)[-1]
        line = self._monitor.next_line()
        while marker.encode() not in line:
            self._take(line)
            line = self._monitor.next_line()
        return dict(zip(names, map(_Stream.read, replies[::2], replies[1::2]), strict=True))

    def _reconcile(self, name: str, stream: _Stream, from_now: bool) -> None:
        """Gives each add its id, and accounts for the entries that the server counts and MONITOR never showed."""
        position = self._positions[name]
        changes = [change for change in self._changes if change.stream in (name, "*")]
        drops = [at for at, change in enumerate(changes) if change.kind == "drop"]
        if drops:
            changes = changes[drops[-1] :]
        adds = [change for change in changes if change.kind == "add"]
        deleted = {id for change in changes if change.kind == "delete" for id in change.ids if id > position.last}
        spare_ids = _assign_ids(adds, stream, deleted)
        if drops or not stream.info:
            return
        unseen = [id for id in spare_ids if id in stream.entries]
        missed = len(unseen)
        if "entries-added" in stream.info:  # Redis counts them from version 7.
            missed = stream.info["entries-added"] - position.added - len(adds)
        position.added += missed
        if not from_now:
            self._recover(name, stream, unseen, missed)
        elif not adds:
            position.last = stream.newest

    def _recover(self, name: str, stream: _Stream, unseen: list[Id], missed: int) -> None:
        """Passes on those of the missed entries that the stream still holds, and reports the rest as a gap."""
        position = self._positions[name]
        lost = missed - len(unseen)
        if lost > 0:
            self._listener.broken(
                f"{name} has a gap: {lost} of its entries came and went before Scrimmage could follow it"
            )
        if stream.newest < position.last:  # The server has restarted and forgotten.
            position.last = _START
        if 0 <= missed < len(unseen):
            unseen = unseen[len(unseen) - missed :]
        for id in unseen:
            position.last = id
            self._listener.added(name, id, stream.entries[id])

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
        position.added += 1  # Even if it was refused, since `_reconcile` has allowed for that.
        if id is None or id > position.last:
            position.last = id or position.last
            self._listener.added(change.stream, id, change.fields)
        elif id < position.last:  # An equal id is a writer's way to send something only once.
            order = "{}-{} after {}-{}".format(*id, *position.last)
            self._listener.broken(f"{change.stream} was written out of order ({order}), so Redis refused the entry")


def _assign_ids(adds: list[Change], stream: _Stream, deleted: set[Id]) -> list[Id]:
    """Gives the adds that asked for `*` the ids that the server chose. Returns the ids that no add accounts for."""
    newest = stream.newest
    existed = {id for id in (*stream.entries, *deleted) if id <= newest}
    taken = {id for add in adds for id in add.ids}
    spare = sorted(existed - taken)
    for add in reversed(adds):  # From the end, since trimming takes the oldest.
        if not add.ids and spare and stream.entries.get(spare[-1], add.fields) == add.fields:
            add.ids = [spare.pop()]
    return spare
