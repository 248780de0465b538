import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.history import Log, RunFolder
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.files import FileSource
from scrimmage.text.times import unix_seconds

LINES = '{"type": "task.started", "agent": "zoë", "task": 1}\n{"type": "note", "n": 2}\n'


class Followed:
    def __init__(self, folder, pattern="log.jsonl", **settings):
        self.file, self.warnings = folder / "log.jsonl", []
        self.source = FileSource(EventSource(file=pattern, **settings), pattern, folder, self.warnings.append)

    def append(self, raw, final=False):
        with self.file.open("ab") as file:
            file.write(raw if isinstance(raw, bytes) else raw.encode())
        return self.read(final)

    def read(self, final=False):
        return [report for batch in self.source.read(final) for _, report in batch]


@pytest.mark.parametrize(
    "saved",
    [
        LINES.encode(),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("utf-16-be"),
        LINES.replace("\n", "\r\n").encode(),
        LINES.replace("\n", "\r").encode(),
        LINES.replace("\n", "\n\n  \n").encode(),
        LINES.replace("\n", "").encode(),
        LINES.replace('"type"', '"Type"').replace("task.started", "Task.Started").encode(),
    ],
)
@pytest.mark.parametrize("step", [1, 3, 7, 1000])
def test_a_log_as_people_save_it_in_pieces_of_any_size(tmp_path, saved, step):
    log = Followed(tmp_path)
    reports = [report for at in range(0, len(saved), step) for report in log.append(saved[at : at + step])]
    reports += log.read(final=True)
    assert [(report.type, report.agent, report.task) for report in reports] == [
        ("task.started", "zoë", "1"),
        ("note", None, None),
    ]
    assert log.warnings == []


def test_a_malformed_line_is_reported_and_loses_no_other(tmp_path):
    log = Followed(tmp_path)
    bad = ['{"type": "cut', "[1]", '{"no": "type"}', '{"type": "deep", "x": ' + "[" * 200 + "]" * 200 + "}"]
    reports = log.append("".join(f'{line}\n{{"type": "good"}}\n' for line in bad))
    assert [report.type for report in reports] == ["good"] * 4
    assert [warning.split(":")[1] for warning in log.warnings] == ["1", "3", "5", "7"]
    assert 'it has no field "type"' in log.warnings[2]


def test_a_log_that_was_emptied_under_its_writer_is_read_on(tmp_path):
    reports = Followed(tmp_path).append(bytes(100) + b'{"type": "cut"}\n{"type": "good"}\n')
    assert [report.type for report in reports] == ["good"]


def test_a_log_in_a_further_workspace(project):
    outcome = project.run("""
        workspaces: {other: null}
        run: |
          echo '{"type": "note"}' > "$WORKSPACE_OTHER/log.jsonl"
        events: [{file: "${WORKSPACE_OTHER}/log.jsonl"}]
        expected: {events: [{type: note}]}
    """)
    assert outcome.code == 0, outcome


def test_a_flood_of_bad_lines_is_counted_not_listed(tmp_path):
    log = Followed(tmp_path)
    log.append("bad\n" * 1000)
    log.source.close()
    assert (len(log.warnings), log.warnings[-1]) == (11, "log.jsonl: 990 more lines had problems")


def test_an_overlong_line_is_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr("scrimmage.sources.tail.MAX_LINE_CHARACTERS", 100)
    log = Followed(tmp_path)
    assert [report.type for report in log.append("x" * 500) + log.append('x\n{"type": "good"}\n')] == ["good"]
    assert "it is longer than" in log.warnings[0]


def test_rotated_and_rewritten_files_are_followed(tmp_path):
    log = Followed(tmp_path)
    log.append('{"type": "a"}\n')
    with log.file.open("a") as file:
        file.write('{"type": "b"}\n')
    log.file.rename(tmp_path / "old")
    assert [report.type for report in log.append('{"type": "c"}\n')] == ["b", "c"]
    log.file.write_text('{"type": "written anew"}\n')
    assert [report.type for report in log.read()] == ["written anew"]


def test_lines_from_before_the_run_are_skipped_and_a_missing_file_is_named(tmp_path):
    (tmp_path / "log.jsonl").write_text('{"type": "stale"}\n')
    log, absent = Followed(tmp_path), Followed(tmp_path, "logs/*.jsonl")
    assert [report.type for report in log.append('{"type": "fresh"}\n')] == ["fresh"]
    assert "had lines before the run began" in log.warnings[0]
    absent.source.close()
    assert absent.warnings == ["the team never wrote logs/*.jsonl, so no events came from it"]


