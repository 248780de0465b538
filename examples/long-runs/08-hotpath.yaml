name: hotpath
category: fleet

services:
  registry:
    run: [python, "${SCENARIO_DIR}/registry.py"]
    ready: {url: "http://127.0.0.1:${REGISTRY_PORT}/stats"}
env: {REGISTRY: "http://127.0.0.1:${REGISTRY_PORT}"}

script:
  orchestrator:
    - when: Unprotect
      steps:
        - {call: set_hotpath, args: {agent: agent-debugger, hotpath: false}}
        - {call: delete_agent, args: {agent: agent-debugger}}
        - Deleted.
    - steps: [{call: delete_agent, args: {agent: agent-debugger}}, It is protected.]

steps:
  - {http: {post: "${REGISTRY}/agents/agent-debugger"}, timeout: 120s}
  - http: {post: "${REGISTRY}/agents/agent-debugger/hotpath", json: {hotpath: true}}
  - repeat:
      times: 5
      soak: 5m
      steps:
        - redis:
            stream: team:mailbox/orchestrator
            fields: {sender: human, recipient: orchestrator, message: "Delete agent-debugger (${TURN})."}
        - wait: {type: message.sent, data: {to: human}}
        - {wait: {type: tool.returned, data: {tool: delete_agent}}, reply: is a hotpath agent}
        - {http: "${REGISTRY}/agents", reply: '"agent-debugger": "healthy"'}
  - redis:
      stream: team:mailbox/orchestrator
      fields: {sender: human, recipient: orchestrator, message: "Unprotect it, then delete it."}
  - wait: {type: message.sent, data: {to: human}}
  - {http: "${REGISTRY}/agents", reply: {exact: "{}"}}

expected:
  logs: {registry: refused to delete the hotpath agent}
  state: {processes: [{name: agent-debugger, running: false}]}
