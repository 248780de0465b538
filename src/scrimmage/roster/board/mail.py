"""The channel, and each agent's inbox."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from scrimmage.exchange.base import Endpoint, Exchange, Outcome
from scrimmage.exchange.channels import MESSAGE
from scrimmage.exchange.pipeline import Pipeline
from scrimmage.history.payloads.team import MessageRead, MessageSent
from scrimmage.roster.board.audit import Audit
from scrimmage.roster.board.members import Members
from scrimmage.roster.board.refusals import Refused

_MENTION = re.compile(r"(?<![\w@./])@(\w(?:[\w.-]*\w)?)")


class Message(Struct, frozen=True):
    id: int
    sender: str
    to: list[str]
    text: str
    notice: bool = False
    """Whether the board wrote it."""
    moot: Callable[[], bool] | None = None
    """For a notice: whether what it asks for has been done meanwhile."""

    def view(self) -> dict[str, Any]:
        return {"id": self.id, "from": self.sender, "to": self.to, "text": self.text}


class Delivery(Exchange, kw_only=True):
    """A message on its way to the inboxes of its `targets`."""

    channel = MESSAGE

    message: Message


class Mail(Endpoint[Delivery]):
    def __init__(self, audit: Audit, members: Members, pipeline: Pipeline) -> None:
        self._audit = audit
        self._members = members
        self._pipeline = pipeline
        self._channel: list[Message] = []
        self._inboxes: dict[str, deque[Message]] = defaultdict(deque)
        self._unread: set[tuple[str, int]] = set()
        self.count = 0
        self.delivered: Callable[[str], None] = lambda recipient: None

    def send_message(self, agent: str, text: str, to: str | None = None) -> dict[str, Any]:
        """Post to the team's channel, where @NAME or @all puts it in inboxes too. With `to`, it is private."""
        if to is None:
            message = self._send(agent, self._mentioned(text, agent), text)
            self._channel.append(message)
        else:
            recipient = self._members[to.removeprefix("@")]
            if recipient.state == "removed":
                raise Refused(f"{recipient.name} was removed from the team")
            message = self._send(agent, [recipient.name], text)
        return {"id": message.id, "to": message.to}

    def read_channel(self, agent: str, limit: int = 50) -> dict[str, Any]:
        """The latest posts in the team's channel, oldest first."""
        posts = self._channel[-limit:] if limit > 0 else []
        for message in posts:
            self._mark_read(agent, message)
        return {"messages": [message.view() for message in posts]}

    def read_inbox(self, agent: str) -> dict[str, Any]:
        """Your direct messages and mentions. They stay until you acknowledge them."""
        messages = self.inbox(agent)
        for message in messages:
            self._mark_read(agent, message)
        return {"messages": [message.view() for message in messages]}

    def ack_inbox(self, agent: str, until: int) -> dict[str, Any]:
        """Take the messages up to and including the id `until` out of your inbox."""
        while (message := self.first(agent)) and message.id <= until:
            self.acknowledge(agent, message)
        return {"left": len(self._inboxes[agent])}

    def notify(self, sender: str, to: str, text: str, moot: Callable[[], bool] | None = None) -> None:
        self._send(sender, [to], text, True, moot)

    def _mentioned(self, text: str, sender: str) -> list[str]:
        names = _MENTION.findall(text)
        mentioned = [name for name in names if name in self._members]
        if "all" in names:
            mentioned += [member.name for member in self._members if member.present]
        return [name for name in dict.fromkeys(mentioned) if name != sender]

    def _send(
        self, sender: str, to: list[str], text: str, notice: bool = False, moot: Callable[[], bool] | None = None
    ) -> Message:
        self.count += 1
        message = Message(self.count, sender, to, text, notice, moot)
        self._audit.record(MessageSent(message.id, to, text, notice), sender)
        if to:
            self._pipeline.carry_at_once(Delivery(agent=sender, targets=to, message=message), self)
        return message

    async def answer(self, delivery: Delivery) -> Outcome:
        for recipient in delivery.targets:
            self._inboxes[recipient].append(delivery.message)
            self._unread.add((recipient, delivery.message.id))
            self.delivered(recipient)
        return Outcome()

    def inbox(self, agent: str) -> list[Message]:
        return list(self._inboxes[agent])

    def first(self, agent: str) -> Message | None:
        return next(iter(self._inboxes[agent]), None)

    def acknowledge(self, agent: str, message: Message) -> None:
        """Takes the message out if it is still the first, since the agent may have done so itself."""
        if self.first(agent) is message:
            self._mark_read(agent, self._inboxes[agent].popleft())

    def _mark_read(self, agent: str, message: Message) -> None:
        if (agent, message.id) in self._unread:
            self._unread.remove((agent, message.id))
            self._audit.record(MessageRead(message.id), agent)
