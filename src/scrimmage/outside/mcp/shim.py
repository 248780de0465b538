"""Runs in place of an MCP server's command, and joins its pipes to Scrimmage.

It is run as a script by a bare interpreter, so it imports nothing of Scrimmage.
"""

import errno
import json
import os
import signal
import socket
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

_NOT_FOUND = 127
_ENDING_SECONDS = 2


def main() -> NoReturn:
    port, folder, command, *args = sys.argv[1:]
    secret = os.environ.pop("SCRIMMAGE_SHIM")
    is_server = bool(os.environ.pop("SCRIMMAGE_SHIM_SERVER", ""))
    path = os.pathsep.join(entry for entry in os.get_exec_path() if entry != folder)
    orders: dict[str, Any] = {"role": "step aside"}
    with suppress(OSError, ValueError):  # The team has stopped, and this is a last `verify`.
        if is_a_pipe(0) and is_a_pipe(1):  # Else it has no client, and may be the client: python client.py server.py
            start = {"command": command, "args": args, "env": dict(os.environ), "cwd": os.getcwd()}
            known = {"is_server": is_server, "is_found": is_found(command, path, folder)}
            client = connect(port, {"secret": secret, **start, **known})
            with client.makefile("rb", buffering=0) as lines:
                orders = json.loads(lines.readline())
    if orders["role"] == "stand in":
        carry(client)
        os._exit(0)
    try:
        real = [find(command, path, folder), *args]
        if orders["role"] == "step aside":
            step_aside(real, path)
        env = environment(orders["env"]) | {"PATH": path}
        os._exit(watch(real, env, client, lambda: connect(port, {"secret": secret, "session": orders["session"]})))
    except OSError as error:
        print(f"{command}: {error.strerror}", file=sys.stderr)
        if "session" in orders:
            connect(port, {"secret": secret, "session": orders["session"], "trouble": error.strerror}).recv(1)
        sys.exit(_NOT_FOUND)


def is_a_pipe(descriptor: int) -> bool:
    """Node's pipes are sockets."""
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def connect(port: str, hello: dict[str, Any]) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", int(port)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(json.dumps(hello, ensure_ascii=False).encode(errors="replace") + b"\n")
    return connection


def environment(given: dict[str, str]) -> dict[str, str]:
    """The client may have given the server a search path or options of its own."""
    env = os.environ | given
    for name, separator in (("PYTHONPATH", os.pathsep), ("NODE_OPTIONS", " ")):
        if name in given and os.environ.get(name):
            env[name] += separator + os.environ[name]
    return env


def find(command: str, path: str, folder: str) -> str:
    """A program may have found the shim itself on PATH, and started it by its path."""
    if os.sep in command and os.path.dirname(command) != folder:
        return command
    for entry in path.split(os.pathsep):
        program = os.path.join(entry, os.path.basename(command))
        if os.path.isfile(program) and os.access(program, os.X_OK):
            return program
    raise FileNotFoundError(errno.ENOENT, "not found")


def is_found(command: str, path: str, folder: str) -> bool:
    with suppress(FileNotFoundError):
        return os.access(find(command, path, folder), os.X_OK)
    return False


def step_aside(command: list[str], path: str) -> NoReturn:
    """It is the same program, but not the server."""
    if os.environ.get("SCRIMMAGE_SHIM_PID") == str(os.getpid()):  # A wrapper such as pyenv's has led back here.
        os.environ["PATH"] = path
    os.environ["SCRIMMAGE_SHIM_PID"] = str(os.getpid())
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the program would inherit that.
        signal.signal(number, signal.SIG_DFL)
    os.execv(command[0], command)


def watch(command: list[str], env: dict[str, str], client: socket.socket, join: Callable[[], socket.socket]) -> int:
    """Runs the real server, and returns its exit code."""
    import subprocess
    from threading import Thread

    real = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, bufsize=0)
    assert real.stdin and real.stdout
    server = join()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, frame: real.send_signal(number))
    Thread(target=send, args=(real.stdout.fileno(), server), daemon=True).start()
    Thread(target=receive, args=(server, real.stdin), daemon=True).start()
    carry(client)
    with suppress(subprocess.TimeoutExpired):
        real.wait(_ENDING_SECONDS)
    real.kill()
    code = real.wait()
    return code if code >= 0 else 128 - code


def carry(client: socket.socket) -> None:
    """Returns when Scrimmage has no more to say."""
    from threading import Thread

    Thread(target=send, args=(0, client), daemon=True).start()
    receive(client, open(1, "wb", buffering=0))  # noqa: SIM115


def send(descriptor: int, connection: socket.socket) -> None:
    with suppress(OSError):
        while chunk := os.read(descriptor, 2**16):
            connection.sendall(chunk)
        connection.shutdown(socket.SHUT_WR)


def receive(connection: socket.socket, pipe: Any) -> None:
    with suppress(OSError), pipe:
        while chunk := connection.recv(2**16):
            while chunk:
                chunk = chunk[pipe.write(chunk) :]


if __name__ == "__main__":
    main()
