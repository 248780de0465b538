"""Whether an improvised run gives names to the requests that no `match` claims."""

from collections.abc import Callable
from contextlib import suppress

from scrimmage.errors import UsageError
from scrimmage.exchange import cassette
from scrimmage.models.naming import name_of
from scrimmage.models.recordings import ModelRecordings
from scrimmage.scenario.model import Scenario
from scrimmage.wire.model import Prompt


def naming_for(scenario: Scenario) -> Callable[[Prompt], str] | None:
    """None where the scenario knows them as `main`."""
    for_all = [rule for rule in scenario.script.get("*", []) if isinstance(rule, str) or not rule.improvise]
    if for_all or "main" in scenario.script or "main" in scenario.agents or _has_recorded_main(scenario):
        return None
    taken = {name for name, agent in scenario.agents.items() if agent.match}

    def name(prompt: Prompt) -> str:
        guess = name_of(prompt)
        return f"other-{guess}" if guess in taken else guess

    return name


def _has_recorded_main(scenario: Scenario) -> bool:
    with suppress(UsageError):
        return any(one.request.agent == "main" for one in cassette.load(scenario.cassette, ModelRecordings).exchanges)
    return False
