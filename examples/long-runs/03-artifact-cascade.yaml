name: artifact cascade
category: context

env: {TARGET_CONTEXT_SIZE: 3000}

setup:
  - repeat:
      times: 5
      steps: yes "PART = $TURN" | head -n 220 > "part_$TURN.py"
  - write: {path: fibonacci.py, content: "def fibonacci(n):\n    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)\n"}

script:
  orchestrator:
    - {when: List, steps: [call: list_files, Seven Python files.]}
    - when: {regex: 'Read (?P<file>\S+)'}
      steps: [{call: read_file, args: {path: "${file}"}}, Read.]
    - {when: Run, steps: [call: run_tests, They pass.]}

steps:
  - repeat:
      times: 5
      soak: 7m
      steps:
        - repeat:
            each: [List the files, "Read part_${TURN}.py", Run the tests, Read coverage.txt]
            steps:
              - redis:
                  stream: team:mailbox/orchestrator
                  fields: {sender: human, recipient: orchestrator, message: "${ITEM}"}
              - wait: {event: {type: message.sent, data: {to: human}}, within: 180s}

rules:
  - python: rules.py:context_grows

expected:
  events:
    - {type: load, data: {segment: workspace}, count: 5}
    - {type: load, data: {segment: file}, count: 10}
    - {type: load, data: {segment: test_output}, count: 5}
    - {type: tool.returned, payload: 7 of 7 cases, count: 5}
    - {type: curation, data: {action: compress}}
