"""Nothing that a team sends takes the gateway down or fills the history."""

import gzip
import json
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from scrimmage.web import connection
from tests.support import PATIENCE
from tests.support.gateway import serving

BODY = b'{"messages": [{"role": "user", "content": "hi"}]}'


@pytest.fixture
def gateway(tmp_path):
    with serving(tmp_path, "main: hello", secrets={"A_KEY": "planted-0123456789"}) as gateway:
        yield gateway
        assert gateway.say("still there?") == "hello"


def exchange(gateway, *pieces):
    """All that comes back before the gateway closes the socket."""
    heard = b""
    with socket.create_connection(("127.0.0.1", gateway.port), PATIENCE) as client:
        for piece in pieces:
            client.sendall(piece)
        with suppress(ConnectionResetError):
            while chunk := client.recv(2**16):
                heard += chunk
    return heard


def head(gateway, *headers, method="POST", path="/v1/chat/completions"):
    return "\r\n".join([f"{method} {urlsplit(gateway.url).path}{path} HTTP/1.1", *headers, "", ""]).encode()


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe",
        b"{}",
        b'{"messages": [7]}',
        b'{"messages": [{}]}',
        b'{"messages": [' + b"[" * 10**5,
    ],
    ids=lambda body: repr(body[:20]),
)
@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/embeddings"])
def test_a_body_that_cannot_be_read_is_a_400_and_a_warning(gateway, path, body):
    response = gateway.send(path, body)
    assert response.status == 400
    assert f"the request to {path} cannot be read" in json.loads(response.data)["error"]["message"]
    assert (len(gateway.data("observed.warning")), gateway.data("observed.failure")) == (1, [])


def test_json_nested_near_the_depth_at_which_python_gives_up(gateway):
    for depth in range(940, 1000, 2):
        nest = "[" * depth + "]" * depth
        call = {"id": "1", "function": {"name": "f", "arguments": nest}}
        assert gateway.say({"role": "assistant", "tool_calls": [call]}) == "hello"
        tools = '{"messages": [], "tools": [{"function": {"name": "f", "parameters": NEST}}]}'.replace("NEST", nest)
        assert gateway.send("/v1/chat/completions", tools.encode()).status == 400


def test_half_a_surrogate_pair_is_answered(gateway):
    assert gateway.say("cut \ud83d") == "hello"
    assert gateway.data("model.requested")[0]["text"].startswith("cut ")


def test_an_unknown_route_is_named_and_a_probe_is_not_a_failure(gateway):
    assert gateway.send("/v1/images/generations", {}).status == gateway.send("", method="HEAD").status == 404
    assert [(failure["check"], failure["message"]) for failure in gateway.data("observed.failure")] == [
        ("script", "the gateway does not serve POST /v1/images/generations")
    ]
    for number in range(30):
        gateway.send(f"/probe/{number}", method="GET")
    assert len(gateway.data("observed.warning")) == 10


def test_without_the_secret_there_is_no_answer_and_no_event(gateway):
    heard = exchange(gateway, b"POST /v1/chat/completions HTTP/1.1\r\nconnection: close\r\n\r\n")
    assert heard.startswith(b"HTTP/1.1 401")
    assert len(gateway.history) == 1


def test_what_is_not_http(gateway):
    assert exchange(gateway, b"\x16\x03\x01 hello").startswith(b"HTTP/1.1 400")
    upgrade = head(gateway, "connection: upgrade", "upgrade: websocket", method="GET", path="/v1/responses")
    assert exchange(gateway, upgrade).startswith(b"HTTP/1.1 426")


def test_an_oversized_request_is_refused(gateway, monkeypatch):
    assert b"larger than 64 MiB" in exchange(gateway, head(gateway, f"content-length: {2**40}"))
    monkeypatch.setattr(connection, "MAX_BODY_BYTES", 1000)
    chunked = head(gateway, "transfer-encoding: chunked") + b"7d0\r\n" + b"x" * 1001
    assert exchange(gateway, chunked).startswith(b"HTTP/1.1 413")
    monkeypatch.undo()
    monkeypatch.setattr(connection, "MAX_HEAD_BYTES", 1000)
    assert exchange(gateway, b"GET /" + b"x" * 996).startswith(b"HTTP/1.1 431")
    assert gateway.data("model.requested") == []


def test_pipelined_chunked_compressed_and_head_requests_on_one_socket(gateway):
    packed = gzip.compress(BODY)
    heard = exchange(
        gateway,
        head(gateway, method="HEAD", path="/"),
        head(gateway, f"content-length: {len(BODY)}", "connection: upgrade", "upgrade: h2c") + BODY,
        head(gateway, f"content-length: {len(packed)}", "content-encoding: gzip") + packed,
        head(gateway, "transfer-encoding: chunked", "connection: close"),
        b"%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY),
    )
    assert heard.count(b'"content":"hello"') == 3
    assert b"does not serve" not in heard


def test_a_secret_is_redacted_even_where_a_summary_would_cut_it_in_half(gateway):
    gateway.say(f"{'x' * 190}planted-0123456789")
    assert not [file for file in gateway.folder.iterdir() if b"planted-" in file.read_bytes()]
    assert [seen["name"] for seen in gateway.data("observed.secret")] == ["A_KEY"]


def test_the_history_grows_with_what_is_new(gateway):
    messages = [{"role": "system", "content": "s" * 20_000}]
    for turn in range(40):
        messages += [f"{turn} {'u' * 2000}"]
        messages += [gateway.chat(*messages)]
    assert sum(file.stat().st_size for file in gateway.folder.iterdir()) < 20_000 + 40 * 4000
