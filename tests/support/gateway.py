"""A gateway in this process, and a stand-in for a provider, each on a real loopback socket."""

import asyncio
import http.client
import json
import textwrap
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from scrimmage.history import FORMAT, History, Log, RunFolder
from scrimmage.models.gateway import Gateway
from scrimmage.models.script.source import Scripted
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.script import Script
from scrimmage.spec import Context, parse_text, read
from scrimmage.web import Site
from tests.support import PATIENCE
from tests.support.exchange import pipeline


def from_yaml(shape, text, folder=None):
    [node] = parse_text(textwrap.dedent(text), "test.yaml")
    return read(shape, node, Context(folder))


class Served:
    def __init__(self, site, folder):
        self.url, self.port, self.folder = site.url, site.port, folder

    def send(self, path, body=None, headers=None, method="POST"):
        """The response, with its `data` read."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            raw = body if body is None or isinstance(body, bytes) else json.dumps(body)
            connection.request(method, urlsplit(self.url).path + path, raw, headers or {})
            response = connection.getresponse()
            response.data = response.read()
            return response
        finally:
            connection.close()

    def chat(self, *messages, agent=None, headers=None, **fields):
        """The reply's message, or the error's. A bare string among `messages` is the user's."""
        messages = [{"role": "user", "content": one} if isinstance(one, str) else one for one in messages]
        path = f"{f'/a/{agent}' if agent else ''}/v1/chat/completions"
        data = json.loads(self.send(path, {"model": "m", "messages": messages, **fields}, headers).data)
        return data["choices"][0]["message"] if "choices" in data else data["error"]

    def say(self, *messages, **options):
        reply = self.chat(*messages, **options)
        assert "content" in reply, reply
        return reply["content"]

    @property
    def history(self):
        return History.load(self.folder)

    def data(self, type):
        return [event.data for event in self.history.of(type)]


@contextmanager
def serving(folder, script="{}", agents="{}", secrets=None, source=None, faults=(), hold=None, plays=None, **options):
    """`script` and `agents` are YAML. `source` makes the gateway's source from the log."""
    run = folder / f"run-{len(list(folder.glob('run-*')))}"
    run.mkdir()
    log, crashes = Log(RunFolder(run), secrets or {}), []
    log.add("run.started", {"format": FORMAT})
    script, agents = from_yaml(dict[str, Script], script, folder), from_yaml(dict[str, Agent], agents)
    site = Site(crashes.append)
    scripting = {key: options.pop(key) for key in ("variables", "cut_at_max_tokens") if key in options}
    source = source(log) if source else Scripted(script, folder, agents, plays or {}, **scripting)
    site.mount("/", Gateway(log, source, pipeline(log, faults, hold), agents=agents, **options).handle)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    asyncio.run_coroutine_threadsafe(site.__aenter__(), loop).result()
    try:
        yield Served(site, run)
    finally:
        asyncio.run_coroutine_threadsafe(site.__aexit__(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
        log.close()
    assert crashes == []


@contextmanager
def provider(answer):
    """Serves `answer(request) -> (status, headers, body)`. The body may yield chunks; None drops the socket."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            server.seen.append(self)
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in (headers | {"transfer-encoding": "chunked", "connection": "close"}).items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [body] if isinstance(body, bytes) else body:
                if chunk is None:
                    return
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")

        do_GET = do_POST

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
    thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def result_of(reply, text="ok"):
    """The messages that answer a Chat Completions reply's calls."""
    return [{"role": "tool", "tool_call_id": call["id"], "content": text} for call in reply["tool_calls"]]
