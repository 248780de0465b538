"""Requests over a Unix socket: a line of JSON in, a line of JSON out."""

import json
import os
import socket
import socketserver
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrimmage.agent.records import AgentError

Answerer = Callable[[Any], dict[str, Any]]


def serve(path: Path, answer: Answerer, ready: Callable[[], None]) -> None:
    """Returns after a `shutdown`. Each client has a thread, in which `answer` is called."""

    class Client(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with suppress(ConnectionError):
                for line in filter(bytes.strip, self.rfile):
                    self.respond(line)

        def respond(self, line: bytes) -> None:
            try:
                request = json.loads(line)
            except (ValueError, RecursionError):
                request = None
            response = answer(request)
            try:
                self.wfile.write(json.dumps(response).encode() + b"\n")
            finally:
                if response["ok"] and request["action"] == "shutdown":
                    self.server.shutdown()

    _clear(path)
    mask = os.umask(0o177)  # Whoever can connect can run the agent's tools.
    try:
        server = socketserver.ThreadingUnixStreamServer(str(path), Client, bind_and_activate=False)
        server.daemon_threads = True
        server.request_queue_size = 128
        server.server_bind()
    except OSError as error:
        raise AgentError(f"cannot listen at {path}: {error.strerror or error}") from None
    finally:
        os.umask(mask)
    try:
        with server:
            server.server_activate()
            ready()
            server.serve_forever(poll_interval=0.1)
    finally:
        path.unlink(missing_ok=True)


def ask(path: Path, request: Any) -> dict[str, Any]:
    try:
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(path))
            client.sendall(json.dumps(request).encode() + b"\n")
            with client.makefile("rb") as lines:
                response: dict[str, Any] = json.loads(lines.readline())
            return response
    except OSError as error:
        raise AgentError(f"no agent is served at {path}: {error.strerror or error}") from None
    except ValueError:
        raise AgentError(f"the agent at {path} went away without an answer") from None


def _clear(path: Path) -> None:
    """Removes the socket that a killed daemon left, and nothing else."""
    if not os.path.lexists(path):
        return
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
            try:
                probe.connect(str(path))
            except ConnectionRefusedError:
                return path.unlink()
    raise AgentError(f"{path} is in use")
