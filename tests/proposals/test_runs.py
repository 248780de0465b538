"""Flags from real processes in real runs, through to a decision."""

import pytest

from tests.support import EXAMPLES, Project
from tests.support.flags import tool, validate

TEAM = f"""
import asyncio, json, os, sys, urllib.error, urllib.request

FLAG = {tool()!r}


def post(url, body):
    headers = {{"content-type": "application/json", "authorization": "Bearer " + os.environ.get("SCRIMMAGE_TOKEN", "")}}
    try:
        return urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)).read().decode()
    except urllib.error.HTTPError as error:
        return error.read().decode()


if os.environ["HOW"] == "function":
    from scrimmage.proposals import flag_change_needed

    print(flag_change_needed("new_tool", {{}}, agent="my executor")["error"])
    print(flag_change_needed(**FLAG, agent="my executor")["flag_id"])
elif os.environ["HOW"] == "http":
    for body in ({{"flag_type": "new_tool", "details": {{}}}}, FLAG):
        print(post(os.environ["SCRIMMAGE_BOARD"] + "/tools/flag_change_needed", body))
elif os.environ["HOW"] == "mcp":
    from mcp import Client
    from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

    async def main():
        http = create_mcp_http_client(headers={{"authorization": "Bearer " + os.environ["SCRIMMAGE_TOKEN"]}})
        transport = streamable_http_client(os.environ["SCRIMMAGE_BOARD"] + "/mcp", http_client=http)
        async with http, Client(transport) as board:
            for arguments in ({{"flag_type": "new_tool", "details": {{}}}}, FLAG):
                print((await board.call_tool("flag_change_needed", arguments)).content[0].text)

    asyncio.run(main())
else:
    offered = [{{"type": "function", "function": {{"name": "search", "parameters": {{"type": "object"}}}}}}]
    request = {{"model": "gpt-4o", "messages": [{{"role": "user", "content": os.environ["HOW"]}}], "tools": offered}}
    print(post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", request))
"""

SCENARIO = """
name: flags
run: python "$SCENARIO_DIR/team.py"
expected: {exit_code: 0}
cases:
  function: {env: {HOW: function}}
  http: {env: {HOW: http}, board: {enforce: true}}
  mcp: {env: {HOW: mcp}, board: {enforce: true}}
  not offered: {env: {HOW: model}, script: {main: [{steps: [{call: read_pdf, args: {path: a.pdf}}]}]}}
  offered: {env: {HOW: model}, script: {main: [{steps: [{call: search, args: {}}]}]}}
  fault:
    env: {HOW: model}
    script: {main: [{steps: [{call: search, args: {}}]}]}
    faults: [{do: unknown_tool, call: 1}]
"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("flags"))
    project.write("team.py", TEAM)
    outcome = project.run(SCENARIO)
    assert outcome.code == 0, outcome
    yield outcome
    project.close()


@pytest.mark.parametrize(("case", "agent"), [("function", "my executor"), ("http", "main"), ("mcp", "main")])
def test_each_way_of_flagging_records_a_flag_and_survives_a_malformed_one(ran, case, agent):
    history = ran.history(case)
    [refused], [raised] = history.of("action.refused"), history.of("flag.raised")
    validate(raised.data, "flag")
    assert (refused.agent, raised.agent, raised.data["details"]) == (agent, agent, tool()["details"])
    error, answer = history.output().splitlines()
    assert "details.tool_name is missing" in error and raised.data["flag_id"] in answer


def test_a_call_to_a_tool_that_was_not_offered_is_flagged(ran):
    history = ran.history("not offered")
    [called], [raised] = history.of("tool.called"), history.of("flag.raised")
    flag = raised.data
    validate(flag, "flag")
    assert (flag["flag_type"], flag["automatic"], flag["context"]["event"]) == ("new_tool", True, called.seq)
    assert (flag["details"]["tool_name"], flag["details"]["suggested_inputs"]) == ("read_pdf", ["path"])
    assert flag["context"]["error_message"] == "tool not found: read_pdf"


@pytest.mark.parametrize(("case", "offered"), [("offered", True), ("fault", False)])
def test_an_offered_tool_or_a_faults_call_is_not_flagged(ran, case, offered):
    assert [event.data["offered"] for event in ran.history(case).of("tool.called")] == [offered]
    assert ran.history(case).of("flag.raised") == []


@pytest.mark.slow
def test_the_example_goes_from_agent_processes_to_an_implemented_proposal(project):
    def proposals(*arguments):
        return project.scrimmage("proposals", *arguments)

    outcome = project.run(EXAMPLES / "proposals", "--strict", "--out", "runs")
    assert outcome.code == 0, outcome
    assert len(proposals("flags", "runs", "--type", "new_tool", "--json").json["flags"]) == 3
    assert proposals("analyze", "runs", "--no-link").stdout.startswith("4 flags, 4 new, 0 skipped: 2 proposals opened")
    pdf, currency = proposals("list", "--json").json["proposals"]
    validate(pdf, "proposal")
    id = pdf["proposal_id"]
    assert (pdf["title"], pdf["status"], pdf["evidence"]["total_runs"]) == ("New tool: read_pdf", "pending", 3)
    assert proposals("show", id).stdout.count("](report.html#run=") == 3

    early = proposals("implement", id, "--pr", "pull/7", "--by", "developer")
    assert early.code == 2 and "is pending" in early.stderr
    assert proposals("approve", id, "--by", "maintainer").stdout == f"{id} is approved.\n"
    assert proposals("reject", currency["proposal_id"], "--by", "maintainer", "--notes", "Too rare").code == 0
    assert proposals("implement", id, "--pr", "pull/7", "--by", "developer", "--json").json["status"] == "implemented"
    assert [line.split()[1] for line in proposals("list").stdout.splitlines()[1:]] == ["implemented", "rejected"]
