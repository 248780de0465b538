"""Stubbed HTTPS calls on one kept connection through the proxy of a real run, beside mitmproxy; and the start of a run.

The history is written, and keys are looked for. Every call has a query of its own, as real ones do.
"""

import argparse
import json
import os
import socket
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from base64 import b64encode
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil
from gateway import started, until
from timing import OFFLINE, ROOT, SCRIMMAGE, medians

# Its later releases need Python 3.12.
MITMPROXY = "mitmproxy==12.3.2" if sys.version_info >= (3, 12) else "mitmproxy==11.0.2"
PEER = ROOT / ".tools" / "peers" / MITMPROXY.replace("==", "-")

HOST = "api.search.test"
RESULTS = {"results": [{"url": f"https://news.test/{n}", "title": "A good year for the harvest"} for n in range(3)]}
ANSWER = json.dumps(RESULTS, separators=(",", ":")).encode()
OUTSIDE = {f"POST {HOST}/search": {"json": RESULTS}}
ADDON = f"""
from mitmproxy.http import Response

def request(flow):
    call = flow.request
    if call.method == "POST" and call.host == {HOST!r} and call.path == "/search":
        flow.response = Response.make(200, {ANSWER!r}, {{"content-type": "application/json"}})
"""
STARTS = {
    "neither key": {},
    "`outside`": {"outside": OUTSIDE},
    "an `mcp` stand-in": {"mcp": {"search": {"command": "search-mcp", "tools": {"search": "nothing found"}}}},
}


class Proxy(NamedTuple):
    url: str
    certificate: Path
    pid: int


@contextmanager
def scrimmage(folder):
    scenario = {
        "run": 'echo "$PPID $HTTPS_PROXY $SSL_CERT_FILE end" > "$SCENARIO_DIR/address"; exec sleep 600',
        "timeout": "10m",
        "outside": OUTSIDE,
        "expected": {"exit_code": 0},
    }
    (folder / "bench.yaml").write_text(json.dumps(scenario))

    def address():
        worker, url, certificate, _ = (folder / "address").read_text().split()
        return Proxy(url, Path(certificate), int(worker))

    with started([SCRIMMAGE, "run", "bench.yaml"], folder):
        yield until(address)


@contextmanager
def mitmproxy(folder, program):
    (folder / "addon.py").write_text(ADDON)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--quiet", "--listen-host", "127.0.0.1", "--listen-port", str(port), "--scripts", "addon.py"]
    # So it prints nothing, and never connects to the host.
    for setting in ("flow_detail=0", "connection_strategy=lazy", "upstream_cert=false", f"confdir={folder}"):
        command += ["--set", setting]
    with started(command, folder) as process:
        until(lambda: socket.create_connection(("127.0.0.1", port)).close())
        yield Proxy(f"http://127.0.0.1:{port}", folder / "mitmproxy-ca-cert.pem", process.pid)


def connect(proxy):
    address = urlsplit(proxy.url)
    head = f"CONNECT {HOST}:443 HTTP/1.1\r\nhost: {HOST}:443\r\n"
    if address.username:
        credentials = b64encode(f"{address.username}:{address.password}".encode()).decode()
        head += f"proxy-authorization: Basic {credentials}\r\n"
    plain = socket.create_connection((address.hostname, address.port), timeout=30)
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    plain.sendall(f"{head}\r\n".encode())
    if not (heard := plain.recv(4096)).startswith(b"HTTP/1.1 200"):
        raise SystemExit(f"the proxy said {heard}")
    return ssl.create_default_context(cafile=proxy.certificate).wrap_socket(plain, server_hostname=HOST)


def load(connection, serials):
    """The client is bare, so that the proxy is what gets measured."""
    body = '{"query": "harvest %08d", "max_results": 3}'
    request = (
        f"POST /search HTTP/1.1\r\nhost: {HOST}\r\nuser-agent: bench\r\naccept: */*\r\n"
        "authorization: Bearer dummy-0123456789abcdef\r\ncontent-type: application/json\r\n"
        f"content-length: {len(body % 0)}\r\n\r\n{body}"
    ).encode()
    for serial in serials:
        connection.sendall(request % serial)
        heard = b""
        while not heard.endswith(ANSWER):
            more = connection.recv(65536)
            heard += more
            if not more or not heard.startswith(b"HTTP/1.1 200"):
                raise SystemExit(f"a wrong response: {heard[:500]}")


def measure(server, count):
    """Calls a second, the proxy's CPU for each in µs, and its memory in MB."""
    warm = count // 5
    with tempfile.TemporaryDirectory() as folder, server(Path(folder)) as proxy, connect(proxy) as connection:
        process = psutil.Process(proxy.pid)
        load(connection, range(warm))
        cpu_before = sum(process.cpu_times()[:2])
        start = time.perf_counter()
        load(connection, range(warm, warm + count))
        seconds = time.perf_counter() - start
        cpu = sum(process.cpu_times()[:2]) - cpu_before
        return count / seconds, cpu / count * 1e6, process.memory_info().rss / 1e6


def calls(program, count, rounds):
    servers = {"Scrimmage": scrimmage, "mitmproxy": partial(mitmproxy, program=program)}
    runs = {name: [] for name in servers}
    for _ in range(rounds):
        for name, server in servers.items():
            runs[name].append(measure(server, count))
    figures = {name: [statistics.median(column) for column in zip(*runs[name], strict=True)] for name in servers}
    peer_rate, peer_cpu, _ = figures["mitmproxy"]
    print("| Proxy | Calls/s | CPU µs each | Memory MB | Speed beside mitmproxy | The same, by CPU |")
    print("|---" * 6 + "|")
    for name, (rate, cpu, memory) in figures.items():
        print(f"| {name} | {rate:,.0f} | {cpu:,.0f} | {memory:.0f} | {rate / peer_rate:.2f}× | {peer_cpu / cpu:.2f}× |")


def starts(rounds):
    with tempfile.TemporaryDirectory() as folder:
        commands = {}
        for number, (name, keys) in enumerate(STARTS.items()):
            file = Path(folder, f"{number}.yaml")
            file.write_text(json.dumps({"run": "echo hello", "expected": {"stdout": "hello"}, **keys}))
            commands[name] = ([SCRIMMAGE, "run", file], folder)
        figures = medians(commands, rounds)
    print("\n| `echo hello` with | Seconds | CPU seconds | Memory MB |\n|---|---|---|---|")
    for name, timing in figures.items():
        print(f"| {name} | {timing.seconds:.3f} | {timing.cpu_seconds:.3f} | {timing.megabytes:.0f} |")


def installed_mitmdump():
    program = PEER / "bin/mitmdump"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        subprocess.run([PEER / "bin/pip", "install", "--quiet", MITMPROXY], check=True)
    return program


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=5000, help="in a round (default: 5000)")
    parser.add_argument("--rounds", type=int, default=7, help="interleaved; the medians are shown (default: 7)")
    parser.add_argument("--starts", type=int, default=21, help="rounds of the trivial runs, or 0 (default: 21)")
    parser.add_argument("--mitmdump", type=Path, help=f"your own, in place of {MITMPROXY}")
    options = parser.parse_args()
    program = options.mitmdump.absolute() if options.mitmdump else installed_mitmdump()
    if "OFFLINE" not in os.environ:
        os.execvpe(OFFLINE[0], [*OFFLINE, sys.executable, *sys.argv], os.environ | {"OFFLINE": "1"})
    calls(program, options.calls, options.rounds)
    if options.starts:
        starts(options.starts)


if __name__ == "__main__":
    main()
