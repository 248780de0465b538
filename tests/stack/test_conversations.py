"""A scripted user, at the keyboard of real programs."""

from pathlib import Path

import pytest

from scrimmage.sandbox.availability import sandbox_problem
from tests.support import puppet
from tests.support.table import Case, check_case, run_table

CHAT = """
    import asyncio, getpass, os, subprocess, sys, time
    from puppet import ask, chat

    def turn(line):
        if line == "bye":
            sys.exit()
        if line == "crash":
            sys.exit("it broke")
        for order in line.split()[1:] if line.startswith("refund") else ():
            print("refunded" if input(f"\\x1b[1mApprove\\x1b[0m {order}? ") == "y" else "kept", order)
        if line == "work":
            worker = subprocess.Popen(["sleep", "300"], start_new_session=True)
            try:
                ask("bot", line)
            except KeyboardInterrupt:
                if os.environ.get("BUG"):
                    ask("bot", "sum up")
                else:
                    worker.kill()
                    worker.wait()
                raise
        print("Bot:", ask("bot", line))

    async def in_an_event_loop():
        reader = asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(reader)
        await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
        while line := await reader.readline():
            await asyncio.to_thread(turn, line.decode().strip())

    if sys.argv[1:] == ["loop"]:
        asyncio.run(in_an_event_loop())
    if sys.argv[1:] == ["login"]:
        import readline, termios, tty
        assert sys.stdin.isatty() and sys.stdout.isatty()
        print("length", len(getpass.getpass()))
        modes = termios.tcgetattr(0)
        tty.setraw(0)
        key = os.read(0, 3)
        termios.tcsetattr(0, termios.TCSANOW, modes)
        print("key", key)
    if sys.argv[1:] == ["editor"]:
        import tty
        tty.setcbreak(0)
        for prompt in ("Send it? ", "You: "):
            print(f"{prompt}\\n\\n\\x1b[2A\\x1b[6n", end="")
            assert os.read(0, 99).endswith(b"R")
            line = os.read(0, 99).decode().strip()
            print(f"\\r\\x1b[J{prompt}{line}\\ngot", line[::-1])
    while True:
        turn(input("You: "))
"""
SCENARIO = """
    workspace: app
    run: python -S chat.py
    script: {"*": [{when: {regex: '(?P<said>.+)'}, steps: ['heard ${said}'], optional: true}]}
    rules: [no_leaks]
"""
CANCEL = """
faults: [{do: hang, call: 1}]
steps: [{type: work}, {wait: fault.injected}, {press: ctrl-c}]
expected: {exit_code: 130}
"""
LOGIN = """
tty: true
run: python -S chat.py login
steps:
  - {type: hunter2, reply: {contains: length 7, not_contains: hunter2}}
  - {press: up, reply: 'x1b[A'}
  - {type: hi, reply: heard hi}
"""

