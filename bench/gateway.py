"""Requests a second through the gateway of a real run, beside @copilotkit/aimock.

The history is written and containment is on. Every request ends in a user text of its own, as real ones do.
"""

import argparse
import asyncio
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import uvloop
from timing import SCRIMMAGE

AIMOCK = "@copilotkit/aimock@1.44.0"
REPLY = "The change looks right, and the tests pass."
WHOLE = (REPLY.encode(), b"[DONE]", b"message_stop")
"""A stream may split the text anywhere, and is known by its ending."""
SERIAL = b"@@@@@@@@"


def small(stream):
    messages = [{"role": "system", "content": "You are reviewer."}, {"role": "user", "content": "hello @@@@@@@@"}]
    return "/v1/chat/completions", {"model": "gpt-4o", "messages": messages, "stream": stream}


def coding_agent(scale):
    """About 90 KB times `scale`, in the proportions of a coding agent's request."""
    prose = "Read the file before you edit it, and run the tests afterwards.\n"
    schema = {"type": "object", "properties": {f"p{n}": {"type": "string", "description": prose} for n in range(6)}}
    tools = [{"name": f"tool{n}", "description": prose * 26, "input_schema": schema} for n in range(22 * scale)]
    messages = []
    for n in range(10 * scale):
        use = {"type": "tool_use", "id": f"toolu_{n}", "name": "tool1", "input": {"p0": f"src/file{n}.py"}}
        result = {"type": "tool_result", "tool_use_id": f"toolu_{n}", "content": prose * 15}
        messages += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    messages = [{"role": "user", "content": "Fix the bug."}, *messages, {"role": "user", "content": "hello @@@@@@@@"}]
    system = [{"type": "text", "text": "You are reviewer.\n" + prose * 380 * scale}]
    body = {"model": "claude-sonnet-4-6", "max_tokens": 999, "stream": True}
    return "/v1/messages", body | {"system": system, "tools": tools, "messages": messages}


WORK = {  # The request, and its share of --requests.
    "small reply": (small(False), 1),
    "streamed reply": (small(True), 1),
    "90 KB request, streamed": (coding_agent(1), 0.2),
    "900 KB request, streamed": (coding_agent(10), 0.02),
}


class Client(asyncio.Protocol):
    """Sends the next request when a response is whole. It is bare, so that the server is what gets measured."""

    def __init__(self, requests, done):
        self.requests, self.done, self.heard = requests, done, b""

    def connection_made(self, transport):
        self.transport = transport
        self.ask()

    def ask(self):
        if request := next(self.requests, None):
            self.transport.write(request)
        else:
            self.done.set_result(None)
            self.transport.close()

    def data_received(self, data):
        self.heard += data
        head, _, body = self.heard.partition(b"\r\n\r\n")
        _, sized, after = head.lower().partition(b"content-length: ")
        if len(body) == int(after.partition(b"\r")[0]) if sized else body.endswith(b"0\r\n\r\n"):
            self.heard = b""
            if head.startswith(b"HTTP/1.1 200") and any(mark in body for mark in WHOLE):
                self.ask()
            else:
                self.done.set_exception(RuntimeError(f"a wrong response: {head[:30]} {body[:300]}"))

    def connection_lost(self, error):
        if not self.done.done():
            self.done.set_exception(error or ConnectionError("the server hung up"))


async def load(url, path, body, serials, connections):
    address, raw = urlsplit(url), json.dumps(body).encode()
    head = f"POST {address.path}{path} HTTP/1.1\r\nhost: {address.netloc}\r\ncontent-type: application/json\r\n"
    before, after = (f"{head}content-length: {len(raw)}\r\n\r\n".encode() + raw).split(SERIAL)
    requests = (b"%s%08d%s" % (before, serial, after) for serial in serials)
    loop = asyncio.get_running_loop()
    ends = [loop.create_future() for _ in range(connections)]
    for end in ends:
        await loop.create_connection(lambda end=end: Client(requests, end), address.hostname, address.port)
    await asyncio.wait_for(asyncio.gather(*ends), 900)


