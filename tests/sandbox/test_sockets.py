import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil
import pytest

from scrimmage.sandbox import sockets
from scrimmage.sandbox.descendants import descendants
from scrimmage.sandbox.sockets import Clients

CLIENT = """
import os, socket, sys

connection = socket.create_connection((sys.argv[1], int(sys.argv[2])))
if not os.fork():
    print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


@pytest.fixture
def connect(server):
    """Starts a process that connects and then forks. Gives its pid and its port."""
    with ExitStack() as stack:

        def connect():
            command = [sys.executable, "-ISc", CLIENT, *map(str, server.getsockname())]
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            connection, (_, port) = server.accept()
            stack.enter_context(connection)
            process.stdout.readline()
            return process.pid, port

        yield connect


def refuse(*arguments):
    raise OSError("not here")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked for one socket")
def test_each_client_is_found_without_a_search_whichever_is_likely(server, connect):
    ends = [connect() for _ in range(3)]
    with closing(Clients(refuse, socket.socket)) as clients:
        for likely in [None, *(psutil.Process(pid) for pid, _ in ends)]:
            for pid, port in reversed(ends):
                assert clients.owner(port, server.getsockname()[1], likely).pid == pid


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked for one socket")
def test_of_two_that_share_a_connection_the_parent_owns_it(server, connect, monkeypatch):
    pid, port = connect()
    monkeypatch.setattr(sockets, "below", lambda _: [child.pid for child in descendants(pid)])
    with closing(Clients(refuse, socket.socket)) as clients:
        assert clients.owner(port, server.getsockname()[1]).pid == pid


def test_a_client_is_found_where_the_kernel_cannot_be_asked(server, connect):
    pid, port = connect()
    with closing(Clients(descendants, refuse)) as clients:
        assert clients.owner(port, server.getsockname()[1]).pid == pid
        assert clients.owner(port, None).pid == pid


def test_a_connection_from_outside_the_team_has_no_owner(server, connect):
    connect()
    with (
        socket.create_connection(server.getsockname()) as ours,
        closing(Clients(descendants, socket.socket)) as clients,
    ):
        assert clients.owner(ours.getsockname()[1], server.getsockname()[1]) is None
