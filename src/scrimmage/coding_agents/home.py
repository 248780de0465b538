"""The folder that holds the files of one agent's program."""

import shutil
from pathlib import Path


class SetupError(Exception):
    """Why a program cannot be started."""


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path

    def copy(self, source: Path, path: str | Path) -> None:
        """Copies a file or a folder here. It is never linked, so the agent cannot change the original."""
        target = self.path / path
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, dirs_exist_ok=True, ignore_dangling_symlinks=True)
            else:
                shutil.copy(source, target)
        except OSError as error:
            raise SetupError(f"{source} cannot be copied: {error.strerror or error}") from None

    def write(self, path: str, text: str) -> str:
        """Returns where the file is."""
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)  # It may be a read-only copy of the user's own, or a link to that.
        file.write_bytes(text.encode(errors="replace"))
        return str(file)
