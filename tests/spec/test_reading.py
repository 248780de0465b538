import pickle
from typing import Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrimmage.checks.registry import Rule
from scrimmage.history import TextMatcher
from scrimmage.scenario.model import Scenario
from scrimmage.spec import Count, Duration, Regex, Spec, SpecError, dump, parse_text, read, to_data, to_yaml
from scrimmage.spec.nodes import MAX_FILE_BYTES, parse_file
from scrimmage.text.terminal import printable


class Sample(Spec, frozen=True):
    text: str = ""
    texts: list[str] = []
    number: Count = 1
    wait: Duration = 0
    flag: bool = False
    colour: Literal["red", "green"] = "red"
    pattern: Regex | None = None
    match: TextMatcher | None = None
    rules: list[Rule] = []
    as_: Any = None


def sample(text):
    [document] = parse_text(text, "team.yaml")
    return read(Sample, document)


def error(text):
    with pytest.raises(SpecError) as caught:
        sample(text)
    return str(caught.value)


@pytest.mark.parametrize("spelt", ["no", "1.10", "007", "1e3", "2026-01-02", "12:30", "true", "0x1F"])
def test_text_stays_as_it_was_spelt(spelt):
    assert sample(f"text: {spelt}").text == spelt
    assert sample(f"match: {spelt}").match.contains == [spelt]


def test_free_data_knows_only_the_spellings_of_json():
    assert sample("as: [no, 007, 7, 1.5, '7', true, null, 2026-01-02]").as_ == [
        *["no", "007", 7, 1.5, "7", True, None, "2026-01-02"]
    ]


@pytest.mark.parametrize(
    ("spelt", "seconds"), [("90", 90), ("1.5s", 1.5), ("250ms", 0.25), ("1m30s", 90), ("2 H", 7200)]
)
def test_durations(spelt, seconds):
    assert sample(f"wait: {spelt}").wait == seconds


def test_one_item_will_do_for_a_list_and_choices_ignore_case():
    assert sample("{texts: one, colour: GREEN, flag: yes}") == Sample(texts=["one"], colour="green", flag=True)


def test_anchors_and_merges():
    assert sample("as: {a: &a {x: 1, y: 2}, b: {<<: *a, y: 3}}").as_["b"] == {"x": 1, "y": 3}


def test_a_misspelt_rule_gets_place_line_caret_and_fix():
    assert error("rules:\n  - reviewer_is_not_autor\n") == (
        'team.yaml:2:5: no rule is called "reviewer_is_not_autor"\n'
        "  2 |   - reviewer_is_not_autor\n"
        "    |     ^ did you mean reviewer_is_not_author?"
    )


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("match: a\nexact: b", "it belongs under match, as in match: {contains: ..., exact: ...}"),
        ("match: {empty: no}\nregex: b", "it belongs under match, as in match: {regex: ...}"),
        ("json_path: b", "it belongs under match"),
        ("flags: {text: a}", "remove it, and move its keys one level up"),
        ("flags: no", "did you mean flag?"),
        ("flag: no\nflags: no", "choose from text, texts, number, wait, colour, pattern, match, rules, as"),
    ],
)
def test_an_unknown_key_is_shown_its_place_and_never_a_key_beside_it(text, fix):
    assert error(text).endswith(f"^ {fix}")


def test_all_mistakes_come_at_once_in_the_order_of_the_file():
    text = "txet: a\nnumber: 0\nwait: soon\npattern: '('\ncolour: gren\nflag: [x]\nrules: [{max_rework: many}, budget]"
    assert [line for line in error(text).splitlines() if line.startswith("team.yaml")] == [
        'team.yaml:1:1: unknown key "txet"',
        'team.yaml:2:9: expected a whole number from 1, found "0"',
        'team.yaml:3:7: "soon" is not a duration',
        "team.yaml:4:10: this is not a regular expression: missing ), unterminated subpattern at position 0",
        'team.yaml:5:9: "gren" is not one of red, green',
        "team.yaml:6:7: expected true or false, found a list",
        'team.yaml:7:22: expected a whole number from 0, found "many"',
        "team.yaml:7:29: this budget sets no limit",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text: a\ntext: b", 'team.yaml:2:1: the key "text" appears twice'),
        ("text: [a", "this is not valid YAML"),
        ("text: *nowhere", "no complete anchor is called &nowhere"),
        ("as: &loop [*loop]", "no complete anchor is called &loop"),
        ("text: a\x00", "team.yaml:1:8: a control character"),
        ("as: " + "[" * 200 + "]" * 200, "nested more than 100 deep"),
        ("rules: [{never: {after: x}}]", 'the key "event" is missing'),
        ("match: {contians: x}", "did you mean contains?"),
        ("match: {json_path: '$[['}", "this is not a JSONPath"),
    ],
)
def test_bad_input_names_its_cause(text, message):
    assert message in error(text)


@pytest.mark.parametrize(
    ("keys", "message", "fix"),
    [
        ({"terminals": "pipe"}, 'expected true, false or pipes, found "pipe"', "did you mean pipes?"),
        ({"terminals": ["a"]}, "expected true, false or pipes, found a list", "write true, false or pipes"),
        ({"expected": {"exit_code": "anny"}}, 'expected a whole number or any, found "anny"', "did you mean any?"),
    ],
)
def test_an_error_names_the_words_that_a_key_takes_too(keys, message, fix):
    with pytest.raises(SpecError) as raised:
        read(Scenario, {"run": "true", "expected": {}} | keys)
    assert [(problem.message, problem.fix) for problem in raised.value.problems] == [(message, fix)]


def test_an_alias_bomb_is_refused_before_it_is_expanded():
    levels = [f"  l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 10)}]" for n in range(30)]
    assert "more than 1,000,000 values" in error("\n".join(["as:", "  l0: &l0 x", *levels]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_files_as_people_save_them(tmp_path, encoding):
    (file := tmp_path / "a.yaml").write_bytes("text: |\r\n  café\r\n\r\nnumber: 2\r\n".encode(encoding))
    assert read(Sample, parse_file(file)[0]) == Sample(text="café\n", number=2)


def test_files_that_cannot_be_read(tmp_path):
    (file := tmp_path / "a.yaml").write_bytes("number: 2\ntext: café".encode("cp1252"))
    with pytest.raises(SpecError, match=r"a\.yaml:2:10: the file is not UTF-8"):
        parse_file(file)
    with file.open("wb") as large:
        large.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(SpecError, match="larger than 16 MiB"):
        parse_file(file)


def test_an_error_cannot_drive_the_terminal():
    assert "\x1b" not in error('"\\e[2Jkey": 1')
    assert printable("a\x1b[2J\r\u202eb\n") == "a\\x1b[2J\\r\\u202eb\n"


def test_a_spec_survives_dumping_and_pickling():
    spec = sample("{text: '1.10', match: {regex: a}, rules: [no_loops, {max_rework: 2}, {never: {type: a, task: b}}]}")
    assert dump(spec)["rules"] == ["no_loops", {"max_rework": 2}, {"never": {"event": {"type": "a", "task": "b"}}}]
    assert sample(to_yaml(dump(spec))) == spec == pickle.loads(pickle.dumps(spec))


scalars = (
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.text() | st.sampled_from(["1e3", "no", "~", "1"])
)


@settings(max_examples=150)
@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8))
def test_written_yaml_reads_back_the_same(data):
    assert to_data(parse_text(to_yaml({"as": data}), "a.yaml")[0]) == {"as": data}
