"""Makes a virtual environment in a copy the copy's own. Its scripts and editable installs hold absolute paths."""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from scrimmage.sandbox.listing import File, Listing, Rewritten
from scrimmage.sandbox.relocation import Relocation

_LARGEST_SCRIPT = 256 * 1024
_EDITABLE = r"[^/]*(\.pth|\.egg-link|editable[^/]*\.py)"
_HOLDS_PATHS = rf"pyvenv\.cfg|bin/[^/]+|lib(64)?/[^/]+/site-packages/({_EDITABLE}|[^/]+/direct_url\.json)"
_MADE_AT = re.compile(r"""^\s*(?:export )?VIRTUAL_ENV=["']?(/[^"'\n]+)""", re.MULTILINE)


def move_virtualenvs(listing: Listing, relocation: Relocation) -> None:
    for prefix in [name.removesuffix("pyvenv.cfg") for name in listing if f"/{name}".endswith("/pyvenv.cfg")]:
        moves = _former_places(listing, prefix, relocation.target) | relocation.moves()
        holds_paths = re.compile(f"{re.escape(prefix)}({_HOLDS_PATHS})")
        for name in filter(holds_paths.fullmatch, listing):
            _rewrite(listing, name, moves)


def editable_install_of(folder: Path, python: Path) -> Path | None:
    """The file by which this interpreter imports from the folder, if there is one."""
    mention = _mention_of([str(folder)])
    for packages in python.parents[1].glob("lib/*/site-packages"):
        for name in filter(re.compile(_EDITABLE).fullmatch, os.listdir(packages)):
            if mention.search(_text_of(packages / name)):
                return packages / name
    return None


def _former_places(listing: Listing, prefix: str, target: str) -> dict[str, str]:
    """A workspace that was moved, or kept from an earlier run, names the place where its environment was made."""
    activate = listing.get(f"{prefix}bin/activate")
    made_at = _MADE_AT.search(_text_of(activate.path)) if isinstance(activate, File) else None
    if not made_at:
        return {}
    name = f"/{prefix}".rstrip("/")
    moves = {made_at[1]: target + name}
    root = made_at[1].removesuffix(name)
    settings = listing[f"{prefix}pyvenv.cfg"]
    # If Python itself is there, that folder was a home or the like, and not this workspace.
    if root and isinstance(settings, File) and f"home = {root}/" not in _text_of(settings.path):
        moves.setdefault(root, target)
    return moves


def _rewrite(listing: Listing, name: str, moves: dict[str, str]) -> None:
    file = listing[name]
    if not isinstance(file, File) or file.status.st_size > _LARGEST_SCRIPT:
        return
    text = _text_of(file.path)
    moved = _mention_of(moves).sub(lambda path: moves[path[0]], text)
    if moved != text and "\0" not in text:
        listing[name] = Rewritten(os.fsencode(moved), stat.S_IMODE(file.status.st_mode))


def _mention_of(paths: Iterable[str]) -> re.Pattern[str]:
    """Neither the middle of another path, nor the start of a longer name."""
    longest_first = sorted(paths, key=len, reverse=True)
    return re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w.+@~-])")


def _text_of(path: str | Path) -> str:
    with suppress(OSError):
        return os.fsdecode(Path(path).read_bytes())
    return ""
