"""`scrimmage report`."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from scrimmage.cli import FAILED, PASSED
from scrimmage.cli.places import made, place
from scrimmage.errors import UsageError
from scrimmage.report import sections
from scrimmage.report.aggregate import Report, aggregate, decided
from scrimmage.report.baseline import compare
from scrimmage.report.junit import junit
from scrimmage.report.runs import Run, load_runs
from scrimmage.report.style import one_line
from scrimmage.report.tables import Table, as_csv, as_markdown, as_text
from scrimmage.suite.shards import merge_suites
from scrimmage.text.encoding import encode

if TYPE_CHECKING:
    from scrimmage.judge.session import Judgement


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dirs", nargs="+", metavar="DIR", help="runs, or folders of them")
    add("--json", action="store_true", help="print one JSON object")
    add("--html", type=Path, metavar="FILE", help="write the viewer: one page that opens from a file")
    add("--open", action="store_true", help="open that page (default: report.html in the first DIR)")
    add("--proposals", metavar="FILE", help="the proposals to list in the page (default: .scrimmage/proposals.db)")
    add("--csv", type=Path, metavar="FILE", help="write a row for each test and metric")
    add("--markdown", type=Path, metavar="FILE", help="write the tables as Markdown")
    add("--junit", type=Path, metavar="FILE", help="write the suites, with their shards merged, as JUnit XML")
    add("--plots", type=Path, metavar="DIR", help="write six plots as PNG files")
    add("--baseline", action="append", metavar="DIR", help="say what has changed since these runs")
    add("--seed", type=int, default=1, metavar="N", help="for the bootstrap (default: 1)")
    add("--judge", metavar="MODEL", help="have this model label the claims and reviews")
    add("--judge-url", metavar="URL", help="its OpenAI-compatible endpoint, such as http://localhost:8080/v1")


def main(options: Namespace) -> int:
    if options.judge_url and not options.judge:
        raise UsageError("--judge-url needs --judge MODEL")
    runs, suite = load_runs(options.dirs), merge_suites(options.dirs)
    if options.junit:
        if suite is None:
            raise UsageError("--junit needs a summary.json: name the folder that `run` was given as --out")
        place(options.junit).write_bytes(junit(suite))
    report = aggregate(runs, options.seed)
    tables = list(sections.sections(report, decided(runs)))
    data: dict[str, Any] = {"format": report.format} | msgspec.structs.asdict(report)
    if options.baseline:
        data["baseline"] = compare(runs, load_runs(options.baseline))
        tables.append(sections.comparison(data["baseline"]))
    if options.judge:
        data["judge"] = _judge(options, decided(runs))
        tables += sections.opinions(data["judge"])
    gates = data["gates"] = suite.gates if suite else []
    tables += [sections.gates(gates)] if gates else []
    _write_files(options, runs, report, tables)
    print(encode(data).decode() if options.json else as_text(tables).rstrip())
    return FAILED if any(gate.outcome == "fail" for gate in gates) else PASSED


def _judge(options: Namespace, runs: list[Run]) -> "Judgement":
    from scrimmage.judge.client import Client
    from scrimmage.judge.session import judge_runs

    with closing(Client.configured(options.judge, options.judge_url)) as client:
        judged = judge_runs(client, [run.folder for run in runs])
    for warning in judged.warnings:
        _say(f"warning: the judge: {warning}")
    return judged


def _write_files(options: Namespace, runs: list[Run], report: Report, tables: list[Table]) -> None:
    if options.csv:
        place(options.csv).write_bytes(as_csv(sections.csv_rows(report)).encode())
    if options.markdown:
        place(options.markdown).write_bytes(as_markdown("Scrimmage report", tables).encode())
    if options.plots:
        from scrimmage.report.plots import write_plots

        write_plots(report, decided(runs), made(options.plots))
    if options.html or options.open:
        import webbrowser

        from scrimmage.report.viewer import write_page

        first = Path(options.dirs[0])
        page = place(options.html or (first if first.is_dir() else first.parent) / "report.html")
        write_page([run.folder for run in runs], page, options.proposals)
        if options.open and not webbrowser.open(page.absolute().as_uri()):
            _say(f"no browser could be started; open {page} yourself")


def _say(message: str) -> None:
    print(one_line(message), file=sys.stderr)
