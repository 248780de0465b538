"""Which files hold scenarios."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from scrimmage.scenario.config import CONFIG_NAMES
from scrimmage.scenario.recognition import Fit, fit_of, rough_fit
from scrimmage.spec import Map, Node, Problem, SpecError, is_null, nearest, parse_file
from scrimmage.text.decoding import decode_text
from scrimmage.text.terminal import printable

SUFFIXES = (".yaml", ".yml")
_FOREIGN_FOLDERS = ("node_modules", "__pycache__", "site-packages")
_NOT_A_SUITE = {"history.jsonl", "pyvenv.cfg"}
"""Files that mark a stored run or a virtual environment."""


def scenario_files(paths: Iterable[str | Path], problems: list[Problem]) -> Iterator[tuple[Path, list[Node]]]:
    """Each scenario file with its documents. A file that is named is always one; in a folder, only what looks it."""
    seen: set[str] = set()
    for path in map(Path, paths):
        for file, documents, mistakes in _in_folder(path, problems) if path.is_dir() else [_named(path)]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                problems += mistakes
                yield file, documents


def fit_of_file(file: Path) -> Fit:
    """How much the file looks like a scenario file."""
    return _fit_of(file, *_read(file))


def is_candidate(file: Path) -> bool:
    """Whether a scenario file could have this name."""
    name = file.name.lower()
    return name.endswith(SUFFIXES) and not name.startswith(".") and name not in CONFIG_NAMES


def holds_no_suite(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _NOT_A_SUITE)


def _fit_of(file: Path, documents: list[Node], mistakes: list[Problem]) -> Fit:
    if mistakes and not documents:
        return _fit_of_broken(file)
    return max(map(fit_of, documents), default=Fit.NONE)


def _named(file: Path) -> tuple[Path, list[Node], list[Problem]]:
    if file.name.lower() in CONFIG_NAMES:
        return file, [], []  # `run *.yaml` names it, and it is read with the scenarios beside it.
    if not os.path.exists(file):
        hint = nearest(file.name, os.listdir(file.parent) if file.parent.is_dir() else [])
        return file, [], [Problem(None, f"{file} does not exist", hint if hint.endswith("?") else "")]
    documents, mistakes = _read(file)
    if not documents and not mistakes:
        mistakes.append(Problem(None, f"{file} is empty", "start with run: YOUR COMMAND"))
    return file, documents, mistakes


def _read(file: Path) -> tuple[list[Node], list[Problem]]:
    mistakes: list[Problem] = []
    try:
        return [document for document in parse_file(file, mistakes) if not is_null(document)], mistakes
    except SpecError as error:
        return [], error.problems


def _in_folder(folder: Path, problems: list[Problem]) -> list[tuple[Path, list[Node], list[Problem]]]:
    found, doubtful = [], []
    for file in _yaml_files(folder, problems):
        documents, mistakes = _read(file)
        fit = _fit_of(file, documents, mistakes)
        if fit >= Fit.PARTIAL:
            found.append((file, documents, mistakes))
        elif fit is Fit.FAINT:
            doubtful.append(file)
    # What lies in a workspace is the team's own, whatever it looks like, unless a scenario in there uses it too.
    uses = [(file, workspace) for file, documents, _ in found for d in documents for workspace in _workspaces(file, d)]
    shared = {workspace for file, workspace in uses if _absolute(file).is_relative_to(workspace)}
    foreign = {workspace for _, workspace in uses} - shared
    for file in doubtful:
        if foreign.isdisjoint(_absolute(file).parents):
            notice = f"{file} is passed over, since it does not read as a scenario; if it is one, name it to see why"
            print(printable(f"warning: {notice}"), file=sys.stderr)
    return [entry for entry in found if foreign.isdisjoint(_absolute(entry[0]).parents)]


def _fit_of_broken(file: Path) -> Fit:
    try:
        with file.open("rb") as stream:
            raw = stream.read(2**20)
    except OSError:
        return Fit.PARTIAL  # It may well be a scenario, so its error must be shown.
    try:
        text = decode_text(raw)
    except UnicodeDecodeError:
        text = raw.decode("latin-1")
    return rough_fit(text)


def _yaml_files(folder: Path, problems: list[Problem]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        problems.append(Problem(None, f"{error.filename}: {error.strerror}"))

    for place, children, files in os.walk(folder, onerror=unreadable):
        if Path(place) != folder and holds_no_suite(Path(place)):
            children.clear()
            continue
        children[:] = sorted(name for name in children if not name.startswith(".") and name not in _FOREIGN_FOLDERS)
        for name in sorted(files):
            file = Path(place, name)
            if is_candidate(file) and file.is_file():
                yield file


def _workspaces(file: Path, document: Node) -> Iterator[Path]:
    if isinstance(document, Map):
        cases, named = document.get("cases"), document.get("workspaces")
        for value in [document.get("workspace"), *(named.values() if isinstance(named, Map) else [])]:
            if isinstance(value, str):
                yield _absolute(file.parent / value)
        for case in cases.values() if isinstance(cases, Map) else []:
            yield from _workspaces(file, case)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
