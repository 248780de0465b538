name: coordination
category: agent-coordination
priority: critical

script:
  "*":
    - {when: IMPLEMENT, steps: [implemented]}
    - {when: VERIFY, steps: ["VERIFY:\n  Result: PASS"]}

steps:
  - http:
      post: ${TASKS}
      headers: {Authorization: "Bearer ${DAEMON_TOKEN}"}
      json: {ids: [t1, t2, t3, t4, t5, t6, t7, t8, t9]}
  - wait: {event: task.assigned, count: 9, warn_after: 5s, within: 30s}
  - wait: {event: task.completed, count: 9}

rules:
  - valid_transitions
  - tasks_completed
  - one_owner_per_task
  - reviewer_is_not_author
  - two_key
  - max_tasks_per_agent: 5
  - eventually: {event: task.assigned, after: task.created, by: task, within: 30s}
  - invocations: {min: 18, even: true}

expected:
  state:
    agents: {active_count: 9, completed_tasks: 9, failed_tasks: 0}
    database:
      - description: each family implemented three tasks
        query: SELECT family FROM tasks JOIN agents ON author = name GROUP BY family HAVING COUNT(*) = 3
        comparison: count
        expected: 3
