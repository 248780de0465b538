"""A scripted model for a test's own clients."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote

from scrimmage.models.gateway import Gateway
from scrimmage.models.script.source import Scripted
from scrimmage.models.variables import client_variables
from scrimmage.scenario.models import Models
from scrimmage.scenario.script import Script
from scrimmage.spec import Context, read
from scrimmage.testing.served import Served

Rules = list[dict[str, Any]]


def text_reply(text: str, input_tokens: int = 10, output_tokens: int = 5) -> Rules:
    """Answers every request with this text."""
    return [{"steps": [{"say": text, "usage": {"input_tokens": input_tokens, "output_tokens": output_tokens}}]}]


def tool_call_reply(tool: str, args: Mapping[str, Any], then: str = "done") -> Rules:
    """Calls the tool, and answers its result with `then`."""
    return [{"steps": [{"call": tool, "args": dict(args)}, {"say": then}]}]


def reply_sequence(*replies: str | Rules) -> Rules:
    """Each answers one user message, in turn. The last answers all that follow."""
    rules = []
    for reply in replies:
        rules += text_reply(reply) if isinstance(reply, str) else reply
    return [{**rule, "times": 1} for rule in rules[:-1]] + rules[-1:]


class ScriptedGateway(Served):
    """A context manager. It speaks each provider's protocol on a loopback port."""

    def __init__(self, script: str | Rules | Mapping[str, Any] | None = None, *, lenient: bool = False) -> None:
        """Unless it is `lenient`, it refuses a request that the real provider would."""
        self._first = script or {}
        self._models = Models(lenient=lenient)

    async def _open(self, stack: AsyncExitStack) -> None:
        self._mount(self._first)

    def script(self, script: str | Rules | Mapping[str, Any]) -> None:
        """Replaces the script: a scenario's `script`, or one agent's part of it to answer every agent."""
        self._call(lambda: self._mount(script))

    @property
    def url(self) -> str:
        """What a scenario's team gets as SCRIMMAGE_URL."""
        return self._site.url

    def env(self, agent: str | None = None) -> dict[str, str]:
        """The variables that point the official clients here, as that agent or else as `main`."""
        url = f"{self.url}/a/{quote(agent, safe='')}" if agent else self.url
        return {**client_variables(url), "SCRIMMAGE_URL": self.url}

    def _mount(self, script: str | Rules | Mapping[str, Any]) -> None:
        by_agent = dict(script) if isinstance(script, Mapping) else {"*": script}
        here = Path.cwd()
        source = Scripted(read(dict[str, Script], by_agent, Context(here)), here)
        self._site.mount("/", Gateway(self._log, source, models=self._models).handle)
