"""Tells whether something has changed behind the links that lead out of a run's folders."""

import os
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from scrimmage.sandbox.listing import File, Folder, Listing, item_at, list_folder

ENTRIES_IN_ALL = 2000
"""How much is looked at behind the links, nearest the top first."""

State = dict[str, tuple[int, int] | None]
"""By path: a file's size and time. For anything else, only that it is there."""


class OutwardLinks:
    def __init__(self, targets: dict[str, str], unwatched: Collection[str]) -> None:
        """`targets` has each link by the real path that it leads to. `unwatched` are Scrimmage's own folders."""
        self._targets = targets
        self._unwatched = unwatched
        self._before = {target: self._state_of(target) for target in targets}

    def changes(self) -> list[tuple[str, str]]:
        """Each link behind which something has changed, with one such path."""
        found = []
        for target, link in self._targets.items():
            before = self._before[target]
            after = self._state_of(target)
            changed = [path for path, _ in after.items() - before.items()] or list(before.keys() - after.keys())
            if changed:
                found.append((link, min(changed)))
        return found

    def _state_of(self, target: str) -> State:
        seen = count()
        limit = ENTRIES_IN_ALL // len(self._targets)

        def leave_out(entry: os.DirEntry[str]) -> bool:
            return entry.name == "__pycache__" or entry.path in self._unwatched or next(seen) >= limit

        found: Listing = {}
        with suppress(OSError):
            found["."] = item_at(target)
            if isinstance(found["."], Folder):
                found |= list_folder(target, leave_out, unreadable=lambda error: None)
        state: State = {}
        for name, item in found.items():
            version = (item.status.st_size, item.status.st_mtime_ns) if isinstance(item, File) else None
            state[str(Path(target, name))] = version
        return state
