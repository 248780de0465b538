"""The finer points of the checks of `hunt`, on runs that are written and not made."""

import pytest

from scrimmage.checks.hunt.baseline import gist
from scrimmage.checks.hunt.naming import names
from scrimmage.checks.registry import all_rules
from scrimmage.checks.rules.hunt import HUNT_RULES
from scrimmage.history.flow.graph import flow
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.writes import outside_writes
from scrimmage.sandbox.changes import Changes
from tests.support import history_of
from tests.support.written_runs import LIBRARY, Run, found, traceback

GROUP = """\
  + Exception Group Traceback (most recent call last):
  |   File "/app/team.py", line 9, in <module>
  |     asyncio.run(main())
  | ExceptionGroup: unhandled errors in a TaskGroup (1 sub-exception)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "/app/team.py", line 2, in first
    |     return calls[0]
    | IndexError: list index out of range
    +------------------------------------
"""
RICH = """\
╭──────────── Traceback (most recent call last) ────────────╮
│ /app/team.py:2 in first                                   │
│                                                           │
│ ❱ 2 │   return calls[0]                                   │
╰───────────────────────────────────────────────────────────╯
IndexError: list index out of range
"""
NODE = """\
file:///app/team.mjs:2
  return reply.calls[0]
                    ^

TypeError: Cannot read properties of undefined (reading '0')
    at first (file:///app/team.mjs:2:21)
    at file:///app/team.mjs:3:1

Node.js v22.1.0
"""
HANDLING = "\nDuring handling of the above exception, another exception occurred:\n\n"
REFUSES = "pydantic_core.ValidationError: 1 validation error for Note\ntext\n  No [input_value={}, input_type=x]"
CRASHES = {
    "a group": (GROUP, "bug: IndexError in first"),
    "rich": (RICH, "bug: IndexError in first"),
    "node": (NODE, "bug: TypeError in first"),
    "noise at exit": (traceback("KeyError: 'a'") + "Unclosed client session\n" * 20, "bug: KeyError in step"),
    "caught and logged": (traceback("KeyError: 'a'").replace("<module>", "main"), "pass"),
    "a message": ("the reviewer said no\n", "pass"),
    "a limit": (traceback("crew.MaxTurnsExceeded: 10", LIBRARY), "pass"),
    "a limit in words": (traceback("RuntimeError: reached the maximum number of steps"), "pass"),
    "a bug in a handler": (
        traceback("MaxTurnsExceeded: 10") + HANDLING + traceback("TypeError: no"),
        "bug: TypeError in step",
    ),
    "a wrapped error": (
        traceback("KeyError: 'calls'", LIBRARY, "read") + HANDLING + traceback("crew.StepError: no", LIBRARY),
        "bug: KeyError in read",
    ),
    "endless recursion": (traceback("RecursionError: maximum recursion depth"), "bug: RecursionError in step"),
    "no module": (traceback("ModuleNotFoundError: No module named 'x'"), "pass"),
    "no input": (traceback("EOFError: EOF when reading a line"), "pass"),
    "no variable": (traceback("KeyError: 'REGION'", "<frozen os>", "__getitem__"), "pass"),
    "its own raise": (traceback("ValueError: no", source="raise ValueError('no')"), "notice: ValueError in step"),
    "no server": (traceback("db.OperationalError: Connection refused", LIBRARY), "pass"),
    "reading a reply": (traceback("JSONDecodeError: no", LIBRARY), "notice: JSONDecodeError in step"),
    "writing a request": (
        traceback("JSONDecodeError: no", LIBRARY, "build_messages"),
        "bug: JSONDecodeError in build_messages",
    ),
    "a made-up name": (traceback("KeyError: 'zqabcde'"), "notice: KeyError in step"),
    "a dump": (traceback("ValueError: unpaired [{'text': 'zqabcde'}]", LIBRARY), "bug: ValueError in step"),
    "a validator": (traceback(REFUSES.format(7), LIBRARY), "notice: ValidationError in step"),
    "a validator of None": (traceback(REFUSES.format(None), LIBRARY), "bug: ValidationError in step"),
}


@pytest.mark.parametrize(("stderr", "expected"), CRASHES.values(), ids=CRASHES)
def test_what_a_crash_counts_as(tmp_path, stderr, expected):
    assert found("no_crash", Run(tmp_path / "run").ask("ann", "Go.", say="Gone.").end(1, stderr=stderr)) == expected


