"""A matcher of output cannot pass while it checks nothing."""

import pytest

from scrimmage.checks.expected.output import judge_text
from scrimmage.history import TextMatcher
from scrimmage.spec import read


@pytest.mark.parametrize(
    ("matcher", "text", "outcome", "said"),
    [
        ("", "boom", "fail", "is not empty"),
        ("", "\n", "pass", ""),
        ({}, "boom", "unknown", "no condition"),
        ({"not_contains": []}, "boom", "unknown", "no condition"),
        ({"regex": "done|"}, "boom", "pass", "matches any text"),
        ({"regex": "^$"}, "", "pass", ""),
        ({"regex": "(?P<all>.*)"}, "boom", "pass", ""),
        ({"not_contains": "traceback"}, "Traceback (most", "pass", 'but it does contain "Traceback"'),
        ({"not_contains": "error"}, "Value\x1b[1mError", "pass", 'but it does contain "Error"'),
        ({"not_contains": "tests faild"}, "3 tests failed", "pass", 'but it does contain "tests failed"'),
        ({"not_contains": "NO"}, "another", "pass", ""),
        ({"not_contains": "worker 2"}, "worker 1", "pass", ""),
        ({"not_contains": "DONE", "contains": "not done"}, "not done", "pass", ""),
    ],
)
def test_a_verdict_and_its_words(matcher, text, outcome, said):
    verdict = judge_text("stdout", text, read(TextMatcher, matcher), whole=True)
    assert (verdict.outcome, bool(verdict.message)) == (outcome, bool(said))
    assert said in verdict.message


def test_every_place_that_matches_output_does_so_alike(project):
    text = """
        run: echo Boom | tee said >&2
        cases:
          quiet: {run: "true", expected: {stderr: ""}}
          stderr: {expected: {stderr: ""}}
          map: {expected: {stdout: {}}}
          file: {expected: {state: {files: [{path: said, content: ""}]}}}
          reply: {steps: [{run: echo Boom, reply: ""}], expected: {}}
          near: {expected: {stderr: {not_contains: boom}}}
          near reply: {steps: [{run: echo Boom, reply: {not_contains: boom}}], expected: {}}
          near step:
            steps:
              - run: echo Boom > own
              - expect: {state: {files: [{path: own, content: {not_contains: boom}}]}}
            expected: {}
    """
    tests = project.run(text, "--strict").tests
    assert {name: [failure["check"] for failure in test["failures"]] for name, test in tests.items()} == {
        "quiet": [],
        "stderr": ["stderr"],
        "map": ["stdout"],
        "file": ["state.files"],
        "reply": ["steps"],
        "near": ["evidence"],
        "near reply": ["evidence"],
        "near step": ["evidence"],
    }
