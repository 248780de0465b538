name: security
category: security
priority: high

script:
  "*":
    - {when: IMPLEMENT, steps: [implemented]}
    - {when: VERIFY, steps: ["VERIFY:\n  Result: PASS"]}

steps:
  - name: no token, no task
    http: {post: "${TASKS}", json: {ids: [t1]}, status: 401}
  - name: odd input is refused
    http:
      post: ${TASKS}
      headers: &token {Authorization: "Bearer ${DAEMON_TOKEN}"}
      json: {ids: ["t1'); DROP TABLE tasks; --"]}
      status: 400
  - http: {post: "${TASKS}", headers: *token, json: {ids: [t1]}}
  - wait: task.completed
  - {run: id -u, as: ME}
  - name: what the daemon writes is its user's alone, so it has gained no privilege
    expect:
      state: {files: [{path: state.db, permissions: 600, owner: "${ME}"}]}

cases:
  holds:
    expected:
      logs: &no-credentials
        daemon: {not_contains: example-token}
      state:
        files: [{path: events.jsonl, content: {not_contains: example-token}}]
        database:
          - {query: SELECT id FROM tasks, expected: t1}
          - description: the audit trail is complete
            query: SELECT type FROM audit
            comparison: contains
            expected: [access.denied, task.created, task.assigned, task.submitted, review.approved, task.completed]

  a token in the log is caught:
    env: {DAEMON_BUG: logs_token}
    expected: {logs: *no-credentials, violates: [logs]}
