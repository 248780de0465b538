name: curation
category: context

env: {TARGET_CONTEXT_SIZE: 5000, MAX_TOOL_PAYLOAD_CHARS: 500}

setup:
  - repeat:
      each: [a, b, c]
      steps: yes "NAME = '$ITEM'" | head -n 1500 > "$ITEM.py"

script:
  orchestrator:
    - steps:
        - calls:
            - {call: read_file, args: {path: a.py}}
            - {call: read_file, args: {path: b.py}}
            - {call: read_file, args: {path: c.py}}
        - Read them all.

steps:
  - repeat:
      times: 12
      soak: 8m
      steps:
        - redis:
            stream: team:mailbox/orchestrator
            fields: {sender: human, recipient: orchestrator, message: "Read all Python files (${TURN})."}
        - wait: {event: {type: message.sent, data: {to: human}}, within: 180s}
        - wait: {event: {type: curation, data: {action: externalize}}, count: 3}

rules:
  - context_within: 7500

expected:
  logs: {orchestrator: External artifact stored}
  events:
    - {type: curation, data: {action: externalize}, count: 36}
    - {type: curation, data: {action: compress}, count: {min: 3}}
