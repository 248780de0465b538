"""`sequence`, on histories that are written and not made."""

import pytest

from scrimmage.checks.registry import Rule
from scrimmage.history import Event, History
from scrimmage.spec import SpecError, read

EDIT = {"type": "tool.called", "data": {"tool": "edit"}}
TEST = {"type": "tool.called", "data": {"tool": "test"}}
ANY_CALL = {"type": "tool.called"}
HAPPENED = [
    ("model.requested", "coder", {}),
    ("tool.called", "coder", {"tool": "edit"}),
    ("model.requested", "namer", {"lane": "side"}),
    ("model.requested", "coder", {}),
    ("model.requested", "tester", {}),
    ("tool.called", "tester", {"tool": "test"}),
    ("review.rejected", "tester", {}),
    ("model.requested", "coder", {}),
]
HISTORY = History(Event(seq, 0, type, agent=agent, data=data) for seq, (type, agent, data) in enumerate(HAPPENED, 1))


def judged(settings):
    return read(Rule, {"sequence": settings}).apply(HISTORY)


@pytest.mark.parametrize(
    ("mode", "items", "failure"),
    [
        ("in_order", ["tester", "coder"], ""),
        ("in_order", ["c*", EDIT, "coder", "tester", "review.rejected", {"agent": "coder"}], ""),
        ("in_order", ["tester", "coder", "tester"], "no turn of tester came after coder"),
        ("in_order", ["coder", "testr"], "testr never asked a model; did you mean tester?"),
        ("in_order", ["namer"], "namer never asked a model"),
        ("in_order", ["edit"], "edit is a tool, and no agent"),
        ("in_order", [TEST, EDIT], "no tool.called with"),
        ("exact", ["coder", "tester", "coder"], ""),
        ("exact", ["coder", EDIT, "tester", TEST, "coder"], ""),
        ("exact", [EDIT, TEST], ""),
        ("exact", [EDIT], "tool.called test by tester came after the end"),
        ("exact", ["coder", "coder"], "number 2 was tester, and not coder"),
        ("exact", ["coder", "tester", "coder", "tester"], "no turn of tester came after coder"),
        ("unordered", ["tester", "coder"], ""),
        ("unordered", [ANY_CALL, EDIT], ""),
        ("unordered", ["coder"], "tester is not in the list"),
        ("unordered", ["coder", "tester", "tester"], "tester is listed more often than it came"),
        ("at_most", ["tester", "lead", "coder"], ""),
        ("at_most", ["lead", "coder"], "tester is not in the list"),
        ("at_most", ["testr", "coder"], "tester is not in the list, which has testr"),
        ("at_most", [ANY_CALL], "tool.called test by tester came more often than it is listed"),
    ],
)
def test_each_mode_holds_and_fails(mode, items, failure):
    verdict = judged({"of": items, "mode": mode})
    assert verdict.outcome == ("fail" if failure else "pass"), verdict
    assert verdict.message.startswith(failure)


@pytest.mark.parametrize(
    ("absent", "warning"), [("lead", ""), ("testr", "testr is no agent of this run; did you mean tester?")]
)
def test_at_most_warns_of_a_name_only_if_it_looks_like_a_slip(absent, warning):
    verdict = judged({"of": ["coder", "tester", absent], "mode": "at_most"})
    assert (verdict.outcome, verdict.message) == ("pass", warning)


def test_a_failure_shows_what_was_expected_beside_what_happened():
    verdict = judged(["tester", "tester"])
    assert verdict.details == {"expected": ["tester", "tester"], "actual": ["coder", "tester", "coder"]}
    assert verdict.events == (5,)


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"exact": ["a"]}, "mode: exact"),
        ({"of": ["a"], "unordered": True}, "mode: unordered"),
        ({"at most": ["a"]}, "mode: at_most"),
        ({"agents": ["a"]}, "did you mean of"),
        ({"of": ["a"], "mode": "at most"}, "at_most"),
        ([], "list agents"),
    ],
)
def test_other_spellings_are_shown_the_right_one(settings, fix):
    with pytest.raises(SpecError, match=fix):
        judged(settings)
