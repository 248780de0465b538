name: a chain of tasks
description: Each task is held back until the one before it is completed.
agents:
  planner: {role: planner, backend: builtin}
  builder: {role: builder, backend: builtin, count: 2}
tasks:
  schema: {}
  queries: {needs: [schema]}
  report: {needs: [queries]}
rules: [tasks_completed, dependencies_respected, valid_transitions]
