"""What `explore` does with failures: tells them apart, names only their causes, and runs them first the next time."""

import pytest
import yaml

from scrimmage.history import History
from tests.support import ROOT
from tests.support.races import scenario, team

UNHURRIED = ("--max-hold", "20s")
CROWD = """
    lines = []
    lock = threading.Lock()
    def append(agent, turns):
        think(agent, turns)
        with lock if FIXED else threading.Lock():
            seen = list(lines)
            ask(agent, f"write the line of {agent}")
            lines[:] = [*seen, agent]
    extra = [lambda: think("newcomer", 3)] if os.environ.get("CHANGE") else []
    others = [lambda n=n: think(f"other-{n}", 5 + n * len(extra)) for n in range(4)]
    in_threads(lambda: append("a", 1), lambda: append("b", 4), *others, *extra)
    check(len(lines) == 2, "a line was lost")
"""
TWO_BUGS = """
    import json
    def parse(agent):
        try:
            ask(agent, "read")
        except ModelError as error:
            json.loads(f"{agent} got {error}")
    def look_up():
        try:
            ask("clerk", "look up")
        except ModelError:
            {}["nothing"]
    for number in range(2):
        parse(f"reader-{number}")
    look_up()
"""
# The first run with a fault keeps the lock until another has run into it.
JEALOUS = """
    import fcntl, time
    met = os.environ["SCENARIO_DIR"] + "/met"
    def take_the_lock():
        try:
            fcntl.flock(os.open(met + ".lock", os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            write(met), check(False, "the lock is taken")
    try:
        ask("a", "work")
    except ModelError:
        take_the_lock()
        while not os.path.exists(met):
            time.sleep(0.1)
"""


def explore(project, *flags):
    outcome = project.scrimmage("explore", scenario(project, {"t": {}}), "--json", *UNHURRIED, *flags)
    return outcome, outcome.json["exploration"]["t-t"]


@pytest.fixture(scope="module")
def crowd(shared):
    team(shared, "t", CROWD)
    return explore(shared, "--out", "first", "--save", "found")[1]


def test_the_story_of_a_crowd_names_no_bystander(crowd):
    assert crowd["story"][:-1] == [
        'b\'s reply 4 (to "think 4") overtook a\'s reply 2 (to "write the line of a"), '
        'so that b asked "write the line of b" meanwhile'
    ]
    assert (crowd["minimal"], crowd["reproduced"]) == (True, True)


def test_a_fault_that_only_made_a_reply_late_is_no_part_of_the_story(project):
    late = """
        import contextlib
        ended = []
        def work(agent, turns):
            for turn in range(turns):
                with contextlib.suppress(ModelError):
                    ask(agent, f"step {turn}")
                    continue
                ask(agent, f"step {turn}")
            ended.append(agent)
        in_threads(lambda: work("a", 1), lambda: work("b", 4))
        check(ended[0] == "a", "b ended first")
    """
    team(project, "t", late)
    outcome, told = explore(project, "--fault-kind", "malformed", "-j", 1, "--out", "out")
    assert History.load(project.path / f"out/t-t.run-{told['first_failure']}").of("fault.injected"), outcome
    assert told["story"][:-1] == ['b\'s reply 4 (to "step 3") overtook a\'s reply 1 (to "step 0")']


def test_its_regression_test_leaves_the_bystanders_free_to_change(shared, crowd):
    file = shared.path / crowd["regression"]
    assert {turn["agent"] for turn in yaml.safe_load(file.read_text())["order"]["turns"]} == {"a", "b"}
    changed = shared.run(
        shared.write("found/changed.yaml", file.read_text().replace("PYTHONPATH:", "CHANGE: y, PYTHONPATH:"))
    )
    assert ("a line was lost" in changed.broken["exit_code"], changed.test["warnings"]) == (True, []), changed


def test_a_stored_failure_is_run_first(shared, crowd):
    outcome, told = explore(shared, "--out", "second", "--save", "found", "--runs", 1)
    assert (outcome.code, told["first_failure"], told["runs"], told["story"]) == (1, 0, 0, crowd["story"]), outcome
    assert told["regression"] == crowd["regression"]


def test_a_stored_failure_needs_its_faults_to_be_asked_for_and_passes_once_it_is_fixed(project):
    team(project, "t", "ask('a', 'work')")
    assert explore(project, "--faults", "-j", 1)[1]["first_failure"] == 2
    assert explore(project, "--runs", 1)[0].code == 0
    assert explore(project, "--faults", "--runs", 1)[1]["first_failure"] == 0
    team(project, "t", "import contextlib\nwith contextlib.suppress(ModelError): ask('a', 'work')")
    outcome, told = explore(project, "--faults", "--runs", 1)
    assert (outcome.code, len(outcome.test["runs"])) == (0, 1)
    assert "1 stored failure went first, and did not happen again." in told["covered"]


def test_going_on_gives_one_entry_for_each_distinct_failure(project):
    team(project, "t", TWO_BUGS)
    outcome, told = explore(project, "--fault-kind", "malformed", "--keep-going")
    runs = {"KeyError" in finding["message"]: finding["runs"] for finding in told["findings"]}
    assert (outcome.code, runs, told["exhausted"]) == (1, {True: 1, False: 2}, True), outcome
    assert len(outcome.test["failures"]) == 2
    for finding in told["findings"]:
        assert project.run(project.path / finding["regression"]).broken["exit_code"] == finding["message"]


def test_a_run_starts_while_another_sleeps_and_is_not_blamed_for_meeting_it(project):
    team(project, "t", JEALOUS)
    outcome, told = explore(project, "--fault-kind", "http", "--max-hold", "50ms")
    assert (outcome.code, told["faults"]) == (0, {"tried": 2, "of": 2}), outcome
    assert "beside another run" in outcome.test["warnings"][0]
    assert {run["status"] for run in outcome.test["runs"]} == {"PASS"}


def test_nor_does_such_a_meeting_pass_for_failing_loudly(project):
    team(project, "t", JEALOUS)
    outcome, told = explore(project, "--fault-kind", "http", "--max-hold", "50ms", "--may-fail-loudly")
    assert [(cell["recovered"] > 0, cell["failed_loudly"]) for cell in told["fault_table"]] == [(True, 0)] * 2, outcome
    assert "beside another run" in outcome.test["warnings"][0]


TEAMS = ROOT / "bench" / "teams"
TRUTHS = yaml.safe_load((TEAMS / "truth.yaml").read_text())


@pytest.mark.slow
@pytest.mark.parametrize("name", TRUTHS)
def test_the_bug_of_a_larger_team_is_found_and_told_truly_and_its_twin_passes(project, name):
    truth = TRUTHS[name]
    outcome = project.scrimmage("explore", TEAMS / "teams.yaml", "-k", name, "--json", *UNHURRIED, *truth["flags"])
    assert [test["status"] for test in outcome.tests.values()] == ["FAIL", "PASS"], outcome
    [finding] = outcome.json["exploration"][f"teams-{name}-bug"]["findings"]
    assert (len(finding["story"]) - 1, finding["reproduced"]) == (truth["lines"], True)
    assert finding["shrink_runs"] <= 25
