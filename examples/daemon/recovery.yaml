name: recovery
category: recovery
priority: high

script:
  "*":
    - {when: IMPLEMENT, steps: [implemented]}
    - {when: VERIFY, steps: ["VERIFY:\n  Result: PASS"]}

steps:
  - &submit
    http:
      post: ${TASKS}
      headers: {Authorization: "Bearer ${DAEMON_TOKEN}"}
      json: {ids: [t1, t2, t3, t4]}
  - &finish
    wait: {event: task.completed, count: 4, warn_after: 120s, within: 180s}

rules: [tasks_completed, one_owner_per_task, valid_transitions, {at_most_once: {event: task.completed, by: task}}]

expected:
  state:
    processes: [{name: worker.py, count: {min: 9}}]
    database:
      - {query: PRAGMA integrity_check, expected: ok}
      - {query: "SELECT * FROM tasks WHERE status = 'completed'", comparison: count, expected: 4}
  events:
    - {type: task.released, task: t1}
    - {type: daemon.started, count: {max: 3}, description: no crash loop}

cases:
  the daemon is killed in the middle of a task:
    faults: &stuck [{do: hang, agent: claude-1, call: 1}]
    steps:
      - *submit
      - wait: fault.injected
      - signal: {service: daemon, send: KILL}
      - start: daemon
      - *finish

  the same as a fault:
    faults: [{do: restart, service: daemon, agent: claude-1, call: 1}]

  the watchdog replaces a killed worker:
    faults: [{do: kill, agent: claude-1, call: 1}]
    steps: [*submit, {wait: {event: watchdog.restarting, within: 60s}}, *finish]

  a lost task is caught:
    env: {DAEMON_BUG: forgets}
    faults: *stuck
    steps: [*submit, {wait: fault.injected}, {signal: {service: daemon, send: KILL}}, {start: daemon}]
    expected: {violates: [tasks_completed]}
