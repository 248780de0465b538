"""A program runs as if in production, and only its trace is kept. `init --from` must get back to what happened."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from scrimmage.history.views import tool_calls
from tests.support import corpus, need

WEATHER = [{"call": "weather", "args": {"city": city}} for city in ("Oslo", "Rome")]
HOTELS = {"hotels": [{"name": "Grand ${HOME}", "price": 200}]}
PRODUCTION = {
    "run": ["python", "team.py"],
    "workspace": ".",
    "steps": [{"stdin": "Oslo and Rome, please"}],
    "agents": {"scout": {"match": "the scout"}, "writer": {"match": "the writer"}},
    "script": {
        "scout": [{"steps": [{"calls": WEATHER}, {"call": "hotels", "args": {"city": "Oslo"}}, "Oslo is cold."]}],
        "writer": [{"steps": [{"say": {"plan": "Museums first, then ruins."}}]}],
    },
    "outside": {
        "weather.test": [
            {"when": "Oslo", "json": {"now": {"degrees": -3.5, "sky": "Light snow"}, "unread": 1}},
            {"json": {"now": {"degrees": 21, "sky": "Clear"}}},
        ],
        "hotels.test": {"$file": "hotels.json"},
    },
    "expected": {"exit_code": "any"},
}


@pytest.fixture
def trace(project):
    shutil.copy(Path(__file__).with_name("trip_team.py"), project.path / "team.py")

    def produce(variables=(), **changes):
        file = project.write("trace.jsonl", "")
        project.write("hotels.json", json.dumps(HOTELS))
        env = {"TRACE_FILE": str(file), "TRIP_API_KEY": "a-key-of-production", **dict(variables)}
        outcome = project.run(json.dumps(PRODUCTION | {"env": env} | changes))
        assert outcome.code == 0, outcome
        for name in ("scenario.yaml", "hotels.json"):
            (project.path / name).unlink()
        return outcome.history()

    return produce


def draft(project, *arguments, flags=("--no-sandbox",)):
    return project.scrimmage("init", "--from", "trace.jsonl", *flags, "--", "python", "team.py", *arguments)


def written(project):
    return yaml.safe_load((project.path / "team.yaml").read_text())


def results(history):
    return [(use.event.agent, use.call.args, use.result and use.result.result) for use in tool_calls(history)]


def edit(project, old, new):
    program = project.path / "team.py"
    assert old in program.read_text()
    program.write_text(program.read_text().replace(old, new))


def test_a_sound_run_becomes_a_test_that_passes_and_can_fail(project, trace):
    need("bwrap")
    production = trace()
    drafted = draft(project, flags=())
    assert drafted.code == 0 and "made every recorded model call, and the test passes" in drafted.stdout, drafted
    assert "weather.test and hotels.test are worked out from tools' results" in drafted.stdout
    scenario = written(project)
    assert (scenario["steps"], scenario["env"]) == (PRODUCTION["steps"], {"TRIP_API_KEY": "dummy"})
    assert (scenario["strict"], scenario["isolation"]) == (True, "sandbox")
    assert len(list((project.path / ".scrimmage").glob("*/trial*"))) == 1

    again = project.run(project.path / "team.yaml")
    assert (again.code, again.test["warnings"]) == (0, []), again
    assert results(again.history()) == results(production)

    explored = project.scrimmage("explore", "team.yaml", "--faults", "--runs", "30", "--json")
    assert "exit_code" in explored.broken, explored  # Nothing catches a tool's error.

    edit(project, 'json.loads(work("writer", " ".join(notes), trip["span_id"]))["plan"]', "notes")
    assert {"stdout", "evidence"} <= project.run(project.path / "team.yaml").broken.keys()


def test_a_services_failure_comes_again_until_the_program_is_fixed(project, trace):
    trace(faults=[{"do": "http", "status": 503, "host": "weather.test", "when": "Rome"}])
    drafted = draft(project)
    assert drafted.code == 0 and "the test fails" in drafted.stdout, drafted
    assert "HTTP Error 503" in project.run(project.path / "team.yaml").broken["exit_code"]

    edit(project, "\n\nTOOLS = ", '\n\nweather = lambda city: "not known"\nTOOLS = ')
    edit(project, "json.loads(work(", "str(work(")
    edit(project, '))["plan"])', ")))")
    fixed = project.run(project.path / "team.yaml")
    assert fixed.code == 0, fixed


@pytest.mark.slow
def test_a_providers_refusal_becomes_a_fault(project, trace):
    trace(faults=[{"do": "http", "status": 429, "agent": "scout", "call": 2}])
    assert draft(project).code == 0
    [fault] = written(project)["faults"]
    assert (fault["agent"], fault["call"], fault["status"]) == ("scout", 2, 429)
    again = project.run(project.path / "team.yaml")
    assert [event.data["model"] for event in again.history().of("model.replied")][:3] == ["large", "small", "large"]


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        ({"say": '{"plan": "Mus', "stop": "length"}, "JSONDecodeError"),
        ({"say": "{}", "usage": {"input_tokens": 20_000}}, "too long"),
    ],
)
@pytest.mark.slow
def test_a_reply_that_ended_the_program_does_so_again(project, trace, step, complaint):
    trace(script=PRODUCTION["script"] | {"scout": ["Oslo is cold."], "writer": [{"steps": [step]}]})
    assert draft(project).code == 0
    assert written(project)["script"]["writer"][0]["steps"][0].keys() >= step.keys()
    assert complaint in project.run(project.path / "team.yaml").broken["exit_code"]


@pytest.mark.slow
def test_a_race_comes_out_as_it_did(project, trace):
    script = {"scout": [{"when": city, "steps": [f"{city} is fine."]} for city in ("Oslo", "Rome")]}
    order = [{"agent": "scout", "when": city} for city in ("Rome", "Oslo")]
    steps = [{"stdin": "see Oslo and see Rome"}]
    trace(run=["python", "team.py", "--together"], script=script, order=order, steps=steps)
    drafted = draft(project, "--together", flags=("--no-sandbox", "--stdin", "see Oslo and see Rome"))
    assert drafted.code == 0, drafted
    assert "see Rome" in str(written(project)["order"])
    assert "the days are swapped" in project.run(project.path / "team.yaml").broken["exit_code"]


@pytest.mark.slow
def test_a_program_that_has_changed_is_told_apart(project, trace):
    trace()
    edit(project, "You are the {name}.", "You are the {name} today.")
    edit(project, "} C, {", "} degrees; {")
    edit(project, 'json.loads(work("writer", " ".join(notes), trip["span_id"]))["plan"]', "notes")
    drafted = draft(project)
    assert drafted.code == 1, drafted
    for gap in ("never made 1 recorded model call, such as Writer's", "instructions of scout have", "weather returned"):
        assert gap in drafted.stdout
    assert "# - the program never made" in (project.path / "team.yaml").read_text()


@pytest.mark.slow
def test_another_error_than_the_traces_is_not_passed_off_as_it(project, trace):
    trace(script=PRODUCTION["script"] | {"scout": ["Oslo is cold."], "writer": ["not JSON"]})
    edit(project, "json.loads(work(", "int(work(")
    drafted = draft(project)
    assert drafted.code == 1 and "ended in another error than the trace" in drafted.stdout, drafted


@pytest.mark.slow
def test_many_calls_of_a_tool_are_worked_out_side_by_side(project, trace):
    cities = [f"town{number}" for number in range(61)]
    steps = [*({"call": "weather", "args": {"city": city}} for city in cities), "All cold."]
    outside = {"weather.test": {"when": {"regex": r"town(?P<n>\d+)"}, "json": {"now": {"degrees": "${n}", "sky": "-"}}}}
    edit(project, '.get("now", {})', '["now"]')
    production = trace(script=PRODUCTION["script"] | {"scout": [{"steps": steps}]}, outside=outside)
    drafted = draft(project)
    assert drafted.code == 0 and "returned" not in drafted.stdout, drafted
    assert results(project.run(project.path / "team.yaml").history()) == results(production)


def test_keys_stay_out_of_the_file_and_off_the_screen(project, trace):
    keys = {"access_token": "tok_4a1B2c3D4e5F6g7H8", "db": "postgres://app:Hunter2Hunter2@db/prod"}
    said = {"call": "hotels", "args": {"city": "Oslo"}}, f"Use {keys['access_token']}."
    edit(project, '"https://hotels.test/in/{city}"', "\"{os.environ['HOTELS']}\"")
    url = "https://hotels.test/T024BE7LD/x8Kq2LmN9pRs"
    script = PRODUCTION["script"] | {"scout": [{"steps": said}]}
    trace(script=script, outside={"hotels.test": {"json": keys}}, variables={"HOTELS": url})
    project.env["HOTELS"] = url
    drafted = draft(project, flags=("--no-sandbox", "--env", "HOTELS"))
    assert drafted.code == 0 and "a key or a password in the recording is left out" in drafted.stdout, drafted
    shown = drafted.stdout + (project.path / "team.yaml").read_text()
    assert [secret for secret in ("tok_4a1B", "Hunter2", "x8Kq2") if secret in shown] == []


@pytest.mark.slow
def test_ids_in_prompts_do_not_count_and_numbers_in_results_do(project, trace):
    edit(project, "You are the {name}.", "The {name}: the {name} {uuid4()}")
    edit(project, 'urlopen(f"https://hotels.test/in/{city}").read().decode()', '"250000 rooms"')
    trace()
    edit(project, "250000", "999999")
    drafted = draft(project)
    assert drafted.code == 0, drafted
    assert 'hotels returned "999999 rooms", where the recording has "250000 rooms"' in drafted.stdout


@pytest.mark.slow
def test_a_write_must_send_what_it_sent(project, trace):
    edit(project, 'urlopen(f"https://hotels.test/in/{city}")', 'urlopen("https://hotels.test/book", booking(city))')
    edit(
        project,
        "\n\nTOOLS = ",
        "\n\nbooking = lambda city: json.dumps({'nights': 2, 'n': time.time_ns()}).encode()\nTOOLS = ",
    )
    trace()
    assert draft(project).code == 0
    assert written(project)["outside"]["POST hotels.test/book"][0]["when"] == {"body": {"nights": 2}}
    edit(project, "'nights': 2", "'nights': 200")
    assert "evidence" in project.run(project.path / "team.yaml").broken


def test_another_program_gets_no_scenario(project, trace):
    trace()
    project.write("team.py", "raise SystemExit('no such trip')")
    refused = draft(project)
    assert refused.code == 2 and "none of the trace's 4 model calls" in refused.stderr, refused
    assert "no such trip" in refused.stderr and not (project.path / "team.yaml").exists()


@pytest.mark.slow
def test_what_the_trace_lacks_is_said_and_made_up(project, trace):
    trace()
    file = project.path / "trace.jsonl"
    spans = [json.loads(line) for line in file.read_text().splitlines()]
    [writers] = [span for span in spans if "the writer" in json.dumps(span)]
    file.write_text("\n".join(json.dumps(span) for span in spans if span is not writers))
    drafted = draft(project)
    assert "made 1 model call that the recording lacks" in drafted.stdout, drafted
    assert drafted.code == 1 and "stdout" not in written(project).get("expected", {})
    assert "the script has made-up replies for 1 model call" in drafted.stdout


def test_without_a_program_the_script_is_written_and_the_rest_is_asked_for(project):
    file = corpus("traces", "strands_evals", "openai_agents_openinference_live_spans.json")
    drafted = project.scrimmage("init", "--from", file)
    assert drafted.code == 0 and "add `run`" in drafted.stdout, drafted
    script = written(project)["script"]
    assert [len(rules[0]["steps"]) for rules in (script["coordinator"], script["math_specialist"])] == [2, 3]
    project.write("team.yaml", (project.path / "team.yaml").read_text() + "run: python team.py\n")
    assert project.scrimmage("validate", "team.yaml").code == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--from", "missing.json"], "cannot read missing.json"),
        (["--from", "tools.json"], "has no model call"),
        (["--from", "tools.json", "."], "name it alone"),
        (["--from", "tools.json", "--", "no-such-program"], "there is no program called"),
        (["--stdin", "hello"], "go with a command after --"),
    ],
)
def test_bad_input_is_refused_with_its_cause(project, arguments, cause):
    span = {"span_id": "a", "start_time": 1.7e9, "attributes": {"openinference.span.kind": "TOOL", "tool.name": "t"}}
    project.write("tools.json", json.dumps([span]))
    refused = project.scrimmage("init", *arguments)
    assert refused.code == 2 and cause in refused.stderr and not (project.path / "team.yaml").exists(), refused
