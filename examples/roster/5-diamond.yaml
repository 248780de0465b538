name: diamond with a rework
description: Two builders share a diamond of tasks. The reviewer sends one back once.
agents:
  planner: {role: planner, backend: builtin, model: gemini-3-flash}
  builder: {role: builder, backend: builtin, model: claude-sonnet-4-6, count: 2}
  reviewer: {role: reviewer, backend: builtin, model: gpt-5.5}
tasks:
  design: {}
  users: {needs: [design]}
  orders: {needs: [design]}
  integration: {needs: [users, orders]}
script:
  reviewer:
    - when: Review task orders
      times: 1
      steps:
        - {call: review_task, args: {task_id: orders, verdict: reject, feedback: Validate the quantity.}}
        - Sent back.
    - when: {regex: 'Review task (?P<task>\w+)'}
      steps:
        - {call: review_task, args: {task_id: "${task}", verdict: approve}}
        - Approved.
rules:
  - tasks_completed
  - dependencies_respected
  - one_owner_per_task
  - valid_transitions
  - reviewed_before_done
  - two_key
  - roles_respected
  - messages_delivered
  - no_loops
  - max_rework: 1
  - max_tasks_per_agent: 1
  - concurrent_agents: {min: 4, families: {anthropic: 2}}
  - invocations: {min: 21, max: 21}
