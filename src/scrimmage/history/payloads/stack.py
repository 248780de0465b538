"""Services, steps, workspaces and snapshots."""

from typing import Any

from msgspec import UNSET

from scrimmage.history.payload import Payload


class ServiceReady(Payload, frozen=True):
    TYPE = "service.ready"

    name: str
    duration_ms: int


class ServiceStopping(Payload, frozen=True):
    TYPE = "service.stopping"

    name: str


class StepStarted(Payload, frozen=True):
    TYPE = "step.started"

    step: str
    do: str
    name: str | None = None
    request: Any = UNSET
    """Only its start, if it is so long that `request_content` holds its content id."""
    request_content: str | None = None


class StepFinished(Payload, frozen=True):
    TYPE = "step.finished"

    step: str
    do: str
    ok: bool
    duration_ms: float
    reply: str
    name: str | None = None
    reply_content: str | None = None


class WorkspaceCreated(Payload, frozen=True):
    TYPE = "workspace.created"

    workspace: str
    copy_of: str | None = None


class WorkspaceDestroyed(Payload, frozen=True):
    TYPE = "workspace.destroyed"

    workspace: str


class WorkspaceSnapshot(Payload, frozen=True):
    TYPE = "workspace.snapshot"

    snapshot: str
    workspace: str | None
    files: int
    content: str
    """The content id of the files' checksums."""


class WorkspaceChanges(Payload, frozen=True):
    """How a workspace differed from a snapshot."""

    snapshot: str
    workspace: str | None
    added: list[str]
    modified: list[str]
    removed: list[str]


class WorkspaceDrift(WorkspaceChanges, frozen=True):
    TYPE = "workspace.drift"


class WorkspaceRestored(WorkspaceChanges, frozen=True):
    TYPE = "workspace.restored"
