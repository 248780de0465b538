"""A run's temporary folders."""

import os
import shutil
from pathlib import Path

from scrimmage.errors import InternalError
from scrimmage.sandbox.gitignore import Ignored
from scrimmage.sandbox.listing import Listing, list_folder, write_out
from scrimmage.sandbox.relocation import Relocation, redirect_links
from scrimmage.sandbox.repositories import Repositories

PREFIX = "scrimmage-run-"


def temporary_root() -> str:
    return os.path.realpath(os.environ.get("TMPDIR") or "/tmp")


class Scratch:
    """One private folder that holds the workspace, HOME and TMPDIR. Its name tells `clean` whose it is."""

    def __init__(self) -> None:
        self.root = Path(f"{temporary_root()}/{PREFIX}{os.getpid()}-{os.urandom(4).hex()}")
        self.workspace, self.home, self.tmp = self.root / "workspace", self.root / "home", self.root / "tmp"
        self.workspaces = self.root / "workspaces"
        self.verify = self.root / "verify"
        """Holds the copy in which a claim is checked, which is laid out like `root`."""

    def create(self, template: Path | None, without: Path | None = None, respect_gitignore: bool = False) -> None:
        try:
            for folder in (self.root, self.home, self.tmp):
                os.mkdir(folder, 0o700)
            if template:
                copy_folder(template, self.workspace, without, respect_gitignore)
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


def copy_folder(source: Path, target: Path, without: Path | None = None, respect_gitignore: bool = False) -> None:
    """Makes a copy to work in, without the stored runs in `without`."""
    source = source.resolve()
    stored = without and os.path.realpath(without)
    ignored = Ignored(source) if respect_gitignore else ()
    listing = list_folder(source, lambda entry: entry.path == stored or entry in ignored)
    detach(listing, source, target)
    write_out(listing, target)


def detach(listing: Listing, source: str | Path, target: str | Path) -> None:
    """Changes the listing so that neither git nor a link leads from the copy back to the original."""
    relocation = Relocation(source, target)
    Repositories(listing, relocation).detach()
    redirect_links(listing, relocation)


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
