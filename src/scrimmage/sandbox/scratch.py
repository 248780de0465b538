"""A run's temporary folders."""

import os
import shutil
import stat
from pathlib import Path

from scrimmage.errors import InternalError

PREFIX = "scrimmage-run-"


def temporary_root() -> str:
    return os.path.realpath(os.environ.get("TMPDIR") or "/tmp")


class Scratch:
    """One private folder that holds the workspace, HOME and TMPDIR. Its name tells `clean` whose it is."""

    def __init__(self) -> None:
        self.root = Path(f"{temporary_root()}/{PREFIX}{os.getpid()}-{os.urandom(4).hex()}")
        self.workspace, self.home, self.tmp = self.root / "workspace", self.root / "home", self.root / "tmp"

    def create(self, template: Path | None, without: Path | None = None) -> None:
        try:
            for folder in (self.root, self.home, self.tmp):
                os.mkdir(folder, 0o700)
            if template:
                copy_folder(template, self.workspace, without)
            else:
                os.mkdir(self.workspace)
        except OSError as error:
            raise InternalError(f"cannot prepare the workspace in {self.root}: {_reason(error)}") from None

    def remove(self) -> bool:
        """Whether it is gone."""
        try:
            for folder in (self.workspace, self.home, self.tmp, self.root):
                os.rmdir(folder)  # Many runs write nothing, and this is far cheaper than a walk.
        except OSError:
            return remove_folder(self.root)
        return True


def copy_folder(source: Path, target: Path, without: Path | None = None) -> None:
    """Copies files, folders and links, but not stored runs (`without`, .scrimmage). The copy is writable.

    What vanishes meanwhile is left out, since a team may still be at work in the source.
    """
    os.mkdir(target)
    with os.scandir(source) as entries:
        for entry in entries:
            copy = target / entry.name
            try:
                if entry.is_symlink():
                    os.symlink(os.readlink(entry), copy)
                elif entry.is_dir():
                    if entry.name != ".scrimmage" and Path(entry) != without:
                        copy_folder(Path(entry), copy, without)
                elif entry.is_file():
                    shutil.copy2(entry, copy)
                    if not (mode := entry.stat().st_mode) & stat.S_IWUSR:
                        os.chmod(copy, mode | stat.S_IWUSR)
            except FileNotFoundError:
                continue


def remove_folder(folder: Path) -> bool:
    """Removes it even where a team took away permissions or nested it past Python's depth. Whether it is gone."""
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        if os.path.lexists(folder):
            import subprocess

            for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
                subprocess.run([*command, folder], capture_output=True, check=False)
    return not os.path.lexists(folder)


def _reason(error: OSError) -> str:
    return f"{error.strerror}: {error.filename}" if error.filename else str(error.strerror or error)
