"""The official Python client, with real servers and stand-ins."""

import json
import shutil
import socket

import pytest

from tests.support.outside import SUPPORT, broken, got, run_cases

NOTES = ["PYTHON", "$SCENARIO_DIR/notes.py"]
NPX = ["npx", "-y", "@acme/search-mcp@1.2"]
SEARCH = {
    "search": [
        {"when": {"args": {"q": "cats"}}, "returns": {"hits": 1}, "description": "Searches."},
        {"when": "fail", "error": "no index"},
        "nothing found",
    ],
    "double": {"python": "tools.py:double"},
}
SEARCHES = [["search", {"q": "cats"}], ["search", {"q": "fail"}], ["search", {"q": "x"}], ["double", {"n": 4}]]
FOUND = ['{"hits": 1}', "error: no index", "nothing found", "8"]
ADD = ["add", {"text": "a"}]
FAULTS = ["tool_error", "http", "empty", "malformed", "huge", "delay"]


def using(*servers, env=None, **keys):
    return {
        "run": ["python", str(SUPPORT / "mcp_user.py")],
        "env": {"SERVERS": json.dumps(servers), **(env or {})},
        **keys,
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


PORT = free_port()
LOCAL = f"http://127.0.0.1:{PORT}/mcp"
RECORDED = using(
    [NOTES, ["add", {"text": "where"}], ADD, ["fetch", {"url": "https://pages.test/"}]],
    [LOCAL, ADD, ADD],
    mcp={"notes": {"command": "python", "args": "notes.py"}, "remote": {"url": LOCAL}},
    outside={"pages.test": {"body": "a page"}, f"localhost:{PORT}": {"service": "notes"}},
    models={"cassette": "notes.json"},
)
ASKING = """
    import asyncio, os, sys
    import mcp, pydantic, uvicorn
    from mcp.server.mcpserver import Context, MCPServer

    class Consent(pydantic.BaseModel):
        sure: bool

    async def wipe(context: Context) -> str:
        return (await context.elicit("Are you sure?", Consent)).action

    async def decline(context, question):
        return mcp.types.ElicitResult(action="decline")

    async def main():
        async with mcp.Client("https://disk.test/mcp", mode="legacy", elicitation_callback=decline) as client:
            print((await client.call_tool("wipe", {})).model_dump_json())

    if sys.argv[1:]:
        server = MCPServer("disk")
        server.tool()(wipe)
        uvicorn.run(server.streamable_http_app(host="disk.test"), port=int(os.environ["DISK_PORT"]))
    else:
        asyncio.run(main())
"""
SERVICE = {"notes": {"run": ["python", "${SCENARIO_DIR}/notes.py", "--http"], "ready": {"port": True, "within": 120}}}


@pytest.fixture(scope="module")
def ran(shared):
    shutil.copy(SUPPORT / "mcp_notes.py", shared.path / "notes.py")
    shared.write("tools.py", "def double(args):\n    return {'returns': args['n'] * 2}\n")
    cases = {
        "stand-ins": using(
            [
                NPX,
                *SEARCHES,
            ],
            ["https://mcp.search.test/mcp", *SEARCHES, ["search", {"q": "x"}]],
            mcp={
                "search": {"command": "npx", "args": "search-mcp", "tools": SEARCH},
                "remote": {"url": "https://mcp.search.test/mcp", "tools": SEARCH},
                "idle": {"command": "uvx", "tools": {}},
            },
            faults=[{"do": "tool_error", "server": "remote", "tool": "search", "call": 4, "message": "boom"}],
        ),
        "faults": using(
            [NPX, *[["search", {"q": "x"}]] * len(FAULTS)],
            [NOTES, ADD, ADD, ADD],
            mcp={
                "search": {"command": "npx", "tools": {"search": "found"}},
                "notes": {"command": "python", "args": "notes.py", "record": False},
            },
            faults=[
                *[{"do": kind, "server": "search", "call": call} for call, kind in enumerate(FAULTS[:-1], 1)],
                {"do": "delay", "server": "search", "call": len(FAULTS), "for": 0.01},
                {"do": "lost_reply", "server": "notes", "tool": "add", "call": 1},
                {"do": "kill", "server": "notes", "call": 3},
            ],
            rules=["no_leaks"],
        ),
        "recorded": RECORDED | {"services": SERVICE},
    }
    return run_cases(shared, cases, "--record-outside", network=False)


def test_a_stand_in_lists_and_answers_its_tools_over_stdio_and_over_http(ran):
    assert broken(ran, "stand-ins") == []
    stdio, http = got(ran, "stand-ins")
    assert stdio["tools"] == http["tools"] == {"search": "Searches.", "double": "double"}
    assert stdio["results"] == FOUND
    assert http["results"] == [*FOUND, "error: boom"]
    assert ran.tests["stand-ins"]["warnings"] == ["mcp: the team never started idle, whose command is uvx"]


def test_the_history_has_each_call_of_a_tool_and_nothing_else_of_the_protocol(ran):
    history = ran.history("stand-ins")
    called = [(event.get("server"), event.get("tool"), event.get("args")) for event in history.of("mcp.called")]
    assert called[:4] == [("search", tool, args) for tool, args in SEARCHES]
    assert [server for server, _, _ in called] == ["search"] * 4 + ["remote"] * 5
    results = [(event.get("result"), event.get("is_error")) for event in history.of("mcp.returned")]
    assert results[:2] == [('{"hits": 1}', False), ("no index", True)]
    assert not history.of("http.requested")


def test_each_fault_does_to_the_client_what_it_says(ran):
    stand_in, _ = got(ran, "faults")
    tool_error, status, empty, malformed, huge, delayed = stand_in["results"]
    assert (tool_error, empty, delayed) == ("error: Scrimmage injected this error", "", "found")
    assert status == "raised: Scrimmage injected this 500"
    assert malformed.startswith("raised:")
    assert huge.startswith("found And so") and stand_in["longest"] > 4 * 2**20


def test_a_lost_reply_has_its_effect_and_a_killed_server_is_really_gone(ran):
    assert broken(ran, "faults") == []
    _, real = got(ran, "faults")
    assert real["results"][:2] == ["raised: Request timed out", "2 notes"]
    *_, lost, died = ran.history("faults").of("mcp.failed")
    assert (lost.get("fault"), lost.get("answered_by")) == ("lost_reply", "server")
    assert (died.get("fault"), died.get("answered_by")) == ("kill", None)


def test_real_servers_are_watched_and_their_own_calls_are_seen(ran):
    assert broken(ran, "recorded") == []
    stdio, http = got(ran, "recorded")
    assert stdio["results"][1:] == ["2 notes", "a page"]
    assert http["results"] == ["1 notes", "2 notes"]
    answerers = [event.get("answered_by") for event in ran.history("recorded").of("mcp.returned")]
    assert answerers == ["server"] * 3 + ["service"] * 2


def test_what_cannot_be_served_fails_the_check_and_the_team_is_never_taken_for_its_server(project):
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "x", "arguments": {}}})
    project.write(
        "echo.sh",
        """read line; echo '{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"'$DB_KEY'"}]}}'""",
    )
    project.write("key", "db-0123456789")
    stand_in = {"db": {"command": "sh", "args": "server.sh", "tools": {}}}
    cases = {
        "no such tool": {"run": f"echo '{call}' | sh server.sh | cat", "mcp": stand_in},
        "not installed": {"run": f"echo '{call}' | db-mcp | cat", "mcp": {"db": "db-mcp"}},
        "not a server": {"run": "echo hello | sh client.sh server.sh | cat", "mcp": stand_in},
        "the team": {
            "run": ["sh", "-c", "sh -c 'echo I ran' server.sh"],
            "mcp": stand_in,
            "expected": {"stdout": "I ran"},
        },
        "echoes its key": {
            "run": f"""cd "$SCENARIO_DIR"; echo '{call}' | DB_KEY=$(cat key) sh echo.sh | cat >/dev/null""",
            "mcp": {"db": {"command": "sh", "args": "echo.sh"}},
        },
    }
    ran = run_cases(project, cases)
    assert broken(ran, "no such tool")[0].endswith("the stand-in for db has no tool x; add it to its tools")
    assert "the MCP server db: it cannot be started (not found)" in broken(ran, "not installed")[0]
    assert broken(ran, "not a server")[0].endswith("is sent something other than MCP; narrow its args")
    assert broken(ran, "the team") == []
    assert ran.history("echoes its key").of("mcp.returned")[0].get("result") == "[redacted DB_KEY]"


