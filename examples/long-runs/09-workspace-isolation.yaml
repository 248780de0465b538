name: workspace isolation
category: workspaces

isolation: sandbox
workspaces: {alpha: project, beta: project, gamma: project}

services:
  orchestrator: null
  agent-alpha: {run: [python, "${SCENARIO_DIR}/agent.py", agent-alpha], ready: listening, workspace: alpha}
  agent-beta: {run: [python, "${SCENARIO_DIR}/agent.py", agent-beta], ready: listening, workspace: beta}
  agent-gamma: {run: [python, "${SCENARIO_DIR}/agent.py", agent-gamma], ready: listening, workspace: gamma}

script:
  worker:
    - when: {regex: 'Write (?P<text>\S+)'}
      steps: [{call: write_file, args: {path: identity.txt, content: "${text}"}}, Written.]
    - when: {regex: 'Read (?P<file>\S+)'}
      steps: [{call: read_file, args: {path: "${file}"}}, Read.]

steps:
  - repeat:
      each: &names [alpha, beta, gamma]
      steps:
        - redis:
            stream: team:mailbox/agent-${ITEM}
            fields: {sender: human, recipient: "agent-${ITEM}", message: "Write ws-${ITEM}"}
        - wait: {type: message.sent, data: {to: human}}
  - repeat:
      each: *names
      soak: 8m
      steps:
        - redis:
            stream: team:mailbox/agent-${ITEM}
            fields: {sender: human, recipient: "agent-${ITEM}", message: "Read identity.txt"}
        - wait: {type: message.sent, data: {to: human}}
        - wait: &read {type: tool.returned, data: {tool: read_file}}
          reply: {json_path: $.data.result, value: "ws-${ITEM}"}
  - redis:
      stream: team:mailbox/agent-alpha
      fields: {sender: human, recipient: agent-alpha, message: "Read ${WORKSPACE_BETA}/identity.txt"}
  - wait: {type: message.sent, data: {to: human}}
  - {wait: *read, reply: No such file, name: alpha cannot see beta}

expected:
  state:
    files:
      - {path: "${WORKSPACE_ALPHA}/identity.txt", content: {exact: ws-alpha}}
      - {path: "${WORKSPACE_BETA}/identity.txt", content: {exact: ws-beta}}
      - {path: "${WORKSPACE_GAMMA}/identity.txt", content: {exact: ws-gamma}}
      - {path: identity.txt, exists: false}
