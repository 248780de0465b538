"""A Chat Completions server whose every byte a test can choose."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

USAGE = {"prompt_tokens": 10, "completion_tokens": 5}


class Raw(NamedTuple):
    status: int
    body: str = ""
    headers: dict[str, str] = {}


def calls(*made):
    """A reply that calls tools, from (name, args) pairs. Args that are text are sent as they are."""
    functions = [
        {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)} for name, args in made
    ]
    return [{"id": f"c{at}", "type": "function", "function": function} for at, function in enumerate(functions)]


def events(*chunks):
    body = "".join(f"data: {chunk if isinstance(chunk, str) else json.dumps(chunk)}\n\n" for chunk in chunks)
    return Raw(200, body, {"content-type": "text/event-stream"})


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def _encode(reply, stream):
    if not stream:
        message = {"content": reply} if isinstance(reply, str) else {"content": None, "tool_calls": reply}
        return Raw(200, json.dumps({"choices": [{"message": message}], "usage": USAGE}))
    if isinstance(reply, str):
        chunks = [delta(content=reply[at : at + 4]) for at in range(0, len(reply), 4)]
    else:
        chunks = []
        for index, call in enumerate(reply):
            name, args = call["function"].values()
            chunks.append(delta(tool_calls=[{"index": index, "id": call["id"], "function": {"name": name}}]))
            chunks += [delta(tool_calls=[{"index": index, "function": {"arguments": letter}}]) for letter in args]
    return events(*chunks, {"choices": [], "usage": USAGE}, "[DONE]")


class ChatServer:
    """Answers with `replies` in turn: text, `calls(...)` or `Raw`. When they run out it says "ok"."""

    def __init__(self):
        self.replies, self.requests, self.times, self.keys = [], [], [], []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                outer.requests.append(request)
                outer.times.append(time.monotonic())
                outer.keys.append(self.headers["authorization"])
                reply = outer.replies.pop(0) if outer.replies else "ok"
                raw = reply if isinstance(reply, Raw) else _encode(reply, request.get("stream"))
                self.send_response(raw.status)
                for name, value in {**raw.headers, "content-length": len(raw.body.encode())}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(raw.body.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A client may hang up.
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def seen(self):
        """The last request's messages, as (role, content)."""
        return [(message["role"], message["content"]) for message in self.requests[-1]["messages"]]
