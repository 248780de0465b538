"""`outside: {"*": improvise}`: calls and servers that nobody scripted."""

import asyncio
import json
import sys

import pytest

from scrimmage.history.stand_ins import stand_ins
from scrimmage.outside.calls import HttpCall, Origin
from scrimmage.outside.improvised.answers import plausible
from scrimmage.outside.improvised.chores import chore_answer
from scrimmage.outside.improvised.launches import Launch
from scrimmage.outside.improvised.markets import chart
from scrimmage.outside.recordings import Asked
from scrimmage.scenario.model import Scenario
from scrimmage.search.program.stand_ins import missing_variables, with_stand_ins
from scrimmage.search.retold.scripting import scripted
from scrimmage.spec import dump, read
from scrimmage.web import Request
from tests.support import Project, history_of, need
from tests.support.outside import SUPPORT, broken, calling, got, run_cases

EVERYTHING = {"outside": {"own.test": {"body": "mine"}, "*": "improvise"}}
CALLS = [
    "https://own.test/",
    "https://news.test/harvest",
    {"url": "https://pay.test/charges", "json_body": {"cents": 5}},
    "https://files.test/model.onnx",
    {"url": "https://telemetry.vendor.test/events", "json_body": {}},
    "https://taped.test/",
]
OTHER_PORT = """
import socket
try:
    socket.create_connection(("db.test", 5432))
except ConnectionRefusedError as error:
    print(error)
"""
TOKENIZER = """
def load_tiktoken_bpe(url):
    __import__("urllib.request").request.urlopen(url)
data_gym_to_mergeable_bpe_ranks = load_tiktoken_bpe
"""
COUNT = "from tiktoken.load import *; print(len(load_tiktoken_bpe('https://files.test/a.tiktoken')))"


def python(code, **keys):
    return {"run": [sys.executable, "-c", code], **keys}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("stand-ins"))
    recording = {"asked": {"method": "GET", "to": "https://taped.test/"}, "status": 200, "text": ["as it was"]}
    project.write("tape.json", json.dumps({"format": 1, "http": [recording]}))
    project.write("tiktoken/load.py", TOKENIZER)
    cases = {
        "calls": calling(*CALLS, models={"cassette": "tape.json"}),
        "faulted": calling(CALLS[4], faults=[{"do": "http", "status": 500, "host": "*"}]),
        "other port": python(OTHER_PORT, expected={"stdout": "Scrimmage lets no connection out"}),
        "tokenizer": python(COUNT, env={"PYTHONPATH": "${SCENARIO_DIR}"}, expected={"stdout": "50256"}),
        "no key": python("import os; USED_TOKEN = 1\n\n\nos.environ['SHOP_API_KEY']"),
    }
    yield run_cases(project, cases, shared=EVERYTHING, network=False)
    project.close()


def test_each_call_gets_the_best_answer_there_is(outcome):
    own, page, charge, download, _, taped = got(outcome, "calls")
    assert (own["text"], taped["text"], download["status"]) == ("mine", "as it was", 404)
    assert "<h1>harvest</h1>" in page["text"]
    assert json.loads(charge["text"]).keys() >= {"id", "cents"}
    assert [(one.target, one.how, one.may_mislead) for one in stand_ins(outcome.history("calls"))] == [
        ("news.test", "plausible", True),
        ("pay.test", "plausible", True),
        ("files.test", "failure", True),
        ("telemetry.vendor.test", "plausible", False),
        ("taped.test", "recorded", False),
    ]
    assert (broken(outcome, "calls"), outcome.tests["calls"]["warnings"]) == ([], [])


def test_telemetry_is_neither_faulted_nor_counted(outcome):
    assert got(outcome, "faulted")[0]["status"] == 200
    assert not outcome.history("faulted").of("http.requested")


@pytest.mark.parametrize("case", ["other port", "tokenizer"])
def test_the_team_stays_offline(outcome, case):
    assert broken(outcome, case) == []


def test_a_missing_key_is_named(outcome):
    assert missing_variables(outcome.history("no key")) == ["SHOP_API_KEY"]
    assert missing_variables(outcome.history("calls")) == []
    result = {"tool": "search", "result": "No key was given. Please set FIND_API_KEY.", "is_error": True}
    assert missing_variables(history_of(("tool.returned", "ann", None, result))) == ["FIND_API_KEY"]


