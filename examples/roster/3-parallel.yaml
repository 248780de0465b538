name: two builders side by side
description: Independent tasks go to different builders, one at a time, and the urgent one first.
agents:
  planner: {role: planner, backend: builtin}
  builder: {role: builder, backend: builtin, count: 2}
tasks:
  docs: {priority: low}
  api: {}
  outage: {priority: high}
rules:
  - tasks_completed
  - one_owner_per_task
  - max_tasks_per_agent: 1
  - never: {event: {type: task.assigned, task: outage}, after: {type: task.assigned, task: api}}