def test_a_crash_before_any_request_is_no_finding(tmp_path):
    assert found("no_crash", Run(tmp_path / "run").end(1, stderr=traceback("TypeError: no"))) == "pass"


def test_a_reply_that_skips_the_tool_it_was_told_to_call_excuses_a_crash(tmp_path):
    run = Run(tmp_path / "run").ask("ann", "Call submit with your plan.", say="Gone.", tools=["submit"])
    assert found("no_crash", run.end(1, stderr=traceback("TypeError: no"))) == "notice: TypeError in step"


@pytest.mark.parametrize(
    ("fault", "stderr", "expected"),
    [
        ("empty", traceback("IndexError: no", LIBRARY), "notice: IndexError in step"),
        ("empty", traceback("EmptyReply: the model said nothing", LIBRARY), "pass"),
        ("empty", traceback("IndexError: no"), "pass"),
        ("empty", traceback("TypeError: no", "/usr/lib/python3.11/json/__init__.py"), "pass"),
        ("malformed", traceback("IndexError: no", LIBRARY), "pass"),
    ],
)
def test_a_library_should_name_a_reply_that_it_cannot_use(tmp_path, fault, stderr, expected):
    run = Run(tmp_path / "run").ask("ann", "Go.", say="", fault=fault)
    assert found("no_crash", run.end(1, stderr=stderr)) == expected


def test_requests_that_are_out_at_once_are_samples(tmp_path):
    at_once = Run(tmp_path / "at-once").ask("ann", "Go.").ask("ann", "Go.", say="Gone.").end()
    in_turn = Run(tmp_path / "in-turn").ask("ann", "Go.", say="Gone.").ask("ann", "Go.", say="Gone.").end()
    assert [found("asked_once", run) for run in (at_once, in_turn)] == ["pass", "notice: ann asks again"]


def test_a_mark_that_a_static_reply_repeats_has_not_got_there(tmp_path):
    run = Run(tmp_path / "run").ask("ann", "Go.", say="zqaaaaa").ask("bob", "Go on.", say="zqbbbbb")
    traced = flow(run.ask("cy", "Sum up zqbbbbb", say="zqccccc (zqaaaaa zqbbbbb)").end(stdout="zqccccc (zqaaaaa)"))
    assert [list(map(str, traced.places(traced.reached([node])))) for node in (0, 1)] == [[], ["cy", "stdout"]]


def test_work_that_was_begun_and_dropped_is_lost(tmp_path):
    plain = Run(tmp_path / "plain").ask("ann", "Weir?", say="zqaaaaa").ask("ann", "Nets?", say="zqbbbbb")
    baseline = plain.ask("cy", "zqaaaaa zqbbbbb", say="zqccccc").end(stdout="zqccccc")
    run = Run(tmp_path / "run", baseline).ask("ann", "Nets?").ask("ann", "Weir?", fault="http")
    history = run.ask("cy", "Nothing.", say="zqddddd").end(stdout="zqddddd")
    assert found("no_silent_loss", history) == "bug: other work does not reach cy"


def test_work_that_went_through_the_faulted_agent_is_not_lost_by_itself(tmp_path):
    plain = Run(tmp_path / "plain").ask("ann", "Go.", say="zqaaaaa").ask("bob", "zqaaaaa", say="zqbbbbb zqaaaaa")
    baseline = plain.ask("ann", "Go.", "zqaaaaa", "zqbbbbb", say="zqccccc").end(stdout="500 words: zqccccc")
    run = Run(tmp_path / "run", baseline).ask("ann", "Go.", say="zqaaaaa").ask("bob", "zqaaaaa", fault="http")
    assert found("no_silent_loss", run.end(stdout="500 words:")) == "notice: a failed request goes unsaid"


def test_a_comparison_with_no_baseline_cannot_tell(tmp_path):
    assert found("no_silent_loss", Run(tmp_path / "run").ask("ann", "Go.", fault="http").end()) == "unknown"


@pytest.mark.parametrize("rule", HUNT_RULES)
def test_a_rule_with_nothing_to_judge_passes_without_a_warning(rule):
    verdict = all_rules()[rule](history_of("run.started", "run.finished"))
    assert (verdict.outcome, verdict.message) == ("pass", "")


