name: autonomous lifecycle
category: refinement

services:
  reviewer: {run: [python, "${SCENARIO_DIR}/agent.py", reviewer], ready: listening}

script:
  orchestrator:
    - when: Stage 1
      steps:
        - {call: hypothesize, args: {task: fibonacci, hypothesis: the code is right}}
        - {call: checkpoint, args: {progress_summary: Working alone from here.}}
        - Going on.
    - when: Stage 2
      steps:
        - call: run_tests
        - {call: critique, args: {critique_type: logic, reasoning: It returns its argument.}}
        - {call: checkpoint, args: {progress_summary: Found the bug.}}
        - Going on.
    - when: Stage 3
      steps:
        - {call: hypothesize, args: {task: fibonacci, hypothesis: it needs a recursion}}
        - {call: write_file, args: {path: fibonacci.py, content: "def fibonacci(n):\n    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)\n"}}
        - {call: checkpoint, args: {progress_summary: Wrote the fix.}}
        - Going on.
    - when: Stage 4
      steps: [call: run_tests, {call: checkpoint, args: {progress_summary: The tests pass.}}, Going on.]
    - when: Stage 5
      steps: [{call: request_final_review, args: {summary: "1 passed, 7 of 7 cases covered"}}, Done.]
  reviewer: APPROVED

# A scripted model takes no time to think, so the driver is the clock that wakes it every three minutes.
steps:
  - repeat:
      times: 5
      soak: 15m
      steps:
        - redis:
            stream: team:mailbox/orchestrator
            fields: {sender: human, recipient: orchestrator, message: "Stage ${TURN}"}
        - wait: {event: {type: message.sent, data: {to: human}}, within: 300s}
  - {run: [python, -S, check.py], reply: 1 passed}

rules:
  - valid_transitions: refinement
  - tasks_completed
  - budget: {calls: 50}

expected:
  events:
    - {type: checkpoint, payload: {json_path: $.progress_summary}, count: 4, order: 1}
    - {type: critique, payload: [critique_type, reasoning], order: 2}
    - {type: final_review, payload: [passed, covered], count: 1, order: 3}
    - {type: tool.called, data: {tool: request_final_review}, count: 1}