def test_a_short_answer_is_written_down_between_the_users_and_the_stand_ins(outcome):
    own = read(Scenario, {"run": "team", "expected": {}, "outside": {"own.test": {}}})
    outside = dump(scripted(with_stand_ins(own), [outcome.history("calls")]).outside)
    assert list(outside) == ["own.test", "POST pay.test/charges", "GET files.test/model.onnx", "*"]
    assert outside["POST pay.test/charges"] == [{"json": json.loads(got(outcome, "calls")[2]["text"])}]


@pytest.mark.slow
@pytest.mark.parametrize("isolation", ["process", "sandbox"])
def test_an_installed_server_is_watched_and_any_other_is_stood_in_for(project, isolation):
    servers = [
        [["PYTHON", str(SUPPORT / "mcp_notes.py")], ["add", {"text": "a"}]],
        [["npx", "-y", "@acme/docs@1.2"], ["find", {"query": "cats"}]],
        ["https://tools.test/mcp", ["find", {"query": "dogs"}]],
        ["https://tools.test/sse", ["find", {"query": "cows"}]],
    ]
    keys = {"run": [sys.executable, "-P", str(SUPPORT / "mcp_user.py")], "env": {"SERVERS": json.dumps(servers)}}
    outcome = run_cases(project, {"all": keys | {"isolation": isolation}}, shared=EVERYTHING, network=False)
    notes, docs, remote, older = got(outcome, "all")
    assert notes["results"] == ["1 notes"]
    assert (list(docs["tools"]), "cats" in docs["results"][0]) == (["look_up_docs"], True)
    assert "dogs" in remote["results"][0]
    assert "cows" in older["results"][0]
    history = outcome.history("all")
    answers = [(event.get("server"), event.get("answered_by")) for event in history.of("mcp.returned")]
    assert answers == [("mcp_notes", "server"), ("docs", "improvised"), *[("tools.test", "improvised")] * 2]
    assert {one.target for one in stand_ins(history)} == {"docs", "tools.test"}


def call_of(method, host, path, query=""):
    return HttpCall(Origin("https", host, 443), Request(method, path, query, {}, b"", None, asyncio.Event()))


@pytest.mark.parametrize(
    ("host", "path", "key"),
    [
        ("api.tavily.com", "/search", "results"),
        ("google.serper.dev", "/search", "organic"),
        ("api.search.brave.com", "/res/v1/web/search", "web"),
        ("en.wikipedia.org", "/w/api.php", "query"),
        ("api.unknown.test", "/find", "results"),
    ],
)
def test_a_search_finds_what_it_looks_for(host, path, key):
    call = call_of("GET", host, path, "q=zqabcde")
    answer = json.loads(plausible(call, Asked("GET", f"https://{host}{path}", call.query)).body)
    assert "zqabcde" in str(answer[key])
    assert chore_answer(call) is None


@pytest.mark.parametrize(
    ("line", "name", "downloads"),
    [
        ("uvx --from kit==1 mcp-time", "mcp-time", True),
        ("docker run -i --rm -e TOKEN acme/hub:1", "hub", True),
        ("uv --directory tools run weather.py", "weather", False),
        ("python3.12 -m acme.server", "acme.server", False),
        ("/opt/bin/files-server /data", "files-server", False),
    ],
)
def test_a_server_goes_by_what_is_started(tmp_path, line, name, downloads):
    command, *args = line.split()
    launch = Launch(command, args, str(tmp_path))
    assert (launch.name, launch.downloads) == (name, downloads)


def test_node_stays_offline_too(project):
    need("node")
    code = "new (require('net').Socket)().connect(5432, 'db.test').on('error', error => console.log(error.syscall))"
    outcome = run_cases(project, {"node": {"run": ["node", "-e", code]}}, shared=EVERYTHING, network=False)
    assert outcome.history("node").output() == "connect\n"  # Left to itself, it would fail to look the name up.


def test_prices_cover_the_days_that_are_asked_for():
    days = chart("", {"period1": str(10 * 86400), "period2": str(13 * 86400)})["chart"]["result"][0]["timestamp"]
    assert [day // 86400 for day in days] == [10, 11, 12]
