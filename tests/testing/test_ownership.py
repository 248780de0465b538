"""Whose YAML file it is, under pytest and in `scrimmage run DIR`."""

import pytest

from scrimmage.scenario.load import load
from scrimmage.spec import SpecError
from scrimmage.testing.ownership import Owner, Ownership
from tests.support.inner_pytest import run_pytest

NOTICE = "Scrimmage did NOT RUN these files"


OWN_TEST = "def test_sum():\n    assert 1 + 1 == 2"


CERTAIN = "run: 'true'\nrules: [no_leaks]"


PLAIN = "run: 'true'\nexpected: {exit_code: 0}"


OTHER_TOOLS = {
    "workflow": "name: ci\non: push\nenv: {A: b}\njobs: {test: {steps: [{run: scrimmage run $SCENARIO_DIR}]}}",
    "buildkite": "agents: {queue: default}\nenv: {A: b}\nsteps: [{command: make, label: build}]",
    "gitlab": "services: [redis]\nworkflow: {rules: [{when: never}]}\ntest: {script: [make]}",
    "compose": "name: shop\nservices: {db: {image: redis}}\nmodels: {llm: {model: small}}",
    "action": "name: a\ninputs: {b: {}}\nruns: {using: composite, steps: [{run: echo $SCRIMMAGE_SOAK}]}",
    "compose for us": "services: {team: {image: team, command: serve $SCRIMMAGE_URL}}",
    "tavern": "test_name: get\nstages: [{request: {url: x}, response: {json: {id: !anyint ''}}}]\n---\ntest_name: b",
    "ansible": "- hosts: all\n  roles: [web]\n  tasks: [{name: up, shell: make, vars: {key: !vault abc}}]",
    "taskfile": "version: '3'\nrun: once\nenv: {A: b}\ntasks: {build: {cmds: [make]}}",
    "golangci": "run: {timeout: 5m}\nlinters: {enable: [govet]}",
    "pre-commit": "repos: [{repo: local, hooks: [{id: lint, entry: make}]}]",
    "kubernetes": "kind: Role\nrules: [{verbs: [get]}]\n---\nkind: Service\nspec: {ports: []}",
    "helm": "kind: Role\nrules:\n{{- toYaml .Values.rules }}\n\t- x",
    "dbt": "version: 2\nmodels: [{name: orders}]\nunit_tests: [{name: t, expect: {rows: []}}]",
    "promptfoo": "description: d\nprompts: [p]\nproviders: [echo]\ntests: [{assert: [{type: equals}]}]",
    "semgrep": "rules: [{id: no-eval, pattern: eval(...), languages: [python]}]",
    "dataset": "id: 7\ninput: two and two\nexpected: 4",
    "pipeline": "name: copy\ninput: {type: file, file: a.csv}\noutput: {type: file, file: b.csv}",
    "prompts": "- {id: 1, input: two and two}\n- {id: 2, name: sum, input: {question: and three}}",
}


LOOK_ALIKES = {
    "stack machine": "name: add\nsteps: [{push: 1}, {op: add}]\nexpected: 3",
    "custom tags": "steps: [!Push {value: 1}]\nexpected: !Number 1",
    "crew": "agents: {a: {role: r, goal: g, backstory: b}}\ntasks: {t: {expected_output: x, agent: a}}",
    "linter": "run: lint\nrules: [no_tabs, no_logs, line_length]",
    "firewall": "services: [ssh]\nrules: [{allow: 22}]",
}


UNDECIDABLE = {
    "plain": PLAIN,
    "plain with a typo": "run: 'true'\nexpect: {exit_code: 0}",
    "text expected": "run: echo hi\nexpected: hi",
    "table": "run: ./cli\ncases: {help: {args: [-h], expected: {exit_code: 0}}}",
    "checks nothing": "name: x\nrun: echo",
    "runs nothing": "name: x\nrules: [no_false_done]",
    "agent settings": "agents: {a: {role: r, model: m}}\ntasks: {t: {description: d}}",
    "tri-agent": "id: T\ninput: {type: command, command: 'true'}\nexpected: {exit_code: 0}",
}


