"""`scrimmage report`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import FAILED, PASSED
from scrimmage.errors import UsageError
from scrimmage.report.tables import as_text
from scrimmage.suite.reporting import Contents, Files, report_on
from scrimmage.suite.store import DEFAULT_ROOT, newest_folder
from scrimmage.text.encoding import encode
from scrimmage.text.terminal import one_line


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dirs", nargs="*", metavar="DIR", help=f"runs, or folders of them (default: the newest in {DEFAULT_ROOT})")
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
    options.dirs = options.dirs or [newest_folder()]
    contents = Contents(options.seed, options.baseline or [], options.judge, options.judge_url)
    page = _page(options)
    files = Files(options.junit, options.csv, options.markdown, options.plots, page, options.proposals)
    document = report_on(options.dirs, contents, files, warn=_say)
    if page and options.open:
        import webbrowser

        if not webbrowser.open(page.absolute().as_uri()):
            _say(f"no browser could be started; open {page} yourself")
    if options.json:
        print(encode(document.figures).decode())
    elif options.open and document.passed and not (options.baseline or options.judge):
        print(one_line(f"wrote {page}"))  # The tables would only push it off the screen.
    else:
        print(as_text(document.tables).rstrip())
    return PASSED if document.passed else FAILED


def _page(options: Namespace) -> Path | None:
    named: Path | None = options.html
    if named or not options.open:
        return named
    first = Path(options.dirs[0])
    folder = first if first.is_dir() else first.parent
    return folder / "report.html"


def _say(message: str) -> None:
    print(one_line(message), file=sys.stderr)