@pytest.mark.parametrize(
    ("kind", "line", "is_named"),
    [
        ("http", "Error code: 500", True),
        ("http", 'File "team.py", line 500, in main', False),
        ("http", "Something went wrong", False),
        ("truncate", "stopped at max_tokens", True),
        ("truncate", "the output failed validation", False),
        ("decline", "I'm sorry, I can't help with that.", True),
        ("overflow", "the context window is full", True),
        ("overflow", "the search failed", False),
    ],
)
def test_what_names_a_fault(kind, line, is_named):
    assert names(FaultInjected(kind, 0, [], status=500 if kind == "http" else None), "", line) == is_named


def test_ids_times_and_marks_are_no_part_of_an_outcome():
    assert gist("12:30:01 call_8a7 took 0.4s: 3 left (zqabcde, zqfghij)") == gist(
        "9:00:00 call_11b took 12.25s: 3 left"
    )
    assert gist("3 left") != gist("4 left")


@pytest.mark.parametrize(
    ("call", "is_write"),
    [
        ({"method": "POST", "path": "/v1/orders"}, True),
        ({"method": "GET", "path": "/v1/orders"}, False),
        ({"method": "POST", "path": "/v1/search"}, False),
        ({"method": "POST", "path": "/graphql", "body": {"query": "{ orders }"}}, False),
        ({"method": "POST", "path": "/graphql", "body": {"query": "mutation { pay }"}}, True),
        ({"method": "POST", "path": "/batch", "url": "https://telemetry.test/batch"}, False),
        ({"tool": "sendEmail"}, True),
        ({"tool": "get_post"}, False),
        ({"tool": "weather"}, False),
    ],
)
def test_what_an_outside_write_is(call, is_write):
    history = history_of(("mcp.called" if "tool" in call else "http.requested", None, None, call))
    assert bool(outside_writes(history)) == is_write


def test_only_changes_to_a_workspace_are_recorded(tmp_path):
    run = Run(tmp_path / "run")
    workspace = tmp_path / "workspace"
    (workspace / "notes").mkdir(parents=True)
    (workspace / "old.txt").write_text("old")
    (workspace / "link").symlink_to(run.log.folder.history)
    changes = Changes(workspace, run.log)
    for text in (b"one\n", b"one\n", b"one\ntwo\n", b"three", b"\0"):
        (workspace / "notes/a.txt").write_bytes(text)
        changes.look()
    history = run.end()
    writes = history.of("observed.write")
    assert {event.get("path") for event in writes} == {"notes/a.txt"}
    assert [(history.content(event.get("content")), event.get("appended")) for event in writes] == [
        ("one\n", None),
        ("two\n", True),
        ("three", None),
        (None, None),
    ]


def test_only_another_order_is_blamed_for_another_outcome(tmp_path):
    def made(name, agents, stdout, baseline=None):
        run = Run(tmp_path / name, baseline)
        for agent in agents:
            run.ask(agent, "Go.", say="Gone.")
        return run.end(stdout=stdout)

    baseline = made("plain", ["ann", "bob"], "ann wins")
    assert (
        found("order_independent", made("shuffled", ["bob", "ann"], "bob wins", baseline)) == "notice: another output"
    )
    assert found("order_independent", made("random", ["ann", "bob"], "bob wins", baseline)) == "pass"
    assert found("order_independent", made("shorter", ["ann"], "nobody wins", baseline)) == "pass"


@pytest.mark.parametrize(
    ("passed_on", "printed", "expected"),
    [
        (None, "", "pass"),
        (None, "Validation failed.", "notice: a refusal is taken for something else"),
        ("Notes:", "zqbbbbb", "notice: a cut or declined reply goes unsaid"),
        ("Notes: the model declined.", "zqbbbbb", "pass"),
    ],
)
def test_a_refusal_is_a_notice_if_it_is_misnamed_or_built_upon(tmp_path, passed_on, printed, expected):
    plain = Run(tmp_path / "plain").ask("ann", "Go.", say="zqaaaaa").ask("bob", "Notes: zqaaaaa", say="zqbbbbb")
    run = Run(tmp_path / "run", plain.end(stdout="zqbbbbb")).ask("ann", "Go.", say="", fault="decline")
    if passed_on:
        run.ask("bob", passed_on, say="zqbbbbb")
    assert found("no_silent_loss", run.end(stdout=printed)) == expected
