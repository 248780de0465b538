"""The `outside` and the `mcp` of a draft: the hosts and the servers that its runs called."""

from collections.abc import Sequence

from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.history.marks import marks_in
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.improvised import ObservedLaunch
from scrimmage.history.payloads.outside import HttpRequested, McpCalled
from scrimmage.history.stand_ins import stand_ins
from scrimmage.models.improvised.formats.format import record
from scrimmage.scenario.mcp import McpServer, ToolAnswer
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.outside import HttpAnswer, is_loopback
from scrimmage.search.program.stand_ins import with_stand_ins
from scrimmage.search.retold.hiding import without_passed_paths
from scrimmage.search.retold.outside import plain_answers


def with_its_world(given: Scenario, histories: Sequence[History], seen: Sequence[History]) -> Scenario:
    """`histories` are of the runs that the draft repeats, and `seen` of all that were made."""
    outside = dict(given.outside or {})
    calls = [one.call for history in histories for one in outside_calls(history)]
    new = [call for call in calls if isinstance(call, HttpRequested) and not _is_listed(call, given)]
    hosts = dict.fromkeys(call.host for call in new if not is_loopback(call.host))
    # Any other answer repeats what the model made up, and the path of a webhook is a secret.
    plain = {
        key: one for key, one in plain_answers(histories).items() if key.startswith("GET ") and not marks_in(repr(one))
    }
    for host in hosts:
        addresses = {f"{call.method} {host}{call.path}" for call in new if call.host == host}
        if addresses <= plain.keys():
            outside |= {address: plain[address] for address in sorted(addresses)}
        else:
            outside[host] = [HttpAnswer(from_="improvise")]
    if for_all := outside.pop("*", None):
        outside["*"] = for_all
    servers = _servers(histories)
    mcp = {name: server for name, server in servers.items() if server} | given.mcp
    scenario = replace(given, outside=without_passed_paths(outside, given), mcp=mcp)
    return with_stand_ins(scenario) if _has_chores(seen) or None in servers.values() else scenario


def _has_chores(histories: Sequence[History]) -> bool:
    """Calls such as those of telemetry come and go with timing, so they cannot be listed."""
    if any(one.is_chore for history in histories for one in stand_ins(history)):
        return True
    nobodys = [
        {one.event.get("host") for one in outside_calls(history) if not one.event.agent} for history in histories
    ]
    return any(hosts != nobodys[0] for hosts in nobodys)


def _is_listed(call: HttpRequested, scenario: Scenario) -> bool:
    own = replace(scenario, outside={key: value for key, value in (scenario.outside or {}).items() if key != "*"})
    return any(address.fits(call.method, call.host, 443, call.path) for address in own.addresses)


def _servers(histories: Sequence[History]) -> dict[str, McpServer | None]:
    """One that is installed is watched, and any other gets the tools that were called. None if there are none."""
    launches = [launch for history in histories for launch in ObservedLaunch.all(history)]
    servers: dict[str, McpServer | None] = {one.server: McpServer(one.command, one.args) for one in launches}
    calls = [call for history in histories for call in McpCalled.all(history)]
    for name in {one.target: 1 for history in histories for one in stand_ins(history) if one.channel == "mcp"}:
        tools = {call.tool: [_answer_to(call)] for call in calls if call.server == name}
        servers[name] = replace(servers.get(name) or McpServer(url=name), tools=tools) if tools else None
    return servers


def _answer_to(call: McpCalled) -> ToolAnswer:
    """Some frameworks drop the arguments that a tool's schema lacks."""
    fields = {name: {"type": "string"} if isinstance(value, str) else {} for name, value in call.args.items()}
    return ToolAnswer(returns="A result.", input_schema=record(fields))
