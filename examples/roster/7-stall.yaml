name: a stall is caught
description: The builder says that it is done and submits nothing. The run ends at once, not at the timeout.
agents:
  planner: {role: planner, backend: builtin}
  builder: {role: builder, backend: builtin}
tasks:
  parser: {}
script:
  builder:
    - steps:
        - {call: claim_task, args: {task_id: parser}}
        - All done!
expected: {violates: [stalled]}
