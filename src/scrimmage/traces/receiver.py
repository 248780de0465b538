"""Takes OTLP over HTTP during a run, and says afterwards which agent each gateway call was."""

import time

from scrimmage.history import History, Log
from scrimmage.history.payloads.models import ModelRequested
from scrimmage.history.payloads.traces import ObservedSpan
from scrimmage.text.decoding import decode_text
from scrimmage.traces.calls import calls_in
from scrimmage.traces.events import write_calls
from scrimmage.traces.files import LIMIT, from_json, from_protobuf, unpack
from scrimmage.traces.operations import operations_of
from scrimmage.traces.pairing import pair_requests
from scrimmage.traces.spans import NotATrace, Span
from scrimmage.web import Request, Response

_PROTOBUF = "application/x-protobuf"
_JSON = "application/json"


class Receiver:
    def __init__(self, log: Log) -> None:
        self._log = log
        # Being interrupted between the two readings makes the origin too early, so the latest is the best.
        self._origin = max(time.time_ns() - round(log.now() * 1e9) for _ in range(5))
        self._spans: list[Span] = []
        self._room = LIMIT

    def receive(self, request: Request) -> Response:
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if request.method != "POST":
            return _status(405, "OTLP is sent with POST", kind)
        if kind not in (_PROTOBUF, _JSON):
            return _status(415, f"send {_PROTOBUF} or {_JSON}", kind)
        if request.path.rstrip("/").endswith("/traces"):  # Metrics and logs are taken, so that no exporter retries.
            try:
                body = request.body
                # The site has undone gzip. Python's exporter can also be told to deflate.
                if request.headers.get("content-encoding") == "deflate":
                    body = unpack(body)
                if len(body) > self._room:
                    return self._refuse(413, f"a run keeps at most {LIMIT // 2**20} MiB of spans", kind)
                self._spans += from_json(decode_text(body)) if kind == _JSON else from_protobuf(body)
                self._room -= len(body)
            except (NotATrace, UnicodeDecodeError) as error:
                return self._refuse(400, str(error), kind)
        return Response(200, b"{}" if kind == _JSON else b"", {"content-type": kind})

    def finish(self) -> None:
        """A parent ends, and so arrives, after its children. Only now can each span be given its agent."""
        if not self._spans:
            return
        operations = [
            operation for operation in operations_of(self._spans) if operation.kind != "other" or operation.span.events
        ]
        history = History.load(self._log.folder.path)
        if ModelRequested.TYPE not in history.types:  # The team went to its provider directly.
            # Its HTTP calls are for `outside` to see.
            operations = [operation for operation in operations if operation.kind != "http"]
            write_calls(self._log, operations, calls_in(operations), self._origin)
            return
        requests = pair_requests(operations, history, self._t)
        for operation in operations:
            if operation.kind not in ("other", "http"):
                span = operation.span
                request = requests.get(operation)
                observed = ObservedSpan(span.name, operation.kind, self._t(span.start), self._t(span.end), request)
                self._log.write(observed, source="trace", agent=operation.agent)

    def _refuse(self, code: int, why: str, kind: str) -> Response:
        self._log.warn(f"spans that the team sent were refused: {why}")
        return _status(code, why, kind)

    def _t(self, moment: int) -> float:
        return round((moment - self._origin) / 1e9, 6)


def _status(code: int, message: str, kind: str) -> Response:
    """OTLP answers an error with a google.rpc.Status, in the request's encoding."""
    if kind != _PROTOBUF:
        return Response.json({"message": message}, code)
    text = message.encode("ascii", "replace")[:127]  # Field 2, with a length that fits one byte.
    return Response(code, bytes([2 << 3 | 2, len(text)]) + text, {"content-type": kind})
