"""Where a command is told to write."""

from pathlib import Path

from scrimmage.errors import UsageError


def made(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {folder}: {error.strerror}") from None
    return folder


def place(file: Path) -> Path:
    """The file, once its folder exists."""
    if file.is_dir():
        raise UsageError(f"{file} is a folder; name a file")
    made(file.parent)
    return file
