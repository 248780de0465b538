"""Writes a file whole or not at all, so that a crash or a full disk leaves the old one or the new."""

import os
from collections.abc import Iterable
from pathlib import Path


def write_atomically(file: Path, content: bytes | Iterable[bytes], mode: int = 0o666) -> None:
    """`content` may come in pieces. `mode` is narrowed by the umask. Raises OSError, and leaves no draft behind."""
    draft = file.with_name(f".{file.name}.{os.urandom(4).hex()}")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with open(descriptor, "wb") as stream:
            stream.writelines([content] if isinstance(content, bytes) else content)
        draft.replace(file)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
