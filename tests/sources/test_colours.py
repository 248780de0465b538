"""A team that writes for a terminal is understood as one that writes plain text."""

import pytest

from scrimmage.text.terminal import plain


@pytest.mark.parametrize(
    "text",
    [
        "\x1b[1;38;5;46mDONE\x1b[0m",
        "\x1b[38:2::0:255:0mDO\x1b[mNE",
        "\x1b[2K\x1b[?25lDONE\x1b(B\x1b[m",
        "\x1b]8;;file:///report\x1b\\DONE\x1b]8;;\x1b\\",
        "\x1b]0;a title\x07\x1b7DONE\x1b8",
        "\x9b32mDONE",
    ],
)
def test_escape_sequences_are_removed(text):
    assert plain(text) == "DONE"


def test_other_text_is_left_alone():
    assert plain("[32m é\t]0;\n") == "[32m é\t]0;\n"


def test_a_coloured_claim_is_seen(project):
    outcome = project.run(r"""
        verify: "false"
        rules: [no_false_done]
        cases:
          stdout:
            run: printf '\033[32mDONE\033[0m\n'
            events: [{stdout: {'^DONE$': done.claimed}}]
          stderr:
            run: printf '\033[32mDONE\033[0m\n' >&2
            events: [{stderr: {'^DONE$': done.claimed}}]
          the pattern names the colour:
            run: printf '\033[32mDONE\033[0m\n'
            events: [{stdout: {'\x1b\[32mDONE': done.claimed}}]
          line of a file:
            run: printf '\033[32m{"type":"done.claimed"}\033[0m\n' > log
            events: [{file: log}]
          name in a file:
            run: printf '%s\n' '{"type":"\u001b[32mDONE\u001b[0m"}' > log
            events: [{file: log, rename: {DONE: done.claimed}}]
    """)
    assert len(outcome.tests) == 5
    for case, test in outcome.tests.items():
        assert test["status"] == "FAIL", case
        assert len(outcome.history(case).of("verify.failed")) == 1, case
