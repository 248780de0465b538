"""A real Dask scheduler and two workers, on loopback."""

import json
import signal
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from tests.support import EXAMPLES, PATH, ROOT, need, wait_until
from tests.support.lingering import LINGER, hear_ctrl_c, lingerers, living
from tests.support.warm import Runs

pytestmark = pytest.mark.skipif(not find_spec("distributed"), reason="Dask is not installed")

NODE = """
import asyncio, sys
from distributed import Scheduler, Worker

async def main():
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    node = Worker(sys.argv[1], nthreads=1, memory_limit=0, **local) if sys.argv[1:] else Scheduler(port=0, **local)
    async with node:
        print(node.address, flush=True)
        await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address, the workers by process id, and their TMPDIR."""
    tmp = tmp_path_factory.mktemp("nodes")
    env = {"PATH": PATH, "HOME": str(tmp), "TMPDIR": str(tmp), "DASK_LOGGING__DISTRIBUTED": "error"}
    with ExitStack() as stack:

        def start(*arguments):
            command, pipe = [sys.executable, "-c", NODE, *arguments], subprocess.PIPE
            node = stack.enter_context(subprocess.Popen(command, cwd=tmp, env=env, stdin=pipe, stdout=pipe, text=True))
            stack.callback(node.kill)
            return node

        address = start().stdout.readline().strip()
        workers = [start(address), start(address)]
        assert all(worker.stdout.readline() for worker in workers)
        yield address.replace("tcp", "dask"), {worker.pid: worker for worker in workers}, tmp


def verdicts(outcome):
    return [
        (test["name"], test["status"], test["checks"], [(run["seed"], run["status"]) for run in test["runs"]])
        for test in outcome.json["tests"]
    ]


@pytest.mark.slow
def test_a_hunt_runs_on_the_cluster(project, cluster):
    need("bwrap")
    project.write("desk.py", (EXAMPLES / "hunt" / "desk.py").read_text())
    outcome = project.scrimmage(
        "hunt", "--json", "--on", cluster[0], "--runs", 12, "--", "python", "desk.py", "starts-over"
    )
    [finding] = outcome.json["findings"]
    assert (finding["check"], finding["doubt"]) == ("no_repeated_effect", None)
    assert "no_repeated_effect" in project.run(project.path / finding["regression"]).broken


@pytest.mark.slow
def test_files_travel_keys_stay_and_a_lost_workers_run_is_done_again(project, cluster):
    address, workers, tmp = cluster
    note, key = project.path / "note", "sk-planted-0123456789"
    project.write("project/seed.txt", "from the workspace")
    project.write("shared/team.sh", "cat seed.txt")
    project.write("suite/config.txt", f"key = {key}")
    scenario = {
        "workspace": "../project",
        "run": 'sh "$SCENARIO_DIR/../shared/team.sh"',
        "expected": {"stdout": "from the workspace"},
        "cases": {
            "lingers once": {"run": f'cat seed.txt; test -e "$NOTE" && exit; {LINGER}', "env": {"NOTE": str(note)}},
            "sound": {},
            "by seed": {"run": "cat seed.txt; test $SCRIMMAGE_SEED != 6", "repeat": 3},
            "carried": {
                "run": "cat seed.txt; test -e mark || ! touch mark",
                "retry": {"on_conditions": "exit_code_mismatch", "backoff": 0, "reset_state": False},
            },
            "looks": {"run": 'cat seed.txt; env; cat "$SCENARIO_DIR"/*', "pass_env": ["MY_KEY"]},
        },
    }
    file = project.write("suite/team.yaml", json.dumps(scenario))
    command = project.start("run", file, "--json", "--seed", 5, "--on", address, env={"MY_KEY": key})
    processes = lingerers(note)
    [victim] = [parent.pid for parent in processes[0].parents() if parent.pid in workers]
    workers[victim].kill()
    remote = project.finish(command)

    assert verdicts(remote) == verdicts(project.run(file, "--seed", 5)), remote
    assert [test["status"] for test in remote.json["tests"]] == ["PASS", "PASS", "FAIL", "PASS", "PASS"]
    assert len(list((project.path / remote.json["dir"]).glob("*/history.jsonl"))) == 8
    seen = remote.history("looks").output()
    assert f"SCENARIO_DIR={tmp.resolve()}/" in seen and "MY_KEY=" not in seen and "key = " not in seen
    assert any("suite/config.txt was not sent" in warning for warning in remote.tests["looks"]["warnings"])
    assert json.loads((remote.dir("sound") / "scenario.json").read_text())["scenario_dir"] == str(file.parent)
    wait_until(lambda: not living(processes) and not list(tmp.glob("scrimmage-*")), "the lost run to be cleared away")


@pytest.mark.slow
def test_a_cassette_travels_and_outside_calls_come_back_in_the_history(project, cluster):
    on = ["--on", cluster[0], "--id", "shop-retries-blindly"]
    remote = project.run(EXAMPLES / "outside/shop.yaml", *on)
    assert remote.code == 0, remote
    assert [event.get("answered_by") for event in remote.history().of("http.replied", "mcp.returned")] == [
        "cassette"
    ] * 3
    refused = project.scrimmage("run", EXAMPLES / "outside/shop.yaml", "--record-outside", *on)
    assert refused.code == 2 and "--record-outside writes its cassette" in refused.stderr


@pytest.mark.slow
def test_a_worker_keeps_its_warm_parent_from_run_to_run(project, cluster):
    project.write("team.py", "import json, os\nprint(json.dumps(os.environ['SCRIMMAGE_SEED']))")
    file = project.write("team.yaml", json.dumps({"run": 'python "$SCENARIO_DIR/team.py"', "expected": {}}))
    runs = Runs(project.run(file, "--on", cluster[0], "--warm", "--repeat", 5))
    assert (runs.outcome.code, runs.warnings, runs.reports) == (0, [], list("12345")), runs
    assert sum(runs.warm) >= 3


def test_ctrl_c_ends_the_runs_on_the_cluster(project, cluster):
    address, _, tmp = cluster
    note = project.path / "note"
    file = project.write("team.yaml", json.dumps({"run": LINGER, "env": {"NOTE": str(note)}, "expected": {}}))
    command = project.start("run", file, "--on", address, preexec_fn=hear_ctrl_c)
    processes = lingerers(note)
    command.send_signal(signal.SIGINT)
    assert project.finish(command).code == 130
    wait_until(lambda: not living(processes) and not list(tmp.glob("scrimmage-*")), "the run to be cleared away")


def test_a_worker_makes_the_baseline_that_a_rule_needs(project, cluster):
    scenario = {
        "run": [sys.executable, str(ROOT / "tests/support/flawed_team.py"), "research", "drops_all"],
        "script": {"*": [{"when": "weir", "steps": ["Salmon pass."]}, {"steps": ["Nothing else."]}]},
        "faults": [{"do": "http", "when": "Study the water"}],
        "rules": ["no_silent_loss"],
    }
    ran = project.run(json.dumps(scenario), "--on", cluster[0])
    assert ran.test["checks"]["no_silent_loss"] == "fail"
    assert (ran.dir() / "baseline/history.jsonl").exists()
