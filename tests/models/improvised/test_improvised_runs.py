import json

from scrimmage.history import History
from scrimmage.models.improvised.moves import moves_for
from scrimmage.models.improvised.reading import Reading
from scrimmage.models.improvised.writing import Occasion, speech_for
from scrimmage.sandbox.availability import sandbox_problem
from scrimmage.wire.limits import limits_of
from scrimmage.wire.protocols import read_prompt
from scrimmage.wire.routes import route_of
from tests.support import ROOT
from tests.wire.test_corpus import exchanges

TEAM = """
    import json, os, urllib.request

    schema = {"properties": {"note": {}}}
    tools = [{"type": "function", "function": {"name": name, "parameters": schema}} for name in "ab"]
    messages = [{"role": "user", "content": "Go."}]
    while messages[-1]["role"] != "assistant":
        body = json.dumps({"messages": messages, "tools": tools}).encode()
        reply = json.load(urllib.request.urlopen(os.environ["OPENAI_API_BASE"] + "/chat/completions", body))
        messages.append(reply["choices"][0]["message"])
        for call in messages[-1].get("tool_calls") or ():
            print("ran", call["function"]["name"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": "ok"})
"""
SCENARIO = """
    run: python "$SCENARIO_DIR/team.py"
    models: {allow_tools: ["*"]}
    expected: {exit_code: 0}
"""


def improvisations(folder):
    return [(event.data["site"], event.data["move"]) for event in History.load(folder).of("observed.improvisation")]


def test_the_first_seed_is_a_tour_and_a_replay_keeps_to_it(project):
    project.write("team.py", TEAM)
    outcome = project.run(SCENARIO, "--models", "improvise", "--out", "out")
    assert outcome.code == 0, outcome
    [folder] = [file.parent for file in (project.path / "out").rglob("history.jsonl")]
    assert [move for _, move in improvisations(folder)] == ["calls a", "calls b", "answers"]
    assert all(choice["by_seed"] for choice in History.load(folder).latest("run.finished").data["choices"])
    stored = json.loads((folder / "scenario.json").read_text())
    assert stored.get("isolation") == (None if sandbox_problem() else "sandbox")
    assert project.scrimmage("replay", folder, "--out", "again").code == 0
    [replayed] = [file.parent for file in (project.path / "again").rglob("history.jsonl")]
    assert improvisations(replayed) == improvisations(folder)


def test_a_rule_that_improvises_may_go_unused(project):
    project.write("team.py", TEAM)
    script = "script: {'*': [{when: Go, improvise: true}, {when: '*', improvise: true}]}"
    outcome = project.run(f"{SCENARIO}    {script}\n", "--strict")
    assert outcome.code == 0, outcome


def test_a_rosters_stand_ins_come_before_improvising(project):
    roster = (ROOT / "examples/roster/1-pair.yaml").read_text()
    outcome = project.run(f"{roster}\nscript: {{'*': [{{when: '*', improvise: true}}]}}\n")
    assert outcome.code == 0, outcome


def test_real_requests_get_moves_that_can_be_written():
    for exchange in exchanges():
        path = exchange["path"].partition("?")[0]
        reading = Reading(
            read_prompt(route_of(path).protocol, exchange["request"], path), limits_of(exchange["request"])
        )
        moves = moves_for(reading)
        assert moves, exchange["agent"]
        for move in moves.values():
            speech = speech_for(move, reading, Occasion("c", "c#1"))
            assert speech.text or speech.calls
