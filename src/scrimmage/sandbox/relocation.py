"""Where the paths of an original lie in its copy."""

import os
from pathlib import Path

from scrimmage.sandbox.listing import Link, Listing


class Relocation:
    def __init__(self, source: str | Path, target: str | Path) -> None:
        self.target = os.fspath(target)
        self._names = {Path(os.path.realpath(source)): "."}

    def add(self, folder: str, name: str) -> None:
        """A folder from outside the original is in the copy too, under this name."""
        self._names[Path(folder)] = name

    def name_of(self, path: str) -> str | None:
        """The name in the copy for what a path leads to, by any way. None if it leads outside."""
        folder, last = os.path.split(path)
        # The path may name a link of the original, wherever that one leads.
        ways = [os.path.normpath(os.path.join(os.path.realpath(folder), last)), os.path.realpath(path)]
        for way in map(Path, ways):
            for parent in (way, *way.parents):
                if parent in self._names:
                    return os.path.normpath(self._names[parent] / way.relative_to(parent))
        return None


def way_between(folder: str, name: str) -> str:
    """The relative path from a folder of the copy to another of its names. It holds if the copy is moved."""
    return os.path.relpath(f"/{name}", f"/{folder}")


def redirect_links(listing: Listing, relocation: Relocation) -> None:
    """A link that leads into the original comes to lead into the copy. Any other stays as it was written."""
    for name, item in listing.items():
        if isinstance(item, Link):
            folder = os.path.dirname(name)
            leaves = os.path.normpath(os.path.join(folder, item.target)).startswith(("/", ".."))
            if leaves and (inside := relocation.name_of(os.path.join(os.path.dirname(item.path), item.target))):
                listing[name] = Link(item.path, way_between(folder, inside))
