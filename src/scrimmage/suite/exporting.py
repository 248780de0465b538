"""A stored run in another format."""

from pathlib import Path

from scrimmage.compat.quadracode import to_quadracode
from scrimmage.history import History, RunFolder
from scrimmage.judge.labels import stored_claim_labels
from scrimmage.metrics import measure
from scrimmage.metrics.attribution import attributed
from scrimmage.report.runs import load_run
from scrimmage.text.encoding import encode
from scrimmage.traces.exporting import to_otlp, to_protobuf

FORMATS = ("metrics", "quadracode", "otlp")
_PROTOBUF_SUFFIXES = (".pb", ".binpb", ".bin")


def export_run(run: str, format: str, file: Path | None) -> bytes:
    """The name of the `file` that it is meant for chooses between OTLP's JSON and its protobuf."""
    folder = RunFolder.find(run)
    history = History.load(folder.path)
    result = load_run(folder).result
    if format == "otlp":
        spans = to_otlp(attributed(history), result)
        if file and file.suffix.lower() in _PROTOBUF_SUFFIXES:
            return to_protobuf(spans)
        return encode(spans) + b"\n"
    # Measured again, since result.json lists only so many instances.
    metrics = measure(history, result.status == "PASS", folder.history.stat().st_size, limit=None)
    if format == "quadracode":
        return encode(to_quadracode(history, result, metrics, stored_claim_labels(folder))) + b"\n"
    return encode(metrics) + b"\n"
