"""Makes each git repository in a copy the copy's own, so that no git command there reaches the original.

This works on git's files (see gitrepository-layout). It runs no git, which would be one more process of the run.
"""

import os
import re
from pathlib import Path

from scrimmage.sandbox.listing import File, Folder, Link, Listing, Rewritten, item_at, list_folder
from scrimmage.sandbox.relocation import Relocation, way_between

_SHARED = {"config", "objects", "refs", "packed-refs", "reftable", "shallow", "logs", "hooks", "info", "lfs"}
"""What a worktree uses of the main repository. The rest, such as a merge in progress, is the main checkout's."""
_NOT_SHARED = ("logs/HEAD", "info/sparse-checkout", "refs/bisect", "refs/worktree", "refs/rewritten")
_SETTING = re.compile(r'^([ \t]*(\w+)[ \t]*=[ \t]*)"?([^"\n]*?)"?[ \t]*$', re.MULTILINE)


class Repositories:
    def __init__(self, listing: Listing, relocation: Relocation) -> None:
        self._listing = listing
        self._relocation = relocation
        self._checked_out: set[str] = set()
        """The git folders of the original whose work tree is in the copy."""
        self._taken_in: set[str] = set()

    def detach(self) -> None:
        listing = self._listing
        for name in [name for name in listing if name == ".git" or name.endswith("/.git")]:
            self._find_git_folder(name)
        for name in [name.removesuffix("HEAD") for name in listing if name == "HEAD" or name.endswith("/HEAD")]:
            if f"{name}objects" in listing or f"{name}commondir" in listing:
                self._cut_ties(name)

    def _find_git_folder(self, name: str) -> None:
        """`.git` may be a file or a link that names the folder: in a worktree, or a submodule."""
        item = self._listing[name]
        assert not isinstance(item, Rewritten)
        folder = _follow(item.path, "gitdir: ") or os.path.realpath(item.path)
        if not os.path.lexists(f"{folder}/HEAD"):
            return
        common = _follow(f"{folder}/commondir") or folder
        own = self._name_of(folder)
        shared = self._name_of(common)
        if own is None or shared is None:
            self._taken_in.add(name)
            self._take_in(name, folder, common)
            return
        self._checked_out.add(own)
        if isinstance(item, File):
            self._write(name, f"gitdir: {way_between(os.path.dirname(name), own)}\n")
        if own != shared:
            self._write(f"{own}/commondir", f"{way_between(own, shared)}\n")
            self._write(f"{own}/gitdir", f"{self._relocation.target}/{name}\n")

    def _take_in(self, name: str, folder: str, common: str) -> None:
        """Makes an ordinary repository at `name`, of one whose git folder is outside."""
        listing = self._listing
        self._drop(name)
        self._add(name, folder)
        for tie in ("commondir", "gitdir", "locked"):
            listing.pop(f"{name}/{tie}", None)
        if common == folder:
            return
        shared = name
        if f"{name}/reftable" in listing:  # Two of these cannot be merged, so the folders stay apart.
            shared = f"{name}/common"
            listing[shared] = item_at(common)
            self._write(f"{name}/commondir", "common\n")
        self._relocation.add(common, shared)
        top = list_folder(common, lambda entry: os.path.dirname(entry.path) == common and entry.name not in _SHARED)
        for inner, item in top.items():
            if not inner.startswith(_NOT_SHARED):
                listing.setdefault(f"{shared}/{inner}", item)
        if shared != name:
            listing[f"{shared}/HEAD"] = listing[f"{name}/HEAD"]

    def _cut_ties(self, prefix: str) -> None:
        """`prefix` is a git folder's name with its slash."""
        listing = self._listing
        links = [(name, item) for name, item in listing.items() if isinstance(item, Link) and name.startswith(prefix)]
        for name, link in links:
            part = name.removeprefix(prefix)
            if "/" not in part or part.startswith(("logs/", "refs/")):
                self._take_in_link(name, os.path.realpath(link.path))
        self._take_in_alternates(f"{prefix}objects")
        for name in (f"{prefix}config", f"{prefix}config.worktree"):
            self._move_settings(name)
        if f"{prefix}worktrees" in listing:  # With these `git worktree repair` would rewrite your other checkouts.
            worktrees = [name for name in listing if name.rpartition("/")[0] == f"{prefix}worktrees"]
            for name in set(worktrees) - self._checked_out:
                self._drop(name)

    def _take_in_link(self, name: str, path: str) -> None:
        """One that dangles is dropped, since git would make what it names."""
        if os.path.exists(path):
            if not self._name_of(path):
                self._add(name, path)
        elif not self._relocation.holds(path):
            del self._listing[name]

    def _take_in_alternates(self, objects: str) -> None:
        """Objects that are borrowed from outside are copied, since git touches them and a sandbox hides them."""
        name = f"{objects}/info/alternates"
        alternates = self._listing.get(name)
        if not isinstance(alternates, File):
            return
        inside = ""
        stores = _alternates(str(Path(alternates.path).parents[1]))
        for store in stores:
            if known := self._name_of(store):
                inside += f"{way_between(objects, known)}\n"
            else:
                self._add(objects, store)
                stores += [further for further in _alternates(store) if further not in stores]
        self._write(name, inside)

    def _move_settings(self, name: str) -> None:
        config = self._listing.get(name)
        if not isinstance(config, File):
            return
        folder = os.path.dirname(name)

        def moved(setting: re.Match[str]) -> str:
            start, key, value = setting.groups()
            key = key.lower()
            if key == "bare" and folder in self._taken_in:
                return f"{start}false"
            if key == "worktree":
                tree = self._name_of(os.path.join(os.path.dirname(config.path), value))
                if tree is None:
                    return ""
                way = way_between(folder, tree)
                return setting[0] if way == value else start + _quoted(way)
            inside = value.startswith("/") and self._relocation.name_of(value)
            if inside:
                return start + _quoted(os.path.normpath(f"{self._relocation.target}/{inside}"))
            return setting[0]

        self._write(name, _SETTING.sub(moved, _read(config.path)))

    def _name_of(self, path: str) -> str | None:
        """Only of what is really in the copy."""
        name = self._relocation.name_of(path)
        return name if name == "." or name in self._listing else None

    def _add(self, name: str, path: str) -> None:
        """Adds a file or a folder from outside. What the copy has below that name stays."""
        item = item_at(path)
        self._listing[name] = item
        if isinstance(item, Folder):
            self._relocation.add(path, name)
            for inner, held in list_folder(path).items():
                self._listing.setdefault(f"{name}/{inner}", held)

    def _drop(self, name: str) -> None:
        for gone in [other for other in self._listing if other == name or other.startswith(f"{name}/")]:
            del self._listing[gone]

    def _write(self, name: str, text: str) -> None:
        self._listing[name] = Rewritten(os.fsencode(text))


def _read(path: str) -> str:
    """Empty unless it is a file."""
    return os.fsdecode(Path(path).read_bytes()) if os.path.isfile(path) else ""


def _follow(path: str, label: str = "") -> str | None:
    """The folder that one of git's one-line files names."""
    named = _read(path).removeprefix(label).rstrip("\r\n")
    if not named or "\0" in named:
        return None
    return os.path.realpath(os.path.join(os.path.dirname(path), named))


def _alternates(objects: str) -> list[str]:
    paths = (os.path.join(objects, line) for line in _read(f"{objects}/info/alternates").splitlines() if line)
    return [os.path.realpath(path) for path in paths if os.path.isdir(path)]


def _quoted(value: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"'
