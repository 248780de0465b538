"""What only the team may know of: its context, its checkpoints, its snapshots and its ledger."""

import re
from typing import TypedDict

from scrimmage.history import History
from scrimmage.history.lenient import number
from scrimmage.history.payloads.board import ContextCompressed, ContextExternalized
from scrimmage.history.payloads.models import ModelFailed
from scrimmage.history.payloads.stack import WorkspaceSnapshot
from scrimmage.history.views import run_info
from scrimmage.metrics.sight import Sight
from scrimmage.metrics.values import Count

_TOO_LONG = r"(?i)context.(length|window)|prompt is too long|maximum number of tokens"

# Only a team writes these. docs/reference/metrics.md lists them.
OVERFLOWED = "context.overflowed"
CURATED = "context.curated"
SCORED = "context.scored"
CHECKPOINTED = "memory.checkpointed"
SNAPSHOTTED = "workspace.snapshotted"
LEDGER_APPENDED = "ledger.appended"


class Counts(TypedDict):
    context_overflow_events: Count | None
    context_curation_events: Count | None
    context_quality_scores: list[float]
    memory_checkpoint_count: Count | None
    workspace_snapshots_created: Count | None
    refinement_ledger_entries: Count | None


def counts(history: History, sight: Sight, limit: int | None) -> Counts:
    def count(*types: str) -> int | None:
        return sight.count(len(history.of(*types)), *types)

    scores = (number(event.get("score")) for event in history.of(SCORED)[:limit])
    return {
        "context_overflow_events": _overflows(history, sight),
        "context_curation_events": count(CURATED, ContextCompressed.TYPE, ContextExternalized.TYPE),
        "context_quality_scores": [score for score in scores if score is not None],
        "memory_checkpoint_count": count(CHECKPOINTED),
        "workspace_snapshots_created": count(WorkspaceSnapshot.TYPE, SNAPSHOTTED),
        "refinement_ledger_entries": count(LEDGER_APPENDED),
    }


def _overflows(history: History, sight: Sight) -> int | None:
    unforced = [failure for failure in ModelFailed.all(history) if failure.fault != "overflow"]
    refused = sum(re.search(_TOO_LONG, failure.message) is not None for failure in unforced)
    found = refused + len(history.of(OVERFLOWED))
    if run_info(history).mode == "direct":  # No request came through the gateway.
        return sight.count(found, OVERFLOWED)
    return found
