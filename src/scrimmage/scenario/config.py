"""scrimmage.yaml: what the scenarios beside it and below it share."""

import os
import stat
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Struct

from scrimmage.scenario.model import Scenario
from scrimmage.spec import (
    Context,
    Invalid,
    Map,
    Parse,
    Problem,
    Problems,
    Spec,
    SpecError,
    is_null,
    nearest,
    parse_file,
    read,
)

CONFIG_NAMES = ("scrimmage.yaml", "scrimmage.yml")


def _rate(text: str, context: Context) -> float:
    try:
        rate = float(text.removesuffix("%"))
        if text.endswith("%"):
            rate /= 100
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise Invalid(f'"{text}" is not a rate', "write 0.95 or 95%")
    return rate


def _metric(text: str, context: Context) -> str:
    from scrimmage.metrics import FIGURES

    if text not in FIGURES:
        raise Invalid(f'no metric is called "{text}"', nearest(text, FIGURES))
    return text


MetricName = Annotated[str, Parse(_metric, {"type": "string"})]
Rate = Annotated[float, Parse(_rate, {"type": ["number", "string"]})]


class Bounds(Spec, frozen=True):
    min: float | None = None
    max: float | None = None

    def problems(self, context: Context) -> Problems:
        if self.min is None and self.max is None:
            yield Invalid("this gate has no bound", "add min or max")


class QualityGates(Spec, frozen=True):
    """What a whole suite must reach."""

    minimum_pass_rate: Rate = 0.9
    """The suite fails below this, and passes with a warning below 95%."""
    critical_tests_required: bool = True
    """Every test of priority critical must pass."""
    max_flaky_tests: int | None = None
    coverage_categories: list[dict[str, Rate]] = []
    """The pass rate that each category must reach."""
    priorities: dict[Literal["critical", "high", "medium", "low"], Rate] = {}
    """The pass rate that each priority must reach."""
    metrics: dict[MetricName, Bounds] = {}
    """Bounds on a metric's mean over the suite's runs."""


class Accepted(Spec, frozen=True):
    """A finding that does not fail `hunt`."""

    shorthand = "id"

    id: str
    reason: str = ""


class _ConfigFile(Spec, frozen=True):
    defaults: dict[str, Any] = {}
    quality_gates: QualityGates | None = None
    accepted: list[Accepted] = []


class Config(Struct, frozen=True):
    defaults: Map | None = None
    """Scenario keys. They stay nodes, so that a mistake in them is blamed on their own line."""
    quality_gates: QualityGates | None = None
    accepted: list[Accepted] = []


def find_config(folder: Path) -> Path | None:
    """The nearest scrimmage.yaml in or above the folder. The search ends at the root of a repository.

    It never climbs into a shared folder such as /tmp, where anyone could leave commands for every test to run.
    """
    folder = Path(os.path.abspath(folder))
    for place in (folder, *folder.parents):
        if place != folder and place.stat().st_mode & stat.S_ISVTX:
            break
        for name in CONFIG_NAMES:
            if os.path.isfile(place / name):
                return Path(os.path.relpath(place / name))
        if os.path.exists(place / ".git"):
            break
    return None


def read_config(file: Path | None) -> Config:
    if file is None:
        return Config()
    documents = [document for document in parse_file(file) if not is_null(document)]
    if not documents:
        return Config()
    if len(documents) > 1:
        raise SpecError([Problem(documents[1].mark, "this file holds one document", "remove the --- line")])
    keys = documents[0] if isinstance(documents[0], Map) else Map()
    if strays := [key for key in keys if key in Scenario.__struct_encode_fields__]:
        raise SpecError(
            Problem(getattr(key, "mark", None), f'"{key}" is a key of scenarios', "put it under defaults")
            for key in strays
        )
    config = read(_ConfigFile, documents[0])
    defaults = keys.get("defaults")
    return Config(defaults if isinstance(defaults, Map) else None, config.quality_gates, config.accepted)
