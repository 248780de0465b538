import json

import pytest

from scrimmage.checks.registry import Rule
from scrimmage.errors import UsageError
from scrimmage.history import EventPattern, History, Log, RunFolder, TextMatcher, fold_tasks
from scrimmage.history.models import cost, vendor
from scrimmage.run.conclusion import conclude
from scrimmage.scenario.model import Scenario
from scrimmage.spec import read
from scrimmage.usage import Usage
from tests.support import history_of

KEY = 'sk-"quoted"/planted-key'


@pytest.fixture
def log(tmp_path):
    log = Log(RunFolder(tmp_path), {"MY_KEY": KEY, "SHORT_KEY": "a"})
    log.add("run.started", {"format": 1})
    yield log
    log.close()


def test_a_history_cut_at_any_byte_opens_and_never_passes(log, tmp_path):
    log.add("task.started", {"note": "café"}, agent="a", task="t")
    log.add("run.finished", {"reason": "completed"})
    whole = log.folder.history.read_bytes()
    scenario = Scenario(rules=[read(Rule, {"never": "process.leaked"})])
    statuses = []
    for size in range(len(whole) + 1):
        log.folder.history.write_bytes(whole[:size])
        statuses.append(conclude(History.load(tmp_path), scenario, log.folder).status)
    assert statuses == ["ERROR"] * len(whole) + ["PASS"]


def test_a_long_history_is_read_back_as_it_was_written(log, tmp_path):
    types = ["task.started", "note", "task.completed"]
    names = [None, "", "é", "t1", "note"]
    values = [1, True, 1.0, "1", "the same words", {"deep": ["1"]}]
    written = [
        log.add(types[n % 3], {"value": values[n % 6]}, agent=names[n % 5], task=names[n % 4]) for n in range(2000)
    ]
    history = History.load(tmp_path)
    assert repr(history.events[1:]) == repr(written)  # Unlike `==`, it tells 1 from True.
    assert history.of("task.completed", "note", "note", "absent") == [e for e in written if e.type != "task.started"]


def test_neighbours_share_their_texts_but_not_their_data(log, tmp_path):
    for _ in range(2):
        log.add("note", {"text": "a long prompt"}, agent="planner")
    first, second = History.load(tmp_path).of("note")
    assert first.agent is second.agent
    assert first.data["text"] is second.data["text"]
    assert first.data is not second.data


def test_a_damaged_line_is_named(log, tmp_path):
    with log.folder.history.open("a") as file:
        file.write("{oops\n")
    with pytest.raises(UsageError, match=r"history\.jsonl:2: this line is damaged"):
        History.load(tmp_path)


def test_a_newer_format_is_refused_naming_both_versions(tmp_path):
    (tmp_path / "history.jsonl").write_text('{"another": "shape", "data": {"format": 7}}\n')
    with pytest.raises(UsageError, match="has format 7, and this Scrimmage reads up to format 1"):
        History.load(tmp_path)


def test_a_growing_conversation_is_stored_once(log, tmp_path):
    messages = [{"role": "user", "text": f"{n:04} {'x' * 1000}"} for n in range(200)]
    ids = [log.keep_list(messages[: n + 1]) for n in range(200)]
    assert log.folder.content.stat().st_size < 1.2 * len(json.dumps(messages))
    assert History.load(tmp_path).content_list(ids[149]) == messages[:150]


def test_a_secret_is_redacted_in_every_spelling_and_its_sighting_recorded(log, tmp_path):
    log.keep({"arguments": json.dumps({"key": KEY})})
    log.add("note", {"text": f"a {KEY} b"}, agent="careless")
    assert b"planted-key" not in log.folder.history.read_bytes() + log.folder.content.read_bytes()
    history = History.load(tmp_path)
    assert history.of("note")[0].data["text"] == "a [redacted MY_KEY] b"
    assert [(seen.agent, seen.data["name"]) for seen in history.of("observed.secret")] == [("careless", "MY_KEY")]


