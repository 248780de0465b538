"""A job with its files, and a run's folder, as bytes that travel to a machine with no shared disk."""

import io
import os
import re
import tarfile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.history.secrets import MIN_LENGTH
from scrimmage.run.job import Job
from scrimmage.sandbox.copying import detach
from scrimmage.sandbox.gitignore import Ignored
from scrimmage.sandbox.listing import File, Folder, Item, Link, Listing, Rewritten, item_at, list_folder
from scrimmage.sandbox.relocation import Relocation
from scrimmage.spec import dump
from scrimmage.text.encoding import encode

MAX_BYTES = 256 * 2**20
_NEVER_SENT = {".scrimmage", "__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache"}
_UPWARD_PATH = re.compile(r"(?:\.\./)+[\w.@+/-]+")


class Inputs(Struct, frozen=True):
    paths: tuple[str, ...]
    """The scenario's folder, its workspaces, and whatever else it names with `../`."""
    workspaces: tuple[str, ...]
    without_ignored: tuple[str, ...]
    """The workspaces that travel without what git ignores."""


def portable(job: Job) -> Job:
    """The job with its workspaces named from the scenario's folder, so that they move with it."""
    scenario = job.scenario

    def relative(path: str | None) -> str | None:
        return path and os.path.relpath(scenario.folder / path, scenario.folder)

    named = {name: relative(path) for name, path in scenario.workspaces.items()}
    moved = replace(scenario, workspace=relative(scenario.workspace), workspaces=named)
    return replace(job, scenario=replace(moved, respect_gitignore=False))  # What git ignores is not sent.


def inputs_of(job: Job) -> Inputs:
    scenario = job.scenario

    def found(*named: str | None) -> tuple[str, ...]:
        paths = (os.path.normpath(scenario.folder / path) for path in named if path)
        return tuple(dict.fromkeys(path for path in paths if os.path.exists(path)))

    templates = found(scenario.workspace, *scenario.workspaces.values())
    workspaces = templates + found(job.carry)
    paths = found(".", *workspaces, *_UPWARD_PATH.findall(encode(dump(scenario)).decode()))
    return Inputs(paths, workspaces, templates if scenario.respect_gitignore else ())


def pack_inputs(inputs: Inputs, out: str) -> tuple[bytes, list[str]]:
    """An archive in which each file has its absolute path, and the files that stay here because they hold a key."""
    secret = (value for name, value in os.environ.items() if name.upper().endswith(("KEY", "TOKEN", "SECRET")))
    keys = [os.fsencode(value) for value in secret if len(value) >= MIN_LENGTH]
    items: Listing = {}
    for path in sorted(inputs.paths):  # A folder before the workspaces in it.
        items |= _items(path, inputs, os.path.abspath(out))
    buffer = io.BytesIO()
    withheld = []
    size = 0
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, item in items.items():
            if isinstance(item, File):
                size += item.status.st_size
            if size > MAX_BYTES:
                message = f"a scenario's files may be {MAX_BYTES >> 20} MiB in all, and {name} passes that"
                raise UsageError(f"{message}; put the scenario in a folder of its own")
            if _holds_a_key(item, keys):
                withheld.append(os.path.relpath(name))
            else:
                _add(archive, name, item)
    return buffer.getvalue(), withheld


def pack_folder(folder: str) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        if os.path.isdir(folder):
            archive.add(folder, ".")
    return buffer.getvalue()


def unpack(archive: bytes, folder: str | Path) -> None:
    """The filter refuses whatever would be written outside the folder."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="tar")


def _items(root: str, inputs: Inputs, out: str) -> Listing:
    """By absolute path. A link stays a link, unless it is itself what the scenario names."""
    top = item_at(os.path.realpath(root))
    if not isinstance(top, Folder):
        return {root: top}
    ignored = Ignored(root) if root in inputs.without_ignored else ()
    # The repository that a scenario lies in stays here. A workspace's own is part of the workspace.
    repository = os.path.join(inputs.paths[0], ".git")

    def stays(entry: os.DirEntry[str]) -> bool:
        if not entry.is_dir():
            return entry in ignored or (entry.path == repository and root not in inputs.workspaces)
        if entry.path in inputs.workspaces:  # It is listed on its own.
            return not entry.is_symlink()
        if entry.name in _NEVER_SENT or entry.path in (out, repository):
            return True
        return os.path.exists(f"{entry.path}/pyvenv.cfg") or entry in ignored

    listing = list_folder(root, stays, unreadable=lambda error: None)
    if root in inputs.workspaces:
        others = {Path(other): os.path.relpath(other, root) for other in inputs.workspaces}
        detach(listing, Relocation(root, ".", others))  # Where it will be unpacked is not known here.
    return {root: top} | {os.path.join(root, name): item for name, item in listing.items()}


def _holds_a_key(item: Item, keys: list[bytes]) -> bool:
    if isinstance(item, Rewritten):
        return any(key in item.content for key in keys)
    if not isinstance(item, File):
        return False
    file = Path(item.path)
    return file.name == ".env" or (bool(keys) and _holds_a_key(Rewritten(file.read_bytes()), keys))


def _add(archive: tarfile.TarFile, name: str, item: Item) -> None:
    member = tarfile.TarInfo(name.lstrip("/"))
    if isinstance(item, Link):
        member.type = tarfile.SYMTYPE
        member.linkname = item.target
        archive.addfile(member)
    elif isinstance(item, Rewritten):
        member.size = len(item.content)
        member.mode = item.mode
        archive.addfile(member, io.BytesIO(item.content))
    else:
        archive.add(item.path, name, recursive=False)
