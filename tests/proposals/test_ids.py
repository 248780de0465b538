"""Flag ids, when several processes raise flags."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from scrimmage.proposals import flag_change_needed, query_flagged_changes
from scrimmage.proposals.numbering import COUNTS
from tests.support import PATIENCE
from tests.support.flags import Run, action

FLAG = f"""
import os, signal, sys, threading
from scrimmage.proposals import flag_change_needed, flags, numbering

flags.now = lambda now=flags.now: now().replace(year=2025, month=11, day=4)

def flag(agent="main"):
    raised = flag_change_needed(**{action(turn_id="t")!r}, agent=agent, out="runs")
    os.write(1, f"{{raised.get('flag_id') or raised['error']}}\\n".encode())
"""
# Forks are daemons that start at no cost. They wait at the pipe, and go together when it closes.
TEN_DAEMONS = f"""{FLAG}
flag()
gate, opener = os.pipe()
for number in range(10):
    if not os.fork():
        os.close(opener)
        os.read(gate, 1)
        threads = [threading.Thread(target=flag, args=[f"daemon-{{number}}"]) for _ in range(3)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        os._exit(0)
os.close(opener)
for _ in range(10):
    os.wait()
"""


@pytest.fixture
def python(runs):
    def python(program):
        options = {"capture_output": True, "text": True, "timeout": PATIENCE}
        return subprocess.run([sys.executable, "-c", program], cwd=runs.parent, env={}, **options)

    return python


@pytest.fixture
def flag(runs, monkeypatch, set_clock):
    monkeypatch.delenv("SCRIMMAGE_URL", raising=False)
    set_clock("2025-11-04T10:00:00Z")
    return lambda: flag_change_needed(**action(), out=runs)["flag_id"]


def test_ten_daemons_of_three_threads_get_every_number_once(python, runs):
    ids = [f"flag_20251104_{number:03}" for number in range(1, 32)]
    assert sorted(python(TEN_DAEMONS).stdout.split()) == ids
    assert sorted(found["flag"]["flag_id"] for found in query_flagged_changes(runs, turn_id="t")) == ids


def test_so_do_they_under_test(project):
    project.write("team.py", TEN_DAEMONS)
    done = project.run('{run: python "$SCENARIO_DIR/team.py", expected: {exit_code: 0}}')
    assert [int(event.data["flag_id"][14:]) for event in done.history().of("flag.raised")] == list(range(1, 32))


def test_a_process_that_is_killed_while_it_counts_holds_up_nobody(python, flag):
    assert flag() == "flag_20251104_001"
    killed = python(f"{FLAG}\nnumbering._parse = lambda _: os.kill(os.getpid(), signal.SIGKILL)\nflag()")
    assert killed.returncode == -signal.SIGKILL
    assert python(f"{FLAG}\nflag()").stdout == "flag_20251104_002\n"


@pytest.mark.parametrize("counts", [None, b"", b'{"20251104": 1', b"\xff" * 99])
def test_without_sound_counts_it_goes_on_from_the_stored_flags(flag, runs, counts):
    Run(runs, action(), action())
    if counts is not None:
        (runs / COUNTS).write_bytes(counts)
    assert [flag(), flag()] == ["flag_20251104_003", "flag_20251104_004"]
    assert json.loads((runs / COUNTS).read_text()) == {"20251104": 4}


def test_numbers_grow_past_999_and_start_again_each_day(flag, runs, set_clock):
    (runs / COUNTS).write_text('{"20251104": 998}')
    assert [flag(), flag()] == ["flag_20251104_999", "flag_20251104_1000"]
    set_clock("2025-11-05T00:00:00Z")
    assert flag() == "flag_20251105_001"


def test_no_flag_is_lost_after_the_folder_was_deleted(flag, runs):
    flag()
    shutil.rmtree(runs)
    assert [flag()] == [found["flag"]["flag_id"] for found in query_flagged_changes(runs)]


def test_a_read_only_folder_is_an_error_and_no_exception(python, runs):
    runs.chmod(0o555)
    # Root may write anywhere. The first flag loads every module while their files can still be read.
    as_nobody = "os.chdir('runs'); os.seteuid(65534)" if os.geteuid() == 0 else "os.chdir('runs')"
    done = python(f"{FLAG}\nos.mkdir('first'); os.chdir('first'); flag(); os.chdir('..')\n{as_nobody}\nflag()")
    assert "the flag was not raised: [Errno 13] Permission denied" in done.stdout, done


def test_a_turns_flags_come_together_whichever_process_raised_them(runs):
    raised = [Run(runs, action(turn_id=turn)).raised[0] for turn in "aba"]
    assert [found["flag"] for found in query_flagged_changes(runs)] == [raised[0], raised[2], raised[1]]
