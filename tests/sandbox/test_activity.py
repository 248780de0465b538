import asyncio
import os
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from scrimmage.exchange.scheduler.quiet import Quiet
from scrimmage.exchange.traffic import Traffic
from scrimmage.sandbox import activity, alarms, proc_files
from scrimmage.sandbox.descendants import descendants
from scrimmage.testing import wait_for
from tests.support import PATIENCE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="threads are seen through /proc")

# It runs each line that it is given. It shares one core with the test and never takes that away, so it is woken and
# then left waiting for that core.
OBEY = """
import os, select, sys, threading, time

def start(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()

def work_until(path):
    while not os.path.exists(path):
        pass

def relay(source, sink):
    while os.read(source, 1):
        os.write(sink, b".")

never = os.pipe()[0]
os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
for line in sys.stdin:
    exec(line)
"""


class Team:
    def __init__(self, process, threads):
        self.process = process
        self.threads = threads

    def do(self, line):
        os.write(self.process.stdin.fileno(), f"{line}\n".encode())

    def finish(self, line):
        self.do(f"{line}\nprint(flush=True)")
        self.process.stdout.readline()

    def look(self):
        pids = {self.process.pid, *(process.pid for process in descendants(self.process.pid))}
        return {thread: state for thread, state in self.threads.look().items() if thread[0] in pids}

    def is_running(self):
        return any(state.running for state in self.look().values())

    def asleep(self):
        wait_for(lambda: self.look() == self.look() and not self.is_running(), timeout=PATIENCE)
        return self.look()


@pytest.fixture(params=["whole", "no syscall", "no schedstat", "no ns_last_pid"])
def kernel(request, monkeypatch):
    """Not every kernel has these files, or lets us read them."""
    missing = request.param.removeprefix("no ")
    real = proc_files.ProcFiles.open
    monkeypatch.setattr(proc_files.ProcFiles, "open", lambda self, path: real(self, path.replace(missing, "none")))


@pytest.fixture
def team():
    with ExitStack() as stack:
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        stack.callback(os.sched_setaffinity, 0, cores)
        command = [sys.executable, "-ISc", OBEY]
        process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        stack.callback(process.kill)
        team = Team(process, stack.enter_context(closing(activity.activity(descendants))))
        team.finish("pass")
        yield team


def test_a_woken_thread_is_running_before_it_gets_a_processor(kernel, team, tmp_path):
    for number in range(5):
        team.asleep()
        done = tmp_path / str(number)
        team.do(f"work_until({str(done)!r})")
        assert any(state.running for thread, state in team.threads.look().items() if thread[0] == team.process.pid)
        done.touch()


def test_a_thread_that_ran_and_sleeps_in_the_same_place_has_changed(team):
    team.finish("pass")
    before = team.asleep()
    team.finish("pass")
    assert team.asleep() != before


def test_threads_and_processes_are_seen_to_come_and_go(kernel, team):
    assert len(team.asleep()) == 1
    team.finish("source, sink = os.pipe(); start(os.read, source, 1)")
    assert len(team.look()) == 2
    team.asleep()
    team.finish("os.fork() or (os.read(source, 1), os._exit(0))")
    assert len(team.look()) == 3
    team.finish("os.write(sink, b'..'); os.wait()")
    wait_for(lambda: len(team.look()) == 1, timeout=PATIENCE)


def test_a_glance_sees_what_a_known_thread_has_started(team):
    """Or else the new one could send a request and end before the next look, unseen."""
    before = team.asleep()
    team.finish("start(os.read, never, 1); os.fork() or (select.select([0], [], []), os._exit(0))")
    wait_for(lambda: len(team.threads.glance().keys() - before.keys()) >= 2, timeout=PATIENCE)


def test_an_alarm_is_that_of_the_present_sleep(team):
    def has_alarm():
        [state] = team.asleep().values()
        return alarms.has_alarm(state.call, 1)

    assert has_alarm() is False
    team.do("select.select([0], [], [], 1000)")
    assert has_alarm() is True
    team.finish("pass")
    assert has_alarm() is False


def test_a_large_team_takes_few_descriptors_and_gives_them_back(team, monkeypatch):
    monkeypatch.setattr(proc_files, "_MOST_OPEN", 30)
    team.finish("[start(os.read, never, 1) for _ in range(200)]")
    before = len(os.listdir("/proc/self/fd"))
    with closing(activity.activity(descendants)) as threads:
        assert sum(pid == team.process.pid for pid, _ in threads.look()) == 201
        assert len(os.listdir("/proc/self/fd")) <= before + 30
    assert len(os.listdir("/proc/self/fd")) <= before


def test_a_list_of_children_may_be_longer_than_a_page(tmp_path):
    pids = list(range(10000, 13000))
    (tmp_path / "children").write_text(" ".join(map(str, pids)))
    assert proc_files.ProcFile(str(tmp_path / "children")).numbers() == pids


def test_a_team_is_not_quiet_while_its_threads_wake_each_other(team):
    """Each wakes one that was started, and so is looked at, before itself."""
    team.finish("first = 1")
    for _ in range(20):
        team.finish("source, sink = os.pipe(); start(relay, source, first); first = sink")
    os.set_blocking(team.process.stdout.fileno(), False)
    quiet = Quiet(team.threads, Traffic(), horizon=1, spins=False, lingers=False, own_timers=False)

    async def rounds():
        for _ in range(30):
            team.do("os.write(first, b'.')")
            assert await quiet.settle()
            assert os.read(team.process.stdout.fileno(), 2) == b"."

    asyncio.run(rounds())
