"""`explore` on real processes. Each team has so few orders that all are tried, which leaves nothing to chance."""

import json
import signal

import pytest

from scrimmage.history import History
from tests.support import EXAMPLES, wait_until
from tests.support.lingering import hear_ctrl_c
from tests.support.races import replies, scenario, team

SOUND = {
    "processes": "in_processes(lambda: think('a', 2), lambda: think('b', 2))",
    "threads": "in_threads(*(lambda t=t: [ask('a', f'{t} {n}') for n in (1, 2)] for t in 'xy'))",
    "tasks": """
        import asyncio
        async def main():
            await asyncio.gather(*(ask_async("a", topic) for topic in "xyz"))
        asyncio.run(main())
    """,
    "slow starter": """
        import time
        def starter():
            while time.process_time() < 0.25:
                pass
            ask("b", "1")
        in_processes(lambda: ask("a", "1"), starter)
    """,
    "locked": """
        lock = threading.Lock()
        def work(agent):
            ask(agent, "plan")
            with lock:
                ask(agent, "write")
        in_threads(lambda: work("a"), lambda: work("b"))
    """,
    "silent": "pass",
}
RESTLESS = {
    "polls a file": """
        import time
        def wait():
            while not os.path.exists("done"):
                time.sleep(0.005)
            ask("b", "1")
        in_processes(lambda: (ask("a", "1"), write("done")), wait)
    """,
    "beats": """
        stop = threading.Event()
        def beat():
            while not stop.wait(0.005):
                write("beat")
        in_threads(beat, lambda: (in_threads(lambda: ask("a", "1"), lambda: ask("b", "1")), stop.set()))
    """,
    "polls the model": """
        def wait():
            while not os.path.exists("done"):
                ask("b", "done yet?")
        in_processes(lambda: (ask("a", "1"), write("done")), wait)
    """,
}
RACE = """
    ended = []
    in_threads(*(lambda a=a, n=n: (think(a, n), ended.append(a)) for a, n in [("a", 1), ("b", 3), ("c", 1)]))
    check(FIXED or ended.index("a") < ended.index("b"), "b ended first")
"""
UNHURRIED = ("--max-hold", "20s")
"""For teams without timers. No reply goes because its time is up, so load does not change which orders are tried."""


def explore(project, teams, *flags, cases=None, **keys):
    for name, code in teams.items():
        team(project, name, code)
    file = scenario(project, cases or {name: {} for name in teams}, **keys)
    return project.scrimmage("explore", file, "--json", *flags)


def told(outcome, case=None):
    return outcome.json["exploration"][(outcome.tests[case] if case else outcome.test)["test_id"]]


@pytest.fixture(scope="module")
def sound(shared):
    cases = {name: {} for name in SOUND} | {"silent": {"script": None}}
    return explore(shared, SOUND, *UNHURRIED, cases=cases)


@pytest.mark.parametrize(
    ("case", "orders"), [("processes", 6), ("threads", 6), ("tasks", 6), ("slow starter", 2), ("locked", 4)]
)
def test_it_tries_every_order_of_a_sound_team_and_stops(sound, case, orders):
    assert (sound.code, sound.tests[case]["status"]) == (0, "PASS"), sound
    assert (told(sound, case)["orders"], told(sound, case)["exhausted"]) == (orders, True)
    assert len(sound.tests[case]["runs"]) < 50


def test_it_says_so_when_there_was_nothing_to_reorder(sound):
    assert "nothing to reorder" in told(sound, "silent")["covered"][0]


def test_teams_that_poll_or_beat_are_neither_stuck_nor_blamed(project):
    outcome = explore(project, RESTLESS, "--runs", 6, "--max-hold", "100ms")
    assert outcome.code == 0, outcome
    assert told(outcome, "beats")["stalls"]["tried"] > 0


@pytest.fixture(scope="module")
def race(shared):
    return explore(shared, {"race": RACE}, *UNHURRIED, "--save", "found", "--out", "race", "--junit", "race.xml")