def until(condition):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(OSError, ValueError):
            return condition()
        time.sleep(0.02)
    raise SystemExit("the server did not start")


@contextmanager
def started(command, folder):
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "DO_NOT_TRACK": "1"}
    process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def scrimmage(folder, program=SCRIMMAGE):
    scenario = {
        "run": 'echo "$PPID $SCRIMMAGE_URL end" > "$SCENARIO_DIR/address"; exec sleep 3600',
        "timeout": "1h",
        "max_requests": 10**9,
        "agents": {"reviewer": {"match": "You are reviewer"}},
        "script": {"reviewer": [{"when": "hello", "steps": [REPLY]}]},
        "expected": {"exit_code": 0},
    }
    (folder / "bench.yaml").write_text(json.dumps(scenario))

    def address():
        worker, url, _ = (folder / "address").read_text().split()
        return url, int(worker)

    with started([program, "run", "bench.yaml"], folder):
        yield until(address)


@contextmanager
def aimock(folder, tools):
    fixtures = {"fixtures": [{"match": {"userMessage": "hello"}, "response": {"content": REPLY}}]}
    (folder / "fixtures.json").write_text(json.dumps(fixtures))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = tools / "node_modules/.bin/llmock"
    with started([program, "-p", str(port), "-f", "fixtures.json", "--log-level", "silent"], folder) as process:
        until(lambda: socket.create_connection(("127.0.0.1", port)).close())
        yield f"http://127.0.0.1:{port}", process.pid


def measure(server, request, count, connections):
    """Requests a second, the server's CPU for each in µs, and its memory in MB."""
    warm = max(connections, count // 5)
    with tempfile.TemporaryDirectory() as folder, server(Path(folder)) as (url, pid):
        process = psutil.Process(pid)
        uvloop.run(load(url, *request, range(warm), connections))
        cpu, start = sum(process.cpu_times()[:2]), time.perf_counter()
        uvloop.run(load(url, *request, range(warm, warm + count), connections))
        seconds, cpu = time.perf_counter() - start, sum(process.cpu_times()[:2]) - cpu
        return count / seconds, cpu / count * 1e6, process.memory_info().rss / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=20_000, help="small ones in a round (default: 20000)")
    parser.add_argument("--rounds", type=int, default=3, help="interleaved; the medians are shown (default: 3)")
    parser.add_argument("--connections", type=int, default=64)
    parser.add_argument("--alone", action="store_true", help="leave aimock out")
    parser.add_argument("--tools", type=Path, default=Path(__file__).parents[1] / ".tools/aimock", help="for npm")
    options = parser.parse_args()
    options.tools = options.tools.resolve()
    if not options.alone and not (options.tools / "node_modules/.bin/llmock").exists():
        subprocess.run(
            ["npm", "install", "--ignore-scripts", "--silent", "--prefix", options.tools, AIMOCK], check=True
        )
    if (
        shutil.which("unshare")
        and shutil.which("ip")
        and len(socket.if_nameindex()) > 1
        and "OFFLINE" not in os.environ
    ):
        offline = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && OFFLINE=1 exec "$@"', "-"]
        if subprocess.run([*offline, "true"], capture_output=True).returncode == 0:
            os.execvp("unshare", [*offline, sys.executable, *sys.argv])

    servers = {"scrimmage": scrimmage}
    if not options.alone:
        servers["aimock"] = partial(aimock, tools=options.tools)
    print("| Work | Server | Requests/s | CPU µs each | Memory MB | Speed beside aimock |\n|---|---|---|---|---|---|")
    for name, (request, share) in WORK.items():
        count = max(options.connections, int(options.requests * share))
        rounds = [
            [measure(server, request, count, options.connections) for server in servers.values()]
            for _ in range(options.rounds)
        ]
        medians = [[*map(statistics.median, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True)]
        for server, (rate, cpu, memory) in zip(servers, medians, strict=True):
            ratio = "" if options.alone else f"{rate / medians[-1][0]:.2f}×"
            print(f"| {name} | {server} | {rate:,.0f} | {cpu:,.0f} | {memory:.0f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
