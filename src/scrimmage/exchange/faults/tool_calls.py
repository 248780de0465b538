"""The mistakes that a model makes in calling tools."""

from typing import TYPE_CHECKING, Any

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injection import Injection, is_sound
from scrimmage.wire.model import Reply, ToolCall

if TYPE_CHECKING:
    from scrimmage.exchange.model_exchange import ModelExchange


class _WrongCall(Fault, frozen=True):
    on_any_channel = False
    needs_tools = True

    tool: str | None = None
    """For unknown_tool and bad_args: the tool that is called."""
    args: Any = None
    """For unknown_tool and bad_args: its arguments. Text is sent as it is, so it need not be JSON."""

    def _call(self, injection: Injection["ModelExchange"], tool: str, args: object) -> Outcome:
        """`tool` and `args` stand in for what the scenario does not say."""
        injection.record()
        call = injection.exchange
        wrong = ToolCall(f"call_fault_{call.seq}", self.tool or tool, args if self.args is None else self.args)
        return injection.spoilt(call.reply(Reply(calls=[wrong])))


class UnknownTool(_WrongCall, frozen=True):
    story = "the reply to {request} called a tool that does not exist"

    @property
    def names_a_tool(self) -> bool:
        return True

    async def apply(self, injection: Injection["ModelExchange"]) -> Outcome:
        if not injection.exchange.prompt.tools:
            return await injection.proceed()
        return self._call(injection, "no_such_tool", {})


class BadArgs(_WrongCall, frozen=True):
    story = "the reply to {request} called a tool with bad arguments"

    @property
    def names_a_tool(self) -> bool:
        return self.tool is not None

    async def apply(self, injection: Injection["ModelExchange"]) -> Outcome:
        offered = [tool for tool in injection.exchange.prompt.tools if not tool.hosted]
        whole = await injection.proceed()
        if not offered or not is_sound(whole):
            return whole
        meant = whole.meaning.calls if isinstance(whole.meaning, Reply) else []
        names = [call.name for call in meant]
        names += [tool.name for tool in offered if tool.name not in injection.exchange.withheld]
        if not (names or self.tool):
            return whole
        return self._call(injection, next(filter(None, names), ""), {"unexpected_argument": True})
