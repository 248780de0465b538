"""What `run`, services and command agents really show, and that being recorded changes no verdict."""

import json
import os
import termios

import pytest

from scrimmage.history.secrets import Secrets
from scrimmage.sandbox.availability import sandbox_problem
from scrimmage.sandbox.pseudo_terminal import Window
from scrimmage.sandbox.split_secrets import mended
from tests.support import Project
from tests.support.warm import Runs, Team

SECRET = "s3cret-value-of-the-user"
PROBE = """
    import os, sys
    size = "x".join(map(str, os.get_terminal_size(1))) if os.isatty(1) else None
    print(os.isatty(0), os.isatty(1), os.isatty(2), size, os.environ.get("TERM"))
"""
ON_A_TERMINAL = "False True True 80x24 xterm-256color"
CASES = r"""
terminals: true
expected: {}
pass_env: [MY_TOKEN]
env: {PROBE: "python ${SCENARIO_DIR}/probe.py"}
cases:
  echo: {run: echo hello, expected: {stdout: hello}}
  probe: {run: $PROBE}
  unrecorded: {run: $PROBE, terminals: false}
  pipes: {run: $PROBE, terminals: pipes}
  sized: {run: $PROBE, env: {COLUMNS: 132, LINES: 50}}
  apart:
    run: printf 'one\ntwo\r\nbar\r'; printf 'bad\n' >&2; printf 'worse\n' >/dev/stderr
  spinner:
    run: printf 'working\r\033[2K\033[32mDONE\033[0m\n'
    events: [{stdout: {^DONE$: note}}]
    expected: {stdout: {exact: DONE}, events: [{type: note}]}
  typed:
    run: printf 'Name? '; touch asked; read name; echo "hello $name"; cat; echo over
    steps: [{run: "until [ -e asked ]; do sleep 0.01; done"}, {stdin: Ada}]
    expected: {stdout: {exact: "Name? hello Ada\nover"}}
  prompts:
    run: read a || echo no stdin; read a <&2 || echo no stderr; (read a </dev/tty) || echo no tty; echo $PAGER
    expected: {stdout: {exact: "no stdin\nno stderr\nno tty\ncat"}}
  secret:
    run: |
      printf 's3cret-\033[1mvalue\033[0m-of-the-user\n'; printf '\033]8;;http://x/%s\033\\link\n' "$MY_TOKEN"
  large:
    run: seq -f '%g 日本語' 20000
  restart:
    services:
      api: {run: '$PROBE; printf "\033[?1049h\033[31mup\n"; exec sleep 600', ready: {log: {regex: ^up$}}}
    steps: [{restart: api}, {run: $PROBE}]
  command:
    agents: {ann: {backend: command, run: '$PROBE; wc -l'}}
    board: {kickoff: "@ann begin"}
  nothing: {steps: [{run: "true"}]}
  leak: {run: "sleep 600 &", rules: [no_leaks]}
  differs: {run: "[ -t 1 ] || echo piped", expected: {stdout: piped}}
"""


def cast(folder, name="main"):
    header, *frames = map(json.loads, (folder / f"terminals/{name}.cast").read_text().splitlines())
    return header, "".join(text for _, _, text in frames)


@pytest.fixture(scope="module")
def project_of_cases(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("programs"))
    project.write("probe.py", PROBE)
    yield project
    project.close()


@pytest.fixture(scope="module")
def done(project_of_cases):
    return project_of_cases.run(CASES, env={"MY_TOKEN": SECRET})


def test_only_what_would_fail_unrecorded_or_asks_for_a_pipe_fails(done):
    failed = {case: test["failures"][0] for case, test in done.tests.items() if test["status"] != "PASS"}
    checks = {case: failure["check"] for case, failure in failed.items()}
    assert checks == {"leak": "no_leaks", "secret": "no_secrets", "differs": "stdout"}
    assert "main wrote to a terminal" in failed["differs"]["message"]


