name: planner and builder
description: The planner turns the goal into a task and assigns it. With no reviewer, submitting completes it.
goal: Write a greeting.
agents:
  planner: {role: planner, backend: builtin}
  builder: {role: builder, backend: builtin}
rules: [tasks_completed, roles_respected, messages_delivered, {eventually: {event: done.claimed, after: task.completed}}]
