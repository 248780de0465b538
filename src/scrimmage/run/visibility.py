"""What a run will be able to see of the things that metrics count, so that they can tell none from unknown."""

from scrimmage.history.payloads.board import ContextCompressed
from scrimmage.history.payloads.stack import WorkspaceSnapshot
from scrimmage.history.payloads.team import ActionRefused
from scrimmage.history.payloads.work import ReviewRejected
from scrimmage.scenario.model import Scenario


def visible_types(scenario: Scenario) -> list[str]:
    """`*` stands for whatever name the team gives an event."""
    types: set[str] = set()
    for source in scenario.events:
        types.update(*source.mappings.values())
        if source.redis:  # A message may be a trigger.
            types.add(ReviewRejected.TYPE)
        follows_all_streams = source.redis and source.streams in ([], ["*"])
        if (source.file or follows_all_streams) and source.when is None:
            types.add("*")
    if scenario.roster or scenario.board:
        types |= {ActionRefused.TYPE, WorkspaceSnapshot.TYPE}
    if any(agent.backend == "builtin" for agent in scenario.members.values()):
        types.add(ContextCompressed.TYPE)
    if any(step.snapshot is not None for step in scenario.every_step):
        types.add(WorkspaceSnapshot.TYPE)
    return sorted(types)


def renamed_types(scenario: Scenario) -> list[str]:
    """The team's names that `rename` takes away."""
    return sorted({name for source in scenario.events for name in source.rename})
