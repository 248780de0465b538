name: fleet
category: fleet

services:
  registry:
    run: [python, "${SCENARIO_DIR}/registry.py"]
    ready: {url: "http://127.0.0.1:${REGISTRY_PORT}/stats"}
env: {REGISTRY: "http://127.0.0.1:${REGISTRY_PORT}"}

script:
  orchestrator:
    - when: {regex: 'Spawn (?P<agent>\S+)'}
      steps: [{call: spawn_agent, args: {agent: "${agent}"}}, Spawned.]
    - when: Delete
      steps:
        - calls:
            - {call: delete_agent, args: {agent: agent-task-1}}
            - {call: delete_agent, args: {agent: agent-task-2}}
            - {call: delete_agent, args: {agent: agent-task-3}}
        - Deleted.
  worker:
    - {when: {regex: 'Echo (?P<text>.*)'}, steps: ["${text}"]}

steps:
  - repeat:
      times: 5
      soak: 6m
      steps:
        - redis:
            stream: team:mailbox/orchestrator
            fields: {sender: human, recipient: orchestrator, message: "Spawn agent-task-${TURN}"}
        - wait: {event: {type: message.sent, data: {to: human}}, within: 120s}
        - {http: "${REGISTRY}/agents", reply: '"agent-task-${TURN}": "healthy"'}
        - redis:
            stream: team:mailbox/agent-task-${TURN}
            fields: {sender: human, recipient: "agent-task-${TURN}", message: "Echo hello ${TURN}"}
        - wait: {type: message.sent, data: {to: human}}
          reply: hello ${TURN}
  - redis:
      stream: team:mailbox/orchestrator
      fields: {sender: human, recipient: orchestrator, message: "Delete the first three."}
  - wait: {event: {type: message.sent, data: {to: human}}, within: 180s}
  - http: ${REGISTRY}/agents
    reply: {json_path: $, value: {agent-task-4: healthy, agent-task-5: healthy}}
  - {http: "${REGISTRY}/stats", reply: {json_path: $.total_agents, value: 2}}

expected:
  state:
    processes:
      - {name: agent-task-1, running: false}
      - {name: agent-task-2, running: false}
      - {name: agent-task-3, running: false}
      - agent-task-4
      - agent-task-5
