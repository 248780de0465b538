"""Several workspaces, and snapshots of them."""

import hashlib
import json

import pytest

from tests.support import need
from tests.support.table import PATIENT, Case, check_case, run_table

SCENARIO = """
    workspace: project
    workspaces: {alpha: project, beta: null}
    rules: [no_leaks]
"""
MESS = "echo more >> a.py; rm -r src; ln -s $HOME src; mkdir -p new/deep; touch new/deep/c; chmod +x tool"


def on_board(*calls, more=""):
    """A case whose steps are calls of workspace tools, each with its arguments and perhaps the step's other keys."""
    steps = [{"board": {"call": call, "args": args}, **dict(*rest)} for call, args, *rest in calls]
    return f"board: {{workspaces: true}}\nsteps: {json.dumps(steps)}\n{more}"


def run_in(name, command, **reply):
    step = {}
    for field, value in reply.items():
        step["reply"] = {"json_path": f"$.{field}", "value": value}
    return "run_in_workspace", {"name": name, "command": command}, step


CREATE = "create_workspace", {"name": "w"}
DESTROY = "destroy_workspace", {"name": "w"}
CASES = {
    "created": Case(
        on_board(
            ("create_workspace", {"name": "w", "copy_of": "main"}),
            ("create_workspace", {"name": "empty"}),
            ("snapshot_workspace", {"name": "s", "workspace": "w"}),
            run_in("w", 'printf two > "$WORKSPACE/a.py"; echo DONE; cat a.py', stdout="DONE\ntwo"),
            run_in("empty", "cat a.py", exit_code=1),
            ("check_drift", {"name": "s", "workspace": "w"}, {"reply": '"modified":["a.py"]'}),
            ("list_workspaces", {}, {"reply": {"json_path": "$.workspaces[*].files", "value": [3, 0, 3, 0]}}),
            DESTROY,
            CREATE,
            run_in("w", "ls", stdout=""),
            more="expected: {state: {files: [{path: a.py, content: one}]}}",
        )
    ),
    "an agent's own": Case(
        """
        board: {workspaces: true, kickoff: "@ann go"}
        agents: {ann: {backend: builtin}}
        script:
          ann:
            - steps:
                - {call: create_workspace, args: {name: w}}
                - {call: run_in_workspace, args: {name: w, command: 'echo "[$SCRIMMAGE_TOKEN_ANN]" > f; cat f'}}
                - {call: destroy_workspace, args: {name: w}}
                - Done.
        expected:
          events:
            - {type: workspace.created, agent: ann, order: 1}
            - {type: tool.returned, data: {result: {contains: '"stdout":"[]"'}}, order: 2}
            - {type: workspace.destroyed, agent: ann, order: 3}"""
    ),
    "destroying stops what runs there": Case(on_board(CREATE, run_in("w", "sleep 999 &"), DESTROY)),
    "what is left running is a leak": Case(on_board(CREATE, run_in("w", "sleep 999 &")), "no_leaks", "sleep"),
    "command times out": Case(
        on_board(
            CREATE,
            ("run_in_workspace", {"name": "w", "command": "sleep 999", "timeout": 0.01}, {"reply": '"timed_out":true'}),
        )
    ),
    "long output": Case(on_board((*run_in("beta", "seq 40000")[:2], {"reply": "is left out"}))),
    "gone": Case(on_board(CREATE, DESTROY, run_in("w", "ls")), "steps", 'no further workspace is called "w"'),
    "snapshots go too": Case(
        on_board(
            CREATE,
            ("snapshot_workspace", {"name": "s", "workspace": "w"}),
            DESTROY,
            CREATE,
            ("restore_workspace", {"name": "s", "workspace": "w"}),
        ),
        "steps",
        'w has no snapshot called "s"',
    ),
    "created twice": Case(on_board(CREATE, CREATE), "steps", '"w" already'),
    "bad name": Case(on_board(("create_workspace", {"name": "../w"})), "steps", "a name has up to 64"),
    "not an agent's to destroy": Case(on_board(("destroy_workspace", {"name": "alpha"})), "steps", "scenario's own"),
    "not offered": Case("board: {}\nsteps: [{board: create_workspace}]", "steps", "no tool is called"),
    "denied with the shell": Case(
        """
        board: {workspaces: true}
        roles: {reader: {deny: [shell]}}
        agents: {ann: {role: reader}}
        steps: [{board: {call: run_in_workspace, agent: ann, args: {name: beta, command: ls}}}]""",
        "steps",
        "may not call run_in_workspace",
    ),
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


def test_in_the_sandbox_a_created_workspace_is_seen_only_from_inside(project):
    need("bwrap")
    # The program was there before the workspaces, and looks for them once they are.
    outcome = project.run(
        """
        isolation: sandbox
        board: {workspaces: true}
        run: read w; test ! -e "$w" && echo hidden
        events: [{stdout: {^DONE$: done.claimed}}]
        verify: "true"
        steps:
          - board: {call: create_workspace, args: {name: other}}
          - board: {call: create_workspace, args: {name: w}}
          - board: {call: run_in_workspace, args: {name: w, command: "echo DONE; touch mine; ls . .."}}
            reply: {json_path: $.stdout, value: "DONE\\n.:\\nmine\\n\\n..:\\nw"}
          - stdin: ${WORKSPACE}/../workspaces/by-agents/w
          - echo DONE
          - wait: verify.passed
          - board: {call: destroy_workspace, args: {name: w}}
        expected: {stdout: hidden, events: [{type: done.claimed, count: 1}, {type: workspace.destroyed, count: 1}]}
        """,
        env=PATIENT,
    )
    assert outcome.code == 0, outcome


def test_a_program_that_was_left_beside_the_scenario_is_pointed_out(project):
    project.write("app.py", "raise SystemExit('app.py is broken')")
    outcome = project.run("""
        expected: {}
        cases:
          file: {run: python -S app.py}
          module: {services: {app: {run: python -S -m app, ready: up}}, steps: [{run: "true"}]}
          copied: {run: python -S app.py, workspace: .}
          in place: {run: python -S "$SCENARIO_DIR"/app.py}
    """)
    hint = "app.py is beside the scenario, but the team starts in an empty folder; add `workspace: .`"
    assert {name for name, test in outcome.tests.items() if hint in test["warnings"]} == {"file", "module"}
