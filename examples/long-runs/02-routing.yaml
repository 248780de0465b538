name: routing
category: foundation

services:
  registry:
    run: [python, "${SCENARIO_DIR}/registry.py"]
    ready: {url: "http://127.0.0.1:${REGISTRY_PORT}/stats"}
env: {REGISTRY: "http://127.0.0.1:${REGISTRY_PORT}"}

script:
  orchestrator:
    - {when: List, steps: [call: list_agents, Listed.]}
    - when: {regex: 'Greet (?P<agent>[\w-]+)'}
      steps:
        - {call: message_agent, args: {agent: "${agent}", message: Hello}}
        - "${agent} answered."
  worker: Hello back.

steps:
  - repeat:
      each: &workers [agent-worker-1, agent-worker-2, agent-worker-3]
      steps: {http: {post: "${REGISTRY}/agents/${ITEM}"}, timeout: 120s}
  - redis:
      stream: team:mailbox/orchestrator
      fields: {sender: human, recipient: orchestrator, message: "List all agents."}
  - wait: {type: message.sent, data: {to: human}}
  - repeat:
      each: *workers
      soak: 5m
      steps:
        - redis:
            stream: team:mailbox/orchestrator
            fields: {sender: human, recipient: orchestrator, message: "Greet ${ITEM}"}
        - wait: {event: {type: message.sent, data: {to: human}}, within: 120s}
          reply: ${ITEM} answered
  - {http: "${REGISTRY}/stats", reply: {json_path: $.total_agents, value: 3}}

teardown:
  - repeat: {each: *workers, steps: {http: {delete: "${REGISTRY}/agents/${ITEM}"}}}

expected:
  events:
    - {type: tool.returned, data: {tool: list_agents}, payload: *workers}
    - {type: message.read, agent: agent-worker-1, count: 1}
    - {type: message.read, agent: agent-worker-2, count: 1}
    - {type: message.read, agent: agent-worker-3, count: 1}
    - {type: message.sent, agent: agent-*, data: {to: orchestrator}, count: 3}
    - {type: message.sent, data: {to: human}, count: 4}