def test_half_a_surrogate_pair_loses_no_event(log, tmp_path):
    log.add("note", {"text": "a\ud83db"})
    assert History.load(tmp_path).of("note")[0].data == {"text": "a?b"}


def test_watchers_see_the_order_of_the_file_even_when_one_adds_events(log):
    seen = []
    log.watch(lambda event: event.type == "cause" and log.add("effect"))
    stop = log.watch(lambda event: seen.append(event.type))
    log.add("cause")
    stop()
    log.add("cause")
    assert seen == ["cause", "effect"]


def test_latest_and_of():
    history = history_of(("a", "x", "t"), ("b", "x", "t"), ("a", "y", "t"), ("a", "x", "u"))
    assert [event.seq for event in history.of("b", "a")] == [1, 2, 3, 4]
    assert history.latest("a", task="t").seq == 3
    assert history.latest("a", agent="x", before=history.at(4)).seq == 1
    assert history.latest("a", task="t", before=history.at(1)) is None


def test_task_state_is_folded():
    history = history_of(
        ("task.created", None, "t", {"needs": "u"}),
        *[("task.started", "a", "t"), ("review.rejected", "r", "t"), ("task.started", "b", "t")],
        *[("task.released", "b", "t"), ("task.started", "c", "t")],
    )
    task = fold_tasks(history)["t"]
    assert (task.state, task.owner, task.needs, task.reworks) == ("in_progress", "c", ["u"], 1)


@pytest.mark.parametrize(
    ("matcher", "good", "bad", "why"),
    [
        ("ok", "all ok", "no", "does not contain 'ok'"),
        ({"not_contains": ["a", "err"]}, "ok", "error", "contains 'err'"),
        ({"regex": "^b$"}, "a\nb\n", "ab", "does not match /^b$/"),
        ({"exact": "hi"}, "hi\n", "hi there", "is not exactly 'hi'"),
        ({"empty": True}, "\n", "x", "is not empty"),
        ({"empty": False}, "x", "", "is empty"),
        ({"json_path": "$.a[0]", "value": 1}, '{"a": [1]}', '{"a": [true]}', "has True at $.a[0], not 1"),
        ({"json_path": "$.a"}, '{"a": null}', '"text"', "has nothing at $.a"),
        ({"json_path": "$.a", "value": None}, '{"a": null}', "{", "is not JSON"),
    ],
)
def test_text_matcher(matcher, good, bad, why):
    matcher = read(TextMatcher, matcher)
    assert (matcher.mismatch(good), matcher.mismatch(bad)) == (None, why)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("task.*", [1, 2]),
        ({"agent": "builder-*"}, [1, 3]),
        ({"type": "task.started", "task": "b"}, [2]),
        ({"data": {"n": 7}}, [2]),
        ({"data": {"args": {"path": {"regex": r"\.py$"}}}}, [3]),
        ({"data": {"args.path": "a"}}, []),
    ],
)
def test_event_pattern(pattern, found):
    history = history_of(
        ("task.started", "builder-1", "a"),
        ("task.started", None, "b", {"n": "7"}),
        ("tool.called", "builder-2", None, {"args": {"path": "a.py", "mode": "w"}}),
    )
    pattern = read(EventPattern, pattern)
    assert [event.seq for event in pattern.find(history)] == found
    assert [event.seq for event in history if pattern.matches(event)] == found


def test_vendors_and_prices():
    names = ["us.anthropic.claude-sonnet-4-6", "o3-mini", "google/antigravity-gemini-3-flash", "deepseek-r1-llama", "x"]
    assert [vendor(name) for name in names] == ["anthropic", "openai", "google", "deepseek", None]
    assert cost("gpt-4o", Usage(1_000_000, 100_000)) == pytest.approx(3.5)
    assert cost("my-own-model", Usage(1)) is None
