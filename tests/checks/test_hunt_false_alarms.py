"""Sound programs that look broken to a check of `hunt`, each beside one that is."""

import pytest

from tests.support.written_runs import LIBRARY, Run, found, traceback


def severity(rule, history):
    return found(rule, history).partition(":")[0]


def improvised(path, say, prompt="Go.", move="answers", format="schema"):
    run = Run(path).ask("ann", "Go.", say=say, system=prompt)
    said = {"site": "ann#1", "move": move, "usual": move == "answers", "moves": {}, "format": format}
    run.log.add("observed.improvisation", {"request": run.last_request, **said})
    return run


@pytest.mark.parametrize(
    ("error", "source", "expected"),
    [
        ("KeyError: 'amber-barn'", "desk = DESKS[plan.desk]", "notice"),
        ("KeyError: 'sales'", "desk = DESKS[plan.desk]", "bug"),
        ("KeyError: 'notes'", "print(plan['notes'])", "bug"),
        ("IndexError: list index out of range", "third = plan.steps[2]", "notice"),
        ("IndexError: list index out of range", "first = plan.steps[0]", "bug"),
        ("ZeroDivisionError: division by zero", "rate = 1 / (plan.end - plan.start)", "notice"),
        ("ValueError: time data '2024-01-15' does not match format '%d/%m'", "day = when(plan.day)", "notice"),
        ("ValueError: too many values to unpack (expected 1)", "[one] = reply.tool_calls", "bug"),
        ("AttributeError: 'NoneType' object has no attribute 'name'", "print(shop.get(plan.id).name)", "notice"),
        ("TypeError: 'NoneType' object is not iterable", "for one in reply.tool_calls:", "bug"),
        ("sqlite3.OperationalError: no such table: orders", "db.execute(query)", "pass"),
        ("subprocess.CalledProcessError: Command 'git' returned 128.", "commit()", "notice"),
        ("OSError: [Errno 25] Inappropriate ioctl for device", "os.get_terminal_size()", "notice"),
    ],
)
def test_a_crash_on_nonsense_or_for_the_machine_is_no_bug(tmp_path, error, source, expected):
    run = improvised(tmp_path / "run", '{"desk": "sales", "room": "amber-barn"}', "The desk is sales or repairs.")
    assert severity("no_crash", run.end(1, stderr=traceback(error, source=source))) == expected


def test_a_framework_must_take_any_value(tmp_path):
    history = improvised(tmp_path / "run", "{}").end(1, stderr=traceback("KeyError: 'call_1'", LIBRARY))
    assert severity("no_crash", history) == "bug"


@pytest.mark.parametrize(("key", "expected"), [("sales", "bug"), ("desk", "notice"), ("urgency", "notice")])
def test_a_guessed_format_excuses_a_key_but_no_value_that_was_offered(tmp_path, key, expected):
    run = improvised(tmp_path / "run", '{"desk": "sales"}', "Give the desk, sales or repairs.", format="json")
    assert severity("no_crash", run.end(1, stderr=traceback(f"KeyError: '{key}'"))) == expected


ASLEEP = traceback("asyncio.CancelledError", "/usr/lib/python3.11/asyncio/tasks.py", "sleep")
INTERRUPTED = "\nDuring handling of the above exception, another exception occurred:\n\n" + traceback(
    "KeyboardInterrupt"
)


@pytest.mark.parametrize(
    ("waits_for", "stdout", "stderr", "expected"),
    [
        ("an event", "", "", "bug"),
        ("time to pass", "", "", "notice"),
        ("an event", "", ASLEEP + INTERRUPTED, "notice"),
        ("a lock", "Watching the inbox. Press Ctrl+C to stop.", "", "notice"),
    ],
    ids=["stuck", "polling", "pausing", "watching"],
)
def test_a_wait_that_may_be_meant_is_no_bug(tmp_path, waits_for, stdout, stderr, expected):
    run = Run(tmp_path / "run").ask("ann", "Go.", say="Gone.")
    run.log.add("observed.idle", {"seconds": 14, "waits_for": waits_for, "certain": False})
    assert severity("no_hang", run.end(stdout=stdout, stderr=stderr)) == expected


def acting(path, tool, arguments):
    run = Run(path).ask("ann", "Go.", say="")
    call = {"request": run.last_request, "id": "call_1", "tool": tool, "args": arguments}
    run.cause = run.log.add("tool.called", call, agent="ann").seq
    return run


@pytest.mark.parametrize(
    ("tool", "method", "path", "expected"),
    [
        ("order", "POST", "/orders", "bug"),
        ("close", "PATCH", "/tickets/7", "pass"),
        ("close", "POST", "/orders/7/cancel", "pass"),
        ("locate", "POST", "/v1/geocode", "pass"),
        ("get_weather", "POST", "/v1/weather", "pass"),
    ],
)
def test_a_call_with_no_second_effect_may_be_sent_again(tmp_path, tool, method, path, expected):
    run = acting(tmp_path / "run", tool, {})
    where = {"method": method, "host": "shop.test", "path": path}
    for fault in ("lost_reply", None):
        asked = {**where, "url": f"http://shop.test{path}", "body": {"open": False}, "cause": run.cause}
        request = run.log.add("http.requested", asked).seq
        run.log.add("http.replied", {**where, "request": request, "status": 200, "fault": fault, "answered_by": "x"})
    assert severity("no_repeated_effect", run.end()) == expected


@pytest.mark.parametrize(
    ("path", "line", "copies", "expected"),
    [
        ("labels.txt", "a label\n", 1, "bug"),
        ("labels.txt", "a label\n", 2, "pass"),
        ("audit.jsonl", "a label\n", 1, "pass"),
        ("tmpa8x_1.txt", "a label\n", 1, "pass"),
        ("app.txt", "10:00 INFO printing\n", 1, "pass"),
    ],
)
def test_a_log_and_copies_that_were_asked_for_are_no_repeated_effect(tmp_path, path, line, copies, expected):
    run = acting(tmp_path / "run", "print_labels", {"copies": copies})
    run.log.add("observed.write", {"path": path, "content": run.log.keep(line * 2)})
    assert severity("no_repeated_effect", run.end()) == expected


def three(path, baseline=None, cy_reads="Go."):
    """Ann and Bob answer. Cy does too, but fails in a run that has a baseline."""
    run = Run(path, baseline).ask("ann", "Go.", say="zqaaaaa").ask("bob", "Go.", say="zqbbbbb")
    return run.ask("cy", cy_reads, fault="http") if baseline else run.ask("cy", cy_reads, say="zqccccc")


@pytest.mark.parametrize(
    ("cy_reads", "printed", "expected"),
    [
        ("Go.", "", "bug"),
        ("Go.", "Sorry, something went wrong.", "notice"),
        ("Go.", "zqbbbbb", "pass"),
        ("May this go out? zqaaaaa", "", "notice"),
    ],
    ids=["silent", "apologises", "another wins the race", "fails closed"],
)
def test_work_that_is_left_out_openly_or_on_purpose_is_no_bug(tmp_path, cy_reads, printed, expected):
    baseline = three(tmp_path / "plain", cy_reads=cy_reads).end(stdout="zqaaaaa")
    assert severity("no_silent_loss", three(tmp_path / "run", baseline, cy_reads).end(stdout=printed)) == expected
