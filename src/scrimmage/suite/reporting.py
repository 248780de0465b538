"""A report on stored runs: its figures, its tables, and the files that were asked for."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import asdict

from scrimmage.errors import UsageError
from scrimmage.report import sections
from scrimmage.report.aggregate import Report, aggregate, decided
from scrimmage.report.baseline import compare
from scrimmage.report.junit import junit
from scrimmage.report.places import made, place
from scrimmage.report.runs import Run, load_runs
from scrimmage.report.tables import Table, as_csv, as_markdown
from scrimmage.suite.merging import merge_suites

if TYPE_CHECKING:
    from scrimmage.judge.labelling import Judgement


class Contents(Struct, frozen=True):
    seed: int = 1
    """For the bootstrap."""
    baseline: list[str] = []
    """Folders of earlier runs to compare with."""
    judge: str | None = None
    """A model that is to label the claims and reviews."""
    judge_url: str | None = None


class Files(Struct, frozen=True):
    """Where each form of the report is written, if it is wanted."""

    junit: Path | None = None
    csv: Path | None = None
    markdown: Path | None = None
    plots: Path | None = None
    html: Path | None = None
    proposals: str | None = None
    """The file of proposals that the page lists."""


class Document(Struct, frozen=True):
    figures: dict[str, Any]
    """What --json prints."""
    tables: list[Table]
    passed: bool
    """Whether no gate failed."""


def report_on(dirs: Sequence[str], contents: Contents, files: Files, warn: Callable[[str], None]) -> Document:
    runs = load_runs(dirs)
    suite = merge_suites(dirs)
    if files.junit:
        if suite is None:
            raise UsageError("--junit needs a summary.json: name the folder that `run` was given as --out")
        place(files.junit).write_bytes(junit(suite))
    report = aggregate(runs, contents.seed)
    figures: dict[str, Any] = {"format": report.format} | asdict(report)
    tables = list(sections.sections(report, decided(runs)))
    if contents.baseline:
        figures["baseline"] = compare(runs, load_runs(contents.baseline))
        tables.append(sections.comparison(figures["baseline"]))
    if contents.judge:
        figures["judge"] = _judged(decided(runs), contents.judge, contents.judge_url, warn)
        tables += sections.opinions(figures["judge"])
    gates = suite.gates if suite else []
    figures["gates"] = gates
    if gates:
        tables.append(sections.gates(gates))
    _write(files, runs, report, tables)
    return Document(figures, tables, passed=all(gate.outcome != "fail" for gate in gates))


def _judged(runs: list[Run], model: str, url: str | None, warn: Callable[[str], None]) -> "Judgement":
    from scrimmage.judge.client import Client
    from scrimmage.judge.labelling import judge_runs

    with closing(Client.configured(model, url)) as client:
        judgement = judge_runs(client, [run.folder for run in runs])
    for warning in judgement.warnings:
        warn(f"warning: the judge: {warning}")
    return judgement


def _write(files: Files, runs: list[Run], report: Report, tables: list[Table]) -> None:
    if files.csv:
        place(files.csv).write_bytes(as_csv(sections.csv_rows(report)).encode())
    if files.markdown:
        place(files.markdown).write_bytes(as_markdown("Scrimmage report", tables).encode())
    if files.plots:
        from scrimmage.report.plots import write_plots

        write_plots(report, decided(runs), made(files.plots))
    if files.html:
        from scrimmage.report.viewer import write_page

        write_page([run.folder for run in runs], place(files.html), files.proposals)
