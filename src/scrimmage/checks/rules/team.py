"""How agents treat each other: independent reviews, roles and mail."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from scrimmage.checks.families import Families
from scrimmage.checks.permissions import Permissions, permissions
from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.models import shared_family

_TOOL_BEHIND = {
    "task.created": "create_task",
    "task.started": "claim_task",
    "task.submitted": "submit_task",
    "review.approved": "review_task",
    "review.rejected": "review_task",
}
_BOARD_PREFIX = re.compile(r"^(?:mcp_+)?board[_.]+")
_RECIPIENT = re.compile("recipient|receiver|dest|target|to_", re.IGNORECASE)


@rule
def two_key(history: History) -> Verdict:
    """Work is approved by an agent of another model family than its author's."""
    approvals, families = history.of("review.approved"), Families(history)
    doubt = None if approvals else Verdict.unknown("nothing was approved: no review.approved event was seen")
    for approval in approvals:
        work = history.latest("task.submitted", task=approval.task, before=approval)
        if work is None or not work.agent or not approval.agent:
            doubt = doubt or Verdict.unknown(f"who wrote or approved {approval.task} was not seen", approval)
            continue
        first, second = families.of(work), families.of(approval)
        if shared := _in_common(families, work, approval, first, second):
            message = f"{approval.agent} approved {work.agent}'s work on {approval.task}, and both are {shared}"
            return Verdict.failed(message, work, approval)
        if strangers := [event for event, family in ((work, first), (approval, second)) if family is None]:
            agent, model = strangers[0].agent, families.model(strangers[0])
            known = f'{agent}\'s model "{model}" is of no known vendor' if model else f"{agent} has no known model"
            doubt = doubt or Verdict.unknown(f"{known}; give the agent a family", *strangers)
    return doubt or Verdict.passed()


def _in_common(families: Families, one: Event, other: Event, first: str | None, second: str | None) -> str | None:
    if first is None or second is None:
        alike = first == second and families.model(one) == families.model(other)
        return (families.model(one) if alike else None) or (one.agent if one.agent == other.agent else None)
    return shared_family(first, second, both_declared=bool(families.declared(one) and families.declared(other)))


@rule
def roles_respected(history: History) -> Verdict:
    """No agent tries what its role forbids."""
    profiles, roles = Families(history), history.info.get("roles") or {}

    @cache
    def rights(agent: str | None) -> Permissions:
        return permissions(profiles.profile(agent, "role"), roles)

    limited = False
    for event in history.of("action.refused", "action.forbidden", "tool.called", *_TOOL_BEHIND):
        if event.type.startswith("action."):
            tool, forbidden = str(event.data.get("action")), event.data.get("kind") == "role"
        else:
            tool = _TOOL_BEHIND.get(event.type) or _BOARD_PREFIX.sub("", str(event.data.get("tool")))
            injected = event.data.get("fault") is not None
            forbidden = event.source != "board" and not injected and not rights(event.agent).permits(tool)
            limited = limited or rights(event.agent) != Permissions()
        if forbidden:
            role = profiles.profile(event.agent, "role")
            deed = f"caused {event.type} on {event.task}" if event.type in _TOOL_BEHIND else f"tried {tool}"
            return Verdict.failed(
                f"{event.agent} {deed}, which {f'the role {role}' if role else 'the board'} forbids", event
            )
    present = {event.agent for event in history.of("agent.joined", "model.requested")}
    if limited or any(rights(agent) != Permissions() for agent in present):
        return Verdict.passed()
    return Verdict.unknown("no agent was seen whose role forbids anything; give agents a role, or declare it in roles")


@rule
def messages_delivered(history: History) -> Verdict:
    """Every message is read by each of its recipients."""
    sent = history.of("message.sent")
    if not sent:
        return Verdict.unknown("no message.sent event was seen")
    # By count and not by order, since a reader's log may be merged ahead of the sender's.
    reads: dict[str, dict[str | None, int]] = defaultdict(lambda: defaultdict(int))
    for read in history.of("message.read"):
        reads[str(read.data.get("id"))][read.agent] += 1
    lost: list[tuple[Event, str | None]] = []
    for message in sent:
        id, to = message.data.get("id"), message.data.get("to")
        readers = reads[str(id)]
        for recipient in map(str, to) if isinstance(to, list) else [None if to is None else str(to)]:
            # A side that names nobody fits anybody.
            candidates = readers if recipient is None else (recipient, None)
            found = [reader for reader in candidates if readers.get(reader)]
            if found and id is None:  # Without ids, each message needs a reading of its own.
                readers[found[0]] -= 1
            if not found and not _withdrawn(history, message, recipient):
                lost.append((message, recipient))
    if not lost:
        return Verdict.passed(next(_unmapped_recipients(sent), ""))
    message, recipient = lost[0]
    which = "a message" if message.data.get("id") is None else f"message {message.data['id']}"
    more = f" ({len(lost)} were not read in all)" if len(lost) > 1 else ""
    blame = f"{recipient} never read" if recipient else "nobody read"
    return Verdict.failed(f"{blame} {which} from {message.agent or 'its sender'}{more}", *(m for m, _ in lost[:20]))


def _unmapped_recipients(sent: list[Event]) -> Iterator[str]:
    for message in sent:
        for field in filter(_RECIPIENT.match, message.data) if message.data.get("to") is None else ():
            yield f"a message has no `to`, so any reader will do; write `fields: {{to: {field}}}`"


def _withdrawn(history: History, message: Event, recipient: str | None) -> bool:
    """When an agent leaves, the board gives the work in its notices to another."""
    return bool(message.data.get("notice")) and history.latest("agent.left", agent=recipient) is not None
