"""Which files hold scenarios."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from scrimmage.scenario.config import CONFIG_NAMES
from scrimmage.scenario.parsed import Parsed, parse
from scrimmage.spec import Node, Problem, did_you_mean


def scenario_files(paths: Iterable[str | Path], problems: list[Problem]) -> Iterator[tuple[Path, list[Node]]]:
    """Each scenario file with its documents. A file that is named is always one; in a folder, only what looks it."""
    seen: set[str] = set()
    for path in map(Path, paths):
        if path.is_dir():
            from scrimmage.scenario.scanning import scenarios_in

            found = scenarios_in(path, problems)
        else:
            found = [_named(path)]
        for parsed in found:
            real = os.path.realpath(parsed.file)
            if real not in seen:
                seen.add(real)
                problems += parsed.mistakes
                yield parsed.file, parsed.documents


def _named(file: Path) -> Parsed:
    if file.name.lower() in CONFIG_NAMES:
        return Parsed(file, [], [])  # `run *.yaml` names it, and it is read with the scenarios beside it.
    if not os.path.exists(file):
        siblings = os.listdir(file.parent) if file.parent.is_dir() else []
        return Parsed(file, [], [Problem(None, f"{file} does not exist", did_you_mean(file.name, siblings))])
    parsed = parse(file)
    if not parsed.documents and not parsed.mistakes:
        parsed.mistakes.append(Problem(None, f"{file} is empty", "start with run: YOUR COMMAND"))
    return parsed
