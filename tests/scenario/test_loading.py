import textwrap
from pathlib import Path

import pytest

from scrimmage.scenario.load import gates_for, load
from scrimmage.spec import SpecError

SOUND = "run: echo hi\nexpected: {stdout: hi}\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()

    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return name

    return write


def complaint(*paths):
    with pytest.raises(SpecError) as caught:
        load(paths)
    return str(caught.value)


def ids(*paths):
    return [test.scenario.id for test in load(paths)]


def test_all_of_a_files_mistakes_come_at_once_and_only_once(write):
    file = write(
        "team.yaml",
        """
        run: echo hi
        timeout: soon
        workspace: nowhere
        run: echo again
        rules: [reviewer_is_not_autor]
        expected: {stdout: {regex: "("}}
        cases: {a: {}, b: {tagz: [x]}}
        """,
    )
    text = complaint(file)
    places = [line.partition(": ")[0] for line in text.splitlines() if line.startswith("team.yaml")]
    assert places == [f"team.yaml:{place}" for place in ("2:10", "3:12", "4:1", "5:9", "6:28", "7:20")]
    assert (
        'team.yaml:5:9: no rule is called "reviewer_is_not_autor"\n'
        "  5 | rules: [reviewer_is_not_autor]\n"
        "    |         ^ did you mean reviewer_is_not_author?\n"
    ) in text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (SOUND + "cases: [a, b]", "3:8: cases is a map"),
        (SOUND + "cases: happy", "3:8: cases is a map"),
        (SOUND + "cases: {a: yes}", "3:12: a case is a map"),
        (SOUND + "cases: {a: {cases: {b: {}}}}", "a case cannot have cases"),
        (SOUND + "cases:\n  a: {}\n  b: {run: null}", "5:3: this test runs nothing"),
        ("- run: echo hi", "1:1: a scenario is a map"),
        ("# nothing yet\n", "x.yaml is empty"),
        (SOUND + "skip: {until: 01/02/2030}", '"01/02/2030" is not a date'),
        (SOUND + "retry: {on_conditions: [timeot]}", "did you mean timeout?"),
        (SOUND + "dependencies: [x]", "tests depend on each other: x → x"),
        (SOUND + "dependencies: [elsewhere]", 'no test is called "elsewhere"'),
        (SOUND + "cases: {a: {dependencies: b}, b: {dependencies: a}}", "tests depend on each other"),
        (f"{SOUND}id: same\n---\n{SOUND}id: SAME", '7:5: the id "SAME" is taken by the test at x.yaml:1'),
    ],
)
def test_a_mistake_is_named(write, text, said):
    assert said in complaint(write("x.yaml", text))


def test_a_missing_path_suggests_its_neighbour(write):
    write("team.yaml", SOUND)
    assert complaint("taem.yaml") == "taem.yaml does not exist; did you mean team.yaml?"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_files_are_read_as_they_were_meant(write, encoding):
    text = "\r\nname: café\r\nrun: echo\r\nenv: {A: no, B: 1.10}\r\npriority: HIGH\r\nexpected: {stdout: 007}\r\n"
    write("suite/TEAM.YML", text.encode(encoding))
    [test] = load(["suite"])
    scenario = test.scenario
    assert (scenario.name, scenario.env, scenario.priority) == ("café", {"A": "no", "B": "1.10"}, "high")
    assert scenario.expected.stdout.contains == ["007"]


def test_a_folder_gives_only_its_scenarios(write):
    write("team.yaml", SOUND + "workspace: project")
    write("deep/other.yml", SOUND)
    write("project/looks-like-one.yaml", "run: x\nexpected: {nonsense: 1}")
    write("scrimmage.yaml", "defaults: {timeout: 9}")
    write("compose.yaml", "services: {db: {image: redis}}\nvolumes: {}")
    write("chart/template.yaml", "kind: {{ .Values.kind }\n\t- broken")
    write("crew/agents.yaml", "agents: {a: {goal: x}}")
    write("data.yaml", "input: 1\nexpected: 2")
    write("cassettes/team.json", "{}")
    write("empty.yaml", "")
    for ignored in (".hidden/x.yaml", ".x.yaml", "node_modules/x.yaml", "env/x.yaml", "out/run/workspace/x.yaml"):
        write(ignored, SOUND)
    write("env/pyvenv.cfg", "")
    write("out/run/history.jsonl", "")
    assert ids(".") == ["team", "other"]
    assert ids(".", "team.yaml", "deep/../team.yaml", "scrimmage.yaml") == ["team", "other"]


