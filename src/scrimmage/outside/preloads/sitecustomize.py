"""Loaded before any Python program of the team. It leads connections to the proxy, and MCP servers to their shims.

It runs in the team's own Python, which may be an old one. A module is changed only when the program imports it.
"""

import os
import sys
from importlib.machinery import PathFinder

_HERE = os.path.dirname(__file__)
_CERTIFICATE = os.path.join(_HERE, "ca.pem")
_PROXY = os.path.join(_HERE, "proxy")
_SHIMS = os.path.join(_HERE, "shims")
_EVERY_HOST = "192.88.99.1"
"""As in a sandbox."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _proxy() -> "list[str]":
    """Its URL, and the ports that it stands in for. Read at need, since a warm start loads this file for many runs."""
    with open(_PROXY) as file:
        return file.read().split()


def _lead_connections(socket: "Any") -> None:
    """For clients that read no proxy variable, such as aiohttp."""
    import re
    from binascii import b2a_base64

    loopback = r"localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|::1?|" + re.escape(socket.gethostname())
    look_up = socket.getaddrinfo
    connect = socket.socket.connect

    def is_outside(host: "Any", port: "Any") -> bool:
        return bool(host) and not re.fullmatch(loopback, os.fsdecode(host)) and str(port) in _proxy()[1:]

    def look_up_offline(host: "Any", port: "Any", *more: "Any", **options: "Any") -> "Any":
        if is_outside(host, port) and not re.fullmatch(r"[\d.]+", os.fsdecode(host)):
            host = _EVERY_HOST
        return look_up(host, port, *more, **options)

    def connect_through_the_proxy(self: "Any", address: "Any") -> "Any":
        is_tcp = self.family in (socket.AF_INET, socket.AF_INET6) and self.type == socket.SOCK_STREAM
        if not (is_tcp and is_outside(*address[:2])):
            return connect(self, address)
        url = _proxy()[0]
        login, _, proxy_port = url[len("http://") :].partition("@127.0.0.1:")
        authorization = b2a_base64(login.encode(), newline=False).decode()
        host = os.fsdecode(address[0])
        proxy = "127.0.0.1"
        if self.family == socket.AF_INET6:
            host = _EVERY_HOST
            proxy = "::ffff:127.0.0.1"
        timeout = self.gettimeout()
        self.settimeout(None)  # The proxy answers this at once.
        try:
            connect(self, (proxy, int(proxy_port)))
            head = f"CONNECT {host}:{address[1]} HTTP/1.1\r\nproxy-authorization: Basic {authorization}\r\n\r\n"
            socket.socket.sendall(self, head.encode())  # Without TLS, even if this is an `SSLSocket`.
            socket.socket.recv(self, 4096)
        finally:
            self.settimeout(timeout)

    socket.getaddrinfo = look_up_offline
    socket.socket.connect = connect_through_the_proxy


def _trust_the_run(ssl: "Any") -> None:
    """For clients that bring their own certificates, such as Stripe's."""
    load = ssl.SSLContext.load_verify_locations

    def load_ours_too(self: "Any", *arguments: "Any", **options: "Any") -> None:
        load(self, *arguments, **options)
        load(self, _CERTIFICATE)

    ssl.SSLContext.load_verify_locations = load_ours_too


def _blame_no_proxy(urllib3: "Any") -> None:
    """It takes a lost reply for the proxy's fault, and then retries even a POST, as it would not without one."""
    urllib3.connection.HTTPConnection.has_connected_to_proxy = True


def _lead_servers(subprocess: "Any") -> None:
    """PATH alone misses a server that is started by its path, and one that pyenv or `uv run` has put ahead."""
    import re

    start = subprocess.Popen.__init__

    def start_through_a_shim(self: "Any", args: "Any", *more: "Any", **options: "Any") -> None:
        started = args
        if isinstance(args, (list, tuple)) and args and not (options.get("shell") or options.get("executable")):
            program = os.fsdecode(args[0])
            shim = os.path.join(_SHIMS, re.sub(r"^python[\d.]*$", "python", os.path.basename(program)))
            if os.path.isfile(shim):
                started = [shim, program, *args[1:]]
        start(self, started, *more, **options)
        self.args = args

    subprocess.Popen.__init__ = start_through_a_shim


class _OnImport:
    def __init__(self, name: str, change: "Any") -> None:
        self._name = name
        self._change = change

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        spec: Any = PathFinder.find_spec(name) if name == self._name else None
        if spec:
            run = spec.loader.exec_module

            def run_and_change(module: "Any") -> None:
                run(module)
                self._change(module)

            spec.loader.exec_module = run_and_change
        return spec


def _change(name: str, change: "Any", needs: str) -> None:
    if not os.path.exists(needs):
        return
    if name in sys.modules:
        change(sys.modules[name])
    else:
        sys.meta_path.insert(0, _OnImport(name, change))


def _run_the_hidden_one() -> None:
    """Python loads only the first module of this name. Any before this one on the path has led here."""
    spec = PathFinder.find_spec("sitecustomize", sys.path[sys.path.index(_HERE) + 1 :])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


_change("socket", _lead_connections, needs=_PROXY)
_change("ssl", _trust_the_run, needs=_CERTIFICATE)
_change("urllib3", _blame_no_proxy, needs=_PROXY)
_change("subprocess", _lead_servers, needs=_SHIMS)
_run_the_hidden_one()
