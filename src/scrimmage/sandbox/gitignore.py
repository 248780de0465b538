"""What git ignores in a folder."""

import os
import subprocess
from pathlib import Path

from scrimmage.errors import UsageError

_LIST = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]


class Ignored:
    """Asks git itself, so a tracked file is never ignored. Raises `UsageError` where git cannot tell."""

    def __init__(self, folder: str | Path) -> None:
        self._paths = _ignored_in(os.fspath(folder))

    def __contains__(self, entry: os.DirEntry[str]) -> bool:
        """Must be asked about a folder before what it holds, since a submodule has rules of its own."""
        if entry.path in self._paths:
            return True
        if entry.is_dir(follow_symlinks=False) and os.path.exists(f"{entry.path}/.git"):
            self._paths |= _ignored_in(entry.path)
        return False


def _ignored_in(folder: str) -> set[str]:
    # Under a git hook, these would name the hook's repository.
    env = {
        name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    try:
        listed = subprocess.run(_LIST, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise UsageError(f"respect_gitignore needs git: {error.strerror}: {error.filename}") from None
    if listed.returncode:
        said = listed.stderr.decode(errors="replace").strip()
        raise UsageError(f"respect_gitignore is set, but git cannot say what it ignores in {folder}: {said}")
    return {os.path.join(folder, name.rstrip("/")) for name in os.fsdecode(listed.stdout).split("\0")}
