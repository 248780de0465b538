"""A warm run is a run of its own, and is looked after like any other."""

import signal

import psutil
import pytest

from tests.support import need, wait_until
from tests.support.warm import Runs

ASK = """
import json, os, socket

URL = os.environ["OPENAI_BASE_URL"]

def ask():
    address, _, path = URL[len("http://"):].partition("/")
    host, port = address.split(":")
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "hi"}]})
    with socket.create_connection((host, int(port))) as connection:
        head = f"POST /{path}/chat/completions HTTP/1.1\\r\\ncontent-length: {len(body)}\\r\\nconnection: close"
        connection.sendall(f"{head}\\r\\n\\r\\n{body}".encode())
        reply = connection.makefile().read().partition("\\n\\n")[2]
    return json.loads(reply)["choices"][0]["message"]["content"]
"""
KEEPER = """
import os, pathlib, random, tempfile, time

IMPORTED_AT = time.time()
HOME = pathlib.Path.home() / "é☃"
TMP = tempfile.gettempdir()
BY_FOLDER = {os.getcwd(): "found", HOME: "found"}

def default(folder=(f"{TMP}/é", f"{TMP}/😀".encode())):
    return folder

DICE = random.Random()
LOADED = random.Random(7)
HOME.mkdir()
(HOME / "made").write_text(f"in {TMP}")
"""
OWN = """
import json, os, random, subprocess, sys, tempfile
import client, keeper

assert client.ask() == "hello" and client.URL == os.environ["OPENAI_BASE_URL"]
assert keeper.HOME.parent == keeper.HOME.home() and str(keeper.HOME.parent) == os.environ["HOME"]
assert keeper.TMP == tempfile.gettempdir() == os.environ["TMPDIR"]
assert (keeper.HOME / "made").read_text() == f"in {keeper.TMP}"
assert keeper.BY_FOLDER[os.getcwd()] == "found" and os.getcwd() == os.environ["WORKSPACE"]
assert keeper.BY_FOLDER[keeper.HOME.home() / "é☃"] == "found"
assert keeper.default() == (os.environ["TMPDIR"] + "/é", os.environb[b"TMPDIR"] + "/😀".encode())
assert f"HOME={os.environ['HOME']}" in open("/proc/self/environ").read().split("\\0")
assert sys.argv[1:] == [os.environ["SCRIMMAGE_SEED"]] and sys.path[0] == os.environ["SCENARIO_DIR"]
assert subprocess.check_output("echo $SCRIMMAGE_SEED $HOME", shell=True, text=True).split() == [
    sys.argv[1], os.environ["HOME"]
]
assert sys.stdin.read() == "" and not os.listdir()
assert sorted(os.listdir("/proc/self/fd")) == ["0", "1", "2", "3"]
assert open("/proc/self/cmdline").read().split("\\0")[:3] == ["python", *sys.argv]
open("left", "w").close()
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
print(json.dumps({
    "own": [os.getcwd(), client.URL, random.random(), keeper.DICE.random()],
    "same": [keeper.LOADED.random(), os.getuid(), *(status[name] for name in ("CapEff", "CapBnd", "NoNewPrivs"))],
    "imported at": keeper.IMPORTED_AT,
}))
"""
SCRIPT = {"*": "hello"}


@pytest.mark.parametrize("isolation", ["process", "sandbox"])
def test_each_run_has_its_own_world_though_its_packages_are_imported_once(team, isolation):
    if isolation == "sandbox":
        need("bwrap")
    team.install(client=ASK, keeper=KEEPER)
    command = 'python "$SCENARIO_DIR/team.py" $SCRIMMAGE_SEED'
    keys = {"script": SCRIPT, "isolation": isolation, "strict": True, "rules": ["no_leaks"]}
    runs = team.run(OWN, run=command, **keys)
    assert (runs.outcome.code, runs.warm, runs.warnings) == (0, [False, True, True], []), runs
    first, second, third = runs.reports
    assert first["imported at"] < second["imported at"] == third["imported at"]
    assert all(len(set(values)) == 3 for values in zip(first["own"], second["own"], third["own"], strict=True))
    assert first["same"] == second["same"] == third["same"]
    assert len({tuple(event.type for event in history) for history in runs.histories}) == 1
    assert not list(team.project.tmp.iterdir())


def test_a_sandbox_holds_both_the_import_and_the_run(team):
    need("bwrap")
    hidden = team.project.path.parent / "home" / "hidden"
    hidden.write_text("")
    look = f"[os.path.exists({str(hidden)!r}), [name for _, name in socket.if_nameindex()]]"
    team.install(looker=f"import os, socket\nSEEN = {look}")
    program = f"""
        import json, looker, os, socket
        others = [pid for pid in os.listdir("/proc") if pid.isdigit() and int(pid) not in (1, os.getpid())]
        print(json.dumps([looker.SEEN, {look}, os.access(os.environ["SCENARIO_DIR"], os.W_OK), len(others) < 3]))
    """
    runs = team.run(program, isolation="sandbox", repeat=2)
    assert runs.warm == [False, True], runs
    assert runs.reports[1] == runs.reports[0] and runs.reports[1][0][0] is runs.reports[1][2] is False


@pytest.mark.slow
def test_a_kill_finds_the_run_and_spares_its_parent(team):
    team.install(client=ASK)
    faults = [{"do": "kill", "call": 1}]
    runs = team.run("import client; client.ask()", script=SCRIPT, faults=faults, expected={"exit_code": 137}, repeat=4)
    assert (runs.outcome.code, runs.warm) == (0, [False, False, True, True]), runs


