"""Chooses what of the user's folder is worth copying for every run."""

import glob
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scrimmage.sandbox.needs import modules_in
from scrimmage.sandbox.parts import Part
from scrimmage.sandbox.scratch import temporary_root

MOST_FILES = 2000
MOST_BYTES = 32 * 2**20
_MOST_AT_THE_TOP = 500
_ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")
_CACHES = (".mypy_cache", ".pytest_cache", ".ruff_cache", ".tox", ".nox")


class _Survey(NamedTuple):
    name: str
    share: float
    """Of what may be copied."""
    parts: dict[str, Part]


def parts_for(folder: Path, words: list[str]) -> dict[str, Part]:
    """Environments are linked, and so is what is too large. `words` are the command's."""
    names = sorted(os.listdir(folder))
    named = _named_by(words, folder) & set(names)
    shared = (Path("/"), Path("/tmp").resolve(), Path(temporary_root()), Path(os.path.expanduser("~")).resolve())
    is_project = folder not in shared and len(names) <= _MOST_AT_THE_TOP
    if not is_project:  # Most of it has nothing to do with the command, and some is private.
        modules = {path.name for path in modules_in(folder)}
        names = sorted(named | modules | {".venv", "node_modules", "package.json", "pyproject.toml"} & set(names))

    parts: dict[str, Part] = {}
    room = 1.0
    surveys = [_survey(folder, name) for name in names]
    for survey in sorted(surveys, key=lambda survey: (survey.name not in named, survey.share)):
        key = glob.escape(survey.name)
        if survey.share <= room or not survey.share:
            room -= survey.share
            parts |= survey.parts
            if not is_project:
                parts.setdefault(key, "copy")
        else:  # Through a link, a commit would reach the user's repository.
            parts[key] = "skip" if survey.name == ".git" else "link"
    if not is_project:
        parts["*"] = "skip"
    return parts


def _named_by(words: list[str], folder: Path) -> set[str]:
    """The top folders of the paths and modules among them."""
    paths = [os.path.relpath(folder / word.rpartition("=")[2].strip("\"'"), folder) for word in words]
    return {path.partition(separator)[0] for path in paths for separator in "/."}


def _survey(folder: Path, top: str) -> _Survey:
    """It stops as soon as it has seen too much."""
    parts: dict[str, Part] = {}
    size = 0
    share = 0.0
    names = [top]
    for name in names:
        path = f"{folder}/{name}"
        last = os.path.basename(name)
        with suppress(OSError):
            if last in _CACHES or not (os.access(path, os.R_OK) or os.path.islink(path)):
                parts[glob.escape(name)] = "skip"
            elif _is_installed(path) or _leads_out(path, folder):
                parts[glob.escape(name)] = "link"
            elif os.path.islink(path) or not os.path.isdir(path):
                size += os.lstat(path).st_size
            elif last != ".scrimmage":
                names += [f"{name}/{inner}" for inner in os.listdir(path)]
        share = max(len(names) / MOST_FILES, size / MOST_BYTES)
        if share > 1:
            break
    is_left_whole = glob.escape(top) in parts
    return _Survey(top, 0 if is_left_whole else share, parts)


def _is_installed(path: str) -> bool:
    return path.endswith("/node_modules") or any(os.path.exists(f"{path}/{sign}") for sign in _ENVIRONMENT_SIGNS)


def _leads_out(path: str, folder: Path) -> bool:
    """Such a link would dangle in a copy, or in the sandbox."""
    return os.path.islink(path) and not Path(os.path.realpath(path)).is_relative_to(folder)
