"""Where the paths of an original lie in its copy."""

import os
from collections.abc import Mapping
from pathlib import Path

from scrimmage.sandbox.listing import Link, Listing


class Relocation:
    def __init__(self, source: str | Path, target: str | Path, others: Mapping[Path, str] = {}) -> None:
        """`others` are the originals of the other workspaces, each with the way from this copy to its own."""
        self.source = Path(os.path.realpath(source))
        self.target = os.fspath(target)
        self._names = {self.source: "."}
        self._others = {Path(os.path.realpath(folder)): way for folder, way in others.items()}

    def add(self, folder: str, name: str) -> None:
        """A folder from outside the original is in the copy too, under this name."""
        self._names[Path(folder)] = name

    def holds(self, path: str) -> bool:
        """Whether a path leads into this original itself."""
        return _look_up(path, self._names) is not None

    def name_of(self, path: str) -> str | None:
        """The name in the copy for what a path leads to. In another's copy it starts with `..`. None if in neither."""
        return _look_up(path, self._names) or _look_up(path, self._others)

    def moves(self) -> dict[str, str]:
        """Each original, and its copy. What lies in this original goes to this copy."""
        apart = {folder: way for folder, way in self._others.items() if not folder.is_relative_to(self.source)}
        ways = apart | {self.source: "."}
        return {str(folder): os.path.normpath(f"{self.target}/{way}") for folder, way in ways.items()}


def _look_up(path: str, names: Mapping[Path, str]) -> str | None:
    folder, last = os.path.split(path)
    # The path may name a link of the original, wherever that one leads.
    ways = [os.path.normpath(os.path.join(os.path.realpath(folder), last)), os.path.realpath(path)]
    for way in map(Path, ways):
        for parent in (way, *way.parents):
            if parent in names:
                return os.path.normpath(names[parent] / way.relative_to(parent))
    return None


def way_between(folder: str, name: str) -> str:
    """The relative path from a folder of the copy to another of its names. It holds if the copy is moved."""
    top = "/copy" * (name.count("../") + 1)  # Room for a name that climbs out.
    return os.path.relpath(f"{top}/{name}", f"{top}/{folder}")


def redirect_links(listing: Listing, relocation: Relocation) -> None:
    """A link that leads into an original comes to lead into its copy. Any other stays as it was written."""
    for name, item in listing.items():
        if isinstance(item, Link):
            folder = os.path.dirname(name)
            leaves = os.path.normpath(os.path.join(folder, item.target)).startswith(("/", ".."))
            if not leaves:
                continue
            inside = relocation.name_of(os.path.join(os.path.dirname(item.path), item.target))
            if inside:
                listing[name] = Link(item.path, way_between(folder, inside))
