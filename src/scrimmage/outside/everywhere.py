"""In a sandbox, makes every name and every address lead to Scrimmage, and every client trust it."""

import asyncio
import socket
import struct
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from scrimmage.sandbox.isolation import Isolation

ADDRESS = "192.88.99.1"
"""Every name has it. It is a retired one, yet looks public, since tools that fetch pages refuse private ones."""
RESOLVER = "nameserver 127.0.0.1\n"
DNS_PORT = 53

_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
_PACKAGES = "lib/python*/*-packages"
_PYTHON_BUNDLES = (
    "certifi/cacert.pem",
    "botocore/cacert.pem",
    "httplib2/cacerts.txt",
    "pip/_vendor/certifi/cacert.pem",
)

_HEADER_BYTES = 12
_A_RECORD = b"\0\1\0\1"


def certificate_bundles(folders: Iterable[Path]) -> Iterator[Path]:
    """The system's, and those of each Python environment that is one of the folders or lies just inside it."""
    yield from (Path(bundle).resolve() for bundle in _SYSTEM_BUNDLES if Path(bundle).is_file())
    for folder in folders:
        yield from filter(Path.is_file, _python_bundles(folder))


@lru_cache(maxsize=256)
def _python_bundles(folder: Path) -> list[Path]:
    """Every run asks about the same folders, and a search through them costs more than a short run."""
    found = [*folder.glob(_PACKAGES), *folder.glob(f"*/{_PACKAGES}")]
    return [
        (packages / name).resolve() for packages in found for name in _PYTHON_BUNDLES if (packages / name).is_file()
    ]


def make_every_address_local(isolation: Isolation) -> None:
    """Does `ip route add local 0.0.0.0/0 dev lo table local` inside. Raises OSError."""
    new_route, request_ack_create = 24, 0x405
    local_table, by_hand, this_host, local_route = 255, 4, 254, 2
    device, loopback = 4, 1
    route = struct.pack("=8BI", socket.AF_INET, 0, 0, 0, local_table, by_hand, this_host, local_route, 0)
    route += struct.pack("=HHI", 8, device, loopback)
    with isolation.new_socket(socket.AF_NETLINK, socket.SOCK_RAW) as kernel:
        # With an address, the kernel goes by the rights of the sender, who owns the namespace.
        kernel.sendto(struct.pack("=IHHII", 16 + len(route), new_route, request_ack_create, 1, 0) + route, (0, 0))
        [error] = struct.unpack_from("=i", kernel.recv(4096), 16)
    if error:
        raise OSError(-error, "the sandbox's routes cannot be changed")


class NameServer(asyncio.DatagramProtocol):
    def __init__(self) -> None:
        self.asked: set[str] = set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._send = transport.sendto  # type: ignore[attr-defined]

    def datagram_received(self, query: bytes, client: tuple[str, int]) -> None:
        end = query.find(b"\0", _HEADER_BYTES) + 1
        if not end:
            return
        question = query[_HEADER_BYTES : end + len(_A_RECORD)]
        answer = b""
        if question.endswith(_A_RECORD):  # Any other kind of record is said not to exist.
            self.asked.add(".".join(_labels(query[_HEADER_BYTES:end])).lower())
            the_name, lifetime = b"\xc0\x0c", 60
            answer = the_name + _A_RECORD + struct.pack("!IH", lifetime, 4) + socket.inet_aton(ADDRESS)
        self._send(query[:2] + struct.pack("!5H", 0x8180, 1, bool(answer), 0, 0) + question + answer, client)


def _labels(name: bytes) -> Iterator[str]:
    while name and name[0]:
        yield name[1 : 1 + name[0]].decode(errors="replace")
        name = name[1 + name[0] :]
