"""The types of event that Scrimmage knows, by who writes them. docs/events.md describes them."""

from scrimmage.history.tasks import STATE_AFTER

ALWAYS = {
    *("run.started", "run.finished", "process.started", "process.exited", "process.leaked", "fault.injected"),
    *("service.ready", "service.stopping", "step.started", "step.finished", "flag.raised", "action.refused"),
    *("workspace.snapshot", "workspace.drift", "workspace.restored"),
    *("observed.failure", "observed.warning", "observed.secret", "observed.truncated", "observed.state"),
    *("observed.file", "observed.query", "observed.processes", "observed.usage", "observed.span"),
    *("observed.turn", "observed.divergence"),
}
"""Scrimmage's own doings and sightings, which it records whenever they happen."""

GATEWAY = {"model.requested", "model.replied", "model.failed", "tool.called", "tool.returned"}
VERIFY = {"verify.passed", "verify.failed"}

TRACE = {*STATE_AFTER, "done.claimed", "state.changed", "message.sent", "message.read", "action.refused"}
"""A span's event with one of these names is that event."""

BOARD = {
    *STATE_AFTER,
    *("done.claimed", "review.requested", "message.sent", "message.read", "action.forbidden", "document.written"),
    *("agent.joined", "agent.left", "agent.protected", "vote.opened", "vote.cast", "vote.closed"),
    *("turn.started", "turn.failed", "context.externalized", "context.compressed"),
}

KNOWN = ALWAYS | GATEWAY | VERIFY | TRACE | BOARD | {"task.failed", "agent.handoff"}
