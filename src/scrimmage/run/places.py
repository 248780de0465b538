"""Where a run's paths and addresses lead, as seen from outside its sandbox."""

import socket
from pathlib import Path

from scrimmage.run.stage import Stage


class Places:
    """With no sandbox, they lead where they say. A sandbox provides its own."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    @staticmethod
    def of(stage: Stage) -> "Places":
        return stage.find(Places) or Places(stage)

    def workspace(self, name: str | None = None) -> Path:
        """One of `workspaces`, or the main one. Raises OSError if there is none by that name."""
        if name is None:
            return self._stage.scratch.workspace
        if name not in (names := list(self._stage.scenario.workspaces)):
            raise OSError(f'no workspace is called "{name}"')
        return self._stage.scratch.root / "workspaces" / str(names.index(name) + 1)

    def path(self, text: str, workspace: str | None = None) -> Path:
        """A path that a scenario gives for something that the team writes."""
        text = self._stage.expand(text)
        return self.reach(self._stage.scratch.home / text[2:] if text[:2] == "~/" else self.workspace(workspace) / text)

    def reach(self, path: Path) -> Path:
        """Raises OSError for a path that is not the run's to touch."""
        return path

    def socket(self, family: int = socket.AF_INET) -> socket.socket:
        """A new TCP socket on the run's network."""
        return socket.socket(family)
