"""A run, retold as a script, gives the same team the same replies."""

from itertools import count

import pytest

from scrimmage.history.marks import mark_for, marks_in
from scrimmage.models.naming import name_of
from scrimmage.scenario.model import Scenario
from scrimmage.search.retold.scripting import scripted
from scrimmage.spec import dump, read, to_yaml
from tests.support.gateway import result_of, serving

BARE = read(Scenario, {"run": "team", "expected": {}})
TOOLS = [{"type": "function", "function": {"name": "look"}}]


def system(text):
    return {"role": "system", "content": text}


def model():
    """It never says the same thing twice."""
    numbers = count()

    def play(prompt):
        mark = mark_for(str(next(numbers)))
        if prompt.tools and prompt.messages[-1].role != "tool":
            return {"call": "look", "args": {"for": mark}}
        if "Action Input" in prompt.system:
            return f'Action: look\nAction Input: "{mark}"'
        return f"{mark} it is, after {sorted(marks_in(prompt.text))}."

    return play


def told(folder, *runs):
    """Each run is a team and its faults. Gives what the teams heard, and their script and agents as YAML."""
    heard = []
    histories = []
    play = model()
    for team, faults in runs:
        with serving(folder, plays={"*": play}, faults=faults, name_of=name_of) as gateway:
            heard.append(team(gateway, "2031-01-02"))
        histories.append(gateway.history)
    keys = dump(scripted(BARE, histories))
    assert keys["script"].pop("*") == [{"improvise": True}]
    return heard, to_yaml(keys["script"]), to_yaml(keys["agents"])


def side_by_side(gateway, day, topics=("cats", "dogs")):
    """Two conversations of one agent, which differ only in the system prompt and lose the ids of their calls."""
    talks = {topic: [system(f"You are the researcher. Today is {day}. Study {topic}."), "Go."] for topic in topics}
    calls = {topic: gateway.chat(*talk, tools=TOOLS) for topic, talk in talks.items()}
    heard = {}
    for topic, reply in calls.items():
        reply["tool_calls"][0]["id"] = "x"
        answer = gateway.say(*talks[topic], reply, *result_of(reply), tools=TOOLS)
        heard[topic] = reply["tool_calls"][0]["function"], answer
    return heard


def react(gateway, day):
    talk = [system("You are the clerk. Write Action Input."), f"On {day}, file it."]
    for _ in range(3):
        talk += [gateway.chat(*talk), "Observation: done"]
    return talk[2:]


def scratchpad(gateway, day):
    pad = ""
    for _ in range(3):
        pad += gateway.say(system("You are the clerk. Write Action Input."), f"File it.\n{pad}") + "\nObservation: ok\n"
    return pad


def no_history(gateway, day):
    said = []
    for role in ("Bull", "Bear", "Bull", "Bear"):
        said.append(gateway.say(f"You are a {role} Analyst. It is {day}. So far: {said}"))
    return said


def short_window(gateway, day):
    talk = []
    for turn in range(4):
        talk += [f"Turn {turn}", gateway.chat(system("You are the host."), *talk[-1:], f"Turn {turn}")]
    return talk


def same_again(gateway, day):
    return [gateway.say(system("You are the judge."), "Well?") for _ in range(3)]


def fork(gateway, day):
    talk = [system("You are the scout."), "Look."]
    reply = gateway.chat(*talk, tools=TOOLS)
    return [gateway.say(*talk, reply, *result_of(reply, found), tools=TOOLS) for found in ("gold", "gold and lead")]


@pytest.mark.parametrize("team", [side_by_side, react, scratchpad, no_history, short_window, same_again, fork])
def test_the_script_gives_the_same_replies_on_another_day(tmp_path, team):
    [heard], script, agents = told(tmp_path, (team, []))
    with serving(tmp_path, script, agents) as gateway:
        assert team(gateway, "2032-03-04") == heard, script
    assert "2031" not in script + agents


def test_conversations_may_come_in_another_order(tmp_path):
    [heard], script, agents = told(tmp_path, (side_by_side, []))
    with serving(tmp_path, script, agents) as gateway:
        assert side_by_side(gateway, "2031-01-02", ("dogs", "cats")) == heard


def test_what_a_fault_kept_from_the_team_comes_from_the_run_without_it(tmp_path):
    def team(gateway, day):
        notes = [gateway.chat(system("You are the researcher."), f"Study {topic}.") for topic in ("cats", "dogs")]
        notes = [note.get("content") for note in notes]
        return [*notes, gateway.say(system("You are the writer."), f"Write up {notes}")]

    faults = [{"do": "decline", "agent": "researcher", "call": 1}]
    (faulted, plain), script, agents = told(tmp_path, (team, faults), (team, []))
    with serving(tmp_path, script, agents, faults=faults) as gateway:
        assert team(gateway, "") == faulted
    with serving(tmp_path, script, agents) as gateway:
        assert team(gateway, "") == [plain[0], faulted[1], plain[2]]  # The writer passes on what was lost.


def test_a_reply_is_no_template(tmp_path):
    step = {"say": "echo ${HOME}", "call": "look", "args": {"a": {"$file": "x"}}}
    with serving(tmp_path, plays={"*": lambda prompt: step | {"args": '{"a": {"$file": "x"}}'}}) as gateway:
        gateway.chat("Go.", tools=TOOLS)
    script = dump(scripted(BARE, [gateway.history]).script)
    with serving(tmp_path, to_yaml(script), variables={"HOME": "/home"}) as gateway:
        assert gateway.say("Go.", tools=TOOLS) == step["say"]
    assert gateway.data("tool.called")[0]["args"] == step["args"]


def test_a_further_request_gets_past_the_script(tmp_path):
    _, script, agents = told(tmp_path, (same_again, []))
    with serving(tmp_path, f"{script}'*': [further]", agents) as gateway:
        same_again(gateway, "")
        assert same_again(gateway, "") == ["further"] * 3
