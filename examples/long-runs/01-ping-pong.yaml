name: ping-pong
category: foundation

script:
  orchestrator: Noted. Shall I go on?

steps:
  - repeat:
      times: 30
      soak: 5m
      steps:
        - redis:
            stream: team:mailbox/orchestrator
            fields: {sender: human, recipient: orchestrator, message: "Yes, continue (${TURN})."}
        - wait: {type: message.sent, data: {to: human}}
          reply: '?'

expected:
  events:
    - {type: message.sent, data: {to: orchestrator}, count: 30}
    - {type: message.sent, data: {to: human}, count: 30}
    - {type: pre_process, count: 30, order: 1}
    - {type: load, count: 30, order: 2}
    - {type: post_process, count: 30, order: 3}
