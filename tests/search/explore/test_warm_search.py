"""`explore --warm` reports only what also happens cold."""

from tests.support.warm import Runs, Team

PROGRAM = """
    import json, os, threading, time, urllib.request
    began = time.time()
    import clock
    ended = []
    def work(agent):
        body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "work"}]}).encode()
        urllib.request.urlopen(f"{os.environ['SCRIMMAGE_URL']}/a/{agent}/v1/chat/completions", body).read()
        ended.append(agent)
    threads = [threading.Thread(target=work, args=[agent]) for agent in "ab"]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
"""


def explore(project, check):
    team = Team(project)
    team.install(clock="import time\nIMPORTED_AT = time.time()")
    file = team.write(f"{PROGRAM}    assert {check}\n", script={"*": "fine"}, warm=False)
    return Runs(project.scrimmage("explore", file, "--warm", "--json", "--max-hold", "20s", env=team.env))


def test_a_race_is_found_and_shrunk_warm_and_confirmed_cold(project):
    runs = explore(project, "ended == ['a', 'b']")
    [told] = runs.outcome.json["exploration"].values()
    assert (runs.outcome.code, told["reproduced"], runs.warm[1], runs.warm[-1]) == (1, True, True, False), runs
    assert "warm" not in (project.path / told["regression"]).read_text().replace(str(project.path), "")


def test_a_failure_that_only_a_warm_start_brings_about_is_no_finding(project):
    runs = explore(project, "began <= clock.IMPORTED_AT")
    [told] = runs.outcome.json["exploration"].values()
    assert (runs.outcome.code, told["exhausted"], told["orders"], any(runs.warm)) == (0, True, 2, False), runs
    [warning] = runs.warnings
    assert "from a warm start, and not when it was run again cold" in warning
