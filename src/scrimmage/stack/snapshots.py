"""Named snapshots of a run's workspaces, for steps and for agents on the board."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrimmage.history import Log
from scrimmage.history.payloads.stack import WorkspaceDrift, WorkspaceRestored, WorkspaceSnapshot
from scrimmage.sandbox.listing import list_folder, write_out
from scrimmage.sandbox.manifest import Manifest, changes, manifest_of, put_back
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.sandbox.threads import in_thread
from scrimmage.spec import nearest
from scrimmage.stack.workspaces import Workspaces


class Snapshots:
    """Each method raises OSError when it cannot do its work."""

    def __init__(self, workspaces: Workspaces, store: Path, log: Log) -> None:
        self._workspaces = workspaces
        self._store = store
        self._log = log
        self._saved: dict[tuple[str | None, str], tuple[Path, Manifest]] = {}
        self.one_at_a_time = asyncio.Lock()
        """Also for whoever creates or destroys a workspace."""

    async def take(self, name: str, workspace: str | None, agent: str | None = None) -> dict[str, Any]:
        async with self.one_at_a_time:
            folder = self._workspaces.folder(workspace)
            copy = self._store / str(self._log.seq)
            manifest = await in_thread(_save, folder, copy)
            if replaced := self._saved.get((workspace, name)):
                await in_thread(remove_folder, replaced[0])
            self._saved[workspace, name] = copy, manifest
            checksums = {path: entry.checksum for path, entry in manifest.items() if entry.kind != "folder"}
            taken = WorkspaceSnapshot(name, workspace, files=len(checksums), content=self._log.keep(checksums))
            self._log.write(taken, agent=agent)
        return {"snapshot": name, "checksums": checksums}

    async def drift(self, name: str, workspace: str | None, agent: str | None = None) -> dict[str, list[str]]:
        async with self.one_at_a_time:
            folder, _, saved = self._find(name, workspace)
            found = changes(saved, await in_thread(manifest_of, folder))
            self._log.write(WorkspaceDrift(name, workspace, **found), agent=agent)
        return found

    async def restore(self, name: str, workspace: str | None, agent: str | None = None) -> dict[str, list[str]]:
        """Returns the drift that it undid."""
        async with self.one_at_a_time:
            folder, copy, saved = self._find(name, workspace)
            now = await in_thread(manifest_of, folder)
            await in_thread(put_back, folder, now, saved, copy)
            undone = changes(saved, now)
            self._log.write(WorkspaceRestored(name, workspace, **undone), agent=agent)
        return undone

    async def forget(self, workspace: str) -> None:
        """Removes a workspace's snapshots. The caller holds `one_at_a_time`."""
        for key in [key for key in self._saved if key[0] == workspace]:
            copy, _ = self._saved.pop(key)
            await in_thread(remove_folder, copy)

    def _find(self, name: str, workspace: str | None) -> tuple[Path, Path, Manifest]:
        folder = self._workspaces.folder(workspace)
        if (workspace, name) not in self._saved:
            known = [other for place, other in self._saved if place == workspace]
            hint = f"; {nearest(name, known)}" if known else ""
            raise OSError(f'{workspace or "the workspace"} has no snapshot called "{name}"{hint}')
        return folder, *self._saved[workspace, name]


def _save(folder: Path, copy: Path) -> Manifest:
    copy.parent.mkdir(exist_ok=True)
    remove_folder(copy)  # An attempt that failed may have left one.
    write_out(list_folder(folder), copy)  # Not detached: nobody works in it, and it goes back to where it came from.
    manifest = manifest_of(copy)  # Of the copy, since the team may be changing the original.
    for path, entry in manifest.items():
        with suppress(FileNotFoundError):  # The copy was made writable.
            manifest[path] = entry._replace(mode=entry.mode and (folder / path).lstat().st_mode & 0o7777)
    return manifest
