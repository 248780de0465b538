name: performance
category: performance

script:
  "*":
    - {when: IMPLEMENT, steps: [implemented]}
    - {when: VERIFY, steps: ["VERIFY:\n  Result: PASS"]}

timeout: 15m
steps:
  - repeat:
      times: 30
      soak: 5m
      steps:
        - http:
            post: ${TASKS}
            headers: {Authorization: "Bearer ${DAEMON_TOKEN}"}
            json: {ids: ["t${TURN}"]}
          warn_after: 1s
          timeout: 10s
        - wait: {event: {type: task.completed, task: "t${TURN}"}, warn_after: 5s, within: 30s}
  - {http: "${TASKS}", reply: {json_path: $.completed, value: 30}}

expected:
  metrics:
    memory_warn_mb: 384
    memory_max_mb: 512
    memory_growth_max_mb: 50
    cpu_warn_percent: 200
    cpu_max_percent: 400
  state:
    processes: [{name: worker.py, count: 9, description: no worker has piled up}]
