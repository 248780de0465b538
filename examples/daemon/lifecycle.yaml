name: lifecycle
category: daemon-lifecycle
priority: critical

cases:
  starts:
    expected:
      state:
        processes:
          - {name: daemon.py, count: 1, pidfile: daemon.pid}
          - {name: worker.py, count: 9}
        files:
          - {path: daemon.pid, content: {regex: '^[0-9]+$'}}
          - {path: heartbeat, updated_within: 60s}
        agents: {active_count: 9, states: {"*": idle}}
        database: [{query: SELECT COUNT(*) FROM agents, expected: {count: 9}}]
      events:
        - {type: daemon.started, count: 1, order: 1}
        - {type: agent.joined, count: 9, order: 2}
        - {type: daemon.ready, count: 1, order: 3}

  shuts down and leaves nothing:
    steps: &shutdown
      - signal: {service: daemon, send: TERM}
      - wait:
          within: 15s
          until: {expect: {state: {processes: [{name: daemon.py, running: false}]}}}
    expected:
      state:
        processes: [{name: worker.py, running: false}]
        files: [{path: daemon.pid, exists: false}]
      events: [daemon.stopped, {type: process.exited, data: {name: daemon, exit_code: 0}}]

  a stale pid file is caught:
    env: {DAEMON_BUG: stale_pid}
    steps: *shutdown
    expected:
      state: {files: [{path: daemon.pid, exists: false}]}
      violates: [state.files]
