name: time travel
category: observability
description: Afterwards, `scrimmage show RUN --at SEQ` gives the team as it stood at any turn.

env: {TIME_TRAVEL: "on"}

events:
  - redis: redis://127.0.0.1:${REDIS_PORT}
    streams: ["team:*"]
  - {file: orchestrator.jsonl, type: event_type}

script:
  orchestrator:
    - {when: List, steps: [call: list_files, Two files.]}
    - when: {regex: 'Try (?P<task>\S+)'}
      steps: [{call: hypothesize, args: {task: "${task}", hypothesis: it works}}, call: run_tests, It does not.]
    - steps: [Fine.]

steps:
  - repeat:
      times: 5
      soak: 10m
      steps:
        - repeat:
            each: ["How are you?", List the files, "Try idea-${TURN}", "And now?"]
            steps:
              - redis:
                  stream: team:mailbox/orchestrator
                  fields: {sender: human, recipient: orchestrator, message: "${ITEM}"}
              - wait: {type: message.sent, data: {to: human}}

rules:
  - valid_transitions: refinement

expected:
  events:
    - {type: turn, payload: [timestamp, tool_calls, prp_state, exhaustion_mode, quality_score], count: 20}
    - {type: turn, data: {tool_calls: [hypothesize, run_tests], state: {exhaustion_mode: test_failure}}, count: 5}
