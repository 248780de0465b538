"""The certificate authority of one run. Its key, and those of its certificates, are only ever in memory."""

import os
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import trustme

_MOST_HOSTS = 256


class Authority:
    def __init__(self) -> None:
        self._ca = trustme.CA(organization_name="Scrimmage", organization_unit_name="One run")
        self._issued = lru_cache(_MOST_HOSTS)(self._issue)

    @property
    def certificate(self) -> bytes:
        return self._ca.cert_pem.bytes()

    def context_for(self, host: str, named: Callable[[str], None]) -> ssl.SSLContext:
        """For one connection. It shows the certificate of the host that the client names, or else of this one."""

        def choose(connection: ssl.SSLObject, name: str | None, context: ssl.SSLContext) -> int | None:
            named(name or host)
            try:
                connection.context = self._issued(name or host)
            except ValueError:  # No certificate can hold that name.
                return ssl.ALERT_DESCRIPTION_UNRECOGNIZED_NAME
            return None

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.sni_callback = choose
        return context

    def _issue(self, host: str) -> ssl.SSLContext:
        issued = self._ca.issue_cert(host)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        with _as_file(issued.cert_chain_pems[0].bytes()) as chain, _as_file(issued.private_key_pem.bytes()) as key:
            context.load_cert_chain(chain, key)
        return context


@contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    """`ssl` reads only from a path, so this is that of a pipe."""
    reading, writing = os.pipe()
    try:
        with open(writing, "wb") as pipe:
            pipe.write(content)
        yield f"/dev/fd/{reading}"
    finally:
        os.close(reading)
