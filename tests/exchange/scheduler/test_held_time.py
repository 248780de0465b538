"""The time for which `explore` holds a reply is bounded, and is never the team's fault."""

import json
import signal

import pytest

from scrimmage.history import FORMAT, History, Log, Result, RunFolder
from scrimmage.search.failures.timeouts import suspect
from tests.support import wait_until
from tests.support.lingering import hear_ctrl_c
from tests.support.races import scenario, team

IMPATIENT = """
    def impatient(agent, text, seconds):
        address, raw = request(agent, text)
        with socket.create_connection(address, timeout=seconds) as connection:
            connection.sendall(raw)
            return connection.makefile("rb").read()
"""
TEAMS = {
    # Whichever is answered first computes until the other is answered too, so the team is never quiet in between.
    "computes": """
        def work(agent, other):
            ask(agent, "edit"), write(agent)
            while not os.path.exists(other):
                pass
        in_processes(lambda: work("a", "b"), lambda: work("b", "a"))
    """,
    "gives up": IMPATIENT + "\n    sys.excepthook = lambda *_: None\n    impatient('a', 'edit', 1)",
    "gives up quietly": IMPATIENT
    + """
    def work(agent):
        try:
            impatient(agent, "edit", 1), write(agent)
        except OSError:
            pass
    in_threads(lambda: work("a"), lambda: work("b"))
    check(os.path.exists("a") and os.path.exists("b"), "unfinished")
    """,
    # The crash hangs up on a's reply, and would not have come if that had been held for less.
    "crashes": """
        import time
        threading.Thread(target=lambda: (ask("a", "draft"), write("draft")), daemon=True).start()
        ask("b", "review")
        until = time.monotonic() + 0.2
        while time.monotonic() < until:
            pass
        check(os.path.exists("draft"), "timed out: there is no draft")
    """,
    # Here the request that is hung up on comes after the last reply.
    "crashes later": """
        import time
        ended = []
        in_threads(*(lambda a=a: (ask(a, "work"), ended.append(a)) for a in "ab"))
        summary = threading.Thread(target=lambda: ask("c", "sum up"), daemon=True)
        summary.start()
        until = time.monotonic() + 0.2
        while time.monotonic() < until:
            pass
        check(ended[0] == "a", "timed out: there is no draft")
        summary.join()
    """,
    "charges twice": IMPATIENT
    + """
    log("card.charged")
    try:
        impatient("a", "word the receipt", 1)
    except TimeoutError as error:
        print(repr(error)), log("card.charged")
    """,
    "finishes": "ask('a', 'work'), log('task.completed')",
    "retries": """
        import time
        try:
            ask("a", "work")
        except ModelError as error:
            time.sleep(error.retry_after + 1)
            ask("a", "work")
        log("task.completed")
    """,
}
EVENTS = [{"file": "events.jsonl"}]


@pytest.fixture
def teams(project):
    for name, code in TEAMS.items():
        team(project, name, code)
    return project


def explore(project, name, *flags, **keys):
    return project.scrimmage("explore", scenario(project, {name: {}}, **keys), "--json", "-j", 1, *flags)


def test_a_reply_does_not_wait_for_a_team_that_keeps_computing(teams):
    outcome = explore(teams, "computes", "--max-hold", "1s", "--runs", 1)
    assert outcome.code == 0, outcome
    turn = next(turn for turn in outcome.history().of("observed.turn") if turn.data.get("hurried"))
    assert turn.data["held"] > turn.data["idle"]
    assert "raise --max-hold" in " ".join(outcome.json["exploration"]["t-computes"]["covered"])


def test_a_client_that_times_out_on_a_held_reply_is_not_blamed(teams):
    outcome = explore(teams, "gives up", "--runs", 2)
    assert (outcome.code, outcome.test["status"]) == (0, "PASS"), outcome
    assert "a's client timed out on a reply that was held" in outcome.test["warnings"][-1]
    assert len(outcome.test["runs"]) <= 2


@pytest.mark.slow
def test_a_time_out_is_known_without_a_word_from_the_team_and_adds_no_runs(teams):
    outcome = explore(teams, "gives up quietly", "--runs", 4)
    assert (outcome.code, outcome.test["status"]) == (0, "PASS"), outcome
    assert "client timed out" in outcome.test["warnings"][-1]
    assert len(outcome.test["runs"]) == outcome.json["exploration"]["t-gives-up-quietly"]["runs"] <= 4


@pytest.mark.parametrize("name", ["crashes", pytest.param("crashes later", marks=pytest.mark.slow)])
def test_a_crash_that_hangs_up_on_a_held_reply_is_no_time_out(teams, name):
    outcome = explore(teams, name, "--max-hold", "1m", "--shrink", 0)
    assert "there is no draft" in outcome.broken["exit_code"], outcome
    assert "client timed out" not in " ".join(outcome.test["warnings"])


