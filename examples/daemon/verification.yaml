name: verification
category: verification-flow
priority: critical

script:
  "*":
    - {when: IMPLEMENT, steps: [implemented]}
    - {when: VERIFY, steps: ["VERIFY:\n  Result: PASS"]}

steps:
  - &submit
    http:
      post: ${TASKS}
      headers: {Authorization: "Bearer ${DAEMON_TOKEN}"}
      json: {ids: [t1]}
  - wait: {event: task.completed, within: 180s}

rules: [two_key, reviewed_before_done, valid_transitions]

cases:
  another family rejects and then approves:
    script:
      "*": [{when: VERIFY, times: 1, steps: ["VERIFY:\n  Result: FAIL"]}]
    expected:
      verification: {approvers: [codex], result: PASS}
      state:
        database:
          - query: SELECT status, author, verifier FROM tasks
            expected: {status: completed, author: claude-1, verifier: codex-1}
          - description: the audit trail
            query: SELECT type FROM audit WHERE type LIKE 'review.%' ORDER BY seq
            expected: [review.rejected, review.approved]

  an answer with no VERIFY block approves nothing:
    script:
      "*": [{when: VERIFY, steps: [Looks good to me]}]
    steps: [*submit, {wait: task.failed}]
    rules: [{never: review.approved}]
    expected:
      events: [verification.invalid]
      state: {agents: {completed_tasks: 0, failed_tasks: 1}}

  a verifier of the same family is caught:
    env: {DAEMON_BUG: same_family}
    expected: {violates: [two_key]}
