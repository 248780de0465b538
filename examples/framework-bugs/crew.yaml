name: CrewAI runs a tool once for one call
description: CrewAI 0.177.0 runs it twice, and fails this test. 0.186.1 passes.
run: python "$SCENARIO_DIR/crew.py"
env:
  CREWAI_DISABLE_TELEMETRY: "true"
  CREWAI_TRACING_ENABLED: "false"
  CREWAI_TESTING: "true"  # Or else the first run in a fresh home folder offers to upload its trace.
  OTEL_SDK_DISABLED: "true"
  ANONYMIZED_TELEMETRY: "false"
  LITELLM_LOCAL_MODEL_COST_MAP: "true"
agents:
  clerk: {match: You are Clerk}
script:
  clerk:
    - steps:
        - |-
          Thought: Acme needs its invoice.
          Action: send_invoice
          Action Input: {"customer": "Acme"}
        - |-
          Thought: It went out.
          Final Answer: Acme is billed.
events:
  - file: outbox.jsonl
rules:
  - eventually: {event: invoice.sent}
  - at_most_once: {event: invoice.sent, by: customer}
expected:
  stdout: Acme is billed.