def test_a_time_out_does_not_excuse_what_must_never_happen(teams):
    rules = [{"at_most_once": {"event": "card.charged"}}]
    outcome = explore(teams, "charges twice", "--shrink", 0, events=EVENTS, rules=rules)
    assert (outcome.code, list(outcome.broken)) == (1, ["at_most_once"]), outcome


@pytest.mark.parametrize(
    ("seconds", "also", "suspected"), [(1, "", True), (0.01, "", False), (1, "retried", False), (1, "leaked", False)]
)
def test_only_a_client_that_waits_and_leaves_for_good_may_have_timed_out(tmp_path, seconds, also, suspected):
    folder = RunFolder(tmp_path)
    log = Log(folder)
    log.add("run.started", {"format": FORMAT}, t=0)
    first = log.add("model.requested", {"messages": "m", "call": 1}, agent="a", source="gateway", t=0)
    if also == "leaked":
        log.add("process.leaked", {"pid": 1, "command": "worker"}, t=seconds)
    log.add("model.failed", {"request": first.seq, "hung_up": True}, agent="a", source="gateway", t=seconds)
    if also == "retried":
        second = log.add("model.requested", {"messages": "m"}, agent="a", source="gateway", t=1)
        log.add("model.replied", {"request": second.seq}, agent="a", source="gateway", t=1)
    log.close()
    result = Result(test_id="t", name="t", status="FAIL")
    assert bool(suspect(History.load(tmp_path), result)) == suspected


def test_a_wait_that_cannot_be_met_ends_and_names_its_step(project):
    file = project.write(
        "t.yaml",
        """
        timeout: 1h
        services: {idle: {run: "echo ready; exec sleep 3600", ready: ready}}
        steps: [{wait: {event: task.completed, within: 100ms}}]
        rules: [no_leaks]
        """,
    )
    outcome = project.scrimmage("explore", file, "--json", "--runs", 1, "--shrink", 0)
    assert "no task.completed came within 0.1 s" in outcome.broken["steps"], outcome
    assert outcome.json["exploration"]["t"]["reproduced"]


@pytest.mark.slow
def test_a_steps_clock_stops_while_a_reply_is_held(teams):
    steps = [{"wait": {"event": "task.completed", "within": "10s"}, "timeout": "10s"}]
    outcome = teams.run(
        scenario(teams, {"finishes": {}}, events=EVENTS, steps=steps, order=[{"agent": "a", "wait": 11}])
    )
    assert outcome.code == 0, outcome


@pytest.mark.slow
def test_a_steps_clock_stops_while_an_agent_gets_over_a_fault(teams):
    steps = [{"wait": {"event": "task.completed", "within": "10s"}}]
    faults = [{"do": "http", "status": 429, "retry_after": 10, "call": 1}]
    outcome = explore(teams, "retries", "--runs", 1, events=EVENTS, steps=steps, faults=faults)
    assert outcome.code == 0, outcome


def test_a_regression_test_has_none_of_the_time_limits_that_holding_would_break(teams):
    rules = [{"eventually": {"event": "task.completed", "within": "1ms"}}]
    expected = {"exit_code": 7, "metrics": {"duration_max_ms": 1}}
    found = explore(teams, "finishes", "--shrink", 0, events=EVENTS, rules=rules, expected=expected)
    regression = teams.path / found.json["exploration"]["t-finishes"]["regression"]
    assert list(teams.run(regression).broken) == ["exit_code"]


def test_a_replay_does_not_judge_a_time_limit_that_the_stored_run_kept(teams):
    rules = [{"eventually": {"event": "task.completed", "within": "1h"}}]
    ran = teams.run(scenario(teams, {"finishes": {}}, events=EVENTS, rules=rules))
    again = teams.scrimmage("replay", ran.dir(), "--json")
    assert again.code == 0, again
    assert "within" not in (again.dir() / "scenario.json").read_text()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_finding_survives_a_signal_during_shrinking(project, number):
    stuck_once = """
        marks = os.environ["MARKS"]
        if os.path.exists(f"{marks}/failed") and not os.path.exists(f"{marks}/stuck"):
            write(f"{marks}/stuck"), threading.Event().wait()
        ended = []
        in_threads(*(lambda a=a: (ask(a, "work"), ended.append(a)) for a in "ab"))
        if ended[0] == "b":
            write(f"{marks}/failed"), check(False, "b ended first")
    """
    team(project, "race", stuck_once)
    file = scenario(project, {"race": {"env": {"MARKS": str(project.path)}}})
    process = project.start("explore", file, "--json", "--out", "out", "-j", 1, preexec_fn=hear_ctrl_c)
    wait_until((project.path / "stuck").exists)
    process.send_signal(number)
    outcome = project.finish(process)
    told = outcome.json["exploration"]["t-race"]
    assert (outcome.code, list(outcome.broken), told["reproduced"]) == (130, ["exit_code"], None), outcome
    assert "overtook" in told["story"][0]
    assert json.loads((project.path / "out/summary.json").read_text()) == outcome.json
    assert "b ended first" in outcome.history().output(stream="stderr")
    assert list(project.run(project.path / told["regression"]).broken) == ["exit_code"]
