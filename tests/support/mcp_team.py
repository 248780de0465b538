"""A run whose team is a real MCP client."""

import json
import sys

from tests.support import ROOT


def work_over_mcp(project, python=sys.executable, mode="auto"):
    """`mode` is how the SDK's second major settles on a version of the protocol."""
    scenario = {
        "board": {},
        "agents": {"ann": {"role": "builder"}},
        "tasks": {"parser": {}},
        "run": [str(python), "-P", str(ROOT / "tests/support/mcp_client.py")],
        "env": {"MODE": mode},
        "expected": {"exit_code": 0},
    }
    outcome = project.run(json.dumps(scenario))
    assert outcome.code == 0, outcome
    [log] = outcome.dir().rglob("*stdout*")
    got = json.loads(log.read_text())
    assert "claim_task" in [tool["name"] for tool in got["listed"]["tools"]]
    assert json.loads(got["claimed"]["content"][0]["text"])["owner"] == "ann"
    assert (got["claimed"]["isError"], got["refused"]["isError"]) == (False, True)
    assert [event.agent for event in outcome.history().of("task.started", "action.refused")] == ["ann", "ann"]