def test_the_program_is_recorded_and_played(project_of_cases, done):
    header, shown = cast(done.dir("echo"))
    assert (header["source"], header["width"], header["height"], shown) == ("terminal", 80, 24, "hello\r\n")
    played = project_of_cases.scrimmage("play", done.dir("echo"))
    assert (played.stdout, played.stderr) == ("main │ hello\n", "— main: its terminal\n")
    assert not done.tests["echo"]["warnings"]


def test_it_has_a_terminal_only_when_it_is_recorded(done):
    assert done.history("probe").output() == f"{ON_A_TERMINAL}\n"
    assert done.history("unrecorded").output() == "False False False None None\n"
    assert not (done.dir("unrecorded") / "terminals").exists()


def test_with_pipes_it_is_recorded_and_finds_no_terminal(done):
    header, shown = cast(done.dir("pipes"))
    assert (header["source"], shown) == ("pipes", "False False False None None\r\n")


def test_columns_and_lines_give_the_size(done):
    header, shown = cast(done.dir("sized"))
    assert (header["width"], header["height"]) == (132, 50) and "132x50" in shown
    assert Window.of({"COLUMNS": "wide", "LINES": "0"}) == Window()
    assert Window.of({"COLUMNS": "9" * 5000}).columns == 1000


def test_the_logs_are_apart_and_as_the_program_wrote_them(done):
    history = done.history("apart")
    assert (history.output(), history.output(stream="stderr")) == ("one\ntwo\r\nbar\r", "bad\nworse\n")
    assert all(text in cast(done.dir("apart"))[1] for text in ("one\r\n", "bad\r\n"))


def test_stdin_is_shown_as_if_typed(done):
    assert cast(done.dir("typed"))[1] == "Name? Ada\r\nhello Ada\r\nover\r\n"


def test_a_secret_is_redacted_among_colours_and_inside_a_link(done):
    shown = cast(done.dir("secret"))[1]
    assert shown.count("[redacted MY_TOKEN]") == 2
    assert "of-the-user" not in shown + done.history("secret").output()


@pytest.mark.parametrize("size", range(1, 12))
def test_a_secret_is_mended_wherever_the_chunks_end(size):
    secrets = Secrets({"KEY": "abc\ndef\nghi"})
    stream = b"a\x1b[1mab\x1b[32mc\r\nde\x1b(Bf\r\nghi\x1b[0m\r\nabc\r\n\r"
    passed = []
    held = b""
    for start in range(0, len(stream), size):
        ready, held = mended(held + stream[start : start + size], secrets)
        assert not ready.endswith((b"\r", b"\x1b", b"["))
        passed.append(ready)
    passed.append(mended(held, secrets, is_last=True)[0])
    assert b"".join(passed) == b"a\x1b[1mabc\ndef\nghi\x1b[32m\x1b(B\x1b[0m\r\nabc\r\n\r"


def test_large_output_is_whole_with_no_character_torn(done):
    written = "".join(f"{n} 日本語\n" for n in range(1, 20001))
    assert done.history("large").output() == written
    assert cast(done.dir("large"))[1] == written.replace("\n", "\r\n")


def test_a_restart_goes_on_in_the_same_recording_on_a_clean_terminal(project_of_cases, done):
    played = project_of_cases.scrimmage("play", done.dir("restart"), "--agent", "api").stdout
    lines = [ON_A_TERMINAL, "up", "— exited with code 143; started again", ON_A_TERMINAL, "up"]
    assert list(filter(None, played.splitlines())) == lines
    assert "\x1b[?1049l" in cast(done.dir("restart"), "api")[1]


def test_steps_are_recorded_from_their_pipes(done):
    header, shown = cast(done.dir("restart"), "steps")
    assert (header["source"], shown) == ("pipes", "False False False None None\r\n")


