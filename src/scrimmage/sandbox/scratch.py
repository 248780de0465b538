"""A run's temporary folders."""

import os
from pathlib import Path
from typing import Literal

PREFIX = "scrimmage-run-"
OWNED = r"scrimmage-(?:run|agent|kit)-(\d+)-"
"""How the name of a temporary folder starts. The number is its owner's pid."""
FOLDER_VARIABLE = "SCRIMMAGE_AGENT_FOLDER"
"""Names the folder that a process belongs to, where its HOME is the user's own."""


def owned_prefix(kind: Literal["agent", "kit"]) -> str:
    """For a temporary folder other than a run's, so that `clean` removes it if this process is killed."""
    return f"scrimmage-{kind}-{os.getpid()}-"


def temporary_root() -> str:
    return os.path.realpath(os.environ.get("TMPDIR") or "/tmp")


class Scratch:
    """One private folder that holds the workspace, HOME and TMPDIR. Its name tells `clean` whose it is."""

    def __init__(self) -> None:
        self.root = Path(f"{temporary_root()}/{PREFIX}{os.getpid()}-{os.urandom(4).hex()}")
        self.workspace = self.root / "workspace"
        self.home = self.root / "home"
        self.tmp = self.root / "tmp"

    @property
    def workspaces(self) -> Path:
        """Holds the further ones."""
        return self.root / "workspaces"

    @property
    def created_workspaces(self) -> Path:
        """Holds those that agents create. No declared one has a dash in its folder's name."""
        return self.workspaces / "by-agents"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def verify(self) -> Path:
        """Holds the copy in which a claim is checked, which is laid out like `root`."""
        return self.root / "verify"

    def create(self) -> None:
        """All but the workspaces. Raises OSError."""
        for folder in (self.root, self.home, self.tmp):
            os.mkdir(folder, 0o700)

    def remove(self) -> bool:
        """Whether it is gone."""
        try:
            for folder in (self.workspace, self.home, self.tmp, self.root):
                os.rmdir(folder)  # Many runs write nothing, and this is far cheaper than a walk.
        except OSError:
            return remove_folder(self.root)
        return True


def remove_folder(folder: Path) -> bool:
    """Removes it even where a team took away permissions or nested it past Python's depth. Whether it is gone."""
    import shutil

    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        if os.path.lexists(folder):
            import subprocess

            for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
                subprocess.run([*command, folder], capture_output=True, check=False)
    return not os.path.lexists(folder)
