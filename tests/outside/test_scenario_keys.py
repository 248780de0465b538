"""How `outside` and `mcp` are read, and what a mistake in them is told."""

import pytest

from scrimmage.scenario.load import load
from scrimmage.scenario.mcp import McpServer
from scrimmage.spec import SpecError

SOUND = "run: echo hi\nexpected: {stdout: hi}\n"


@pytest.fixture
def scenarios(tmp_path):
    def scenarios(text):
        (tmp_path / "t.yaml").write_text(SOUND + text)
        return [test.scenario for test in load([str(tmp_path / "t.yaml")])]

    return scenarios


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("outside: {'https://a.test/x': {}}", "write a.test/x"),
        ("outside: {'a.test/x?q=1': {}}", "an address has no query"),
        ("outside: {'GET POST a.test': {}}", "is not an address"),
        ("outside: {'a.test:99999': {}}", "is not an address"),
        ("outside: {localhost: {}}", "loopback traffic is left alone"),
        ("outside: {'localhost:80': record}", "Scrimmage itself listens at this port"),
        ("outside: {a.test: []}", "this address has no answer"),
        ("outside: {a.test: recrod}", "did you mean record?"),
        ("outside: {a.test: {json: 1, body: x}}", "json or body, not both"),
        ("outside: {a.test: {status: 99}}", "99 is not a final HTTP status"),
        ("outside: {a.test: {from: record, status: 404}}", "brings its own status"),
        ("outside: {a.test: {ignore: nonce}}", "add from: record"),
        ("outside: {a.test: {headers: {'a b': c}}}", "cannot name a header"),
        ("outside: {a.test: {$file: nowhere.html}}", "does not exist"),
        ("outside: {a.test: {service: nobody}}", "nobody"),
        ("outside: {a.test: {when: {args: {q: 1}}}}", "use query or body"),
        ("mcp: {a: {}}", "a server has a command or a url"),
        ("mcp: {a: npx -y search-mcp}", "put the rest in args"),
        ("mcp: {a: python3}", "every start of python3"),
        ("mcp: {a: {url: 'https://a.test/mcp', args: x}}", "has no arguments"),
        ("mcp: {a: {command: a, tools: {}, record: true}}", "a stand-in is not recorded"),
        ("mcp: {a: {command: a, tools: {t: {returns: 1, error: x}}}}", "returns or error, not both"),
        ("faults: [{do: lost_reply}]", "no HTTP call is seen without outside"),
        ("faults: [{do: tool_error}]", "no MCP server is declared"),
        ("outside: {}\nfaults: [{do: http, host: a.test/x}]", "this is more than a host"),
        ("outside: {}\nfaults: [{do: truncate, host: a.test}]", "host means nothing to truncate"),
        ("outside: {}\nfaults: [{do: hang, tool: t}]", "without a server"),
        ("mcp: {a: a}\nfaults: [{do: pause, server: a}]", "pause cannot act on an MCP server"),
    ],
)
def test_a_mistake_is_named(scenarios, text, said):
    with pytest.raises(SpecError) as caught:
        scenarios(text)
    assert said in str(caught.value)


def test_a_key_with_no_entry_left_still_refuses_everything(scenarios):
    [scenario] = scenarios("outside:\n  # a.test: record\n")
    assert scenario.outside == {}


def test_a_case_tries_its_addresses_first_and_replaces_an_answer_whole(scenarios):
    [scenario] = scenarios(
        "outside: {'*': {json: 1}, a.test: {json: 2}, b.test: {}}\n"
        "cases: {one: {outside: {c.test: {}, a.test: {body: x}, b.test: null}}}"
    )
    assert list(scenario.outside) == ["c.test", "a.test", "*"]
    assert scenario.outside["a.test"][0].body == "x"


@pytest.mark.parametrize(
    ("declared", "started", "fits"),
    [
        ("npx search-mcp", "/usr/bin/npx -y @acme/search-mcp@1.2", True),
        ("uvx search-mcp", "uvx search-mcp==2.0 --verbose", True),
        ("python server.py", "/venv/bin/python3.12 /app/server.py", True),
        ("python -m docs", "python3 -u -m docs", True),
        ("npx search-mcp", "npx -y research-mcp", False),
        ("python server.py", "python team.py", False),
        ("npx search-mcp", "uvx search-mcp", False),
    ],
)
def test_a_server_is_known_by_its_command_without_folder_or_version(declared, started, fits):
    command, *args = declared.split(maxsplit=1)
    program, *given = started.split()
    assert McpServer(command, args).is_started_by(program, given) == fits
