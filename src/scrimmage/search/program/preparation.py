"""A scenario with the improvising model, the stand-ins, the sandbox and the checks of a hunt."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.checks.registry import Rule
from scrimmage.checks.rules.hunt import HUNT_CHECKS
from scrimmage.scenario.model import Scenario
from scrimmage.search.program.limits import first_max_requests
from scrimmage.search.program.stand_ins import with_stand_ins
from scrimmage.spec import read


class Terms(Struct, frozen=True):
    """What the command line says of every test."""

    sandbox: bool = True
    allowed_tools: Sequence[str] = ()
    warm: bool | None = None
    timeout: float | None = None
    env: dict[str, str] = {}
    pass_env: Sequence[str] = ()
    """By name, so that no value of the user's is written into a regression test."""


def prepared(given: Scenario, terms: Terms) -> Scenario:
    named = {rule.name for rule in given.rules}
    models = given.models
    scenario = replace(
        given,
        models=replace(models, mode="improvise", allow_tools=[*models.allow_tools, *terms.allowed_tools]),
        isolation="sandbox" if terms.sandbox else given.isolation,
        warm=next((warm for warm in (terms.warm, given.warm) if warm is not None), bool(given.run)),
        timeout=terms.timeout or given.timeout,
        env=given.env | terms.env,
        pass_env=[*given.pass_env, *terms.pass_env],
        rules=[*given.rules, *(read(Rule, check) for check in HUNT_CHECKS if check not in named)],
        expected=given.expected and replace(given.expected, violates=[]),
        max_requests=first_max_requests(given),
        may_fail_loudly=True,
        strict=False,
        regression_of=None,
    )
    return with_stand_ins(scenario)
