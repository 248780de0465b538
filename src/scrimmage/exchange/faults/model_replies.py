"""What a real model does in place of a good reply: it runs out of room, declines, breaks off, or repeats itself."""

from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injection import Injection, is_sound
from scrimmage.exchange.faults.responses import ErrorFault
from scrimmage.spec import Context, Invalid, Problems
from scrimmage.text.encoding import encode
from scrimmage.wire.cutting import cut
from scrimmage.wire.model import Prompt, Refusal, Reply, Usage
from scrimmage.wire.protocols import framing_of
from scrimmage.wire.writing import REFUSAL

if TYPE_CHECKING:
    from scrimmage.exchange.model_exchange import ModelExchange

_BYTES_PER_TOKEN = 4


class Truncate(Fault, frozen=True):
    on_any_channel = False
    story = "the reply to {request} ran into the token limit"
    found_nothing = "no request that it aims at got a reply to cut"

    async def apply(self, injection: Injection["ModelExchange"]) -> Outcome:
        whole = await injection.proceed()
        if not is_sound(whole) or not isinstance(whole.meaning, Reply):
            return whole
        injection.record()
        call = injection.exchange
        luck = call.choices.number(f"truncate {call.agent} {call.number}")
        return injection.spoilt(_rewritten(call, cut(whole.meaning, call.prompt.max_tokens, luck)))


class Overflow(Fault, frozen=True):
    on_any_channel = False
    story = "{request} was refused as too long for the context window"

    async def apply(self, injection: Injection["ModelExchange"]) -> Outcome:
        """The window is just too small for the first request that it hits. If it lasts, a shorter one fits."""
        call = injection.exchange
        first = injection.conversation.first if injection.conversation else call
        if _size(call.prompt) < _size(first.prompt):
            return await injection.proceed()
        window = _size(first.prompt) // _BYTES_PER_TOKEN
        refusal = call.protocol.overflow(_size(call.prompt) // _BYTES_PER_TOKEN + 1, window)
        injection.record(status=refusal.status)
        return injection.spoilt(call.refuse(refusal))


class Decline(Fault, frozen=True):
    on_any_channel = False
    story = "the model declined {request}"

    async def apply(self, injection: Injection["ModelExchange"]) -> Outcome:
        injection.record()
        return injection.spoilt(injection.exchange.reply(Reply(REFUSAL, stop="refusal")))


class StreamError(ErrorFault, frozen=True):
    on_any_channel = False
    story = "the reply to {request} broke off with a {status}"
    found_nothing = "no request that it aims at got a reply to break off"

    def problems(self, context: Context) -> Problems:
        if self.status is not None and 200 <= self.status < 400:
            yield Invalid(f"{self.status} is not the status of an error", "use one such as 500 or 529", ["status"])
        yield from super().problems(context)

    async def apply(self, injection: Injection["ModelExchange"]) -> Outcome:
        whole = await injection.proceed()
        if not is_sound(whole):
            return whole
        injection.record(status=self.error_status)
        call = injection.exchange
        refusal = Refusal(self.error_status, self.error_message, code=self.code)
        if framing_of(whole.response.headers):
            return injection.spoilt(call.broken_stream(whole.response, refusal))
        # With no stream, a provider that fails halfway has sent nothing yet, and sends only the error.
        return injection.spoilt(call.refuse(refusal))


class Repeat(Fault, frozen=True):
    on_any_channel = False
    story = "the reply to {request} only repeated the one before"
    found_nothing = "no conversation that it aims at went on after a reply, so there was nothing to repeat"

    @property
    def lasts(self) -> bool:
        if self.lasting is None:
            return self.times is None
        return self.lasting

    def aimed_at(self, agent: str | None, call: int | None) -> Self:
        return replace(super().aimed_at(agent, call), lasting=self.lasts)

    async def apply(self, injection: Injection["ModelExchange"]) -> Outcome:
        call = injection.exchange
        conversation = injection.conversation
        said = injection.conversations.last_reply(conversation.first if conversation else call)
        if said is None and conversation:
            said = conversation.reply
        if said is None and self.times and not self.lasts:  # As a reviewer that is asked afresh in each round.
            said = injection.conversations.latest_reply(call.agent)
        if said is None:
            return await injection.proceed()
        injection.record()
        calls = [replace(one, id=f"call_fault_{call.seq}p{place}") for place, one in enumerate(said.calls)]
        hosted = [replace(one, id=f"call_fault_{call.seq}h{place}") for place, one in enumerate(said.hosted)]
        again = replace(said, id="", calls=calls, hosted=hosted)
        # The team is told of tokens, which may be what stops it. But no model was asked, so none are billed.
        return injection.spoilt(Outcome(_rewritten(call, again).response, replace(again, usage=Usage())))


def _rewritten(call: "ModelExchange", reply: Reply) -> Outcome:
    """A real provider seals what its own tools found, and would not take our account of that back."""
    if call.prompt.live:
        return Outcome(call.reply(replace(reply, hosted=[])).response, reply)
    return call.reply(reply)


def _size(prompt: Prompt) -> int:
    return len(encode([prompt.system, prompt.tools, prompt.messages]))