def test_a_command_agent_has_its_terminal_and_a_view_of_its_events(done):
    header, shown = cast(done.dir("command"), "ann")
    assert header["source"] == "terminal" and f"begin\r\n{ON_A_TERMINAL}\r\n1\r\n" in shown
    header, drawn = cast(done.dir("command"), "ann.events")
    assert header["source"] == "events" and "drawn from events" in drawn and "begin" in drawn


def test_a_run_with_nothing_to_record_says_so(project_of_cases, done):
    assert "nothing was recorded" in str(done.tests["nothing"]["warnings"])
    assert "nothing was shown" in project_of_cases.scrimmage("play", done.dir("nothing")).stderr


def test_play_on_a_terminal_passes_on_only_what_draws_and_tidies_up(project):
    shown = "\x1b]52;c;eA==\x07\x1b[6n\x1b[?1049;1000h\x1b[2;3H\x1b[31mup\ndown\r\n\x1b["
    frames = [{"version": 2, "source": "terminal"}, [0, "o", shown], [0, "o", "2Aend"]]
    project.write("run/history.jsonl", "")
    project.write("run/terminals/main.cast", "\n".join(map(json.dumps, frames)))
    ours, theirs = os.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        termios.tcsetwinsize(terminal, (10, 40))
        played = project.scrimmage("play", "run", stdout=terminal)
        terminal.write(b"$")
        terminal.flush()
        seen = b""
        while not seen.endswith(b"$"):
            seen += screen.read(4096)
    assert seen.startswith(b"\x1b[?1049h\x1b[2;3H\x1b[31mup\x1bDdown\r\r\n\x1b[2Aend\x1b[?1049l")
    assert b"\x1b[?25h" in seen and "smaller window" in played.stderr


def test_a_program_that_waits_at_a_prompt_is_explained(project):
    done = project.run("""
        terminals: true
        timeout: 1
        run: trap echo TERM; printf 'Go on? '; sleep 600
        expected: {}
    """)
    assert done.test["status"] == "TIMEOUT"
    was_in_time = "Go on?" in done.history().output()
    assert ('main showed "Go on?" when time ran out' in str(done.test["warnings"])) == was_in_time


def test_with_no_terminal_to_be_had_the_pipes_are_recorded(project):
    project.write("site/sitecustomize.py", "import os\nos.openpty = lambda: os.open('/no/ptmx', os.O_RDWR)")
    done = project.run("{terminals: true, run: echo hello, expected: {stdout: hello}}", env={"PYTHONPATH": "site"})
    assert done.code == 0 and cast(done.dir())[1] == "hello\r\n"
    assert done.test["warnings"] == [
        "main is recorded from a pipe, since it can have no terminal: No such file or directory"
    ]


def test_a_failure_quotes_the_output_without_its_colours(project):
    file = project.write("a.yaml", r"""{terminals: true, run: 'printf "\033[31mred\033[m"', expected: {stdout: x}}""")
    assert "│ red\n" in project.scrimmage("run", file).stdout


def test_the_sandbox_has_the_terminal_too(project):
    if why := sandbox_problem():
        pytest.skip(why)
    project.write("probe.py", PROBE)
    done = project.run("""
        terminals: true
        isolation: sandbox
        run: python $SCENARIO_DIR/probe.py; echo bad >/dev/stderr
        expected: {stderr: {exact: bad}}
    """)
    assert done.code == 0 and ON_A_TERMINAL in cast(done.dir())[1], done


def test_a_warm_start_has_the_terminal_too_even_at_an_import(project):
    team = Team(project)
    (team.packages / "colours.py").write_text("import sys\nON = sys.stderr.isatty()\n")
    project.write("probe.py", f"    import colours\n    print(colours.ON){PROBE}")
    scenario = "{terminals: true, warm: true, repeat: 3, run: python $SCENARIO_DIR/probe.py, expected: {}}"
    runs = Runs(project.run(scenario, "-j", 1, env=team.env))
    assert runs.warm[-1], runs
    assert {cast(folder)[1] for folder in runs.folders} == {f"True\r\n{ON_A_TERMINAL}\r\n"}