def test_steps_talk_to_it_and_what_it_leaves_is_a_leak(team):
    team.install(library="")
    program = """
        import library, subprocess
        print("heard", input())
        subprocess.Popen(["sleep", "600"], start_new_session=True)
    """
    keys = {"steps": [{"stdin": "hello\n"}], "rules": ["no_leaks"], "repeat": 2}
    expected = {"stdout": "heard hello", "violates": ["no_leaks"]}
    runs = team.run(program, "--time-scale", "0.2", expected=expected, timeout=1000, **keys)
    assert (runs.outcome.code, runs.warm) == (0, [False, True]), runs
    [leak] = runs.histories[1].of("process.leaked")
    assert leak.data["command"] == "sleep 600" and not psutil.pid_exists(leak.data["pid"])


@pytest.mark.parametrize("moment", ["import", pytest.param("run", marks=pytest.mark.slow)])
def test_the_parent_dies_with_a_worker_that_is_killed(team, moment):
    project = team.project
    wait = f"os.path.exists({str(project.path / 'second')!r}) and time.sleep(600)"
    team.install(library=f"import os, time\n{wait if moment == 'import' else ''}")
    program = f"import library, os, time\n{wait}\nopen({str(project.path / 'second')!r}, 'w')"
    process = project.start("run", team.write(program), env=team.env)
    command = psutil.Process(process.pid)

    def parent():
        found = [child for child in command.children(recursive=True) if "'parent'" in " ".join(_words(child))]
        is_there = moment == "import" or any("team.py" in " ".join(_words(c)) for c in command.children(recursive=True))
        return is_there and found and found[0]

    found = wait_until(parent)
    worker = found.parent()
    left = worker.children(recursive=True)
    command.suspend()  # Or it would end the orphans itself.
    worker.send_signal(signal.SIGKILL)
    wait_until(lambda: found.status() == psutil.STATUS_ZOMBIE, "the parent's end")
    command.resume()
    command.terminate()
    project.finish(process)
    assert not any(child.is_running() for child in left)


def _words(process):
    try:
        return process.cmdline()
    except psutil.Error:
        return []


@pytest.mark.slow
def test_cases_and_workers_share_what_was_learned(team):
    team.install(library="")
    cases = {"first": {"id": "first"}, **{name: {"dependencies": ["first"]} for name in "abc"}}
    outcome = team.project.run(team.write("import library", cases=cases, repeat=1), "-j", "2", env=team.env)
    assert [Runs(outcome, name).warm for name in cases] == [[False], [True], [True], [True]]
    assert not list(team.project.tmp.iterdir())


def test_calls_to_the_outside_reach_each_runs_own_proxy(team):
    team.install(fetcher="import ssl\nfrom http.client import HTTPSConnection\nCONTEXT = ssl.create_default_context()")
    program = """
        import fetcher
        connection = fetcher.HTTPSConnection("shop.example", context=fetcher.CONTEXT)
        connection.request("GET", "/price")
        print(connection.getresponse().read().decode())
    """
    runs = team.run(program, outside={"shop.example/price": [{"body": "cheap"}]})
    assert (runs.warm, runs.warnings, runs.printed()) == ([False, True, True], [], ["cheap\n"] * 3), runs


def test_a_search_holds_the_replies_of_warm_runs(team):
    team.install(client=ASK.replace("def ask():", "def ask(who):").replace('"hi"', "who"))
    program = """
        import client, threading
        order = []
        threads = [threading.Thread(target=lambda n=n: order.append(client.ask(n))) for n in ("ann", "bob")]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        print(order)
    """
    script = {"*": [{"when": name, "steps": [name]} for name in ("ann", "bob")]}
    outcome = team.project.scrimmage("explore", team.write(program, script=script), "--json", env=team.env)
    runs = Runs(outcome)
    assert outcome.code == 0 and not runs.warm[0] and all(runs.warm[1:]), runs
    assert {"['ann', 'bob']\n", "['bob', 'ann']\n"} == set(runs.printed())


def test_an_mcp_server_is_reached_through_each_runs_own_shim(team):
    team.install(starter="from subprocess import PIPE, Popen")
    program = """
        import json, starter
        server = starter.Popen(["/nowhere/notes-server"], stdin=starter.PIPE, stdout=starter.PIPE, text=True)
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read", "arguments": {}}}
        print(json.dumps(call), file=server.stdin, flush=True)
        print(json.loads(server.stdout.readline())["result"]["content"][0]["text"])
        server.communicate()
    """
    runs = team.run(program, mcp={"notes": {"command": "notes-server", "tools": {"read": "a note"}}})
    assert (runs.warm, runs.warnings, runs.printed()) == ([False, True, True], [], ["a note\n"] * 3), runs


def test_a_failure_counts_only_if_it_comes_back_cold_and_a_replay_is_cold(team):
    team.install(clock="import time\nIMPORTED_AT = time.time()")
    program = "import time\nbegan = time.time()\nimport clock\nassert began <= clock.IMPORTED_AT"
    runs = team.run(program, repeat=2)
    assert (runs.outcome.code, runs.warm) == (0, [False, False]), runs
    [warning] = runs.warnings
    assert "failed exit_code, and passed when it was made again cold" in warning
    assert "AssertionError" in (runs.folders[1] / "warm" / "main.stderr.log").read_text()

    replayed = team.project.scrimmage("replay", runs.folders[1] / "warm", "--json", env=team.env)
    assert (replayed.code, Runs(replayed).warm) == (0, [False]), replayed

    failing = team.run("import clock\nraise SystemExit(3)")
    assert (failing.outcome.code, failing.warm, failing.warnings) == (1, [False] * 3, []), failing
    assert not any((folder / "warm").exists() for folder in failing.folders)
