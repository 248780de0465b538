"""HTTP and MCP calls in the metrics: their counts, recovery from their faults, and their agents."""

import jsonschema
import pytest

from scrimmage.history import Event, History
from scrimmage.metrics import measure
from scrimmage.metrics.attribution import attributed
from scrimmage.metrics.outside import outside
from scrimmage.metrics.schema import schema
from tests.support import history_of
from tests.support.checkout import checkout


def test_calls_and_failures_are_counted_by_host_and_by_tool(tmp_path):
    metrics = measure(History.load(checkout(tmp_path).folder), False)
    jsonschema.validate(metrics, schema())
    assert {name: value for name, value in metrics.items() if name.startswith(("http", "mcp"))} == {
        "http_calls": 4,
        "http_failures": 2,
        "http_calls_by_host": {"pay.test": 2, "search.test": 2},
        "mcp_calls": 1,
        "mcp_failures": 0,
        "mcp_calls_by_tool": {"files/read_file": 1},
    }


def call(agent, host="a.test"):
    return "http.requested", agent, None, {"host": host}


def reply(agent, request, status=200, **fields):
    return "http.replied", agent, None, {"request": request, "status": status, **fields}


def fault(agent, request):
    return "fault.injected", agent, None, {"do": "http", "agents": [agent] if agent else [], "request": request}


def refused(agent):
    return call(agent), fault(agent, 1), reply(agent, 1, 503, fault="http")


RECOVERIES = {
    "a second try that succeeds": ([*refused("ann"), call("ann"), reply("ann", 4)], 5),
    "a second try that fails": ([*refused("ann"), call("ann"), reply("ann", 4, 500)], None),
    "a second try that is spoilt": ([*refused("ann"), call("ann"), reply("ann", 4, fault="empty")], None),
    "another host": ([*refused("ann"), call("ann", "b.test"), reply("ann", 4)], None),
    "another agent": ([*refused("ann"), call("bob"), reply("bob", 4)], None),
    "a call that was out already": ([call("ann"), call("ann"), fault("ann", 2), reply("ann", 1)], None),
    "a reply that is only late": ([call("ann"), fault("ann", 1), reply("ann", 1, fault="delay")], 3),
    "the agent goes on without it": ([*refused("ann"), ("model.replied", "ann")], 4),
    "nobody's call, tried again": ([*refused(None), call("bob"), reply("bob", 4)], 5),
    "nobody's call, and the team goes on": ([*refused(None), ("model.replied", "bob")], 4),
    "nobody's call, which still hangs": ([call(None), fault(None, 1), ("model.replied", "bob")], None),
}


@pytest.mark.parametrize("case", RECOVERIES)
def test_recovery_from_a_fault_on_a_call(case):
    events, seq = RECOVERIES[case]
    [hit] = measure(history_of(*events), True)["faults"]
    assert hit["recovery_completed_at_ms"] == (seq and seq * 100)


def test_spans_name_the_agent_of_a_call_only_if_its_tool_calls_leave_no_doubt():
    rows = [
        ("model.requested", "gateway", "main", {"system": "a"}),
        ("model.requested", "gateway", "main", {"system": "b"}),
        ("tool.called", "gateway", "main", {"request": 1}),
        ("tool.called", "gateway", "main", {"request": 2}),
        ("http.requested", "outside", "main", {"cause": 4}),
        ("fault.injected", "chaos", "main", {"request": 5}),
        ("http.replied", "outside", "main", {"request": 5}),
        ("mcp.called", "outside", "main", {"candidates": [3, 4]}),
        ("observed.span", "trace", "ann", {"request": 1}),
        ("observed.span", "trace", "bob", {"request": 2}),
    ]
    history = History(Event(seq, 0, *row[:3], data=row[3]) for seq, row in enumerate(rows, 1))
    assert [event.agent for event in attributed(history).events[4:8]] == ["bob", "bob", "bob", None]


def test_a_real_run_counts_the_channels_that_its_scenario_watches(project):
    outcome = project.run("""
        run: "true"
        expected: {exit_code: 0}
        cases:
          neither: {}
          mcp: {mcp: {files: no-such-server}}
          both: {outside: {}}
    """)
    metrics = [outside(outcome.history(case)) for case in ("neither", "mcp", "both")]
    assert [(each["http_calls"], each["mcp_calls"]) for each in metrics] == [(None, None), (None, 0), (0, 0)]
