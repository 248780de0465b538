name: metrics coverage
category: observability

env: {MAX_TOOL_PAYLOAD_CHARS: 100}

services:
  reviewer: {run: [python, "${SCENARIO_DIR}/agent.py", reviewer], ready: listening}

script:
  orchestrator:
    - {when: List, steps: [call: list_files, Two files.]}
    - {when: Run, steps: [call: run_tests, They fail.]}
    - {when: Checkpoint, steps: [{call: checkpoint, args: {progress_summary: One test fails.}}, Saved.]}
    - when: Finish
      steps:
        - {call: hypothesize, args: {task: fibonacci, hypothesis: it needs a recursion}}
        - {call: write_file, args: {path: fibonacci.py, content: "def fibonacci(n):\n    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)\n"}}
        - call: run_tests
        - {call: request_final_review, args: {summary: Trust me.}}
        - It was rejected.
  reviewer:
    - steps:
        - say: {cycle_iteration: 1, exhaustion_mode: test_failure, required_artifacts: [], rationale: No evidence.}

steps:
  - repeat:
      each: [List the files, Run the tests, Checkpoint, Finish]
      soak: 8m
      steps:
        - redis:
            stream: team:mailbox/orchestrator
            fields: {sender: human, recipient: orchestrator, message: "${ITEM}"}
        - wait: {event: {type: message.sent, data: {to: human}}, within: 120s}

rules:
  - valid_transitions: refinement

expected:
  events:
    - {type: pre_process, payload: input_token_count}
    - {type: post_process, payload: [context_tokens, quality_score]}
    - {type: load, payload: segment}
    - {type: curation, payload: action}
    - {type: governor_plan, payload: budget}
    - {type: tool_response, payload: [tool, size]}
    - {type: checkpoint, payload: progress_summary}
    - {type: final_review, payload: summary}
    - {type: review.rejected, payload: exhaustion_mode}
    - {type: state.changed, data: {from: propose, to: hypothesize}}
    - {type: "*", payload: {regex: '"stream": "team:(context|autonomous)', json_path: "$.payload[?@ == null]"}, count: 0}