def test_a_race_is_found_and_shrunk_to_one_reordering(race):
    assert (race.code, list(race.broken)) == (1, ["exit_code"]), race
    first, last = told(race)["story"]
    assert first == 'b\'s reply 3 (to "think 3") overtook a\'s reply 1 (to "think 1")'
    assert last.startswith("then exit_code failed")
    assert (told(race)["reproduced"], told(race)["minimal"]) == (True, True)
    assert (race.test["runs"][0]["status"], race.test["runs"][-1]["status"]) == ("PASS", "FAIL")
    assert json.loads((race.folder / "race/summary.json").read_text()) == race.json


def test_the_story_cites_the_two_replies_in_the_shrunk_run(race):
    [finding] = told(race)["findings"]
    [cited] = finding["story_events"]
    replies = [(event.type, event.agent, event.get("call")) for event in map(race.history().at, cited)]
    assert replies == [("model.replied", "b", 3), ("model.replied", "a", 1)]


def test_junit_takes_no_explored_run_for_a_retry(shared, race):
    xml = (shared.path / "race.xml").read_text()
    assert (xml.count("<failure"), "rerunFailure" in xml) == (1, False)


def test_a_report_takes_no_pass_rate_from_explored_runs(shared, race):
    report = shared.scrimmage("report", "race", "--json").json
    assert (report["runs"], report["pass_rate"], report["pass_hat_k"]) == (len(race.test["runs"]), None, {})
    assert f"leave out {report['runs']} explored runs" in shared.scrimmage("report", "race").stdout


def test_the_shrunk_run_replays(shared, race):
    again = shared.scrimmage("replay", race.dir(), "--json")
    assert (again.code, again.broken, again.test["warnings"]) == (1, race.broken, [])
    assert replies(again.history()) == replies(race.history())


def test_the_regression_scenario_fails_until_the_bug_is_fixed(shared, race):
    file = shared.path / told(race)["regression"]
    assert list(shared.run(file, "--repeat", 3).broken) == ["exit_code"]
    fixed = shared.write("found/fixed.yaml", file.read_text().replace("PYTHONPATH:", "TWIN: fixed, PYTHONPATH:"))
    assert shared.run(fixed).code == 0


def test_a_sweep_finds_the_one_fault_that_matters_also_among_one_agents_threads(project):
    fragile = """
        failed = []
        def work(topic):
            try:
                ask("a", topic)
            except ModelError:
                failed.append(topic)
        in_threads(lambda: work("x"), lambda: work("y"))
        check(not failed, f"lost {failed}")
    """
    outcome = explore(project, {"fragile": fragile}, "--faults")
    [fault] = outcome.history().info["faults"]
    assert (outcome.code, told(outcome)["reproduced"]) == (1, True), outcome
    assert f"lost ['{fault['when']}']" in outcome.history().output(stream="stderr")


def test_a_sweep_covers_every_call_of_a_team_that_recovers(project):
    sturdy = """
        for turn in "12":
            try:
                ask("a", turn)
            except ModelError:
                ask("a", turn)
    """
    outcome = explore(project, {"sturdy": sturdy}, *UNHURRIED, "--faults")
    assert (outcome.code, told(outcome)["faults"], told(outcome)["exhausted"]) == (0, {"tried": 6, "of": 6}, True)


def test_shrinking_drops_needless_faults_but_keeps_those_that_the_test_expects(project):
    noise = [{"do": "delay", "for": 0, "chance": 1}]
    cases = {
        "noise": {"team": "t", "faults": [*noise, {"do": "http", "call": 2}]},
        "expects": {"team": "t", "faults": [{"do": "empty", "call": 1}], "expected": {"exit_code": 7}},
    }
    outcome = explore(project, {"t": "think('a', 3)"}, cases=cases)
    assert outcome.history("noise").info["faults"] == [{"do": "http", "agent": "a", "call": 2}]
    assert [fault["do"] for fault in outcome.history("expects").info["faults"]] == ["empty"]


def test_a_stall_lets_the_teams_own_timer_fire(project):
    lease = """
        answered = threading.Event()
        threading.Thread(target=lambda: (ask("a", "1"), answered.set())).start()
        check(answered.wait(0.2), "the lease ran out")
    """
    outcome = explore(project, {"lease": lease}, "--max-hold", "500ms", "--shrink", 0)
    assert "the lease ran out" in outcome.history().output(stream="stderr")


