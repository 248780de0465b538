import socket
import subprocess
from contextlib import closing

import pytest

from scrimmage.sources.redis.address import Address
from scrimmage.sources.redis.connection import Connection, RedisError
from tests.support import need


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The Unix socket of a server that listens on no port, so that only a given socket can reach it."""
    folder = tmp_path_factory.mktemp("redis")
    options = ["--port", "0", "--unixsocket", "s", "--requirepass", "p@ss", "--save", ""]
    with subprocess.Popen([need("redis-server"), *options], cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("ready to accept connections" in line.lower() for line in process.stdout)
            yield folder / "s"
        finally:
            process.kill()


def connect(server, url="redis://:p%40ss@127.0.0.1:1"):
    given = socket.socket(socket.AF_UNIX)
    given.connect(str(server))
    return closing(Connection(given, Address.parse(url)))


@pytest.mark.parametrize("login", [":p%40ss", "p%40ss", "default:p%40ss"])
def test_it_logs_in_and_chooses_its_database_on_the_given_socket(server, login):
    with connect(server, f"redis://{login}@127.0.0.1:1/3") as connection:
        assert " db=3 " in connection.call("CLIENT", "INFO")


@pytest.mark.parametrize(
    ("url", "fields"),
    [
        ("redis://h?db=3", ("h", 6379, None, None, "3", None)),
        ("REDIS://h:1/2?db=3&socket_timeout=5", ("h", 1, None, None, "3", None)),
        ("redis://h/?username=u&password=p%40", ("h", 6379, "u", "p@", "0", None)),
        ("redis://:7/02/", ("localhost", 7, None, None, "2", None)),
        ("valkey://[::1]:7", ("::1", 7, None, None, "0", None)),
        ("rediss://h?ssl_cert_reqs=none", ("h", 6379, None, None, "0", {"ssl_cert_reqs": "none"})),
        ("unix://:p@/run/r.sock?db=4", ("/run/r.sock", None, None, "p", "4", None)),
        ("redis+unix:///r.sock", ("/r.sock", None, None, None, "0", None)),
    ],
)
def test_the_forms_of_a_url(url, fields):
    assert Address.parse(url) == fields


@pytest.mark.parametrize(
    "url", ["http://h", "h:1", "redis://h/x", "redis://h?db=x", "redis://h?db=-1", "redis://u:hunter2", "unix://r.sock"]
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(ValueError, match=r"^a Redis URL is redis://.*DATABASE$"):
        Address.parse(url)


def test_a_refusal_is_in_the_servers_own_words(server):
    with pytest.raises(RedisError, match=r"^WRONGPASS"), connect(server, "redis://:wrong@127.0.0.1:1"):
        pass
    with connect(server) as connection, pytest.raises(RedisError, match=r"^ERR unknown command"):
        connection.call("NOPE")


def test_bytes_that_are_not_text_survive_a_round_trip(server):
    with connect(server) as connection:
        assert connection.call("ECHO", "é\udcff") == "é\udcff"


def test_a_lost_connection_is_an_os_error_from_then_on(server):
    with connect(server) as connection:
        connection.call("QUIT")
        for _ in range(2):
            with pytest.raises(ConnectionError):
                connection.call("PING")


def test_another_kind_of_server_is_named():
    ours, theirs = socket.socketpair()
    with theirs, pytest.raises(ConnectionError, match="this is not a Redis server"):
        theirs.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        Connection(ours, Address.parse("redis://127.0.0.1:1")).call("PING")