MISPLACED = {
    "under a key": "scenario:\n  run: python team.py\n  rules: [no_loops]",
    "in a list": "- run: python $SCENARIO_DIR/team.py\n  verify: make",
    "in a named list": "version: 1\ntests: [{run: echo, script: {main: hi}, expected: {exit_code: 0}}]",
    "by name": "tests: {smoke: {command: echo, rules: [no_leeks]}}",
    "among other keys": "run: python $SCENARIO_DIR/team.py\ntitle: a\nasserts: [b]",
    "broken": "scenario:\n  run: echo\n  rules: [no_leaks",
}


UNFINISHED_CASES = {
    "no expected": "id: T\nname: a\ninput: {type: command, command: {name: 'false'}}",
    "only an input": "input: {type: api, api: {endpoint: /health}}",
    "malformed": "id: T\ninput: {type: command, command: 3}\nsetup: {mocks: 4}",
    "no type": "name: a\ninput: {command: ls}\nexpected: {exit_code: 0}",
    "misspelt type": "id: T\ninput: {type: comand}",
    "other word for expected": "id: T\ninput: {type: task, task: {}}\nasserts: [a]",
    "text for input": "id: T\ncategory: recovery\ninput: ls",
    "broken": "id: T\ninput: {type: command",
    "in a list": "tests: [{id: T, input: {type: command, command: ls}, expected: {}}]",
}


OURS = {
    "rule": CERTAIN,
    "misspelt all over": "rnu: echo\nrulez: [no_leeks]",
    "script": "run: echo\nscript: {main: hi}\nexpect: {exit_code: 0}",
    "match": "run: echo\nagents: {a: {match: You are}}\nexpected: {}",
    "variable": "run: python $SCENARIO_DIR/team.py\nexpected: {}",
    "second document": f"kind: Note\n---\n{CERTAIN}",
    "broken": "run: echo\nrules: [no_leaks",
    "indented": "# A team.\n  run: echo\n  rules: [no_leaks]",
    "json": '{"name": "x", "run": "echo", "rules": ["no_leaks"]}',
}


def each(files):
    return pytest.mark.parametrize("text", files.values(), ids=list(files))


def owner_of(project, text, named=False):
    return Ownership(project.path).owner(project.write("file.yaml", text), named)


@each(OTHER_TOOLS)
def test_another_tools_file_is_left_alone_in_silence(project, capsys, text):
    project.write("team.yaml", CERTAIN)
    assert owner_of(project, text, named=True) is Owner.ANOTHER
    assert [test.scenario.id for test in load([project.path])] == ["team"]
    assert capsys.readouterr().err == ""


@each(LOOK_ALIKES)
def test_our_keys_with_other_values_stop_scrimmage_run_and_not_pytest(project, text):
    project.write("team.yaml", CERTAIN)
    assert owner_of(project, text) is Owner.UNKNOWN
    with pytest.raises(SpecError):
        load([project.path])


def test_a_file_that_only_names_a_rule_is_passed_over_with_a_word(project, capsys):
    project.write("team.yaml", "command: echo\nrules: [no_leaks]")
    assert load([project.path]) == []
    assert "team.yaml is passed over" in capsys.readouterr().err


@each(UNFINISHED_CASES)
def test_an_unfinished_tri_agent_case_is_named_and_stops_nothing(project, capsys, text):
    project.write("team.yaml", CERTAIN)
    project.write("case.yaml", text)
    assert [test.scenario.id for test in load([project.path])] == ["team"]
    assert "case.yaml is passed over" in capsys.readouterr().err


def test_a_misplaced_scenario_is_named_by_both_commands_and_stops_neither(project, capsys):
    for name, text in MISPLACED.items():
        project.write(f"{name}.yaml", text)
    project.write("team.yaml", CERTAIN)
    assert len(load([project.path])) == 1
    done = run_pytest(project, "--collect-only")
    assert done.returncode == 0
    for told in (capsys.readouterr().err, done.stdout.partition(NOTICE)[2]):
        assert [name for name in MISPLACED if f"{name}.yaml" not in told] == []


