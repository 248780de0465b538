"""Reads the scenario that `init` is to go on from."""

from pathlib import Path

from scrimmage.errors import UsageError
from scrimmage.scenario.load import load
from scrimmage.scenario.model import Scenario
from scrimmage.spec import Map, SpecError, parse_file


def cases_of(file: Path, typed: Scenario | None) -> dict[str, Scenario]:
    """By name, which is empty for a file's only test. `typed` is what the command line says of the program."""
    try:
        scenarios = [test.scenario for test in load([file])]
    except SpecError as error:
        raise UsageError(
            f"{file} already exists, and init cannot go on from it; mend it, or give --file:\n{error}"
        ) from None
    [document, *others] = parse_file(file)
    if others or not isinstance(document, Map) or "input" in document:
        raise UsageError(f"{file} already exists, and init goes on only from a file with one scenario; give --file")
    if typed and any(typed.run not in scenario.commands for scenario in scenarios):
        fix = f"give --file another name, or go on from it: scrimmage init {file}"
        raise UsageError(f"{file} already exists, and tests another command; {fix}")
    if any(scenario.models.mode not in ("script", "improvise") or scenario.roster for scenario in scenarios):
        raise UsageError(f"{file} already exists, and init goes on only from a script of your program; give --file")
    cases = document.get("cases")
    names = list(map(str, cases)) if isinstance(cases, Map) and cases else [""]
    return dict(zip(names, scenarios, strict=True))
