"""What a folder holds, as a plan for a copy that can be changed before any file is read."""

import errno
import os
import shutil
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

_CHUNK = 64 * 1024
_CLOCK_TICK_NS = 50_000_000


class Folder(Struct, frozen=True):
    path: str
    mode: int


class File(Struct, frozen=True):
    path: str
    status: os.stat_result


class Link(Struct, frozen=True):
    path: str
    target: str


class Socket(Struct, frozen=True):
    """A Unix socket, a named pipe or a device: a way to something else, which no copy can hold."""

    path: str


class Rewritten(Struct, frozen=True):
    """A file whose content differs from the original's."""

    content: bytes
    mode: int = 0o644


Item = Folder | File | Link | Socket | Rewritten
"""Each `path` is where the original is."""
Listing = dict[str, Item]
"""By the path within the copy. A folder comes before what it holds."""


def _raise(error: OSError) -> None:
    raise error


def list_folder(
    source: str | Path,
    leave_out: Callable[[os.DirEntry[str]], bool] = lambda entry: False,
    unreadable: Callable[[OSError], None] = _raise,
) -> Listing:
    """Level by level, without stored runs. What vanishes meanwhile is left out, since a team may be at work."""
    listing: Listing = {}
    folders = [("", os.fspath(source))]
    for prefix, folder in folders:
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if leave_out(entry) or (entry.name == ".scrimmage" and entry.is_dir(follow_symlinks=False)):
                        continue
                    try:
                        item = listing[prefix + entry.name] = item_at(entry.path)
                    except FileNotFoundError:
                        continue
                    if isinstance(item, Folder):
                        folders.append((f"{prefix}{entry.name}/", entry.path))
        except OSError as error:
            if not prefix:
                raise
            if not isinstance(error, FileNotFoundError):
                unreadable(error)
    return listing


def item_at(path: str) -> Item:
    status = os.lstat(path)
    if stat.S_ISREG(status.st_mode):
        return File(path, status)
    if stat.S_ISDIR(status.st_mode):
        return Folder(path, stat.S_IMODE(status.st_mode))
    if stat.S_ISLNK(status.st_mode):
        return Link(path, os.readlink(path))
    return Socket(path)


def write_out(listing: Listing, target: Path, writable: bool = True) -> None:
    """Makes the copy, which has no sockets. Its folders are always writable, and its files if asked."""
    added = stat.S_IWUSR if writable else 0
    os.mkdir(target)
    for name, item in listing.items():
        copy = f"{target}/{name}"
        if isinstance(item, File):
            with suppress(FileNotFoundError):
                copy_content(item, copy)
                os.chmod(copy, stat.S_IMODE(item.status.st_mode) | added)
                os.utime(copy, ns=(item.status.st_atime_ns, item.status.st_mtime_ns))
        elif isinstance(item, Folder):
            os.mkdir(copy, stat.S_IRWXU)
            os.chmod(copy, item.mode | stat.S_IRWXU)
        elif isinstance(item, Link):
            os.symlink(item.target, copy)
        elif isinstance(item, Rewritten):
            Path(copy).write_bytes(item.content)
            os.chmod(copy, item.mode | added)


def has_settled(status: os.stat_result) -> bool:
    """Whether the next change will show in its time. Two changes within a tick of the clock may leave the same."""
    return time.time_ns() - status.st_ctime_ns > _CLOCK_TICK_NS


def stored_size(file: File) -> int:
    """Less than its length, if it has holes."""
    return min(file.status.st_size, file.status.st_blocks * 512)


def copy_content(file: File, copy: str) -> None:
    """The holes of a sparse file stay holes."""
    if file.status.st_size - stored_size(file) < _CHUNK:
        shutil.copyfile(file.path, copy)
        return
    with open(file.path, "rb", buffering=0) as source, open(copy, "wb") as target:
        try:
            while True:
                target.seek(source.seek(target.tell(), os.SEEK_DATA))
                if not target.write(source.read(_CHUNK)):
                    break
        except OSError as error:
            if error.errno != errno.ENXIO:  # No data is left.
                raise
        target.truncate(os.fstat(source.fileno()).st_size)
