"""Several workspaces, and snapshots of them."""

import hashlib
import json

import pytest

from tests.support.table import Case, check_case, run_table

SCENARIO = """
    workspace: project
    workspaces: {alpha: project, beta: null}
    rules: [no_leaks]
"""
MESS = "echo more >> a.py; rm -r src; ln -s $HOME src; mkdir -p new/deep; touch new/deep/c; chmod +x tool"
CASES = {
    "apart": Case(
        """steps:
          - {run: echo alpha > a.py; test "$WORKSPACE" = "$WORKSPACE_ALPHA", workspace: alpha}
          - {run: ls, workspace: beta, reply: {empty: true}}
          - {run: cat a.py, reply: {exact: one}}
          - {expect: {state: {files: [{path: a.py, content: alpha}]}}, workspace: alpha}"""
    ),
    "restore": Case(
        f"""steps:
          - snapshot: good
          - {MESS}
          - drift: {{snapshot: good, added: [src, new/deep/c], modified: [a.py, tool], removed: [src/b.py]}}
          - restore: good
          - drift: good
          - {{run: "ls; cat a.py src/b.py; ls $HOME", reply: {{exact: "a.py\\nsrc\\ntool\\none\\ntwo"}}}}"""
    ),
    "drift": Case("steps: [{snapshot: s}, touch x, {drift: s}]", "steps", "since s, added: x (expected nothing)"),
    "no such snapshot": Case("steps: [{snapshot: good}, {restore: god}]", "steps", "did you mean good?"),
    "board tools": Case(
        """
        board: {}
        steps:
          - board: {call: snapshot_workspace, args: {name: s, workspace: alpha}}
          - {run: rm a.py, workspace: alpha}
          - {board: {call: check_drift, args: {name: s, workspace: alpha}}, reply: '"removed":["a.py"]'}
          - board: {call: restore_workspace, args: {name: s, workspace: alpha}}
          - {run: cat a.py, workspace: alpha, reply: one}"""
    ),
    "board refuses": Case(
        "board: {}\nsteps: [{board: {call: snapshot_workspace, args: {name: s, workspace: ../..}}}]",
        "steps",
        'no workspace is called "../.."',
    ),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    files = {"project/a.py": "one\n", "project/src/b.py": "two\n", "project/tool": ""}
    yield from run_table(tmp_path_factory, SCENARIO, CASES, files)


@pytest.mark.parametrize("name", CASES)
def test_workspace(outcome, name):
    check_case(outcome, name, CASES[name])


def test_a_snapshot_replies_with_checksums(outcome):
    reply = json.loads(outcome.history("restore").of("step.finished")[0].data["reply"])
    assert reply["checksums"]["src/b.py"] == hashlib.sha256(b"two\n").hexdigest()