@pytest.mark.slow
def test_the_story_of_a_stall_says_for_how_long_and_names_the_flag(project):
    lease = """
        answered = threading.Event()
        threading.Thread(target=lambda: (ask("a", "1"), answered.set())).start()
        check(answered.wait(4), "the lease ran out")
    """
    first = told(explore(project, {"lease": lease}, "--max-hold", "6s", "--shrink", 0))["story"][0]
    assert first.startswith('a\'s reply 1 (to "1") was held for ')
    assert "--max-hold" in first


@pytest.mark.parametrize(("sound", "blamed"), [("False", False), ("plain", True)])
def test_the_story_names_an_overlap_only_if_the_failure_needs_it(project, sound, blamed):
    # A true race could fail in the plain run too, by chance.
    overlapping = f"""
        in_threads(lambda: ask("a", "1"), lambda: ask("b", "1"))
        plain = os.path.exists(os.environ["SCENARIO_DIR"] + "/out/t-t.plain")
        check({sound}, "broken")
    """
    story = told(explore(project, {"t": overlapping}, "--shrink", 0, "--out", "out"))["story"]
    assert ("at the same time" in story[0], "no reordering" in story[0]) == (blamed, not blamed)


def test_board_calls_are_reordered_too(project):
    claims = """
        host, _, path = os.environ["SCRIMMAGE_BOARD"].removeprefix("http://").partition("/")
        def claim(agent):
            with socket.create_connection(host.split(":")) as connection:
                token = os.environ[f"SCRIMMAGE_TOKEN_{agent.upper()}"]
                head = f"POST /{path}/tools/claim_task HTTP/1.1\\r\\nAuthorization: Bearer {token}\\r\\n"
                connection.sendall(f"{head}Connection: close\\r\\nContent-Length: 2\\r\\n\\r\\n{{}}".encode())
                connection.makefile("rb").read()
        in_threads(lambda: claim("a"), lambda: claim("b"))
    """
    keys = {"agents": {"a": {}, "b": {}}, "board": {"enforce": True}, "tasks": {"t": {}}, "script": {}}
    rules = [{"never": {"event": {"type": "task.started", "agent": "b"}}}]
    outcome = explore(project, {"claims": claims}, *UNHURRIED, rules=rules, **keys)
    assert told(outcome)["story"][0] == "b's claim_task overtook a's claim_task", outcome
    assert told(outcome)["reproduced"]


def test_the_example_tells_its_story_on_the_console(project):
    outcome = project.scrimmage("explore", EXAMPLES / "races", "-j", 2)
    assert outcome.code == 1, outcome
    for text in ("overtook scout's reply 1", "regression test:", "scrimmage replay", "No other order is in sight"):
        assert text in outcome.stdout


def test_an_interrupted_exploration_keeps_its_summary(project):
    team(project, "stuck", "ask('a', '1'), threading.Event().wait()")
    file = scenario(project, {"stuck": {}})
    process = project.start("explore", file, "--json", "--out", "out", preexec_fn=hear_ctrl_c)
    history = project.path / "out/t-stuck.run-1/history.jsonl"
    wait_until(lambda: history.exists() and "model.replied" in history.read_text())
    process.send_signal(signal.SIGINT)
    outcome = project.finish(process)
    assert (outcome.code, outcome.json["interrupted"], outcome.test["status"]) == (130, True, "SKIP")
    assert History.load(history.parent).events[-1].data["reason"] == "interrupted"


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (["--max-hold", "0"], "a time above 0"),
        (["--fault-kind", "flood"], "invalid choice"),
        (["--models", "record"], "replay"),
        (["--save", "/dev/null/found"], "/dev/null is not a folder"),
        (["--max-faults", "0"], "a whole number from 1"),
    ],
)
def test_bad_usage(project, flags, error):
    outcome = project.scrimmage("explore", EXAMPLES / "races", *flags)
    assert (outcome.code, error in outcome.stderr) == (2, True), outcome


@pytest.mark.slow
def test_a_team_that_spins_is_explored_all_the_same(project):
    spinner = """
        def spin():
            while not os.path.exists("done"):
                pass
        in_processes(spin, lambda: (in_threads(lambda: ask("a", "1"), lambda: ask("b", "1")), write("done")))
    """
    outcome = explore(project, {"spinner": spinner}, "--runs", 2, *UNHURRIED)
    assert (outcome.code, told(outcome)["orders"]) == (0, 2), outcome
