name: concurrency
category: concurrency
priority: high

script:
  "*":
    - {when: IMPLEMENT, steps: [implemented]}
    - {when: VERIFY, steps: ["VERIFY:\n  Result: PASS"]}

rules:
  - one_owner_per_task
  - concurrent_agents: {min: 9, families: {anthropic: 3, openai: 3, google: 3}, even: true}

cases:
  all nine work at once:
    # No model answers, so whatever can run side by side is soon seen doing so.
    faults: [{do: hang, times: 9}]
    steps:
      - http:
          post: ${TASKS}
          headers: {Authorization: "Bearer ${DAEMON_TOKEN}"}
          json: {ids: [t1, t2, t3, t4, t5, t6, t7, t8, t9]}
      - wait: {event: task.started, count: 9}
      - wait: {event: fault.injected, count: 9}
    expected:
      state:
        agents: {active_count: 9, states: {"*": busy}}
        database: [{query: "SELECT COUNT(*) AS peak FROM tasks WHERE status = 'in_progress'", expected: {peak: 9}}]

  they share the lock with an outside writer:
    steps:
      - repeat:
          times: 10
          steps:
            http:
              post: ${TASKS}
              headers: {Authorization: "Bearer ${DAEMON_TOKEN}"}
              json: {ids: ["a${TURN}", "b${TURN}", "c${TURN}"]}
      - name: hold the write lock for a moment
        run: [python, -c, "import sqlite3, time; db = sqlite3.connect('state.db', 60); db.execute('BEGIN IMMEDIATE'); time.sleep(0.2)"]
      - {wait: {event: task.completed, count: 30}, name: no deadlock}
    expected:
      events: [{type: task.started, count: 30}]
      state:
        database: &little-contention
          - description: lock contention is below 10%
            query: SELECT AVG(contended) AS share FROM locks GROUP BY NULL HAVING share < 0.1

  a writer that hogs the lock is caught:
    env: {DAEMON_LOCK_SECONDS: 0.1}
    script: null
    services:
      hog:
        run: [python, -Sc, "import sqlite3, time; db = sqlite3.connect('state.db', 60); db.execute('BEGIN IMMEDIATE'); print('locked'); time.sleep(3600)"]
        ready: locked
    # Beside the steps, since the answer comes only once the lock is free.
    run:
      - python
      - -Sc
      - |
        from os import environ
        from urllib.request import Request, urlopen
        urlopen(Request(environ["TASKS"], b'{"ids": []}', {"Authorization": "Bearer " + environ["DAEMON_TOKEN"]})).read()
    steps:
      - wait: {until: {expect: {logs: {daemon: the lock is contended}}}}
      - stop: hog
    rules: []
    expected:
      state: {database: *little-contention}
      violates: [state.database]
