"""A scenario without the time limits that mean nothing once replies are held."""

from msgspec.structs import replace

from scrimmage.checks.expected import Expected
from scrimmage.checks.registry import Rule
from scrimmage.scenario.model import Scenario

TIMED_CHECKS = ("eventually", "metrics", "state.files")


def untimed(scenario: Scenario) -> Scenario:
    """The limits of steps and the `timeout` stay, since they go by a clock that stops for a held reply."""
    rules = [_untimed_rule(rule) for rule in scenario.rules]
    expected = _untimed_expected(scenario.expected) if scenario.expected else None
    return replace(scenario, rules=rules, expected=expected)


def _untimed_rule(rule: Rule) -> Rule:
    if rule.name == "eventually":
        return replace(rule, settings=replace(rule.settings, within=None))
    return rule


def _untimed_expected(expected: Expected) -> Expected:
    if expected.metrics:
        expected = replace(expected, metrics=replace(expected.metrics, duration_max_ms=None, duration_warn_ms=None))
    if expected.state:
        files = [replace(file, updated_within=None) for file in expected.state.files]
        expected = replace(expected, state=replace(expected.state, files=files))
    return expected
