"""Every schema here is built around a value that fits it, so a fitting value exists."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from scrimmage.wire.model import Tool
from scrimmage.wire.schemas import example
from tests.support.improvising import reading, speeches

NAMES = ["query", "id", "path", "command", "url", "count", "done", "agent", "score", "email", "items", "type"]
PATTERNS = [r"^[A-Z]{2}-\d{4}$", r"^(red|blue)+$", r"^\w+@\w+\.org$", r"\d\.\d", r"^[^a-z]{3,}$", r"^#[0-9a-f]{6}$"]
FORMATS = ["date", "email", "ipv4", "ipv6", "uuid"]


def some_of(draw, **keywords):
    return {key: value for key, value in keywords.items() if draw(st.booleans())}


@st.composite
def numbers(draw):
    kind = draw(st.sampled_from(["integer", "number"]))
    step = draw(st.sampled_from([1, 3, 10] if kind == "integer" else [0.25, 0.5, 2]))
    value = draw(st.integers(-500, 500)) * step
    below, above = draw(st.integers(0, 9)), draw(st.integers(0, 9))
    bounds = some_of(draw, minimum=value - below, maximum=value + above, multipleOf=step)
    return {"type": kind} | bounds | some_of(draw, exclusiveMinimum=value - 0.125, exclusiveMaximum=value + 1)


@st.composite
def strings(draw):
    length = draw(st.integers(0, 90))
    return {"type": "string"} | some_of(draw, minLength=length, maxLength=length + draw(st.integers(0, 30)))


leaves = st.one_of(
    numbers(),
    strings(),
    st.sampled_from(PATTERNS).map(lambda pattern: {"type": "string", "pattern": pattern}),
    st.sampled_from(FORMATS).map(lambda name: {"type": "string", "format": name}),
    st.sampled_from([{"type": "boolean"}, {"const": 7}, {"enum": ["a", 2, None]}, {"type": ["null", "integer"]}]),
    st.just({"$ref": "#/$defs/tree"}),
)


@st.composite
def objects(draw, inner):
    fields = draw(st.dictionaries(st.sampled_from(NAMES), inner, max_size=4))
    required = [name for name in fields if draw(st.booleans())]
    return {"type": "object", "properties": fields, "required": required} | some_of(draw, additionalProperties=False)


@st.composite
def compounds(draw, inner):
    one, other = draw(inner), draw(inner)
    size = draw(st.integers(0, 3))
    distinct = {"type": draw(st.sampled_from(["string", "integer"]))}
    choices = [
        {"type": "array", "items": one} | some_of(draw, minItems=size, maxItems=size + 1),
        {"type": "array", "items": distinct, "minItems": size + 2, "uniqueItems": True},
        {"type": "array", "prefixItems": [one, other], "items": False},
        {"anyOf": [one, other, {"type": "null"}]},
        {"oneOf": [{"type": "integer"}, {"type": "number", "maximum": size}]},
        {"allOf": [{"type": "object", "properties": {"a": one}, "required": ["a"]}, {"required": ["b"]}]},
    ]
    return draw(st.sampled_from(choices))


TREE = {
    "type": "object",
    "properties": {"kids": {"type": "array", "items": {"$ref": "#/$defs/tree"}}},
    "required": ["kids"],
}
schemas = objects(st.recursive(leaves, lambda inner: objects(inner) | compounds(inner), max_leaves=5))


@pytest.mark.parametrize("examples", [25, pytest.param(400, marks=pytest.mark.slow)])
def test_every_move_gives_values_that_fit(examples):
    seeded = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), database=None)
    settings(seeded, max_examples=examples)(given(schemas)(check_the_moves))()


def check_the_moves(schema):
    schema |= {"$defs": {"tree": TREE}}
    validator = Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)
    validator.validate(example(schema))
    said = speeches(reading("", "Do 3 of order 12.", tools=[Tool("work", "", schema)]))
    assert "calls work" in said
    for speech in said.values():
        for use in speech.calls:
            validator.validate(use.args)


def test_geminis_spelling():
    inner = {"type": "ARRAY", "min_items": "2", "items": {"any_of": [{"type": "INTEGER", "minimum": 5}]}}
    assert example(
        {"type": "OBJECT", "properties": {"sizes": inner, "note": {"type": "STRING", "nullable": True}}}
    ) == {
        "sizes": [5, 5],
        "note": "example",
    }


def test_a_schema_that_refers_to_itself_ends():
    pair = {"type": "object", "properties": {"left": {"$ref": "#/$defs/sum"}}, "required": ["left"]}
    schema = {"$ref": "#/$defs/sum", "$defs": {"sum": {"anyOf": [pair, {"type": "integer"}]}}}
    Draft202012Validator(schema).validate(example(schema))


def test_a_pattern_with_a_length():
    value = example({"type": "string", "pattern": r"^id_\d+$", "minLength": 9, "maxLength": 9})
    assert re.fullmatch(r"id_\d{6}", value)


@pytest.mark.parametrize(
    "nonsense",
    [
        {"$ref": "#"},
        {"$ref": "#/nowhere"},
        {"$ref": "urn:elsewhere"},
        {"type": 3, "properties": [], "required": True, "enum": "a", "minimum": "b", "items": 7, "anyOf": {}},
        {"type": "string", "pattern": "(", "minLength": -1},
        {"type": "integer", "minimum": 5, "maximum": 1, "multipleOf": 0},
        {"type": "array", "minItems": 10**9},
        "text",
    ],
)
def test_a_schema_that_makes_no_sense_still_gets_a_value(nonsense):
    assert isinstance(example({"type": "object", "properties": {"a": nonsense}}), dict)
