"""Where a Redis server is, and how to log in, from a URL as redis-py reads it."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from redis.connection import parse_url

from scrimmage.scenario.sources import REDIS_SCHEMES, REDIS_URL_FORMS

if TYPE_CHECKING:
    import ssl

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Address(NamedTuple):
    host: str
    """Or the path of a Unix socket."""
    port: int | None
    """None for a Unix socket."""
    username: str | None
    password: str | None
    database: str
    tls: dict[str, Any] | None
    """The URL's `ssl_` options. None without TLS."""

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Raises ValueError, whose message never holds a part of the URL, since any may be a password."""
        if "${" in url:
            raise ValueError("the Redis URL names a variable that is not set")
        written, _, rest = url.partition("://")
        scheme = REDIS_SCHEMES.get(written.lower())
        try:
            options = _options(f"{scheme}://{rest}")
        except ValueError:
            raise ValueError(f"a Redis URL is {REDIS_URL_FORMS}") from None
        username = options.get("username")
        password = options.get("password")
        if password is None:  # A lone word before the @ is the password, as for redis-cli.
            password = username
            username = None
        database = str(options.get("db", 0))
        if scheme == "unix":
            return cls(options["path"], None, username, password, database, None)
        tls = None
        if scheme == "rediss":
            tls = {name: value for name, value in options.items() if name.startswith("ssl_")}
        return cls(options.get("host", "localhost"), int(options.get("port", 6379)), username, password, database, tls)

    @property
    def place(self) -> tuple[str, int | None, str]:
        """The same for all the URLs of one database."""
        return "localhost" if self.host in _LOOPBACK else self.host, self.port, self.database

    def tls_context(self) -> "ssl.SSLContext":
        """Raises OSError."""
        import ssl

        options = self.tls or {}
        context = ssl.create_default_context(cafile=options.get("ssl_ca_certs"), capath=options.get("ssl_ca_path"))
        context.check_hostname = options.get("ssl_check_hostname", True)
        if options.get("ssl_cert_reqs", "").lower() in ("none", "cert_none"):
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        if "ssl_certfile" in options:
            # With no password at all, OpenSSL would ask for one on the terminal.
            password = options.get("ssl_password", "")
            context.load_cert_chain(options["ssl_certfile"], options.get("ssl_keyfile"), password)
        return context


def _options(url: str) -> dict[str, Any]:
    """Raises ValueError, also for the mistakes that redis-py passes over."""
    options: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
    parts = urlsplit(url)
    if parts.scheme == "unix":
        is_sound = bool(parts.path) and parts.hostname in (None, "localhost")
    else:
        is_sound = bool(re.fullmatch(r"[0-9]*", parts.path.strip("/")))
    if not is_sound or options.get("db", 0) < 0:
        raise ValueError
    return options
