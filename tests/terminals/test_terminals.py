"""Recordings, `scrimmage play` and --tmux."""

import json
import shlex
import subprocess

import psutil
import pytest

from tests.support import Project, need, wait_until

SECRET = "s3cret-value-of-the-user"
LONG_REPLY = "word " * 400 + "end"
TEAM = r"""
agents:
  builder: {backend: builtin}
  reviewer: {backend: builtin}
tasks: {page: {}}
pass_env: [MY_TOKEN]
script:
  builder:
    - steps:
        - {call: claim_task, args: {task_id: page}}
        - {call: shell, args: {command: 'printf "\033]0;title\007 $MY_TOKEN"'}}
        - {call: shell, args: {command: "seq -f \"line %g of the tool's result\" 200"}}
        - {say: LONG_REPLY, call: submit_task, args: {task_id: page, summary: written}}
        - All built.
rules: [tasks_completed]
cases:
  recorded: {terminals: true}
  plain: {}
""".replace("LONG_REPLY", LONG_REPLY)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("terminals"))
    yield project, project.run(TEAM, env={"MY_TOKEN": SECRET})
    project.close()


def test_each_agent_has_a_valid_asciicast_and_only_when_asked(recorded):
    _, done = recorded
    assert not list(done.dir("plain").rglob("*.cast"))
    files = sorted(done.dir("recorded").rglob("*.cast"))
    assert [file.name for file in files] == ["builder.cast", "reviewer.cast"]
    for file in files:
        header, *frames = map(json.loads, file.read_text().splitlines())
        assert (header["version"], header["title"]) == (2, file.stem) and header["width"] > 0 < header["height"]
        assert {kind for _, kind, _ in frames} == {"o"}
        assert [frame[0] for frame in frames] == sorted(frame[0] for frame in frames)


def test_a_recording_holds_no_secret_and_none_of_the_teams_escapes(recorded):
    text = (recorded[1].dir("recorded") / "terminals/builder.cast").read_text()
    assert "[redacted MY_TOKEN]" in text and SECRET not in text
    assert "\\u001b]" not in text and "x1b]0;title" in text


def test_a_drawn_view_is_uncut_and_says_what_it_is(recorded):
    project, done = recorded
    played = project.scrimmage("play", done.dir("recorded"), "--agent", "builder")
    assert played.stdout.startswith("— builder: drawn from events, not a terminal\n")
    assert played.stderr == "— builder: drawn from events, not a terminal\n"
    assert all(f"line {n} of the tool's result\n" in played.stdout for n in range(1, 201))
    assert f"{LONG_REPLY}\n" in played.stdout


def test_play_interleaves_the_agents_in_order(recorded):
    project, done = recorded
    shown = project.scrimmage("play", done.dir("recorded")).stdout
    lines = [
        "builder  │ ● claim_task task_id: page",
        "builder  │ ◆ task.submitted",
        "reviewer │ ◆ review.approved page",
    ]
    places = [shown.index(line) for line in lines]
    assert places == sorted(places) and "\x1b" not in shown
    alone = project.scrimmage("play", done.dir("recorded"), "--agent", "builder").stdout
    assert "\nAll built.\n" in alone and "review_task" not in alone


def test_play_says_what_is_wrong(recorded):
    project, done = recorded
    assert "add `terminals: true`" in project.scrimmage("play", done.dir("plain")).stderr
    assert "did you mean builder?" in project.scrimmage("play", done.dir("recorded"), "--agent", "bilder").stderr


@pytest.mark.parametrize(
    ("cast", "code", "shown"),
    [
        ('\ufeff{"version": 2}\r\n\r\n[0, "o", "a\\u001b[2Jb\\r\\n"]\r\n[1, "o", "tor', 0, "x │ a\\x1b[2Jb\n"),
        ('{"version": 3}\n', 2, "is asciicast version 3"),
        ('{"version": 2}\nnonsense\n', 2, "x.cast:2: this is not a line of an asciicast file"),
    ],
)
def test_play_takes_a_strangers_file_with_care(project, cast, code, shown):
    project.write("run/history.jsonl", "")
    project.write("run/terminals/x.cast", cast.encode())
    done = project.scrimmage("play", "run")
    assert done.code == code and shown in done.stdout + done.stderr


def test_tmux_shows_a_pane_for_each_agent_and_is_gone_afterwards(project):
    need("tmux")
    go = project.path / "go"
    scenario = """
        agents:
          builder: {backend: command, run: 'echo at work; until [ -e "$SCENARIO_DIR/go" ]; do sleep 0.1; done'}
          reviewer: {backend: builtin}
        board: {kickoff: "@builder begin"}
        rules: [messages_delivered]
    """
    run = project.start("run", project.write("team.yaml", scenario), "--tmux", "--json")
    tmux = shlex.split(next(line for line in run.stderr if "tmux -S" in line).partition(": ")[2])[:-1]

    def ask(*command):
        return subprocess.run([*tmux, "-N", *command], capture_output=True, text=True, env=project.env).stdout

    try:
        listed = ask("list-panes", "-a", "-F", "#{@agent}: #{@caption}=#{pane_id}")
        panes = dict(line.split("=") for line in listed.splitlines())
        drawn = [f"{name}: drawn from events, not a terminal" for name in ("builder", "reviewer")]
        assert list(panes) == [*drawn, "builder: its terminal"]
        terminal = panes["builder: its terminal"]
        assert ask("display", "-p", "-t", terminal, "#{pane_width}x#{pane_height}") == "80x24\n"
        wait_until(lambda: "at work" in ask("capture-pane", "-p", "-t", terminal), "the builder's output")
        wait_until(lambda: "begin" in ask("capture-pane", "-p", "-t", panes[drawn[0]]), "the builder's mail")
        server = psutil.Process(int(ask("display", "-p", "#{pid}")))
        family = [server, *server.children()]
    finally:
        go.touch()
    done = project.finish(run)
    assert done.code == 0, done
    assert not any(process.is_running() for process in family)
    assert not list(done.dir().rglob("*.cast")) and not list(project.tmp.iterdir())


def test_tmux_that_is_missing_is_a_clear_error(project):
    scenario = "agents: {builder: {backend: builtin}}\ntasks: {a: {}}\nrules: [tasks_completed]"
    done = project.run(scenario, "--tmux", env={"PATH": str(project.path)})
    assert done.code != 0 and "tmux" in done.stdout + done.stderr and "Traceback" not in done.stderr
    assert "tmux is not on PATH" in done.broken["setup"]
