"""What is left when the command and its workers were all killed at once, or the machine went down."""

import os
import re
from contextlib import suppress
from pathlib import Path

import psutil

from scrimmage.sandbox.descendants import is_alive
from scrimmage.sandbox.scratch import FOLDER_VARIABLE, OWNED, temporary_root


def abandoned_folders() -> list[Path]:
    """This user's temporary folders whose owner is gone."""
    found = []
    for folder in sorted(Path(temporary_root()).glob("scrimmage-*")):
        named = re.match(OWNED, folder.name)
        if not named:
            continue
        with suppress(OSError, ValueError):
            status = folder.lstat()
            owner = int(named[1])
            if status.st_uid == os.geteuid() and not folder.is_symlink() and not _was_alive(owner, status.st_ctime):
                found.append(folder)
    return found


def processes_of(folder: Path) -> list[psutil.Process]:
    """The processes that were started with this folder, with their descendants."""
    found: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if is_alive(process) and _belongs(process.environ(), folder):
                found |= {process, *process.children(recursive=True)}
    return sorted(found - {psutil.Process()}, key=lambda process: process.pid)


def _belongs(env: dict[str, str], folder: Path) -> bool:
    return env.get("HOME", "").startswith(f"{folder}/") or env.get(FOLDER_VARIABLE) == folder.name


def _was_alive(pid: int, when: float) -> bool:
    """A process that started after the folder was made has only inherited the owner's pid."""
    try:
        process = psutil.Process(pid)
        return is_alive(process) and process.create_time() <= when + 2  # Start times are known only to a second.
    except psutil.Error:
        return False
