"""`explore` reorders and spoils outside calls, and what it finds stays found."""

import shutil

import pytest

from tests.support import EXAMPLES
from tests.support.outside import stored_bytes
from tests.support.world import World

RACE = """
    import threading, urllib.request

    def do(*jobs):
        for job in jobs:
            urllib.request.urlopen(f"https://ci.test/{job}")

    # With its first call, deploy always arrives after build.
    tools = [threading.Thread(target=do, args=jobs) for jobs in (["build"], ["plan", "deploy"])]
    for tool in tools:
        tool.start()
    for tool in tools:
        tool.join()
"""
CI = """
    built = []

    def answer(call):
        if call.path == "/build":
            built.append(1)
        return {"status": 409 if call.path == "/deploy" and not built else 200}
"""


def shop(call):
    return (201, [], {"id": "ch_2"}) if call.host == "pay.test" else {"results": []}


@pytest.mark.slow
def test_the_example_is_recorded_once_passes_offline_and_is_found_to_pay_twice(project):
    shutil.copytree(EXAMPLES / "outside", project.path, dirs_exist_ok=True)
    assert project.run(project.path / "shop.yaml", "--strict", network=False).code == 0
    shutil.rmtree(project.path / "cassettes")
    with World(project.tmp, shop) as world:
        recorded = project.run(
            project.path / "shop.yaml", "--record-outside", "--id", "shop-retries-blindly", env=world.env
        )
    assert recorded.code == 0, recorded
    assert b"ch_2" in stored_bytes(project.path / "cassettes")
    (project.path / "warehouse.py").unlink()

    explored = project.scrimmage("explore", "shop.yaml", "--faults", "--json", network=False)
    assert [test["status"] for test in explored.tests.values()] == ["FAIL", "PASS"], explored
    found, sound = explored.json["exploration"].values()
    assert found["story"] == [
        "buyer's POST pay.test/charges had its effect, and its reply was lost",
        "then at_most_once failed: http.requested happened twice, by buyer",
    ]
    assert found["reproduced"]
    assert sound["faults"] == {"tried": 25, "of": 25}

    history = explored.history("sends an idempotency key")
    calls = history.of("http.requested", "mcp.called")
    causes = [(call.agent, history.at(call.get("cause")).get("tool")) for call in calls]
    assert causes == [("scout", "search"), ("scout", "stock"), ("buyer", "pay")]

    regression = project.path / found["regression"]
    assert list(project.run(regression, network=False).broken) == ["at_most_once"]
    team = project.path / "team.py"
    team.write_text(team.read_text().replace('os.environ.get("IDEMPOTENT")', "True"))
    assert project.run(regression, network=False).code == 0


def test_a_race_between_two_tools_is_found_pinned_and_replayed(project):
    project.write("team.py", RACE)
    project.write("ci.py", CI)
    project.write(
        "race.yaml",
        """
        run: python -S "$SCENARIO_DIR/team.py"
        outside: {ci.test: {python: "ci.py:answer"}}
        rules: [{never: {event: {type: http.replied, data: {status: 409}}}}]
        """,
    )
    explored = project.scrimmage("explore", "race.yaml", "--json", network=False)
    [found] = explored.json["exploration"].values()
    assert "the team's GET ci.test/deploy" in " ".join(found["story"]), explored
    assert found["reproduced"]
    pinned = project.run(project.path / found["regression"], "--repeat", "2", network=False)
    assert [run["status"] for run in pinned.test["runs"]] == ["FAIL"] * 2
    assert list(pinned.broken) == ["never"]
    replayed = project.scrimmage("replay", pinned.dir(), network=False)
    assert replayed.code == 1 and "diverged" not in replayed.stdout, replayed
