"""Faults on the messages that the board passes between agents."""

from scrimmage.exchange.base import Exchange, Outcome
from scrimmage.exchange.channels import MESSAGE
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injection import Injection
from scrimmage.spec import AgentName, Context, Invalid, Problems


class _MessageFault(Fault, frozen=True):
    usual_channel = MESSAGE
    on_any_channel = False

    to: AgentName | None = None
    """For a message fault: only messages to this agent."""

    def problems(self, context: Context) -> Problems:
        others = [kind for kind, fault in self.variants().items() if fault.usual_channel != MESSAGE]
        for key in ("when", "asks"):
            if getattr(self, key) is not None:
                yield Invalid(f"{key} means nothing to {self.do}", f"it goes with {', '.join(others)}", [key])
        yield from super().problems(context)


class DropMessage(_MessageFault, frozen=True):
    story = "{request} was lost"

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record(to=injection.exchange.targets)
        return injection.spoilt(Outcome())


class DuplicateMessage(_MessageFault, frozen=True):
    story = "{request} was delivered twice"

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record(to=injection.exchange.targets)
        await injection.answer()
        return await injection.answer()
