# Any program can be a teammate.
name: an agent of your own
agents:
  builder: {backend: command, run: [python, "${SCENARIO_DIR}/my_agent.py"]}
  reviewer: {backend: builtin}
tasks:
  hello: {}
rules: [tasks_completed, reviewed_before_done]
