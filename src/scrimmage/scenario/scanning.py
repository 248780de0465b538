"""Which of a folder's files hold scenarios."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from scrimmage.scenario.config import CONFIG_NAMES
from scrimmage.scenario.parsed import Parsed, parse
from scrimmage.scenario.recognition import Resemblance, resemblance_of, rough_resemblance
from scrimmage.spec import Map, Node, Problem
from scrimmage.text.decoding import decode_text
from scrimmage.text.terminal import printable

SUFFIXES = (".yaml", ".yml")
_FOREIGN_FOLDERS = ("node_modules", "__pycache__", "site-packages")
_NOT_A_SUITE = {"history.jsonl", "pyvenv.cfg"}
"""Files that mark a stored run or a virtual environment."""


def resemblance_of_file(file: Path) -> Resemblance:
    """How much the file looks like a scenario file."""
    return _resemblance_of(parse(file))


def is_candidate(file: Path) -> bool:
    """Whether a scenario file could have this name."""
    name = file.name.lower()
    return name.endswith(SUFFIXES) and not name.startswith(".") and name not in CONFIG_NAMES


def holds_no_suite(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _NOT_A_SUITE)


def _resemblance_of(parsed: Parsed) -> Resemblance:
    if parsed.mistakes and not parsed.documents:
        return _resemblance_of_broken(parsed.file)
    return max(map(resemblance_of, parsed.documents), default=Resemblance.NONE)


def scenarios_in(folder: Path, problems: list[Problem]) -> list[Parsed]:
    found: list[Parsed] = []
    doubtful: list[Path] = []
    for file in _yaml_files(folder, problems):
        parsed = parse(file)
        resemblance = _resemblance_of(parsed)
        if resemblance >= Resemblance.PARTIAL:
            found.append(parsed)
        elif resemblance is Resemblance.FAINT:
            doubtful.append(file)
    foreign = _foreign_folders(found)
    for file in doubtful:
        if foreign.isdisjoint(_absolute(file).parents):
            notice = f"{file} is passed over, since it does not read as a scenario; if it is one, name it to see why"
            print(printable(f"warning: {notice}"), file=sys.stderr)
    return [parsed for parsed in found if foreign.isdisjoint(_absolute(parsed.file).parents)]


def _foreign_folders(found: list[Parsed]) -> set[Path]:
    """What lies in a workspace is the team's own, whatever it looks like, unless a scenario in there uses it too."""
    workspaces = set()
    shared = set()
    for parsed in found:
        for document in parsed.documents:
            for workspace in _workspaces(parsed.file, document):
                workspaces.add(workspace)
                if _absolute(parsed.file).is_relative_to(workspace):
                    shared.add(workspace)
    return workspaces - shared


def _resemblance_of_broken(file: Path) -> Resemblance:
    try:
        with file.open("rb") as stream:
            raw = stream.read(2**20)
    except OSError:
        return Resemblance.PARTIAL  # It may well be a scenario, so its error must be shown.
    return rough_resemblance(decode_text(raw, "replace"))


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
    if not isinstance(document, Map):
        return
    for value in [document.get("workspace"), *_values(document.get("workspaces"))]:
        if isinstance(value, str):
            yield _absolute(file.parent / value)
    for case in _values(document.get("cases")):
        yield from _workspaces(file, case)


def _values(node: Node | None) -> Iterable[Node]:
    return node.values() if isinstance(node, Map) else ()


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
