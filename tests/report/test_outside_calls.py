"""How reports tell of HTTP and MCP calls."""

import shutil

import pytest

from scrimmage.history import Event, History, Result, RunFolder
from scrimmage.report import summary
from scrimmage.report.aggregate import aggregate
from scrimmage.report.failures import explain
from scrimmage.report.moment import moment_at, render_moment
from scrimmage.report.runs import load_run
from scrimmage.report.sections import sections
from scrimmage.report.sentences import describe
from scrimmage.report.style import Style
from scrimmage.report.timeline import timeline
from tests.support import ROOT
from tests.support.checkout import READ, checkout


@pytest.fixture
def folder(tmp_path):
    return checkout(tmp_path).folder


def words(lines):
    return [" ".join(line.split()) for line in lines]


def test_each_call_is_credited_where_it_can_be_and_each_ending_says_whether_it_had_an_effect(folder):
    history = History.load(folder)
    events = [event for event in history if event.source == "outside" or event.seq in (10, 17)]
    assert [line.split(" ", 2)[2] for line in words(timeline(history, events, Style()))] == [
        'buyer http.requested POST pay.test/charges (for #2 pay) {"cents": 500}',
        "buyer http.failed it happened, and the team never heard so (fault: lost_reply): #3 POST pay.test/charges",
        'buyer http.requested POST pay.test/charges (for #2 pay) {"cents": 500}',
        'buyer http.replied 201: #6 POST pay.test/charges {"id": "c2"}',
        '(unknown) http.requested GET search.test/find (cause unknown, during #2 pay and #8 look) {"q": "tea"}',
        "(unknown) fault.injected do=http fault=0 request=9",
        "(unknown) http.replied 503 (fault: http; it never reached its server): #9 GET search.test/find",
        'scout mcp.called files/read_file (for #8 look) {"path": "a.txt"}',
        "scout mcp.returned result: #13 files/read_file word word",
        '(unknown) http.requested GET search.test/find (no tool call was open) {"q": "tea"}',
        "run.finished completed",
    ]


def test_only_the_endings_that_failed_are_red(folder):
    history = History.load(folder)
    lines = timeline(history, history.events, Style(colour=True))
    assert [seq for seq, line in enumerate(lines, 1) if "\x1b[31m" in line] == [5, 11]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"hung_up": True, "answered_by": "server"}, "the client hung up (it did reach its server)"),
        ({"hung_up": True, "fault": "hang"}, "the client hung up (fault: hang; it never reached its server)"),
        ({"fault": "lost_reply"}, "gone (fault: lost_reply; it never reached its server)"),
    ],
)
def test_a_call_is_said_to_have_happened_only_if_something_answered_it(fields, said):
    data = {**READ, "request": 1, "message": "gone", **fields}
    assert describe(Event(2, 0, "mcp.failed", "outside", data=data)) == f"{said}: #1 files/read_file"


def test_a_teams_own_event_of_such_a_type_is_listed_as_it_is():
    assert describe(Event(1, 0, "http.requested", "file", data={"to": "shop"})) == "to=shop"


def test_a_failure_that_cites_calls_shows_the_lost_reply_between_them(folder):
    failures = Result.load(folder).failures
    test = summary.TestReport(test_id="a", name="a", status="FAIL", failures=failures, dir=str(folder.path))
    evidence = words(explain(test, Style()))[1:-1]
    assert [line.split()[0] for line in evidence] == ["#3", "#5", "#6"]
    assert "it happened, and the team never heard so" in evidence[1]


def test_a_moment_has_the_calls_that_are_open_and_the_whole_of_a_long_result(folder):
    history = History.load(folder)

    def shown(seq):
        return "\n".join(words(render_moment(moment_at(history, seq), history, Style())))

    assert [moment_at(history, seq).open_calls for seq in (2, 3, 4, 5, 17)] == [[], [3], [3], [], [16]]
    assert list(moment_at(history, 17).agents) == ["buyer", "scout"]
    assert "open calls:\n#3 3.000s buyer http.requested" in shown(4)
    assert "word A long page" in shown(14)


def test_a_report_adds_calls_up_over_the_runs_that_could_see_them(folder, tmp_path):
    old = shutil.copytree(ROOT / "tests/fixtures/stored/format-1/suite/sound", tmp_path / "old")
    runs = [load_run(each) for each in (folder, checkout(tmp_path, seed=2).folder, RunFolder(old))]
    report = aggregate(runs)
    assert (report.metrics["http_failures"].n, report.metrics["http_failures"].mean) == (2, 2)
    tables = {table.title: table.rows for table in sections(report, runs)}
    assert tables["HTTP calls"] == [["pay.test", "4", "50%"], ["search.test", "4", "50%"]]
    assert tables["MCP calls"] == [["files/read_file", "2", "100%"]]
    assert "http_failures" in [row[0] for row in tables["Per run"]]
