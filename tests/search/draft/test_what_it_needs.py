"""`init` gives a program its input, its keys, its client and its MCP servers."""

import subprocess

import pytest

from tests.support import need
from tests.support.small_teams import App


@pytest.fixture(autouse=True)
def sandbox():
    need("bwrap")


def test_piped_input_and_variables_reach_the_program_and_a_missing_key_gets_a_dummy(project):
    app = App(project, 'os.environ["SEARCH_API_KEY"]; print(ask("You are the " + os.environ["WHO"], input("? ")))')
    process = project.start("init", "--env", "WHO=helper", "--", "python", "app.py", stdin=subprocess.PIPE)
    assert "It passes" in project.finish(process, "hi there\n").stdout
    assert app.draft["steps"] == [{"stdin": "hi there"}] and list(app.draft["agents"]) == ["helper"]
    assert app.draft["env"] == {"WHO": "helper", "SEARCH_API_KEY": "dummy"}


def test_a_chat_that_never_ends_gets_its_lines_and_its_approvals(project):
    app = App(
        project,
        """
        while True:
            plan = ask("You are the planner.", input("You: "))
            if input("Go ahead? [y/N] ") == "y":
                print(ask("You are the doer.", plan))
        """,
    )
    said = app.init("--stdin", "tidy up")
    assert "saw 2 agents: planner and doer" in said and 'got "y"' in said and "It passes" in said
    assert app.draft["steps"] == [{"whenever": {"output": "Go ahead?", "type": "y"}}, {"type": "tidy up"}]


SERVER = """
    from http.server import BaseHTTPRequestHandler, HTTPServer

    BODY = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Ask"}}}}
    ASK = {"type": "object", "properties": {"q": {"type": "string"}}, "required": ["q"]}
    POSTS = {"/reset": {}, "/threads": {}, "/threads/{thread}/talk": {"requestBody": BODY}}
    API = {"paths": {path: {"post": post} for path, post in POSTS.items()}, "components": {"schemas": {"Ask": ASK}}}

    class Handler(BaseHTTPRequestHandler):
        def send(self, data):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(data).encode())

        def do_GET(self):
            self.send(API if self.path == "/openapi.json" else {})

        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if self.path != "/threads/t7/talk":
                return self.send({"id": "t7"})
            self.send({"text": ask("You are the editor.", ask("You are the writer.", json.loads(body)["q"]))})

    HTTPServer(("127.0.0.1", 8123), Handler).serve_forever()
"""


def test_a_server_is_called_as_its_openapi_says(project):
    app = App(project, SERVER)
    assert "saw 2 agents: writer and editor" in app.init()
    assert app.draft["services"]["server"]["ready"] == {"port": 8123}
    assert app.draft["steps"][1]["http"]["post"] == "http://localhost:8123/threads/${ID}/talk"
    app.file.write_text(app.file.read_text() + "may_fail_loudly: true\nfaults: [{do: http, status: 400}]\n")
    assert app.broken() == set()
    app.edit("{do: http, status: 400}", "", "team.yaml")
    app.edit('{"text": ask', '{"text": None is ask')
    assert "steps" in app.broken()


@pytest.mark.slow
def test_a_server_gets_the_users_own_requests_and_is_waited_for_if_it_works_on_after_its_answer(project):
    app = App(project, SERVER)
    app.edit('self.send({"text": ask', 'self.send({}); self.connection.shutdown(1); self.rfile.read(); ({"text": ask')
    assert "It passes" in app.init("--request", 'POST /threads/t7/talk {"q": "mine"}')
    request, wait = app.draft["steps"]
    assert request["http"]["json"] == {"q": "mine"} and wait == {"wait": {"event": "model.replied", "count": 2}}


def test_an_mcp_server_is_drafted_and_one_of_its_tools_is_called(project):
    app = App(
        project,
        """
        import subprocess
        server = subprocess.Popen(["npx", "-y", "notes-mcp"], stdin=-1, stdout=-1, text=True)

        def run(tool, **args):
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": args}}
            print(json.dumps(call), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]["content"][0]["text"]

        print(work("You are the archivist.", "go", [("find_note", ["query"], "Finds a note.")], run))
        server.stdin.close()
        server.wait()
        """,
    )
    said = project.scrimmage("init", "--", "python", "app.py").stdout
    assert "saw 1 MCP server: notes-mcp" in said and "It passes" in said
    assert "find_note" in app.draft["mcp"]["notes-mcp"]["tools"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--", "no-such-program"], "cannot start no-such-program"),
        (["--request", "chat", "--", "true"], "expected such as 'POST /chat"),
        (["--request", "GET /", "--", "true"], "--request is for a server"),
        (["--stdin", "hi"], "go with a command after --"),
        (["absent.yaml"], "absent.yaml does not exist"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(project, arguments, said):
    outcome = project.scrimmage("init", *arguments)
    assert outcome.code == 2 and said in outcome.stderr, outcome
    assert not (project.path / "team.yaml").exists()
