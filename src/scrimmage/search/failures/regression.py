"""Writes what an exploration found as a scenario to commit."""

import os
import textwrap
from pathlib import Path

from msgspec.structs import replace

from scrimmage.run.original_credentials import lacks_credentials, without_credentials
from scrimmage.scenario.model import Scenario
from scrimmage.search.failures.investigation import Finding
from scrimmage.spec import dump, to_yaml
from scrimmage.text.terminal import one_line


def write_regression(
    finding: Finding, stem: Path, command: str = "explore", case: str = "regression", with_the_runs: bool = False
) -> Path:
    """Writes STEM.yaml, or STEM-2.yaml and so on: a regression test from an earlier day is never overwritten."""
    scenario = finding.scenario
    if with_the_runs:  # That folder gets passed around, as a CI job's artifact is.
        scenario = without_credentials(scenario)
    stem.parent.mkdir(parents=True, exist_ok=True)
    number = 1
    while True:
        suffix = f"-{number}" if number > 1 else ""
        file = stem.with_name(f"{stem.name}{suffix}.yaml")
        try:
            with file.open("x", encoding="utf-8", errors="replace") as opened:
                opened.write(_text(finding, scenario, file.parent, command, f"{case}{suffix}"))
            return file
        except FileExistsError:
            number += 1


def _text(finding: Finding, scenario: Scenario, folder: Path, command: str, case: str) -> str:
    models = scenario.models
    may_play = models.mode == "replay" or (scenario.has_outside and scenario.cassette.exists())
    if may_play and not models.cassette:  # The default goes by the test's id, which changes.
        models = replace(models, cassette=f"cassettes/{scenario.id}.json")
    scenario_dir = os.path.relpath(os.path.realpath(scenario.folder), os.path.realpath(folder))
    scenario = scenario.as_test_of_its_own(f"{scenario.name} :: {case}")
    scenario = replace(scenario, scenario_dir=scenario_dir, models=models)
    notes = [f"Found by scrimmage {command}. This test fails until the bug is fixed:"]
    notes += [f"  {one_line(line, 300)}" for told in finding.story for line in told.splitlines()]
    if scenario.scenario_dir != ".":
        notes.append("scenario_dir leads from this file to the test's inputs. Adjust it if you move the file.")
    if lacks_credentials(scenario):
        notes.append(f"Each run takes the redacted credentials from the test {scenario.regression_of}.")
    if finding.result.seed != 1:
        notes.append(f"If the team reads SCRIMMAGE_SEED, run this with --seed {finding.result.seed}.")
    data = dump(scenario)
    first = ("name", "regression_of", "strict", "scenario_dir", "faults", "order")
    cause = {key: data.pop(key) for key in first if key in data}
    heading = "".join(f"# {line}\n" for note in notes for line in textwrap.wrap(note, 118, subsequent_indent="    "))
    return f"{heading}{to_yaml(cause | data)}"
