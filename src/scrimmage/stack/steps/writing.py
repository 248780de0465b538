"""The step `write`."""

import os
import shutil
import stat
from pathlib import Path

from scrimmage.scenario.steps import Write
from scrimmage.stack.originals import Originals
from scrimmage.stack.steps.failure import StepFailed
from scrimmage.stack.workspaces import Workspaces


class Writer:
    def __init__(self, inputs: Path, workspaces: Workspaces, originals: Originals) -> None:
        self._inputs = inputs
        self._workspaces = workspaces
        self._originals = originals

    async def write(self, write: Write, workspace: str | None) -> None:
        if write.source:
            return await self._copy(self._inputs / write.source, write.path, workspace, write.restore)
        try:
            raw = write.content.encode(errors="replace").decode().encode(write.encoding)
        except UnicodeError as error:
            raise StepFailed(f"the content cannot be written in {write.encoding}: {error}") from None
        path = await self._prepared(write.path, workspace, write.restore)
        with open(path, "ab" if write.append else "wb", opener=_without_blocking) as file:
            file.write(raw)

    async def _copy(self, source: Path, target: str, workspace: str | None, restore: bool) -> None:
        """File by file, since a link in the target may lead out of a sandbox."""
        mode = source.stat().st_mode
        names = sorted(os.listdir(source)) if stat.S_ISDIR(mode) else []
        path = await self._prepared(target, workspace, restore)
        if stat.S_ISDIR(mode):
            if path.resolve().is_relative_to(source.resolve()):
                raise StepFailed(f"{source} cannot be copied into itself")
            path.mkdir(exist_ok=True)
            for name in names:
                await self._copy(source / name, f"{target}/{name}", workspace, restore)
        elif path.is_dir():
            await self._copy(source, f"{target}/{source.name}", workspace, restore)
        else:
            shutil.copyfile(source, path)
            path.chmod(stat.S_IMODE(mode) | stat.S_IWUSR)

    async def _prepared(self, target: str, workspace: str | None, restore: bool) -> Path:
        path = self._workspaces.path(target, workspace)
        if restore:
            await self._originals.save(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _without_blocking(path: str, flags: int) -> int:
    """A named pipe that nobody reads would hold up the whole run."""
    return os.open(path, flags | os.O_NONBLOCK, 0o666)