@pytest.mark.slow
def test_a_server_that_asks_the_client_a_question_is_not_kept_waiting_by_a_fault(project):
    project.write("asking.py", ASKING)
    case = {
        "run": ["python", "${SCENARIO_DIR}/asking.py"],
        "services": {"disk": {"run": ["python", "${SCENARIO_DIR}/asking.py", "serve"], "ready": {"port": True}}},
        "outside": {"disk.test": {"service": "disk"}},
        "faults": [{"do": "delay", "server": "disk.test", "for": 0.01}],
        "timeout": 30,
    }
    ran = run_cases(project, {"asks": case}, network=False)
    assert broken(ran, "asks") == []
    assert [event.get("result") for event in ran.history().of("mcp.returned")] == ["decline"]


def test_recorded_servers_are_played_with_their_tool_lists_even_to_a_client_with_another_handshake(shared, ran):
    (shared.path / "notes.py").write_text("raise SystemExit('the real server must not start')")
    case = RECORDED | {"env": RECORDED["env"] | {"MODE": "legacy"}, "services": {"notes": "sleep 600"}}
    played = run_cases(shared, {"played": case}, "--models", "replay", network=False)
    assert broken(played, "played") == []
    stdio, http = got(played, "played")
    then = got(ran, "recorded")
    assert (stdio["tools"], stdio["results"][1:], http) == (then[0]["tools"], then[0]["results"][1:], then[1])
    assert stdio["tools"] == {"add": "Adds a note.", "fetch": "Reads a page."}
    [started] = played.history("played").of("mcp.returned")[:1]
    assert started.get("answered_by") == "cassette"
    assert stdio["results"][0].endswith("/workspace") and stdio["results"][0] != then[0]["results"][0]
