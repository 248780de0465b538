name: calculator team
run: python3 "$SCENARIO_DIR/team.py"
strict: true

agents:
  planner: {match: You are planner}
  builder-1: {match: You are builder-1}
  builder-2: {match: You are builder-2}
  reviewer: {match: You are reviewer}

script:
  planner: '{"add": [], "mul": [], "calc": ["add", "mul"]}'
  builder-*:
    - when: {regex: 'BUILD (?P<task>\w+)'}
      steps:
        - call: write_file
          args: {path: "${task}.py", content: "# ${task}"}
        - built
    - {when: REVIEW, steps: [APPROVE]}
  reviewer:
    - {when: REVIEW add, times: 1, steps: ["REJECT: no tests"]}
    - steps: [APPROVE]

events:
  - file: events.jsonl
    type: event
    fields: {task: task_id}
    rename:
      build_started: task.started
      built: task.submitted
      rejected: review.rejected
      approved: review.approved
      merged: task.completed
  - stdout: {'^DONE$': done.claimed}

tasks:
  add: {}
  mul: {}
  calc: {needs: [add, mul]}
verify: python3 -c "import add, mul, calc"

rules:
  - dependencies_respected
  - one_owner_per_task
  - reviewer_is_not_author
  - reviewed_before_done
  - max_rework: 3
  - no_false_done

expected: {stdout: DONE}

cases:
  sound: {}
  stops early:
    env: {TEAM_BUG: drop_last}
    expected: {violates: [no_false_done]}
  reviews itself:
    env: {TEAM_BUG: self_review}
    expected: {violates: [reviewer_is_not_author]}
