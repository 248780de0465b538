"""Which clients the variables and the preloads reach, and that the sandbox catches the others too."""

import json

import pytest
import trustme

from tests.support import need
from tests.support.outside import broken, got, run_cases

PYTHON = """
    import asyncio, http.client, json, os, ssl, urllib.request
    import certifi, httpx, requests, urllib3

    def bare(url):
        connection = http.client.HTTPSConnection("api.test", context=ssl.create_default_context(cafile=certifi.where()))
        connection.request("GET", "/bare")
        return connection.getresponse().read()

    async def on_the_loop(url):
        async with httpx.AsyncClient(trust_env=False) as client:
            return (await client.get(url)).content

    CLIENTS = {
        "asyncio": lambda url: asyncio.run(on_the_loop(url)),
        "brings its own": lambda url: requests.get(url, verify=os.environ["SCENARIO_DIR"] + "/other.pem").content,
        "urllib": lambda url: urllib.request.urlopen(url).read(),
        "requests": lambda url: requests.get(url).content,
        "httpx": lambda url: httpx.get(url).content,
        "urllib3": lambda url: urllib3.request("GET", url, retries=False).data,
        "deaf httpx": lambda url: httpx.get(url, trust_env=False).content,
        "own bundle": bare,
        "by address": lambda url: httpx.get("https://203.0.113.5/", trust_env=False).content,
        "own port": lambda url: httpx.get("http://api.test:8123/", trust_env=False).content,
    }
    for name, client in CLIENTS.items():
        try:
            print(json.dumps([name, client("https://api.test/").decode()]))
        except Exception:
            print(json.dumps([name, "missed"]))
"""
NODE = """
    import https from "node:https";
    const say = (name, text) => console.log(JSON.stringify([name, text]));
    say("fetch", await (await fetch("https://api.test/")).text());
    say("plain fetch", await (await fetch("http://api.test:8123/")).text());
    https.get("https://api.test/", (reply) => reply.on("data", (text) => say("https", String(text))));
"""
SHELL = """
    python "$SCENARIO_DIR/clients.py"
    node "$SCENARIO_DIR/clients.mjs"
    echo "[\\"curl\\", \\"$(curl -s https://api.test/)\\"]"
    echo "[\\"wget\\", \\"$(wget -qO- https://api.test/)\\"]"
    echo "[\\"bare curl\\", \\"$(env -i "$(command -v curl)" -s https://api.test/ || echo missed)\\"]"
"""
ODD_CALLS = """
    curl -s 'https://api.test/café?q=crème'
    echo '{"q": "zipped"}' | gzip | curl -s -H 'content-encoding: gzip' --data-binary @- https://xn--bcher-kva.test/
"""
DISTRUSTING = """
    import socket, ssl
    ssl.create_default_context().wrap_socket(socket.create_connection(("shy.test", 443)), server_hostname="shy.test")
    socket.gethostbyname("db.test")
    connection = socket.create_connection(("pinned.test", 443))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(connection, server_hostname="pinned.test")
    except ssl.SSLError:
        pass
    with socket.create_connection(("live.test", 80)) as connection:
        connection.sendall(b"GET / HTTP/1.1\\r\\nHost: live.test\\r\\n")
        connection.sendall(b"Connection: Upgrade\\r\\nUpgrade: websocket\\r\\n\\r\\n")
        connection.recv(100)
    try:
        assert not socket.create_connection(("127.0.0.1", 80)).recv(1)
    except OSError:
        pass
"""


@pytest.fixture(scope="module")
def ran(shared):
    need("node"), need("curl"), need("wget"), need("bwrap")
    for name, text in {"clients.py": PYTHON, "clients.mjs": NODE, "all.sh": SHELL, "odd.py": DISTRUSTING}.items():
        shared.write(name, text)
    shared.write("other.pem", trustme.CA().cert_pem.bytes())
    outside = {"api.test:8123": {"body": "ok"}, "*": {"body": "ok"}}
    cases = {
        "process": {},
        "sandbox": {"isolation": "sandbox"},
        "odd calls": {
            "run": ODD_CALLS,
            "outside": {
                "api.test/café": {"when": {"query": {"q": "crème"}}, "body": "1"},
                "bücher.test": {"when": {"body": {"q": "zipped"}}, "body": "2"},
            },
        },
        "odd": {"isolation": "sandbox", "run": 'python "$SCENARIO_DIR/odd.py"'},
    }
    return run_cases(shared, cases, shared={"run": 'sh "$SCENARIO_DIR/all.sh"', "outside": outside}, network=False)


def test_by_default_only_a_client_with_no_variables_is_missed(ran):
    assert broken(ran, "process") == []
    seen = dict(got(ran, "process"))
    assert len(seen) == 16
    assert seen == {name: "missed" if name == "bare curl" else "ok" for name in seen}


def test_the_sandbox_catches_every_client(ran):
    assert broken(ran, "sandbox") == []
    assert [text for _, text in got(ran, "sandbox")] == ["ok"] * 16
    assert len(ran.history("sandbox").of("http.replied")) == 16


def test_letters_that_are_not_ascii_and_a_zipped_body_are_read(ran):
    assert broken(ran, "odd calls") == []
    assert got(ran, "odd calls") == [12]


def test_a_connection_that_cannot_be_read_does_not_go_unsaid(ran):
    distrust, upgrade = broken(ran, "odd")
    assert distrust.startswith("outside: a connection to pinned.test: TLS failed (TLSV1_ALERT_UNKNOWN_CA)")
    assert upgrade == "outside: a connection to live.test: only plain HTTP/1.1 is served here, not websocket"
    warnings = json.dumps(ran.tests["odd"]["warnings"])
    assert "the team looked up db.test, and no HTTP call came of it" in warnings
    assert "the team connected to shy.test, and sent no request" in warnings
