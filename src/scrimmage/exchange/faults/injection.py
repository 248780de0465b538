"""What a fault is handed when it is due at an exchange."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Generic

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.exchange.base import Answer, E, Outcome

if TYPE_CHECKING:
    from scrimmage.exchange.faults.conversations import Conversation, Conversations
    from scrimmage.exchange.faults.machine import Machine

Record = Callable[..., None]
"""Writes the `fault.injected`. Its keywords are further fields of that."""


class Injection(Struct, Generic[E], frozen=True):
    kind: str
    exchange: E
    proceed: Answer
    """The rest of the way: the later faults that are due, and then the answer."""
    answer: Answer
    """The answer, with no further fault."""
    record: Record
    machine: "Machine"
    conversations: "Conversations"
    conversation: "Conversation | None"
    """The one that the fault stays with, if it lasts."""

    def spoilt(self, outcome: Outcome) -> Outcome:
        """Marks an outcome as the fault's doing, so that no rule blames the model or the team for it."""
        return replace(outcome, fault=self.kind)

    async def wait(self, seconds: float | None) -> None:
        """For so long, or until the client has gone."""
        request = self.exchange.request
        gone = request.closed if request else asyncio.Event()
        with suppress(TimeoutError):
            await asyncio.wait_for(gone.wait(), seconds)

    async def leave_unanswered(self, seconds: float | None) -> Outcome:
        """Drops the connection, if the client has not gone within so many seconds."""
        await self.wait(seconds)
        return self.spoilt(self.exchange.dropped())


def is_sound(outcome: Outcome) -> bool:
    """Whether there is anything left for a fault to spoil."""
    return outcome.fault is None and outcome.response.is_success and outcome.rest is None
