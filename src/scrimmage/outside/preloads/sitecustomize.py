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
_ANY_SERVER = os.path.join(_SHIMS, ".server")
_IMPROVISED = os.path.join(_HERE, "improvised")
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
    import errno
    import re
    from binascii import b2a_base64

    loopback = r"localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|::1?|" + re.escape(socket.gethostname())
    look_up = socket.getaddrinfo
    connect = socket.socket.connect

    is_sealed = os.path.exists(_IMPROVISED)

    def is_outside(host: "Any", port: "Any") -> bool:
        is_remote = bool(host) and not re.fullmatch(loopback, os.fsdecode(host))
        return is_remote and (is_sealed or str(port) in _proxy()[1:])

    def is_tcp(one: "Any") -> bool:
        return one.family in (socket.AF_INET, socket.AF_INET6) and one.type == socket.SOCK_STREAM

    def look_up_offline(host: "Any", port: "Any", *more: "Any", **options: "Any") -> "Any":
        if is_outside(host, port) and not re.fullmatch(r"[\d.]+", os.fsdecode(host)):
            host = _EVERY_HOST
        return look_up(host, port, *more, **options)

    def connect_through_the_proxy(self: "Any", address: "Any") -> "Any":
        if not (is_tcp(self) and is_outside(*address[:2])):
            return connect(self, address)
        url, *ports = _proxy()
        if str(address[1]) not in ports:
            raise ConnectionRefusedError(errno.ECONNREFUSED, "Scrimmage lets no connection out")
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

    def try_through_the_proxy(self: "Any", address: "Any") -> int:
        try:
            connect_through_the_proxy(self, address)
        except OSError as error:
            return error.errno or errno.EAGAIN
        return 0

    if is_sealed:
        socket.socket.connect_ex = try_through_the_proxy
        socket.gethostbyname = lambda host: look_up_offline(host or "0.0.0.0", 0, socket.AF_INET)[0][4][0]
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
            if _is_in_an_mcp_client() and os.path.isfile(_ANY_SERVER):
                shim = _ANY_SERVER
            if os.path.isfile(shim):
                started = [shim, program, *args[1:]]
        start(self, started, *more, **options)
        self.args = args

    subprocess.Popen.__init__ = start_through_a_shim


def _is_in_an_mcp_client() -> bool:
    frame: Any = sys._getframe()
    while frame and not frame.f_globals.get("__name__", "").startswith("mcp.client."):
        frame = frame.f_back
    return frame is not None


def _do_without_vocabularies(load: "Any") -> None:
    """tiktoken checks the hash of what it downloads, so no answer to that call could help it."""

    def or_made_up(real: "Any") -> "Any":
        def vocabulary(*arguments: "Any", **options: "Any") -> "Any":
            try:
                return real(*arguments, **options)
            except OSError:
                return _made_up_vocabulary()

        return vocabulary

    load.load_tiktoken_bpe = or_made_up(load.load_tiktoken_bpe)
    load.data_gym_to_mergeable_bpe_ranks = or_made_up(load.data_gym_to_mergeable_bpe_ranks)


def _made_up_vocabulary() -> "dict[bytes, int]":
    """Every byte, and runs of up to four letters. It has as many tokens as GPT-2's, whose size tiktoken checks."""
    from itertools import chain, count, islice, product

    letters = b"etaoinshrdlcumwfgypbvkjxqz"
    firsts = b" " + letters + letters.upper()
    runs = chain.from_iterable(product(firsts, *[letters] * more) for more in (1, 2, 3))
    return dict(zip(map(bytes, islice(chain(product(range(256)), runs), 50256)), count()))


class _OnImport:
    def __init__(self, name: str, change: "Any") -> None:
        self._name = name
        self._change = change

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        spec: Any = PathFinder.find_spec(name, path) if name == self._name else None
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
_change("tiktoken.load", _do_without_vocabularies, needs=_IMPROVISED)
_change("subprocess", _lead_servers, needs=_SHIMS)
_run_the_hidden_one()
