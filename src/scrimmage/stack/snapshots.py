"""Named snapshots of a run's workspaces, for steps and for agents on the board."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.sandbox.listing import list_folder, write_out
from scrimmage.sandbox.manifest import Manifest, changes, manifest_of, put_back
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.sandbox.threads import in_thread
from scrimmage.spec import nearest


class Snapshots:
    """Each method raises OSError when it cannot do its work."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._saved: dict[tuple[str | None, str], tuple[Path, Manifest]] = {}
        self._one_at_a_time = asyncio.Lock()

    @staticmethod
    def of(stage: Stage) -> "Snapshots":
        if (snapshots := stage.find(Snapshots)) is None:
            stage.provide(snapshots := Snapshots(stage))
        return snapshots

    async def take(self, name: str, workspace: str | None, agent: str | None = None) -> dict[str, Any]:
        folder = Places.of(self._stage).workspace(workspace)
        async with self._one_at_a_time:
            copy = self._stage.scratch.root / "snapshots" / str(self._stage.log.seq)
            manifest = await in_thread(_save, folder, copy)
            if replaced := self._saved.get((workspace, name)):
                await in_thread(remove_folder, replaced[0])
            self._saved[workspace, name] = copy, manifest
            checksums = {path: entry.checksum for path, entry in manifest.items() if entry.kind != "folder"}
            stored = {"files": len(checksums), "content": self._stage.log.keep(checksums)}
            self._record("snapshot", name, workspace, agent, stored)
        return {"snapshot": name, "checksums": checksums}

    async def drift(self, name: str, workspace: str | None, agent: str | None = None) -> dict[str, list[str]]:
        async with self._one_at_a_time:
            folder, _, saved = self._find(name, workspace)
            found = changes(saved, await in_thread(manifest_of, folder))
            self._record("drift", name, workspace, agent, found)
        return found

    async def restore(self, name: str, workspace: str | None, agent: str | None = None) -> dict[str, list[str]]:
        """Returns the drift that it undid."""
        async with self._one_at_a_time:
            folder, copy, saved = self._find(name, workspace)
            now = await in_thread(manifest_of, folder)
            await in_thread(put_back, folder, now, saved, copy)
            undone = changes(saved, now)
            self._record("restored", name, workspace, agent, undone)
        return undone

    def _find(self, name: str, workspace: str | None) -> tuple[Path, Path, Manifest]:
        folder = Places.of(self._stage).workspace(workspace)
        if (workspace, name) not in self._saved:
            known = [other for place, other in self._saved if place == workspace]
            hint = f"; {nearest(name, known)}" if known else ""
            raise OSError(f'{workspace or "the workspace"} has no snapshot called "{name}"{hint}')
        return folder, *self._saved[workspace, name]

    def _record(self, what: str, name: str, workspace: str | None, agent: str | None, data: dict[str, Any]) -> None:
        self._stage.log.add(f"workspace.{what}", {"snapshot": name, "workspace": workspace, **data}, agent=agent)


def _save(folder: Path, copy: Path) -> Manifest:
    copy.parent.mkdir(exist_ok=True)
    remove_folder(copy)  # An attempt that failed may have left one.
    write_out(list_folder(folder), copy)  # Not detached: nobody works in it, and it goes back to where it came from.
    manifest = manifest_of(copy)  # Of the copy, since the team may be changing the original.
    for path, entry in manifest.items():
        with suppress(FileNotFoundError):  # The copy was made writable.
            manifest[path] = entry._replace(mode=entry.mode and (folder / path).lstat().st_mode & 0o7777)
    return manifest