CASES = {
    "turns": Case("""
        steps:
          - {type: one, reply: {regex: 'heard (?P<WORD>\\w+)'}}
          - {type: "${WORD} more", reply: {contains: heard one more, not_contains: "heard one\\n"}}
          - type: three
        expected: {stdout: heard three}
    """),
    "a wrong reply": Case("steps: [{type: one}, {type: two, reply: heard one}]", "steps", "it was: Bot: heard two"),
    "an event loop": Case("run: python -S chat.py loop\nsteps: [{type: a, reply: heard a}, {type: b, reply: heard b}]"),
    "a slow model": Case(
        "run: python -S chat.py loop\nfaults: [{do: delay, for: 300ms}]\nsteps: [{type: a, reply: heard a}]"
    ),
    "approvals": Case("""
        steps:
          - whenever: {output: Approve, type: y}
          - whenever: {output: "Approve 2? ", type: n}
          - {type: refund 1 2 3, reply: [refunded 1, kept 2, refunded 3, heard refund]}
    """),
    "an approval by hand": Case("""
        steps:
          - type: refund 7
          - wait: {output: {regex: 'Approve (?P<ORDER>\\d)'}}
          - {type: n, reply: "kept ${ORDER}"}
          - type: bye
          - wait: {end: main}
        expected: {exit_code: 0}
    """),
    "no approval": Case("steps: [{whenever: {output: Allow, type: y}}, {type: hi}]", None, 'never asked "Allow"'),
    "an unanswered question": Case("steps: [{type: refund 1}]", None, 'ended at "Approve 1?"'),
    "no such prompt": Case(
        "steps: [{type: hi}, {wait: {output: Approve}}]",
        "steps",
        'the program waits for input, and has not printed "Approve"; it last printed:\nYou: hi\nBot: heard hi\nYou:',
    ),
    "no prompt in time": Case(
        "faults: [{do: hang}]\nsteps: [{type: a}, {wait: fault.injected}, {wait: {output: Bot, within: 50ms}}]",
        "steps",
        'after 0.05 s, it was waiting for "Bot"; it last printed:\nYou: a',
    ),
    "a crash": Case(
        "steps: [{type: a}, {type: crash}, {type: b}]\nexpected: {exit_code: 1}",
        "steps",
        "exited with 1 before it asked for this",
    ),
    "no end": Case("steps: [{type: hi}]\nexpected: {exit_code: 0}", "steps", "the program waits for more input"),
    "ctrl-d": Case("steps: [{type: a, reply: heard}, {press: ctrl-d, reply: EOFError}]\nexpected: {exit_code: 1}"),
    "ctrl-c": Case(f"{CANCEL}rules: [{{never: {{event: model.requested, after: user.cancelled}}}}]"),
    "a terminal": Case(LOGIN),
    "a prompt that is drawn again": Case("""
        tty: true
        run: python -S chat.py editor
        steps:
          - whenever: {output: "Send it?", type: yes}
          - {type: abc, reply: {exact: "got cba\\nYou: "}}
        expected: {stdout: got sey}
    """),
    "a secret": Case(
        f"{LOGIN}env: {{MY_TOKEN: sk-abcdefghijklmnopqrstuvwx}}".replace(
            "type: hunter2, reply: {contains: length 7", "type: '${MY_TOKEN}', reply: {contains: length 27"
        )
    ),
    "ctrl-c on a terminal": Case(f"{CANCEL}tty: true"),
}
CARELESS = f"{CANCEL}env: {{BUG: 1}}\nrules: [{{never: {{event: model.requested, after: user.cancelled}}}}]"
FILES = {"app/chat.py": CHAT, "app/puppet.py": Path(puppet.__file__).read_text()}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    yield from run_table(tmp_path_factory, SCENARIO, CASES | {"careless": Case(CARELESS)}, FILES)


@pytest.mark.parametrize("name", CASES)
def test_a_conversation(outcome, name):
    check_case(outcome, name, CASES[name])


def test_a_team_that_goes_on_after_ctrl_c_is_caught(outcome):
    assert {failure["check"] for failure in outcome.tests["careless"]["failures"]} == {"never", "no_leaks"}


def test_a_program_that_walks_out_has_ended_by_itself(outcome):
    assert outcome.history("a crash").latest("run.finished").data["reason"] == "completed"


def test_the_turns_are_events(outcome):
    events = outcome.history("approvals").of("user.typed", "user.left")
    assert [event.data for event in events] == [
        {"text": "refund 1 2 3", "prompt": "You:"},
        {"text": "y", "prompt": "Approve 1?"},
        {"text": "n", "prompt": "Approve 2?"},
        {"text": "y", "prompt": "Approve 3?"},
        {"prompt": "You:"},
    ]


def test_a_secret_that_is_typed_is_logged_by_its_name(outcome):
    assert outcome.history("a secret").of("user.typed")[0].data["text"] == "${MY_TOKEN}"


@pytest.mark.slow
def test_a_run_that_times_out_says_what_it_was_waiting_for(project):
    outcome = project.run("{run: sleep 300, timeout: 10s, steps: [{type: hi}], expected: {}}")
    assert outcome.test["status"] == "TIMEOUT"
    assert outcome.test["warnings"] == [
        "time ran out in steps 1 (type): it was waiting for the program to ask for input; it has printed nothing"
    ]


@pytest.mark.slow
def test_a_conversation_in_the_sandbox_from_a_warm_start(project):
    if problem := sandbox_problem():
        pytest.skip(problem)
    for name, text in FILES.items():
        project.write(name, text)
    keys = "run: python chat.py login\ntty: true\nisolation: sandbox\nwarm: true\nrepeat: 3\n"
    steps = CANCEL.replace("steps: [", "steps: [{type: secret}, {press: y}, ")
    outcome = project.run(f"workspace: app\nrules: [no_leaks]\n{keys}{steps}", "-j1")
    assert outcome.test["status"] == "PASS", outcome
    assert outcome.history().of("process.started")[0].data["warm"]
