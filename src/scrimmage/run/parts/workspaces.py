"""Names and keeps the further workspaces, and offers snapshots to the agents on the board."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.sandbox.relocation import Relocation
from scrimmage.sandbox.scratch import copy_folder
from scrimmage.scenario.stack import variable_for
from scrimmage.stack.steps.failure import reason


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    scenario = stage.scenario
    for name in scenario.workspaces:
        stage.export({f"WORKSPACE_{variable_for(name)}": str(Places.of(stage).workspace(name))})
    if scenario.board or scenario.roster:
        _offer_tools(stage)
    try:
        yield
    finally:
        if stage.job.keep and scenario.workspaces:
            try:
                copy_folder(Relocation(stage.scratch.workspaces, stage.log.folder.path / "workspaces"))
            except OSError as error:
                stage.log.warn(f"the workspaces could not be kept whole: {reason(error)}")


def _offer_tools(stage: Stage) -> None:
    from scrimmage.roster.board import Board, Refused, Tool

    async def use(method: str, agent: str, name: str, workspace: str | None) -> Any:
        from scrimmage.stack.snapshots import Snapshots

        try:
            return await getattr(Snapshots.of(stage), method)(name, workspace, agent)
        except OSError as error:
            raise Refused(reason(error), "invalid") from None

    def snapshot_workspace(agent: str, name: str, workspace: str | None = None) -> Any:
        """Save the workspace under a name, and get each file's checksum."""
        return use("take", agent, name, workspace)

    def check_drift(agent: str, name: str, workspace: str | None = None) -> Any:
        """List the files that were added, modified or removed since a snapshot."""
        return use("drift", agent, name, workspace)

    def restore_workspace(agent: str, name: str, workspace: str | None = None) -> Any:
        """Put the workspace back as it was in a snapshot. Later changes are lost."""
        return use("restore", agent, name, workspace)

    tools: list[Callable[..., Any]] = [snapshot_workspace, check_drift, restore_workspace]
    if board := stage.find(Board):
        for function in tools:
            board.add_tool(Tool.of(function))
