"""Offers snapshots to the agents on the board. Each tool's docstring is what a model reads of it."""

from collections.abc import Awaitable, Callable
from typing import Any

from scrimmage.errors import reason
from scrimmage.roster.board import Refused, Tool
from scrimmage.stack.snapshots import Snapshots


def snapshot_tools(snapshots: Snapshots) -> list[Tool]:
    def snapshot_workspace(agent: str, name: str, workspace: str | None = None) -> Any:
        """Save the workspace under a name, and get each file's checksum."""
        return or_refused(snapshots.take(name, workspace, agent))

    def check_drift(agent: str, name: str, workspace: str | None = None) -> Any:
        """List the files that were added, modified or removed since a snapshot."""
        return or_refused(snapshots.drift(name, workspace, agent))

    def restore_workspace(agent: str, name: str, workspace: str | None = None) -> Any:
        """Put the workspace back as it was in a snapshot. Later changes are lost."""
        return or_refused(snapshots.restore(name, workspace, agent))

    functions: list[Callable[..., Any]] = [snapshot_workspace, check_drift, restore_workspace]
    return [Tool.of(function) for function in functions]


async def or_refused(work: Awaitable[Any]) -> Any:
    try:
        return await work
    except OSError as error:
        raise Refused(reason(error), "invalid") from None
