"""Another way of starting processes is one more `Launcher`."""

import asyncio
import os

import pytest

from scrimmage.history import FORMAT, History, Log, RunFolder
from scrimmage.history.payloads.run import RunStarted
from scrimmage.sandbox.launcher import DirectLauncher
from scrimmage.sandbox.processes import ProcessTree
from tests.support import PATIENCE


class PosixSpawn:
    def launch(self, arguments, cwd, env, stdio):
        pipes = [(os.POSIX_SPAWN_DUP2, end, fd) for fd, end in enumerate([stdio.stdin, stdio.stdout, stdio.stderr])]
        return os.posix_spawn(arguments[0], arguments, env, file_actions=pipes, setsid=True)


def in_a_process_of_its_own(work):
    """A tree reaps and ends all the children of its process, and the test runner may have some."""
    pid = os.fork()
    if pid == 0:
        try:
            asyncio.run(asyncio.wait_for(work(), PATIENCE))
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(pid, 0)[1] == 0


def tree_in(folder):
    log = Log(RunFolder(folder))
    log.write(RunStarted(FORMAT))
    return ProcessTree(log, marker=None, ignores=lambda process: False, read_sources=lambda: None)


@pytest.mark.parametrize("launcher", [DirectLauncher(), PosixSpawn()])
def test_a_process_needs_only_a_pid_and_pipes(tmp_path, launcher):
    async def work():
        async with tree_in(tmp_path) as tree:
            command = ["/bin/sh", "-c", 'read name; echo "$GREETING $name"; exit 3']
            process = tree.spawn(launcher, command, name="main", cwd=tmp_path, env={"GREETING": "hello"}, stdin=True)
            process.stdin.write(b"world\n")
            await process.wait()

    in_a_process_of_its_own(work)
    history = History.load(tmp_path)
    assert (history.output(), history.latest("process.exited").data["exit_code"]) == ("hello world\n", 3)


def test_a_start_that_fails_leaves_no_pipe_open(tmp_path):
    async def work():
        async with tree_in(tmp_path) as tree:
            before = os.listdir("/dev/fd")
            with pytest.raises(FileNotFoundError):
                tree.spawn(DirectLauncher(), ["/no/such/program"], name="main", cwd=tmp_path, env={}, stdin=True)
            assert os.listdir("/dev/fd") == before

    in_a_process_of_its_own(work)
