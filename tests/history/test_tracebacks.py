"""Tracebacks are found in whatever log holds them."""

import traceback

import pytest

from scrimmage.history.tracebacks import tracebacks_in


def deep(error, depth=8):
    if depth % 2:  # Two call sites, or Python would fold the frames itself.
        return deep(error, depth - 1)
    if depth:
        return deep(error, depth - 1)
    raise error


def raised(error, cause=None):
    error.__cause__ = cause
    try:
        deep(error)
    except Exception as caught:
        return caught


def printed(error):
    return "".join(traceback.format_exception(error))


CHAIN = raised(RuntimeError("no plan"), raised(KeyError("goal")))


GROUP = raised(ExceptionGroup("crew", [raised(ValueError("bad id")), raised(ExceptionGroup("inner", [CHAIN]))]))


NOISE = "still serving\n" * 30


@pytest.mark.parametrize("prefix", ["", "web-1  | "])
@pytest.mark.parametrize(
    ("error", "exceptions"),
    [
        (CHAIN, ["KeyError: 'goal'", "RuntimeError: no plan"]),
        (GROUP, ["ValueError: bad id", "KeyError: 'goal'", "RuntimeError: no plan"]),
        (raised(OSError("gave up"), GROUP), ["ValueError: bad id", "KeyError: 'goal'", "RuntimeError: no plan"]),
    ],
)
def test_every_exception_of_a_chain_or_group_is_read(prefix, error, exceptions):
    log = "".join(prefix + line for line in (NOISE + printed(error) + NOISE).splitlines(keepends=True))
    [found] = tracebacks_in(log)
    assert found.exceptions[: len(exceptions)] == exceptions
    assert all(line in found.digest for line in [*exceptions, str(error), "raise error"])
    assert "still serving" not in found.digest and "depth - 1" not in found.digest


def test_a_traceback_is_found_in_a_json_log_and_in_a_box():
    [escaped] = tracebacks_in('{"error": "' + printed(CHAIN).replace('"', '\\"').replace("\n", "\\n") + '"}')
    [boxed] = tracebacks_in("╭─ Traceback (most recent call last) ─╮\n│ a.py:1 │\n╰─╯\n\x1b[1mKeyError: \x1b[0m7")
    assert (escaped.summary, boxed.summary) == ("RuntimeError: no plan (with KeyError: 'goal')", "KeyError: 7")
