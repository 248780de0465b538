"""The ways by which a team's connections come to the proxy."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from pathlib import Path

from scrimmage.errors import UsageError
from scrimmage.history import Log
from scrimmage.outside import everywhere
from scrimmage.outside.authority import Authority
from scrimmage.outside.proxy import Proxy
from scrimmage.outside.router import Router
from scrimmage.outside.variables import proxy_url, proxy_variables
from scrimmage.sandbox.isolation import Isolation
from scrimmage.sandbox.ports import claim_port
from scrimmage.scenario.model import Scenario
from scrimmage.text.words import listing
from scrimmage.web.messages import USUAL_PORTS

_BACKLOG = 1024
_PORT_IN_A_SANDBOX = 61_380
"""The same in every run, so a client that is made at import can start warm. The system gives out only lower ones."""


class Interception:
    def __init__(self, scenario: Scenario, folder: Path, log: Log) -> None:
        """Writes into the `folder` of the preloads, which only the run's own user can read. Call `close` afterwards."""
        self._folder = folder
        self._log = log
        self._has_own_network = scenario.isolation == "sandbox" and scenario.models.mode != "direct"
        self._local_ports = scenario.local_ports
        named = {address.port for address in scenario.addresses if address.port and not address.is_local}
        self._ports = sorted(named | set(USUAL_PORTS.values()))
        self._claims = ExitStack()
        self._port = _PORT_IN_A_SANDBOX if self._has_own_network else claim_port(self._claims)
        self._secret = os.urandom(12).hex()
        self._authority = Authority()
        self._certificate = folder / "ca.pem"
        self._certificate.write_bytes(self._authority.certificate)
        url = proxy_url(self._port, self._secret)
        self.own_url = url.rpartition(":")[0] if self._has_own_network else url
        """As much of the proxy's URL as differs from run to run."""
        wgetrc = folder / "wgetrc"  # No variable gives wget a certificate.
        wgetrc.write_text(f"ca_certificate = {self._certificate}\n")
        self.variables = proxy_variables(url, self._certificate, wgetrc)
        if not self._has_own_network:
            (folder / "proxy").write_text(" ".join([url, *map(str, self._ports)]))

    def close(self) -> None:
        self._claims.close()

    def replaced_files(self, folders: Iterable[Path]) -> dict[Path, Path]:
        """For a sandbox: each file, and the one that is seen in its place. `folders` may hold Python environments."""
        if not self._has_own_network:
            return {}
        replaced = dict.fromkeys(everywhere.certificate_bundles(folders), self._certificate)
        if Path("/etc/resolv.conf").exists():
            resolver = self._folder / "resolv.conf"
            resolver.write_text(everywhere.RESOLVER)
            replaced[Path("/etc/resolv.conf").resolve()] = resolver
        return replaced

    @asynccontextmanager
    async def serving(
        self, router: Router, isolation: Isolation, crash: Callable[[BaseException], None]
    ) -> AsyncIterator[None]:
        proxy = Proxy(self._secret, self._authority, router, crash)
        async with AsyncExitStack() as opened:
            opened.push_async_callback(proxy.close)
            proxy.serve_as_proxy(_listener(isolation, "127.0.0.1", self._port))
            for port in self._local_ports:
                proxy.serve_as_host(_listener(isolation, "127.0.0.1", port), f"localhost:{port}")
            if self._has_own_network:
                await opened.enter_async_context(self._catching_all(proxy, router, isolation))
            else:
                self._catch_node(proxy)
            yield
        if silent := sorted(proxy.hosts_greeted - router.hosts_called):
            why = "its client may not trust the certificate in SSL_CERT_FILE"
            self._log.unmet(f"the team connected to {listing(silent)}, and sent no request; {why}")

    @asynccontextmanager
    async def _catching_all(self, proxy: Proxy, router: Router, isolation: Isolation) -> AsyncIterator[None]:
        everywhere.make_every_address_local(isolation)
        for port in self._ports:
            # The team may want any other port for a server of its own.
            address = "0.0.0.0" if port in USUAL_PORTS.values() else everywhere.ADDRESS
            proxy.serve_as_host(_listener(isolation, address, port))
        dns = isolation.new_socket(socket.AF_INET, socket.SOCK_DGRAM)
        dns.bind(("127.0.0.1", everywhere.DNS_PORT))
        transport, names = await asyncio.get_running_loop().create_datagram_endpoint(everywhere.NameServer, sock=dns)
        try:
            yield
        finally:
            transport.close()
        if unseen := sorted(names.asked - router.hosts_called - proxy.hosts_greeted - {socket.gethostname().lower()}):
            why = "it may have used another protocol, or a port that outside does not name"
            self._log.warn(f"the team looked up {listing(unseen)}, and no HTTP call came of it; {why}")

    def _catch_node(self, proxy: Proxy) -> None:
        listener = socket.socket(socket.AF_UNIX)
        try:
            listener.bind(str(self._folder.parent / "node"))  # Its path may have only about a hundred bytes.
            listener.listen(_BACKLOG)
            proxy.serve_as_host(listener)
        except OSError as error:
            listener.close()
            self._log.warn(f"Node's own clients go round the proxy ({error}); give Scrimmage a shorter TMPDIR")


def _listener(isolation: Isolation, address: str, port: int) -> socket.socket:
    listener = isolation.new_socket(socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
        listener.listen(_BACKLOG)
    except OSError as error:
        listener.close()
        fix = "stop what uses it, or use isolation: sandbox"
        raise UsageError(f"outside cannot listen at {address}:{port} ({error.strerror}); {fix}") from None
    return listener
