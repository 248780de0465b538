name: a rework loop is caught
description: The reviewer is never satisfied. The run ends at the fourth rework.
agents:
  planner: {role: planner, backend: builtin}
  builder: {role: builder, backend: builtin}
  reviewer: {role: reviewer, backend: builtin}
tasks:
  logo: {}
script:
  reviewer:
    - steps:
        - {call: review_task, args: {task_id: logo, verdict: reject, feedback: Make it pop.}}
        - Sent back.
rules: [{max_rework: 3}]
expected: {violates: [max_rework]}
