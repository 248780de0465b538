name: LangGraph does not rerun a finished task on resuming
description: In a subgraph, LangGraph 0.6.6 does, and fails this test. 1.3.6 passes.
run: python "$SCENARIO_DIR/graph.py"
env: {LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false"}
script:
  main: 40 dollars
events:
  - file: outbox.jsonl
rules:
  - eventually: {event: quote.sent}
  - at_most_once: {event: quote.sent, by: customer}
expected:
  stdout: "40 dollars: accepted"
