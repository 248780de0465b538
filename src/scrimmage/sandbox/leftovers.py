"""What is left when the command and its workers were all killed at once, or the machine went down."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from scrimmage.sandbox.descendants import is_alive
from scrimmage.sandbox.scratch import PREFIX, temporary_root


def abandoned_folders() -> list[Path]:
    """This user's scratch folders whose worker is gone."""
    found = []
    for folder in sorted(Path(temporary_root()).glob(f"{PREFIX}*")):
        with suppress(OSError, ValueError):
            status = folder.lstat()
            worker = int(folder.name.removeprefix(PREFIX).partition("-")[0])
            if status.st_uid == os.geteuid() and not folder.is_symlink() and not _was_alive(worker, status.st_ctime):
                found.append(folder)
    return found


def processes_of(folder: Path) -> list[psutil.Process]:
    """The processes that a run gave this folder as their HOME, with their descendants. Nothing else has that HOME."""
    found: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if is_alive(process) and process.environ().get("HOME", "").startswith(f"{folder}/"):
                found |= {process, *process.children(recursive=True)}
    return sorted(found - {psutil.Process()}, key=lambda process: process.pid)


def _was_alive(pid: int, when: float) -> bool:
    """A process that started after the folder was made has only inherited the worker's pid."""
    try:
        process = psutil.Process(pid)
        return is_alive(process) and process.create_time() <= when + 2  # Start times are known only to a second.
    except psutil.Error:
        return False
