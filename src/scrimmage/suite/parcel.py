"""A job with its files, and a run's folder, as bytes that travel to a machine with no shared disk."""

import io
import os
import re
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.history.log import encode
from scrimmage.history.secrets import MIN_LENGTH
from scrimmage.run.job import Job
from scrimmage.spec import dump

MAX_BYTES = 256 * 2**20
_STAY_HOME = {".scrimmage", "__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache"}
_UPWARD_PATH = re.compile(r"(?:\.\./)+[\w.@+/-]+")


def portable(job: Job) -> Job:
    """The job with its workspaces named from the scenario's folder, so that they move with it."""
    scenario = job.scenario

    def relative(path: str | None) -> str | None:
        return path and os.path.relpath(scenario.folder / path, scenario.folder)

    named = {name: relative(path) for name, path in scenario.workspaces.items()}
    return replace(job, scenario=replace(scenario, workspace=relative(scenario.workspace), workspaces=named))


def inputs_of(job: Job) -> tuple[str, ...]:
    """The scenario's folder, its workspaces, and whatever else it names with `../`."""
    scenario = job.scenario
    named = [".", scenario.workspace, *scenario.workspaces.values(), job.carry]
    named += _UPWARD_PATH.findall(encode(dump(scenario)).decode())
    paths = (os.path.normpath(scenario.folder / path) for path in named if path)
    return tuple(dict.fromkeys(path for path in paths if os.path.exists(path)))


def pack_inputs(paths: Sequence[str], out: str) -> tuple[bytes, list[str]]:
    """An archive in which each file has its absolute path, and the files that stay here because they hold a key."""
    secret = (value for name, value in os.environ.items() if name.upper().endswith(("KEY", "TOKEN", "SECRET")))
    keys = [os.fsencode(value) for value in secret if len(value) >= MIN_LENGTH]
    # The repository that a scenario lies in stays here. A workspace's own is part of the workspace.
    skipped = {os.path.abspath(out), os.path.join(paths[0], ".git")}
    entries = {name: file for path in paths for name, file in _entries(path, skipped)}
    buffer, withheld, size = io.BytesIO(), [], 0
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, file in entries.items():
            if file.is_file() and not file.is_symlink():
                if (size := size + file.stat().st_size) > MAX_BYTES:
                    message = f"a scenario's files may be {MAX_BYTES >> 20} MiB in all, and {name} passes that"
                    raise UsageError(f"{message}; put the scenario in a folder of its own")
                content = file.read_bytes() if keys else b""
                if file.name == ".env" or any(key in content for key in keys):
                    withheld.append(os.path.relpath(name))
                    continue
            archive.add(file, name, recursive=False)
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


def _entries(root: str, skipped: set[str]) -> Iterator[tuple[str, Path]]:
    """Each name with its file. A link stays a link, unless it is itself what the scenario names."""
    yield root, Path(os.path.realpath(root))
    for place, children, files in os.walk(root):
        children[:] = [name for name in children if not _stays(Path(place, name), skipped)]
        yield from ((os.path.join(place, name), Path(place, name)) for name in sorted(children + files))


def _stays(folder: Path, skipped: set[str]) -> bool:
    return folder.name in _STAY_HOME or str(folder) in skipped or os.path.exists(folder / "pyvenv.cfg")
