name: coordination
category: agent-coordination
priority: critical

script:
  "*":
    - {when: PLAN, steps: [planned]}
    - {when: IMPLEMENT, steps: [implemented]}
    - {when: VERIFY, steps: ["VERIFY:\n  Result: PASS"]}

# One piece of work in seven parts, each of which is planned, implemented and verified.
steps:
  - http:
      post: ${TASKS}
      headers: {Authorization: "Bearer ${DAEMON_TOKEN}"}
      json: {ids: [t1, t2, t3, t4, t5, t6, t7], plan: true}
  - wait: {event: plan.assigned, count: 7, warn_after: 5s, within: 30s}
  - wait: {event: task.completed, count: 7}

rules:
  - valid_transitions
  - tasks_completed
  - one_owner_per_task
  - reviewer_is_not_author
  - two_key
  - max_tasks_per_agent: 5
  - eventually: {event: task.assigned, after: plan.written, by: task, within: 30s}
  - invocations: {min: 21, max: 21, families: {anthropic: 7, openai: 7, google: 7}}

expected:
  events:
    - {type: plan.written, count: 7, order: 1}
    - {type: task.submitted, count: 7, order: 2}
    - {type: review.approved, count: 7, order: 3}
  state:
    agents: {active_count: 9, completed_tasks: 7, failed_tasks: 0}
    database:
      - description: three agents of each family
        query: SELECT family FROM agents GROUP BY family HAVING COUNT(*) = 3
        comparison: count
        expected: 3
