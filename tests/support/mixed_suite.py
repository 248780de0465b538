"""One stored suite with a test of every outcome, for the tests of whatever reads or shows it."""

import json

from tests.support import Project

SUITE = r"""
    name: team
    run: echo hello
    expected: {stdout: hello}
    cases:
      sound: {tags: [smoke]}
      wrong: {run: "echo hello; exit 3", category: recovery, priority: high}
      after wrong: {dependencies: [wrong]}
      after sound: {dependencies: [sound]}
      postponed: {skip: not today}
      stuck: {run: sleep 600, timeout: 0.1}
      self review:
        run: |
          echo hello
          echo '{"type": "task.started", "agent": "ann", "task": "add"}' >> log
          echo '{"type": "state.changed", "agent": "ann", "from": "plan", "to": "build"}' >> log
          echo '{"type": "task.submitted", "agent": "ann", "task": "add"}' >> log
          echo '{"type": "review.approved", "agent": "ann", "task": "add"}' >> log
        events: {file: log}
        rules: [reviewer_is_not_author]
        retry: {on_conditions: [state_mismatch, output_mismatch, exit_code_mismatch], backoff: 0}
      "odd <b>, 100%": {run: "printf '\\033[2J\\001\\n\\n::error::</pre> ]]> ##[error]\\n'"}
      flaky: &again
        run: echo hello; echo x >> tally; test $SCRIMMAGE_ATTEMPT = 2
        retry: {on_conditions: exit_code_mismatch, backoff: 0}
        expected: {state: {files: {path: tally, content: {exact: x}}}}
      carried:
        <<: *again
        retry: {on_conditions: exit_code_mismatch, backoff: 0, reset_state: false}
        expected: {state: {files: {path: tally, content: {exact: "x\nx"}}}}
      hopeless: {<<: *again, run: exit 1, expected: {stdout: null}}
      repeated: {run: "echo hello; test $SCRIMMAGE_SEED != 8", repeat: 3}
"""
ODD = "odd <b>, 100%"


def run_mixed_suite(folder):
    project = Project(folder)
    project.write("team.yaml", SUITE)
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.path / "job.md")}
    flags = ["-j", 2, "--seed", 7, "--out", "out", "--junit", "reports/junit.xml"]
    project.console = project.scrimmage("run", "team.yaml", *flags, env=github)
    project.summary = json.loads((project.path / "out/summary.json").read_text())
    project.tests = {test["name"].removeprefix("team :: "): test for test in project.summary["tests"]}
    return project
