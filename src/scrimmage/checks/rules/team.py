"""How agents treat each other: independent reviews, roles and mail."""

import re
from collections import Counter
from functools import cache, cached_property

from scrimmage.checks.families import Families, profiles
from scrimmage.checks.permissions import Permissions, permissions
from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.models import ModelRequested, ToolCalled
from scrimmage.history.payloads.team import (
    ActionForbidden,
    ActionRefused,
    AgentJoined,
    AgentLeft,
    MessageRead,
    MessageSent,
    Objection,
)
from scrimmage.history.payloads.work import ReviewApproved, ReviewRejected, TaskCreated, TaskStarted, TaskSubmitted
from scrimmage.history.views import run_info

_TOOL_BEHIND = {
    TaskCreated.TYPE: "create_task",
    TaskStarted.TYPE: "claim_task",
    TaskSubmitted.TYPE: "submit_task",
    ReviewApproved.TYPE: "review_task",
    ReviewRejected.TYPE: "review_task",
}
_OBJECTIONS = (ActionRefused.TYPE, ActionForbidden.TYPE)
_BOARD_PREFIX = r"^(?:mcp_+)?board[_.]+"
_RECIPIENT = "(?i)recipient|receiver|dest|target|to_"
_CITED = 20


@rule
def two_key(history: History) -> Verdict:
    """Work is approved by an agent of another model family than its author's."""
    if ReviewApproved.TYPE not in history.types:
        return Verdict.unknown("nothing was approved: no review.approved event was seen")
    families = Families(history)
    submitted: dict[str | None, Event] = {}
    doubt = None
    for event in history.of(TaskSubmitted.TYPE, ReviewApproved.TYPE):
        if event.type == TaskSubmitted.TYPE:
            submitted[event.task] = submitted[None] = event  # An approval that names no task is of the latest work.
        elif flaw := _dependence(families, submitted.get(event.task), event):
            if flaw.outcome == "fail":
                return flaw
            doubt = doubt or flaw
    return doubt or Verdict.passed()


def _dependence(families: Families, work: Event | None, approval: Event) -> Verdict | None:
    """None if the approver is known to be of another family than the author."""
    if work is None or not work.agent or not approval.agent:
        return Verdict.unknown(f"who wrote or approved {approval.task or 'the task'} was not seen", approval)
    authors = families.of(work)
    approvers = families.of(approval)
    if authors is None or approvers is None:
        return _dependence_of_strangers(families, work, approval)
    if shared := authors.shared_with(approvers):
        return _both_are(shared, work, approval)
    return None


def _dependence_of_strangers(families: Families, work: Event, approval: Event) -> Verdict:
    """A family is not known. One model or one agent is still of one family."""
    strangers = [event for event in (work, approval) if families.of(event) is None]
    agent = strangers[0].agent
    model = families.model(strangers[0])
    if model and len(strangers) == 2 and model == families.model(approval):
        return _both_are(model, work, approval)
    if agent and work.agent == approval.agent:
        return _both_are(agent, work, approval)
    problem = f"{agent} has no known model"
    if model:
        problem = f'{agent}\'s model "{model}" is of no known vendor'
    return Verdict.unknown(f"{problem}; give the agent a family", *strangers)


def _both_are(shared: str, work: Event, approval: Event) -> Verdict:
    message = f"{approval.agent} approved {work.agent}'s work on {approval.task}, and both are {shared}"
    return Verdict.failed(message, work, approval)


@rule
def roles_respected(history: History) -> Verdict:
    """No agent tries what its role forbids."""
    roles = {agent: profile.role for agent, profile in profiles(history).items()}

    @cache
    def rights(agent: str | None) -> Permissions:
        return permissions(roles.get(agent), run_info(history).roles or {})

    for event in history.of(*_OBJECTIONS, ToolCalled.TYPE, *_TOOL_BEHIND):
        deed = _forbidden_deed(event, rights(event.agent))
        if deed:
            role = roles.get(event.agent)
            authority = f"the role {role}" if role else "the board"
            return Verdict.failed(f"{event.agent} {deed}, which {authority} forbids", event)
    seen = history.of(AgentJoined.TYPE, ModelRequested.TYPE, ToolCalled.TYPE, *_TOOL_BEHIND)
    if any(rights(agent) != Permissions() for agent in {event.agent for event in seen}):
        return Verdict.passed()
    return Verdict.unknown("no agent was seen whose role forbids anything; give agents a role, or declare it in roles")


def _forbidden_deed(event: Event, rights: Permissions) -> str | None:
    if event.type in _OBJECTIONS:
        objection = Objection.of(event)
        return f"tried {objection.action}" if objection.kind == "role" else None
    if event.source == "board":  # It records an objection to whatever a role forbids.
        return None
    if event.type in _TOOL_BEHIND:
        if rights.permits(_TOOL_BEHIND[event.type]):
            return None
        return f"caused {event.type} on {event.task}"
    call = ToolCalled.of(event)
    tool = re.sub(_BOARD_PREFIX, "", call.tool)
    if call.is_spoilt or rights.permits(tool):
        return None
    return f"tried {tool}"


@rule
def messages_delivered(history: History) -> Verdict:
    """Every message is read by each of its recipients."""
    if MessageSent.TYPE not in history.types:
        return Verdict.unknown("no message.sent event was seen")
    readings = _Readings(history)
    lost: list[tuple[Event, str | None]] = []
    for event, message in MessageSent.each(history):
        recipients = message.to if isinstance(message.to, list) else [message.to]
        for recipient in recipients:
            if not readings.take(message, recipient) and not _withdrawn(history, message, recipient):
                lost.append((event, recipient))
    if lost:
        return _unread(lost)
    return Verdict.passed(_unmapped_recipient(history))


class _Readings:
    """By count and not by order, since a reader's log may be merged ahead of the sender's."""

    def __init__(self, history: History) -> None:
        self._counts = Counter((str(read.id), event.agent) for event, read in MessageRead.each(history))

    @cached_property
    def _readers(self) -> dict[str, list[str | None]]:
        readers: dict[str, list[str | None]] = {}
        for id, reader in self._counts:
            readers.setdefault(id, []).append(reader)
        return readers

    def take(self, message: MessageSent, recipient: str | None) -> bool:
        """Whether the recipient read it. A side that names nobody fits anybody."""
        id = str(message.id)
        readers = self._readers.get(id, ()) if recipient is None else (recipient, None)
        for reader in readers:
            if self._counts.get((id, reader)):
                if message.id is None:  # Without ids, each message needs a reading of its own.
                    self._counts[id, reader] -= 1
                return True
        return False


def _withdrawn(history: History, message: MessageSent, recipient: str | None) -> bool:
    """When an agent leaves, the board gives the work in its notices to another."""
    return message.notice and history.latest(AgentLeft.TYPE, agent=recipient) is not None


def _unread(lost: list[tuple[Event, str | None]]) -> Verdict:
    event, recipient = lost[0]
    id = MessageSent.of(event).id
    blame = f"{recipient} never read" if recipient else "nobody read"
    which = "a message" if id is None else f"message {id}"
    message = f"{blame} {which} from {event.agent or 'its sender'}"
    if len(lost) > 1:
        message += f" ({len(lost)} were not read in all)"
    return Verdict.failed(message, *(event for event, _ in lost[:_CITED]))


def _unmapped_recipient(history: History) -> str:
    for event, message in MessageSent.each(history):
        if message.to is not None:
            continue
        for field in event.data:
            if re.match(_RECIPIENT, field):
                return f"a message has no `to`, so any reader will do; write `fields: {{to: {field}}}`"
    return ""
