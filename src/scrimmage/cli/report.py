"""`scrimmage report`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import msgspec

from scrimmage.cli import PASSED
from scrimmage.history.log import encode
from scrimmage.report import sections
from scrimmage.report.aggregate import aggregate, counted
from scrimmage.report.baseline import compare
from scrimmage.report.runs import load_runs
from scrimmage.report.tables import as_csv, as_markdown, as_text


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("dirs", nargs="+", metavar="DIR", help="runs, or folders of them")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write a row for each test and metric")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="write the tables as Markdown")
    parser.add_argument("--baseline", action="append", metavar="DIR", help="say what changed since these runs")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="for the bootstrap (default: 1)")


def main(options: Namespace) -> int:
    runs = load_runs(options.dirs)
    report = aggregate(runs, options.seed)
    stops = [stop for run in counted(runs) for stop in run.metrics["false_stops"]]
    tables = list(sections.sections(report, [time for s in stops if (time := s["recovery_time_ms"]) is not None]))
    data: dict[str, Any] = msgspec.structs.asdict(report)
    if options.baseline:
        data["baseline"] = compare(runs, load_runs(options.baseline))
        tables.append(sections.comparison(data["baseline"]))
    if options.csv:
        _write(options.csv, as_csv(sections.csv_rows(report)))
    if options.markdown:
        _write(options.markdown, as_markdown("Scrimmage report", tables))
    print(encode(data).decode() if options.json else as_text(tables).rstrip())
    return PASSED


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8", newline="")
