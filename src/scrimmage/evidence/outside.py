"""The addresses, answers and MCP servers that a scenario names, and whether the team called on them."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from scrimmage.evidence.mention import Mention, Uses
from scrimmage.history import History
from scrimmage.history.evidence import answer_keys, outside_key, server_key
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.outside import Call, HttpRequested, McpCalled
from scrimmage.scenario.answers import Answer
from scrimmage.scenario.mcp import McpServer
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.outside import Address, address_of

_NO_CALL = {
    "outside": "no call was seen, apart from any to a model, and some clients are caught only by isolation: sandbox",
    "mcp": "no tool was called",
}


def outside_mentions(scenario: Scenario, history: History, uses: Uses) -> Iterator[Mention]:
    played = outside_key(scenario.models.cassette or scenario.id)
    if not uses.lacks(played):  # The run itself reports what it left unplayed.
        yield Mention(played)
    # A fault may take the only call that an answer was for.
    intercepted = [one.call for one in outside_calls(history) if one.was_intercepted]
    tools = {(call.server, call.tool) for call in intercepted if isinstance(call, McpCalled)}
    for address, answers in (scenario.outside or {}).items():
        is_live = any(answer.from_ == "live" for answer in answers)  # It is for the runs that record.
        is_open = any(answer.is_improvised for answer in answers)  # It is for whatever may come.
        if not (is_live or is_open) and not any(_is_at(address_of(address), call) for call in intercepted):
            yield from _answers("outside", address, answers, history, uses)
    for name, server in scenario.mcp.items():
        if uses.lacks(server_key(name)):
            yield Mention(server_key(name), f"mcp: {_why_unused(name, server)}", "server")
            continue
        yield Mention(server_key(name))
        for tool, results in (server.tools or {}).items():
            if (name, tool) not in tools:
                yield from _answers("mcp", f"{name}/{tool}", results, history, uses)


def _is_at(address: Address, call: Call) -> bool:
    return isinstance(call, HttpRequested) and address.fits(call.method, call.host, address.port or 0, call.path)


def _answers(key: str, owner: str, answers: Sequence[Answer], history: History, uses: Uses) -> Iterator[Mention]:
    keys = answer_keys(owner, answers)
    unused = [place for place, one in enumerate(keys) if uses.lacks(one)]
    for place, one in enumerate(keys):
        if place not in unused:
            yield Mention(one)
        elif len(unused) == len(keys):
            yield Mention(one, f"{key}: {owner} answered nothing; {_nearest(key, owner, history)}", "answer")
        else:
            yield Mention(one, f"{key}: answer {place + 1} of {owner} was never given", "answer")


def _nearest(key: str, owner: str, history: History) -> str:
    made = {one.call.text[:80] for one in outside_calls(history)}
    nearest = get_close_matches(owner, sorted(made), n=1, cutoff=0)
    if nearest:
        return f"the nearest call was {nearest[0]}"
    return _NO_CALL[key]


def _why_unused(name: str, server: McpServer) -> str:
    if server.url:
        return f"the team never called {name} at {server.url}"
    command = " ".join([str(server.command), *server.args])
    return f"the team never started {name}, whose command is {command}"
