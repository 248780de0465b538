"""Copies of folders from which nothing leads back to the original."""

import os
from pathlib import Path

from scrimmage.sandbox.gitignore import Ignored
from scrimmage.sandbox.listing import Link, Listing, list_folder, write_out
from scrimmage.sandbox.parts import Parts, part_of
from scrimmage.sandbox.relocation import Relocation, redirect_links
from scrimmage.sandbox.repositories import Repositories
from scrimmage.sandbox.virtualenvs import move_virtualenvs


def copy_folder(
    relocation: Relocation, without: Path | None = None, respect_gitignore: bool = False, parts: Parts | None = None
) -> Listing:
    """Makes a copy to work in, without the stored runs in `without`. Gives what it holds."""
    stored = without and os.path.realpath(without)
    ignored = Ignored(relocation.source) if respect_gitignore else ()
    top = os.path.join(relocation.source, "")
    links: Listing = {}

    def leave_out(entry: os.DirEntry[str]) -> bool:
        name = entry.path.removeprefix(top)
        part = part_of(name, parts) if parts else "copy"
        if part == "link":
            links[name] = Link(entry.path, entry.path)
        return part != "copy" or entry.path == stored or entry in ignored

    listing = list_folder(relocation.source, leave_out)
    detach(listing, relocation)
    listing |= links
    write_out(listing, Path(relocation.target))
    return listing


def detach(listing: Listing, relocation: Relocation) -> None:
    """Changes the listing so that no repository, link or virtual environment leads from the copy to the original."""
    Repositories(listing, relocation).detach()
    redirect_links(listing, relocation)
    move_virtualenvs(listing, relocation)