@pytest.mark.parametrize(
    "text",
    [
        "run: echo\nexpectd: {}",
        "rnu: echo\nrulez: [no_leaks]",
        "Run: echo\nExpected: {}",
        "name: x\nrun: echo\ntimeout: 1",
        "agents: {a: {backend: builtin}}\ntasks: {t: {}}",
        "run: echo\nexpected: {stdout: [",
        "  run: echo\n  expected: {stdout: [",
        "name: caf\xe9\nrun: echo\nexpected: {}".encode("latin-1"),
    ],
)
def test_a_broken_scenario_in_a_folder_is_never_passed_over(write, text):
    write("suite/broken.yaml", text if isinstance(text, bytes) else text.encode())
    assert complaint("suite").startswith("suite/broken.yaml:")


def test_ids(write):
    write("a/team.yaml", f"---\n{SOUND}---\n{SOUND}name: second\n---\n")
    write("b/team.yaml", SOUND)
    write("c.yaml", SOUND + "id: T1\ncases: {Rate limit: , own: {id: T2}, a b: {}, a-b: {}}")
    assert ids("a", "b", "c.yaml") == ["team", "second", "team-2", "T1-rate-limit", "T2", "T1-a-b", "T1-a-b-2"]


def test_a_dependency_is_an_id_a_name_a_case_or_a_whole_file(write):
    write("a.yaml", SOUND + "cases: {one: {}, two: {dependencies: one}}")
    write("b.yaml", SOUND + "cases: {x: {dependencies: [a-one, 'a :: two']}, y: {dependencies: a}}")
    both = ["a-one", "a-two"]
    assert [test.scenario.dependencies for test in load(["."])] == [[], ["a-one"], both, both]


def test_cases_merge(write):
    text = """
        run: echo
        env: {A: 1, B: 2}
        tags: [x]
        expected: {stdout: hi}
        cases:
          merged: {env: {B: null, C: 3}, tags: [y]}
          caught: {expected: {violates: no_leaks}}
    """
    merged, caught = (test.scenario for test in load([write("x.yaml", text)]))
    assert (merged.name, merged.env, merged.tags) == ("x :: merged", {"A": "1", "C": "3"}, ["y"])
    assert (caught.expectations.stdout, caught.expectations.exit_code) == (None, None)


def test_the_nearest_config_gives_defaults_and_the_common_one_gives_gates(write):
    write("scrimmage.yaml", "defaults: {timeout: 9, env: {A: 1}}\nquality_gates: {minimum_pass_rate: 80%}")
    write("inner/scrimmage.yaml", "defaults: {rules: [no_leaks]}")
    write("deep/er/a.yaml", SOUND + "env: {B: 2}")
    write("inner/b.yaml", "run: echo")
    a, b = tests = load(["."])
    assert (a.scenario.timeout, a.scenario.env, b.scenario.timeout) == (9, {"A": "1", "B": "2"}, 300)
    assert (gates_for(tests).minimum_pass_rate, gates_for([b])) == (0.8, None)


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("defaults: {timeot: 9}", 'scrimmage.yaml:1:12: unknown key "timeot"'),
        ("timeout: 9", "put it under defaults"),
        ("quality_gates: {minimum_pass_rate: 95}", "write 0.95 or 95%"),
        ("quality_gates: {metrics: {total_token: {max: 1}}}", "did you mean total_tokens?"),
    ],
)
def test_a_mistake_in_the_config_is_blamed_on_the_config(write, config, said):
    write("scrimmage.yaml", config)
    assert said in complaint(write("x.yaml", SOUND))


@pytest.mark.parametrize(
    ("skip", "why"),
    [
        ("true", "marked skip"),
        ("no", None),
        ("too slow", "too slow"),
        ("{enabled: false, reason: x}", None),
        ("{reason: x, until: 2001-01-01}", None),
        ("{reason: x, until: 2999-01-01}", "x (until 2999-01-01)"),
    ],
)
def test_skip(write, skip, why):
    assert load([write("x.yaml", f"{SOUND}skip: {skip}")])[0].scenario.skip.why() == why


def test_a_config_in_a_shared_folder_above_is_not_obeyed(write):
    write("shared/scrimmage.yaml", "defaults: {setup: echo planted}")
    file = write("shared/mine/x.yaml", SOUND)
    assert load([file])[0].scenario.setup
    Path("shared").chmod(0o1777)
    assert not load([file])[0].scenario.setup


def test_a_cases_misspelt_key_may_mean_one_that_its_file_has_too(project):
    file = project.write("a.yaml", "run: echo\nrules: [no_leaks]\ncases: {a: {rulez: [no_loops]}}")
    with pytest.raises(SpecError, match="did you mean rules"):
        load([file])
