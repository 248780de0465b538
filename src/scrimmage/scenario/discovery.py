"""Which files hold scenarios."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from scrimmage.scenario.config import CONFIG_NAMES
from scrimmage.scenario.model import Scenario
from scrimmage.spec import Map, Node, Problem, SpecError, decode_text, is_null, nearest, parse_file

SUFFIXES = (".yaml", ".yml")
_FOREIGN_FOLDERS = ("node_modules", "__pycache__", "site-packages")
_NOT_A_SUITE = {"history.jsonl", "pyvenv.cfg"}
"""Files that mark a stored run or a virtual environment."""

_KEYS = {*Scenario.__struct_encode_fields__, "cases"}
_CHECKS = {"rules", "expected", "cases"}
_ACTIONS = {"run", "steps", "services", "agents"}
_TELLTALES = [{"run"}, {"expected"}, {"cases", "rules"}, {"faults"}, {"agents", "tasks"}, {"agents", "script"}]


def scenario_files(paths: Iterable[str | Path], problems: list[Problem]) -> Iterator[tuple[Path, list[Node]]]:
    """Each scenario file with its documents. A file that is named is always one; in a folder, only what looks it."""
    seen: set[str] = set()
    for path in map(Path, paths):
        for file, documents, mistakes in _in_folder(path, problems) if path.is_dir() else [_named(path)]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                problems += mistakes
                yield file, documents


def holds_scenario(file: Path, surely: bool) -> bool:
    """With `surely`, a file that might be another program's is left alone, even if it might be ours."""
    return _holds_scenario(file, *_read(file), surely)


def _holds_scenario(file: Path, documents: list[Node], mistakes: list[Problem], surely: bool = False) -> bool:
    keys = [_rough_keys(file)] if mistakes and not documents else map(_keys, documents)
    return any(map(_is_surely_scenario if surely else _may_be_scenario, keys))


def _keys(document: Node) -> set[str]:
    """Its own, and those of its cases."""
    if not isinstance(document, Map):
        return set()
    cases = document.get("cases")
    return set(document).union(*map(_keys, cases.values() if isinstance(cases, Map) else []))


def _is_surely_scenario(keys: set[str]) -> bool:
    return bool(keys & _CHECKS and keys & _ACTIONS) and len(keys - _KEYS) * 3 <= len(keys)


def _may_be_scenario(written: set[str]) -> bool:
    """A scenario with a key missing or misspelt must still count, or it would silently never run."""
    if _is_surely_scenario(written) or {"id", "input", "expected"} <= written:
        return True
    keys = set(map(_meant, written)) if len(written) <= 2 * len(_KEYS) else written
    telling = any(telltale <= keys for telltale in _TELLTALES) and "input" not in keys
    return bool((keys & _CHECKS and keys & _ACTIONS) or telling) and len(keys - _KEYS) * 2 <= len(keys)


def _meant(key: str) -> str:
    from difflib import get_close_matches

    jumbled = [known for known in _ACTIONS if sorted(known) == sorted(key.lower())]
    return next(iter(jumbled or get_close_matches(key.lower(), _KEYS, 1, 0.75)), key)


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
    found = []
    for file in _yaml_files(folder, problems):
        documents, mistakes = _read(file)
        if _holds_scenario(file, documents, mistakes):
            found.append((file, documents, mistakes))
    # What lies in a workspace is the team's own, whatever it looks like, unless a scenario in there uses it too.
    uses = [(file, workspace) for file, documents, _ in found for d in documents for workspace in _workspaces(file, d)]
    shared = {workspace for file, workspace in uses if _absolute(file).is_relative_to(workspace)}
    foreign = {workspace for _, workspace in uses} - shared
    return [entry for entry in found if foreign.isdisjoint(_absolute(entry[0]).parents)]


def _rough_keys(file: Path) -> set[str]:
    """The top-level keys of a file that may not be valid YAML."""
    try:
        with file.open("rb") as stream:
            raw = stream.read(2**20)
    except OSError:
        return {"run", "expected"}  # It may well be a scenario, so its error must be shown.
    try:
        text = decode_text(raw)
    except UnicodeDecodeError:
        text = raw.decode("latin-1")
    found = re.findall(r"""^( *)[{"']*([\w-]+)["']? *:""", text, re.MULTILINE)
    outermost = min((indent for indent, _ in found), default="")
    return {key for indent, key in found if indent == outermost}


def _yaml_files(folder: Path, problems: list[Problem]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        problems.append(Problem(None, f"{error.filename}: {error.strerror}"))

    for place, children, files in os.walk(folder, onerror=unreadable):
        if not _NOT_A_SUITE.isdisjoint(files) and Path(place) != folder:
            children.clear()
            continue
        children[:] = sorted(name for name in children if not name.startswith(".") and name not in _FOREIGN_FOLDERS)
        for name in sorted(files):
            file = Path(place, name)
            if name.lower().endswith(SUFFIXES) and not name.startswith(".") and name.lower() not in CONFIG_NAMES:
                yield from [file] if file.is_file() else []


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
