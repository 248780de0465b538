"""The scenario as a file to commit."""

import os
import textwrap
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import replace

from scrimmage.scenario.model import Scenario
from scrimmage.scenario.outside import HttpAnswer
from scrimmage.spec import dump, to_yaml
from scrimmage.text.json_text import as_json
from scrimmage.text.terminal import one_line

_LONGEST_BODY = 4000


def write_scenario(scenario: Scenario, file: Path, notes: Sequence[str] = ()) -> None:
    """`notes` go above it. Long bodies go into a folder beside it."""
    numbers = count(1)

    def filed(answer: HttpAnswer) -> HttpAnswer:
        is_json = answer.json is not UNSET
        text = as_json(answer.json) if is_json else answer.body or ""
        if len(text) <= _LONGEST_BODY and "${" not in text and '"$file"' not in text:  # A file is no template.
            return answer
        path = bodies_folder(file) / f"{next(numbers)}.{'json' if is_json else 'txt'}"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
        return replace(answer, json=UNSET, body=None, file=os.path.relpath(path.resolve(), scenario.folder.resolve()))

    outside = scenario.outside and {address: list(map(filed, one)) for address, one in scenario.outside.items()}
    scenario_dir = os.path.relpath(scenario.folder.resolve(), file.parent.resolve())
    data = dump(replace(scenario, name="", outside=outside, scenario_dir=scenario_dir))
    if data.get("expected") == {} and scenario.rules:
        del data["expected"]
    lines = (line for note in notes for line in textwrap.wrap(one_line(note, 400), 118, subsequent_indent="  "))
    heading = "".join(f"# {line}\n" for line in lines)
    file.write_text(heading + to_yaml(data), encoding="utf-8", errors="replace")


def bodies_folder(file: Path) -> Path:
    return file.with_name(f"{file.stem}-bodies")