def test_fields_and_renames(tmp_path):
    log = Followed(tmp_path, type="meta.kind", fields={"task": "job.id"}, rename={"ok": ["a", "b"], "noise": []})
    reports = log.append('{"meta": {"kind": "OK"}, "job": {"id": "t"}}\n{"meta": {"kind": "noise"}}\n')
    assert [(report.type, report.task) for report in reports] == [("a", "t"), ("b", "t")]


@pytest.mark.parametrize(
    "spelt",
    [
        *[1767323045, 1767323045000, 1767323045 * 10**9, "1767323045", "2026-01-02T03:04:05Z"],
        *["2026-01-02 03:04:05,000", "2026-01-02t04:04:05+01:00", "2026/01/02 03:04:05 UTC"],
        "Fri, 02 Jan 2026 03:04:05 GMT",
    ],
)
def test_time_spellings(spelt):
    assert unix_seconds(spelt) == 1767323045


@pytest.mark.parametrize("spelt", ["01/02/2026", None, "nan", [1]])
def test_what_is_no_time_is_not_guessed(spelt):
    with pytest.raises(ValueError, match="is not a time"):
        unix_seconds(spelt)


values = st.recursive(st.none() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)
records = st.dictionaries(st.sampled_from(["type", "agent", "task", "at", "needs"]), values).map(json.dumps)


@settings(max_examples=100)
@given(st.lists(st.binary(max_size=40) | records.map(str.encode), max_size=5))
@pytest.mark.slow
def test_no_line_breaks_the_reader_or_the_history(tmp_path_factory, lines):
    folder = tmp_path_factory.mktemp("any")
    log, history = Followed(folder, time="at"), Log(RunFolder(folder))
    reports = log.append(b"\n".join([b"  ", *lines, b'{"type": "last"}']), final=True)
    for report in reports:
        report.add_to(history, "file")
    log.source.close()
    history.close()
    assert reports[-1].type == "last"


def test_sources_in_a_real_run(project):
    project.write(
        "team.sh",
        """
        mkdir logs.new
        echo '{"type": "second", "at": "2026-01-01T00:00:02Z"}' > logs.new/a.jsonl
        echo '{"type": "first", "at": "2026-01-01T00:00:01Z"}' > logs.new/b.jsonl
        echo '{"type": "verify.passed", "at": "2026-01-01T00:00:03Z"}' >> logs.new/b.jsonl
        mv logs.new logs
        echo "ann finished t1"
        printf 'warning: low' >&2
        """,
    )
    outcome = project.run("""
        run: sh "$SCENARIO_DIR/team.sh"
        events:
          - {file: logs/*.jsonl, time: at}
          - stdout: {'(?P<agent>\\w+) finished (?P<task>\\w+)': task.completed}
          - stderr: {'^warning': complaint}
        rules: [tasks_completed, {eventually: complaint}]
    """)
    assert outcome.code == 0, outcome
    events = [event for event in outcome.history() if event.source in ("file", "stdout")]
    assert [event.type for event in events] == ["first", "second", "team.verify.passed", "task.completed"]
    assert (events[-1].agent, events[-1].task) == ("ann", "t1")


def test_verify_sees_the_workspace_as_it_was_at_each_claim(project):
    project.write(
        "team.py",
        """
        import json, os, pathlib, urllib.request

        print("DONE")
        body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "now what?"}]}).encode()
        urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
        pathlib.Path("answer").write_text("42")
        print("DONE")
        """,
    )
    outcome = project.run("""
        run: python "$SCENARIO_DIR/team.py"
        script: {main: write it}
        events: [{stdout: {^DONE$: done.claimed}}]
        verify: touch spoiled && cat answer && echo DONE
        rules: [no_false_done]
        expected: {state: {files: [{path: spoiled, exists: false}]}}
    """)
    assert list(outcome.broken) == ["no_false_done"], outcome
    checks = outcome.history().of("verify.passed", "verify.failed")
    assert [check.type for check in checks] == ["verify.failed", "verify.passed"]


@pytest.mark.parametrize("fields", [{}, {"needs": "data.needs"}])
def test_the_fields_in_a_data_envelope_are_the_lines_own(tmp_path, fields):
    line = '{"type": "task.created", "task": "b", "data": {"needs": ["a"], "task": "other", "agent": "ann"}}\n'
    [report] = Followed(tmp_path, fields=fields).append(line)
    assert (report.agent, report.task, report.data) == ("ann", "b", {"needs": ["a"]})
