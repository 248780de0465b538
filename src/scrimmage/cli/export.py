"""`scrimmage export`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import PASSED
from scrimmage.cli.places import place
from scrimmage.compat.quadracode import to_quadracode
from scrimmage.history import History, RunFolder
from scrimmage.judge.labels import stored_claim_labels
from scrimmage.metrics import measure
from scrimmage.metrics.attribution import attributed
from scrimmage.report.runs import load_run
from scrimmage.text.encoding import encode
from scrimmage.traces.exporting import to_otlp, to_protobuf

_BINARY = (".pb", ".binpb", ".bin")


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a stored run")
    parser.add_argument(
        "--format",
        choices=("metrics", "quadracode", "otlp"),
        default="metrics",
        help="its metrics (the default), those in Quadracode's shape, or OpenTelemetry spans",
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="in place of stdout; for otlp, a name that ends in .pb gets protobuf"
    )


def main(options: Namespace) -> int:
    folder = RunFolder.find(options.run)
    history, result = History.load(folder.path), load_run(folder).result
    if options.format == "otlp":
        spans = to_otlp(attributed(history), result)
        raw = to_protobuf(spans) if options.out and options.out.suffix.lower() in _BINARY else encode(spans) + b"\n"
    else:
        # Measured again, since result.json lists only so many instances.
        metrics = measure(history, result.status == "PASS", folder.history.stat().st_size, limit=None)
        own = options.format == "metrics"
        raw = encode(metrics if own else to_quadracode(history, result, metrics, stored_claim_labels(folder))) + b"\n"
    if options.out:
        place(options.out).write_bytes(raw)
    else:
        sys.stdout.buffer.write(raw)
    return PASSED
