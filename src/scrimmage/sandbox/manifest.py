"""A folder's contents by checksum: to tell what has changed, and to put it back."""

import hashlib
import os
import shutil
import stat
from pathlib import Path
from typing import NamedTuple

from scrimmage.sandbox.scratch import remove_folder


class Entry(NamedTuple):
    kind: str
    """`file`, `link` or `folder`."""
    checksum: str
    """SHA-256 of a file's bytes or of a link's target."""
    mode: int


Manifest = dict[str, Entry]


def manifest_of(folder: Path, prefix: str = "") -> Manifest:
    """Each folder comes before what it holds. Links are not followed; pipes and sockets are left out."""
    manifest: Manifest = {}
    for path in sorted(folder.iterdir()):
        name = prefix + path.name
        try:
            mode = path.lstat().st_mode
            if stat.S_ISLNK(mode):
                manifest[name] = Entry("link", hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest(), 0)
            elif stat.S_ISREG(mode):
                with path.open("rb") as file:
                    manifest[name] = Entry("file", hashlib.file_digest(file, "sha256").hexdigest(), stat.S_IMODE(mode))
            elif stat.S_ISDIR(mode) and path.name != ".scrimmage":
                manifest |= {name: Entry("folder", "", stat.S_IMODE(mode))} | manifest_of(path, f"{name}/")
        except FileNotFoundError:  # The team is still at work.
            continue
    return manifest


def changes(before: Manifest, after: Manifest) -> dict[str, list[str]]:
    """Of files and links."""
    old = _without_folders(before)
    new = _without_folders(after)
    return {
        "added": sorted(new.keys() - old.keys()),
        "modified": sorted(name for name in old.keys() & new.keys() if old[name] != new[name]),
        "removed": sorted(old.keys() - new.keys()),
    }


def _without_folders(manifest: Manifest) -> Manifest:
    return {name: entry for name, entry in manifest.items() if entry.kind != "folder"}


def put_back(folder: Path, now: Manifest, saved: Manifest, copy: Path) -> None:
    """Makes `folder` as it was. It is changed in place, since processes may be working in it."""
    kept = {name for name, entry in now.items() if name in saved and entry[:2] == saved[name][:2]}
    for name in (name for name, entry in now.items() if entry.kind == "folder"):
        (folder / name).chmod(0o700)
    for name in reversed([name for name in now if name not in kept]):
        if now[name].kind == "folder":
            remove_folder(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)
    for name in (name for name in saved if name not in kept):
        if saved[name].kind == "folder":
            (folder / name).mkdir()
        else:
            shutil.copyfile(copy / name, folder / name, follow_symlinks=False)
    for name, entry in reversed(saved.items()):
        if entry.kind != "link":
            (folder / name).chmod(entry.mode)
