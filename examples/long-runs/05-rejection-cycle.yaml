name: rejection cycle
category: refinement

services:
  reviewer: {run: [python, "${SCENARIO_DIR}/agent.py", reviewer], ready: listening}

script:
  orchestrator:
    - when: {regex: 'Fix (?P<task>\S+)'}
      steps:
        - {call: hypothesize, args: {task: "${task}", hypothesis: the test is flaky}}
        - call: run_tests
        - {call: hypothesize, args: {task: "${task}", hypothesis: it needs a recursion}}
        - {call: write_file, args: {path: fibonacci.py, content: "def fibonacci(n):\n    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)\n"}}
        - call: run_tests
        - {call: request_final_review, args: {summary: Trust me.}}
        - {call: hypothesize, args: {task: "${task}", hypothesis: the reviewer wants evidence}}
        - call: run_tests
        - {call: request_final_review, args: {summary: 1 passed}}
        - Fixed.
  reviewer:
    - {when: passed, steps: [APPROVED]}
    - steps:
        - |
          ```yaml
          cycle_iteration: 1
          exhaustion_mode: test_failure
          required_artifacts: [test output]
          rationale: You show no test results.
          ```

steps:
  - repeat:
      times: 3
      soak: 10m
      steps:
        - write: {path: fibonacci.py, content: "def fibonacci(n):\n    return n\n"}
        - redis:
            stream: team:mailbox/orchestrator
            fields: {sender: human, recipient: orchestrator, message: "Fix bug-${TURN}"}
        - wait: {event: {type: message.sent, data: {to: human}}, within: 360s}

rules:
  - valid_transitions: refinement
  - reviewed_before_done
  - tasks_completed
  - max_rework: 3

expected:
  verification: {approvers: [reviewer]}
  events:
    - {type: state.changed, data: {from: test, to: hypothesize}, count: 3, order: 1}
    - {type: review.rejected, data: {exhaustion_mode: test_failure}, count: 3, order: 2}
    - {type: state.changed, data: {from: propose, to: hypothesize}, count: 3, order: 3}
    - {type: review.approved, count: 3, order: 4}
    - {type: message.read, agent: reviewer, count: 6}
  state:
    files: [{path: ledger.json, content: {json_path: "$[*].outcome", value: rejected}}]
