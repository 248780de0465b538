"""Which names are those of a maker's own models."""

import pytest

from scrimmage.wire.names import known


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("gpt-35-turbo", ("openai", "gpt-turbo", (3, 5))),
        ("ft:gpt-4.1-mini:acme:audio-desk:x1", ("openai", "gpt-mini", (4, 1))),
        ("ft:o4-mini:acme::x1", ("openai", "o", (0, 0))),
        ("claude-3-5-sonnet-v2@20241022", ("anthropic", "sonnet", (3, 5))),
        ("claude-sonnet-4-20250514", ("anthropic", "sonnet", (4, 0))),
        ("claude-opus-4-10", ("anthropic", "opus", (4, 10))),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", ("anthropic", "haiku", (4, 5))),
        ("models/gemini-flash-latest", ("google", "flash", (0, 0))),
    ],
)
def test_a_makers_name_is_known(name, model):
    assert known(name) == model


@pytest.mark.parametrize(
    "name",
    [
        "gpt-2-xl",
        "gpt-oss-20b",
        "gpt-4o:latest",
        "o1-open:7b",
        "claude-3-7-sonnet-reasoning-gemma3-12b",
        "claude-opus-4-6-thinking",
        "gemini-3-flash-preview:cloud",
    ],
)
def test_a_name_that_only_begins_alike_is_not(name):
    assert known(name) is None
