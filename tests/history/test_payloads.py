"""Payloads: what they store, how they read a team's own spelling, and that the manual lists them as they are."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import UNSET, convert
from msgspec.structs import fields

from scrimmage.history import Event, History, Log, RunFolder, is_reserved
from scrimmage.history.payloads.models import ModelFailed, ModelReplied, ToolCalled, ToolReturned
from scrimmage.history.payloads.team import MessageSent
from scrimmage.history.payloads.work import ReviewRejected, StateChanged, TaskCreated
from scrimmage.history.vocabulary import payloads
from scrimmage.usage import Usage
from tests.support import history_of

ROOT = Path(__file__).parents[2]

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "7", "true", "1e999", "text"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["input_tokens", "a"]), inner),
    max_leaves=4,
)


def documented_fields():
    """By type, each field of docs/reference/events.md and whether it is marked as optional. Brackets only explain."""
    found = {}
    for line in (ROOT / "docs/reference/events.md").read_text().splitlines():
        cells = line.split("|")[1:-1]
        if len(cells) == 3:
            named = re.findall(r"`(\w+)`(\??)", re.sub(r"\(.*?\)", "", cells[2]))
            for type in re.findall(r"`(\w+\.\w+)`", cells[0]):
                found[type] = {name: bool(mark) for name, mark in named}
    return found


def test_the_manual_lists_every_payload_with_its_fields():
    assert documented_fields() == {
        type: {field.encode_name: not field.required for field in fields(kind)} for type, kind in payloads().items()
    }


def test_every_area_of_payloads_is_in_the_vocabulary():
    areas = {path.stem for path in (ROOT / "src/scrimmage/history/payloads").glob("[!_]*.py")}
    assert {kind.__module__.rpartition(".")[2] for kind in payloads().values()} == areas


def test_a_team_cannot_write_what_verdicts_rest_on():
    families = ("run.", "process.", "fault.", "verify.", "observed.")
    assert [type for type in payloads() if is_reserved(type) != type.startswith(families)] == []


@pytest.mark.parametrize("run", ["sound", "reviews-itself"])
def test_a_payload_stores_just_what_the_first_release_did(run):
    history = History.load(ROOT / "tests/fixtures/stored/format-1/suite" / run)
    own = [event for event in history if event.source in ("run", "scenario", "gateway", "chaos")]
    assert len({event.type for event in own}) > 5
    for event in own:
        assert payloads()[event.type].of(event).to_data() == event.data


def test_null_and_absent_are_stored_apart(tmp_path):
    log = Log(RunFolder(tmp_path))
    log.add("run.started", {"format": 1})
    log.write(ModelFailed(1, 1, None, "gone"))
    log.write(ModelFailed(1, 1, 429, "slow down", retry_after=None), agent="a")
    log.close()
    history = History.load(tmp_path)
    assert [event.data for event in history.of("model.failed")] == [
        {"request": 1, "call": 1, "status": None, "message": "gone"},
        {"request": 1, "call": 1, "status": 429, "message": "slow down", "retry_after": None},
    ]
    assert [failure.retry_after for failure in ModelFailed.all(history)] == [UNSET, None]


@pytest.mark.parametrize(
    ("data", "meant"),
    [
        ({}, ToolCalled("", None, None, None)),
        ({"tool": "ls", "id": 7, "request": "3", "other": 1}, ToolCalled("ls", "7", None, 3)),
        ({"tool": None, "request": [], "offered": "false"}, ToolCalled("", None, None, None, offered=False)),
        ({"result": {"a": 1}, "is_error": "true"}, ToolReturned("", None, "{'a': 1}", True)),
        (
            {"usage": {"input_tokens": "12", "output_tokens": None}},
            ModelReplied(None, 0, "", Usage(12), 0, "", None),
        ),
        ({"usage": "lots"}, ModelReplied(None, 0, "", Usage(), 0, "", None)),
        ({"needs": "a"}, TaskCreated(["a"])),
        ({"needs": [1, "b"]}, TaskCreated(["1", "b"])),
        ({"needs": ""}, TaskCreated([])),
        ({"title": "x"}, TaskCreated(None, title="x")),
        ({"to": 2}, MessageSent(None, ["2"], "")),
        ({"score": "2.5"}, ReviewRejected("", 2.5)),
        ({"score": "high"}, ReviewRejected("")),
        ({"from": "a", "to": 1, "valid": "perhaps"}, StateChanged("a", "1")),
    ],
)
def test_a_teams_own_spelling_is_read_for_its_plain_meaning(data, meant):
    kind = type(meant)
    history = history_of((kind.TYPE, None, None, data), (kind.TYPE, None, None, meant.to_data()))
    assert kind.of(history.events[0]) == meant
    assert kind.all(history) == [meant, meant]


def test_a_long_log_may_change_its_spelling_midway():
    ids = [*range(700), *map(str, range(700, 1300))]
    history = history_of(*[(ToolCalled.TYPE, None, None, {"id": id}) for id in ids])
    assert [call.id for call in ToolCalled.all(history)] == [str(id) for id in ids]


@settings(max_examples=300, deadline=None)
@given(st.sampled_from(list(payloads().values())), st.data())
def test_any_data_is_read_into_the_right_kinds(kind, draws):
    keys = [field.encode_name for field in fields(kind)] + ["other"]
    data = draws.draw(st.dictionaries(st.sampled_from(keys), JSON))
    payload = kind.of(Event(1, 0, kind.TYPE, data=data))
    # What only Scrimmage writes may hold maps of maps, which are not looked into.
    if not is_reserved(kind.TYPE):
        convert(payload.to_data(), kind)
