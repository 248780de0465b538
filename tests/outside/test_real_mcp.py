"""Released MCP clients and servers: the first Python major, TypeScript, the filesystem server, and a framework."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support import PATH, ROOT, need
from tests.support.installed import node_modules_for, python_with
from tests.support.outside import SUPPORT, broken, got, run_cases

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

FIXTURES = ROOT / "tests" / "fixtures" / "outside"
CLIENTS = ["python", "typescript"]
FILES = {"files": "mcp-server-filesystem"}


@pytest.fixture(scope="module")
def modules():
    return node_modules_for(FIXTURES / "mcp-node" / "package.json")


@pytest.fixture(scope="module")
def using(modules):
    """Gives the keys of a scenario in which one of the clients talks to these servers."""
    commands = {
        "python": [str(python_with("mcp-1", "mcp==1.30.0") / "python"), str(SUPPORT / "mcp_user.py")],
        "typescript": ["node", shutil.copy(FIXTURES / "mcp-node" / "user.mjs", modules.parent)],
    }

    def keys_of(client, *servers, **keys):
        return {"run": commands[client], "env": {"SERVERS": json.dumps(servers)}, **keys}

    return keys_of


@pytest.fixture
def with_the_server(modules):
    return {"env": {"PATH": os.pathsep.join([str(modules / ".bin"), PATH])}, "network": False}


def write(name):
    return ["write_file", {"path": name, "content": f"This is {name}"}]


def answerers(outcome, case):
    return [event.get("answered_by") for event in outcome.history(case).of("mcp.returned")]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_stand_in_serves_the_client_over_stdio_and_over_http(project, using, client):
    tools = {"search": [{"when": "fail", "error": "no index"}, {"returns": {"hits": 1}, "description": "Searches."}]}
    calls = [["search", {"q": "cats"}], ["search", {"q": "fail"}]]
    url = "https://mcp.search.test/mcp"
    servers = {"local": {"command": "search-mcp", "tools": tools}, "remote": {"url": url, "tools": tools}}
    case = using(client, [["search-mcp"], *calls], [url, *calls], mcp=servers)
    outcome = run_cases(project, {"a": case}, "--strict", network=False)
    assert outcome.code == 0, outcome
    wanted = {"search": "Searches."}, ['{"hits": 1}', "error: no index"]
    assert [(one.get("tools"), one["results"]) for one in got(outcome, "a")] == [wanted, wanted]
    assert not (outcome.dir("a") / "main.stderr.log").exists(), "the client complained"


@pytest.mark.parametrize("client", CLIENTS)
def test_the_filesystem_server_writes_though_its_reply_is_lost_and_not_once_it_is_killed(
    project, using, with_the_server, client
):
    folder = project.path / "files"
    folder.mkdir()
    case = using(
        client,
        [["mcp-server-filesystem", str(folder)], *map(write, ["watched", "lost", "killed", "later"])],
        mcp=FILES,
        faults=[{"do": "lost_reply", "server": "files", "call": 2}, {"do": "kill", "server": "files", "call": 3}],
        rules=["no_leaks"],
    )
    outcome = run_cases(project, {"a": case}, **with_the_server)
    assert broken(outcome, "a") == []
    watched, lost, killed, later = got(outcome, "a")[0]["results"]
    assert watched == "Successfully wrote to watched"
    assert lost.startswith("raised:") and "Request timed out" in lost
    assert killed.startswith("raised:") and "Connection closed" in killed
    assert later.startswith("raised:")
    written = {file.name: file.read_text() for file in folder.iterdir()}
    assert written == {"watched": "This is watched", "lost": "This is lost"}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_server_from_npx_is_played_when_its_package_is_gone(project, using, modules, client):
    start = ["npx", "-y", "@modelcontextprotocol/server-filesystem", "."]
    calls = [write("note"), ["read_text_file", {"path": "note"}], ["read_text_file", {"path": "absent"}]]
    server = {"command": "npx", "args": "server-filesystem", "record": True}
    case = using(client, [start, *calls], mcp={"files": server})
    installed = {"setup": [["ln", "-s", str(modules), "node_modules"]]}
    recorded = run_cases(project, {"a": case | installed}, "--record-outside", network=False)
    assert broken(recorded, "a") == []
    played = run_cases(project, {"a": case}, "--strict", network=False)
    assert played.code == 0, played
    assert (answerers(recorded, "a"), answerers(played, "a")) == (["server"] * 3, ["cassette"] * 3)
    [then], [now] = got(recorded, "a"), got(played, "a")
    assert now["tools"] == then["tools"] and "directory_tree" in now["tools"]
    assert now["results"][:2] == ["Successfully wrote to note", "This is note"]
    assert now["results"][2].startswith("error: ENOENT")


def test_a_server_from_uvx_is_played_when_its_package_is_gone(project, using, tmp_path):
    package, cache = "mcp-server-time==2026.10.19", tmp_path / "cache"
    fetch = ["pip", "install", "--cache-dir", cache, "--target", tmp_path / "unused", package]
    subprocess.run([need("uv"), *fetch], check=True)
    start = ["uvx", "--offline", "--cache-dir", str(cache), package]
    call = ["convert_time", {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}]
    server = {"command": "uvx", "args": "mcp-server-time", "record": True}
    case = using("typescript", [start, call], mcp={"time": server})
    recorded = run_cases(project, {"a": case}, "--record-outside", network=False)
    assert broken(recorded, "a") == []
    assert "T21:00:00+09:00" in got(recorded, "a")[0]["results"][0]
    shutil.rmtree(cache)
    played = run_cases(project, {"a": case}, "--strict", network=False)
    assert played.code == 0, played
    assert got(played, "a") == got(recorded, "a")


def test_a_frameworks_calls_are_credited_to_the_agent_and_the_tool_call_that_made_them(project, with_the_server):
    def notes_of(name):
        calls = [{"call": tool, "args": args} for tool, args in (write(f"{name}-1"), write(f"{name}-2"))]
        return [{"steps": [*calls, "Done."]}]

    case = {
        "run": ["python", str(FIXTURES / "scribes.py")],
        "mcp": FILES,
        "agents": {"ann": {"match": "You are ann"}, "bob": {"match": "You are bob"}},
        "script": {"ann": notes_of("ann"), "bob": notes_of("bob")},
        "expected": {"exit_code": 0, "state": {"files": ["ann-1", "ann-2", "bob-1", "bob-2"]}},
    }
    outcome = run_cases(project, {"a": case}, "--strict", **with_the_server)
    assert outcome.code == 0, outcome
    history = outcome.history("a")
    asked = {call.get("args")["path"]: (call.agent, call.seq) for call in history.of("tool.called")}
    made = {call.get("args")["path"]: (call.agent, call.get("cause")) for call in history.of("mcp.called")}
    assert made == asked and len(made) == 4


def test_servers_that_nobody_named_are_watched_or_stood_in_for(project, using, with_the_server):
    servers = [["mcp-server-filesystem", "."], write("a.txt")], [["npx", "-y", "@acme/docs"], ["find", {"q": "cats"}]]
    cases = {client: using(client, *servers) for client in CLIENTS}
    outcome = run_cases(project, cases, shared={"outside": {"*": "improvise"}}, **with_the_server)
    for client in CLIENTS:
        assert (broken(outcome, client), answerers(outcome, client)) == ([], ["server", "improvised"])
