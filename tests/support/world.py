"""The internet, on loopback: a user's own proxy, behind which a function plays every host."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import trustme


class Call(NamedTuple):
    method: str
    host: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    body: bytes


class World:
    """`answer` takes a `Call`, and returns a body (bytes, text or data), or a status, headers and a body."""

    def __init__(self, folder, answer):
        self.calls = []
        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(folder / "world.pem")
        world = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_CONNECT(self):
                self.send_response(200)
                self.end_headers()
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                world.authority.issue_cert(self.path.rpartition(":")[0]).configure_cert(context)
                self.request = context.wrap_socket(self.request, server_side=True)
                self.setup()
                self.close_connection = False

            def do_GET(self):
                url = urlsplit(self.path)
                headers = {name.lower(): value for name, value in self.headers.items()}
                sent = self.rfile.read(int(headers.get("content-length", 0)))
                call = Call(self.command, headers["host"], url.path, dict(parse_qsl(url.query)), headers, sent)
                world.calls.append(call)
                reply = answer(call)
                status, headers, body = reply if isinstance(reply, tuple) else (200, [], reply)
                if not isinstance(body, str | bytes):
                    headers = [*headers, ("content-type", "application/json")]
                    body = json.dumps(body)
                body = body.encode() if isinstance(body, str) else body
                self.send_response_only(status)
                for name, value in [*headers, ("content-length", len(body))]:
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body)

            do_HEAD = do_POST = do_PUT = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A client may hang up.
        proxy = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"HTTPS_PROXY": proxy, "HTTP_PROXY": proxy, "SSL_CERT_FILE": str(folder / "world.pem")}
        """What Scrimmage needs in order to record from it."""

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
