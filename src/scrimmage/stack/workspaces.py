"""Where a run's workspaces are, and where the paths in a scenario lead."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from scrimmage.sandbox.scratch import Scratch
from scrimmage.scenario.environment import expand
from scrimmage.scenario.services import variable_for

Folders = Mapping[str | None, Path]
"""The folder of each workspace, by its name. That of the main one is under None."""


def workspace_folders(scratch: Scratch, names: Iterable[str]) -> Folders:
    folders: dict[str | None, Path] = {None: scratch.workspace}
    for name in names:
        folders[name] = scratch.workspaces / variable_for(name).lower()
    return folders


class Workspaces:
    def __init__(
        self, folders: Folders, home: Path, variables: Mapping[str, str], reach: Callable[[Path], Path]
    ) -> None:
        """`reach` says where a path of the team's is, as seen from outside its sandbox."""
        self.home = home
        self._folders = dict(folders)
        self._variables = variables
        self._reach = reach

    @property
    def names(self) -> list[str]:
        """Of all but the main one."""
        return [name for name in self._folders if name is not None]

    def add(self, name: str, folder: Path) -> None:
        self._folders[name] = folder

    def remove(self, name: str) -> None:
        del self._folders[name]

    def folder(self, name: str | None = None) -> Path:
        """A further one, or the main one. Raises OSError if there is none by that name."""
        if name not in self._folders:
            raise OSError(f'no workspace is called "{name}"')
        return self._folders[name]

    def path(self, text: str, workspace: str | None = None) -> Path:
        """A path that a scenario gives for something that the team writes. Raises OSError if it is out of bounds."""
        text = expand(text, self._variables)
        if text.startswith("~/"):
            return self._reach(self.home / text.removeprefix("~/"))
        return self._reach(self.folder(workspace) / text)
