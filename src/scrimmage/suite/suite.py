"""The tests that a command was given, and those of them that it is to run."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.checks.expected import Expected
from scrimmage.scenario.load import Test, load
from scrimmage.scenario.model import Scenario
from scrimmage.suite.selection import Selection, select


class Overrides(Struct, frozen=True):
    """Keys that are set in every test, whatever its file says."""

    models: str | None = None
    repeat: int | None = None
    strict: bool = False
    warm: bool | None = None
    may_fail_loudly: bool = False
    searching: bool = False
    """For `explore` and `hunt`, whose orders, faults and replies rightly change the prompts."""

    def apply(self, scenario: Scenario) -> Scenario:
        if self.models:
            scenario = replace(scenario, models=replace(scenario.models, mode=self.models))
        if scenario.models.mode == "improvise":  # It makes the team run its real tools.
            from scrimmage.sandbox.availability import sandbox_problem

            if sandbox_problem() is None:
                scenario = replace(scenario, isolation="sandbox")
        if self.repeat:
            scenario = replace(scenario, repeat=self.repeat)
        if self.strict:
            scenario = replace(scenario, strict=True)
        if self.may_fail_loudly:
            scenario = replace(scenario, may_fail_loudly=True)
        if self.searching and scenario.prompts_rule:
            rules = [rule for rule in scenario.rules if rule.name != "prompts_unchanged"]
            scenario = replace(scenario, rules=rules, expected=scenario.expected or Expected())
        if self.warm is not None:
            scenario = replace(scenario, warm=self.warm)
        return scenario


class Suite(Struct, frozen=True):
    found: list[Test]
    """Every test in the files, as written."""
    selected: list[Test]
    """With the overrides put in. All the shards together run these."""
    shard: tuple[int, int] | None = None

    @property
    def strict(self) -> bool:
        return all(test.scenario.strict for test in self.selected)

    def own_tests(self) -> list[Test]:
        """The selected tests that fall to this shard."""
        if self.shard is None:
            return self.selected
        from scrimmage.suite.sharding import shard_of

        return shard_of(self.selected, *self.shard)

    def versions(self) -> dict[str, str]:
        """By id, so that merging can tell whether the shards saw the same files."""
        from scrimmage.suite.sharding import version_of

        ids = {test.scenario.id for test in self.selected}
        return {test.scenario.id: version_of(test.scenario) for test in self.found if test.scenario.id in ids}


def load_suite(
    paths: Sequence[str], selection: Selection, overrides: Overrides, shard: tuple[int, int] | None = None
) -> Suite:
    found = load(paths)
    selected = [replace(test, scenario=overrides.apply(test.scenario)) for test in select(found, selection)]
    return Suite(found, selected, shard)
