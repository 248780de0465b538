"""Watching a script changes nothing that it does, and finds the failures that its exit code hides."""

import subprocess

import pytest

from scrimmage.verify.shell_script import ShellScript


def bash(script):
    return ["bash", "-c", script]


FAILED = [
    bash("false | cat\nexit ${PIPESTATUS[0]}"),
    bash("check() { return ${PIPESTATUS[0]}; }\nfalse | cat\ncheck"),
    bash("echo 'check() { return ${PIPE''STATUS[0]}; }' > lib\n. ./lib\nfalse | cat\ncheck"),
    bash("false\ntrue | cat\nexit ${PIPESTATUS[0]}"),
    bash("a=(\n x\n)\nfalse\ntrue"),
    bash("((1 == 2))\ntrue"),
    ["bash", "-lc", "false\ntrue"],
    ["env", "X=1", "bash", "--norc", "-c", "false\ntrue", "name", "argument"],
    ["bash", "-o", "pipefail", "-c", "false | cat\ntrue"],
    "bash -c '\nfalse\ntrue\n'",
    "false\ntrue || exit $?",
    "false\ntrue; code=$?\nexit $code",
    "false;\ntrue",
    "true; false # a; b | cat\ntrue",
    "grep -q x /dev/null\ntrue",
    "grep x missing > found\ntrue",
    "echo a > a\ndiff a /dev/null\ntrue",
    "echo a | grep b\ntrue",
]
REMARKED = [
    bash("n=0\n((n++))\ntest $n = 1"),
    bash("read -r -d '' text <<END\nhi\nEND\ntest $text = hi"),
    bash("mkdir -p d; rm d\ncd $_\ntest $(basename $PWD) = d"),
    bash("false |& tee log"),
    "cat missing 2>/dev/null\ntrue",
    "grep ERROR /dev/null > errors\ntest ! -s errors",
    "grep TODO /dev/null\ntrue",
    "echo a > a\ndiff a /dev/null > changes\ntest -s changes",
    "false | tail -1",
    "set -e\nfalse 2>&1 | cat | tail -1\necho ok",
    "mkdir -p d && cd d && false | tee log && test -f ../d/log",
    "sh <<END | tail -1\necho 'a; b'; exit 3\nEND",
    "false; echo checked",
    "(exit 3); echo $?",
]
PASSED = [
    bash("mkdir -p d\ncd $_\ntest $(basename $PWD) = d"),
    bash("true | false | cat\ntest ${PIPESTATUS[1]} = 1"),
    bash("shopt -s extglob\ntrue\necho $LINENO @(a|b)"),
    ["sh", "-c", 'true\ntest "$1" = "a; false"', "name", "a; false"],
    ["echo", "-c", "false\ntrue"],
    "false; test $? = 1",
    "false\nif [ $? = 0 ]; then exit 1; fi",
    "yes | head -1",
    "false | tail -1 || true",
    "sh -c 'echo usage; exit 2' | grep -q usage",
    "! false | false",
    "f() { false; echo 'a | cat; b'; }; f | cat; echo \\; \"c; d\" $(echo e; echo f | cat)",
    "case a in a|b) echo one;; c) echo two;; esac; echo three >| out; cat out",
    "true & wait $!; find . -name none -exec false {} \\; | cat",
]


def run(command, folder):
    folder.mkdir()
    arguments = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder)}
    done = subprocess.run(arguments, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        *((command, "failed") for command in FAILED),
        *((command, "remarked") for command in REMARKED),
        *((command, "passed") for command in PASSED),
    ],
    ids=str,
)
def test_a_watched_script_does_the_same_and_hides_no_failure(tmp_path, command, verdict):
    script = ShellScript(command, tmp_path / "the notes")
    watched = run(script.command, tmp_path / "watched")
    assert watched == run(command, tmp_path / "plain")
    failures = script.failures()
    if watched[0] or not all(failure.may_be_meant for failure in failures):
        assert verdict == "failed"
    else:
        assert verdict == ("remarked" if failures else "passed")