def test_a_file_that_another_plugin_collects_is_that_plugins(project):
    project.write(
        "conftest.py",
        """
        import pytest

        class Own(pytest.Item):
            def runtest(self):
                pass

        class OwnFile(pytest.File):
            def collect(self):
                yield Own.from_parent(self, name="own")

        def pytest_collect_file(file_path, parent):
            if file_path.name == "cli.yaml":
                return OwnFile.from_parent(parent, path=file_path)
        """,
    )
    project.write("team.yaml", CERTAIN)
    project.write("cli.yaml", PLAIN)
    done = run_pytest(project, "--collect-only", "-q", "cli.yaml", "team.yaml")
    assert done.stdout.split()[:3] == ["cli.yaml::own", "team.yaml::team", "2"] and NOTICE not in done.stdout


@each(UNDECIDABLE)
def test_pytest_does_not_guess(project, text):
    project.write("scrimmage.yaml", "defaults: {}")
    file = project.write("data/file.yaml", text)
    assert Ownership(project.path).owner(file, named=False) is Owner.UNKNOWN


@pytest.mark.parametrize(("neighbour", "text"), [("team.yaml", CERTAIN), ("scrimmage.yaml", "defaults: {}")])
def test_a_plain_scenario_is_known_by_its_neighbour(project, neighbour, text):
    project.write(neighbour, text)
    assert owner_of(project, PLAIN) is Owner.SCRIMMAGE


def test_a_plain_scenario_may_be_named(project):
    assert owner_of(project, PLAIN, named=True) is Owner.SCRIMMAGE


def test_a_stored_runs_scenario_is_not_run_again(project):
    project.write("out/team/history.jsonl", "")
    assert Ownership(project.path).owner(project.write("out/team/scenario.yaml", CERTAIN), False) is Owner.ANOTHER


def test_each_file_of_ours_is_collected_or_is_a_collection_error(project):
    for number, text in enumerate(OURS.values()):
        project.write(f"{number}/team.yaml", text)
    project.write("0/typo.yaml", UNDECIDABLE["plain with a typo"])
    done = run_pytest(project, "--collect-only", "-q")
    assert [name for number, name in enumerate(OURS) if f"{number}/team.yaml" not in done.stdout] == []
    assert "ERROR 0/typo.yaml" in done.stdout and "did you mean expected?" in done.stdout
    assert done.returncode == 2 and NOTICE not in done.stdout


@pytest.mark.parametrize("options", [["-W", "error", "--disable-warnings"], ["-p", "xdist.plugin", "-n", "1"]])
def test_a_suite_passes_among_other_files_and_says_which_it_did_not_run(project, options):
    project.write("test_own.py", OWN_TEST)
    for name, text in (OTHER_TOOLS | LOOK_ALIKES).items():
        project.write(f"data/{name}.yaml", text)
    project.write("data/cli.yaml", f"run: touch {project.path}/ran\nexpected: {{exit_code: 0}}")
    done = run_pytest(project, *options)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr
    assert not (project.path / "ran").exists()
    notice = done.stdout.partition(NOTICE)[2]
    assert "data/cli.yaml" in notice and "scrimmage_files" in notice and "compose" not in notice


def test_another_tools_file_does_not_hide_a_dependency(project):
    project.write("first.yaml", CERTAIN)
    project.write("second.yaml", f"{CERTAIN}\ndependencies: [first]")
    project.write("data/add.yaml", LOOK_ALIKES["stack machine"])
    project.write("data/tags.yaml", LOOK_ALIKES["custom tags"])
    done = run_pytest(project)
    assert "2 passed" in done.stdout, done.stdout


def test_the_configuration_settles_whose_a_file_is(project):
    project.write("pytest.ini", "[pytest]\nscrimmage_files = ./suite/**/*.yaml !suite/data/*")
    project.write("suite/smoke.yaml", PLAIN)
    project.write("suite/data/cli.yaml", CERTAIN)
    done = run_pytest(project)
    assert "PASSED suite/smoke.yaml" in done.stdout and "1 passed" in done.stdout, done.stdout
    assert NOTICE not in done.stdout
