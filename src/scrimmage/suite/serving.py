"""Chooses the scenario that is served by hand, and where its run is stored."""

import os
from collections.abc import Callable

from msgspec import Struct

from scrimmage.errors import UsageError
from scrimmage.run import by_hand
from scrimmage.scenario.load import load
from scrimmage.scenario.model import Scenario
from scrimmage.suite.store import Store
from scrimmage.suite.suite import Overrides


class Address(Struct, frozen=True, kw_only=True):
    """What a program needs in order to join."""

    format: int = 1
    url: str
    dir: str
    env: dict[str, str]


def serve(
    file: str | None, case: str | None, overrides: Overrides, out: str | None, announce: Callable[[Address], None]
) -> str:
    """Returns the run's folder, after a signal to stop."""
    scenario = overrides.apply(_chosen(file, case))
    folder = Store(out, shared=True).folder(scenario.id)
    by_hand.serve(scenario, folder, lambda env: announce(Address(url=env["SCRIMMAGE_URL"], dir=folder, env=env)))
    return folder


def _chosen(file: str | None, case: str | None) -> Scenario:
    if file is None:
        return Scenario(name="serve", id="serve", scenario_dir=os.getcwd(), script={"*": ["OK"]})
    # A file for use by hand need not run or check anything.
    for test in load([file], defaults={"run": "true", "expected": {"exit_code": 0}}):
        if (case or "").casefold() in test.scenario.name.casefold():
            return test.scenario
    if case:
        raise UsageError(f'{file} has no test whose name contains "{case}"')
    raise UsageError(f"{file} has no test")
