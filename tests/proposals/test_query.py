"""Finding flags in stored runs."""

import shutil
from datetime import date

import pytest

from scrimmage.errors import UsageError
from scrimmage.proposals import query_flagged_changes
from tests.support.flags import Run, action, tool, validate


def flags(runs, **wanted):
    return [found["flag"] for found in query_flagged_changes(runs, **wanted)]


def test_one_flag_comes_back_unchanged(runs):
    run = Run(runs, action())
    assert flags(runs) == run.raised
    validate(flags(runs)[0], "flag")


def test_flags_of_several_turns_are_grouped_and_say_where_they_are_from(runs):
    first = Run(runs, *(action(turn_id=turn) for turn in "abab"))
    second = Run(runs, tool(turn_id="c"))
    found = query_flagged_changes(runs)
    assert [one["flag"] for one in found] == [*first.raised[::2], *first.raised[1::2], *second.raised]
    assert [one["event"] for one in found] == [2, 4, 3, 5, 2]
    assert [one["dir"] for one in found] == [str(first.path.resolve())] * 4 + [str(second.path.resolve())]
    assert len({one["run"] for one in found}) == 2


def test_filter_by_type_is_exact(runs):
    run = Run(runs, action(), tool(), action(), tool(), action())
    assert flags(runs, flag_type="new_action_type") == run.raised[::2]
    assert flags(runs, flag_type="NEW_ACTION_TYPE") == []


def test_filter_by_severity(runs):
    run = Run(runs, *(action(severity=severity) for severity in ["info"] * 2 + ["warning"] * 3 + ["critical"]))
    assert flags(runs, severity="critical") == run.raised[-1:]
    assert flags(runs, severity="warning") == run.raised[2:5]


def test_both_ends_of_a_period_are_included(runs, set_clock):
    set_clock("2025-11-01T00:00:00Z")
    run, raised = Run(runs), []
    for time in ("01T23:59:59.999999", "02T00:00:00", "03T12:00:00", "04T23:59:59.999999", "05T00:00:00"):
        set_clock(f"2025-11-{time}Z")
        raised.append(run.flag(action()))
    assert flags(runs, since="2025-11-02", until=date(2025, 11, 4)) == raised[1:4]
    assert flags(runs, since="2025-11-03T13:00:00+01:00", until="2025-11-03T12:00:00") == raised[2:3]
    assert flags(runs, since="2025-11-05") == raised[4:]
    with pytest.raises(UsageError, match='"yesterday" is not a date'):
        flags(runs, until="yesterday")


def test_no_flags_is_an_empty_list_and_no_error(runs, caplog, analyze):
    assert flags(runs) == []
    Run(runs)
    assert flags(runs) == analyze() == caplog.records == []


def test_with_no_folder_named_the_usual_one_is_searched(tmp_path, monkeypatch, store):
    monkeypatch.chdir(tmp_path)
    assert query_flagged_changes() == []
    run = Run(tmp_path / ".scrimmage/flags", action())
    assert [found["flag"] for found in query_flagged_changes()] == run.raised
    assert store.analyze(link=False)["new_flags"] == 1


def test_a_finished_runs_flag_is_found_by_turn_id_and_type_wherever_the_run_goes(runs, tmp_path):
    run = Run(runs, action(turn_id="a"), tool(turn_id="b"))
    run.log.add("run.finished", {"reason": "completed"})
    moved, flag = shutil.move(run.path, tmp_path / "elsewhere"), run.raised[1]
    for wanted in ({"turn_id": "b"}, {"flag_id": flag["flag_id"]}, {"flag_type": "new_tool"}):
        assert flags(moved, **wanted) == [flag]


def test_a_line_still_being_written_and_a_mention_of_the_type_are_not_flags(runs, caplog):
    run = Run(runs, action())
    run.log.add("message.sent", {"text": "flag.raised"})
    with (run.path / "history.jsonl").open("a") as file:
        file.write('{"seq":4,"t":1,"type":"flag.raised","data":{"fl')
    assert (flags(runs), caplog.records) == (run.raised, [])


def test_a_run_of_a_later_format_is_skipped_by_name(runs, caplog):
    history = Run(runs, action()).path / "history.jsonl"
    history.write_text(history.read_text().replace('"format":1', '"format":99'))
    other = Run(runs, tool())
    assert flags(runs) == other.raised
    assert f"{history.resolve()}: skipped: this history has format 99" in caplog.text
