# Twelve long runs. They take seconds as they are, and 5 to 15 minutes each with SCRIMMAGE_SOAK=1.
defaults:
  scenario_dir: ../redis-team
  workspace: project
  tags: [long-run]
  timeout: 30m
  services:
    redis:
      run: [redis-server, --port, "${REDIS_PORT}", --bind, 127.0.0.1, --save, ""]
      ready: Ready to accept connections
    orchestrator: {run: [python, "${SCENARIO_DIR}/agent.py", orchestrator], ready: listening}
  events:
    - redis: redis://127.0.0.1:${REDIS_PORT}
      streams: ["team:*"]
  agents:
    orchestrator: {match: You are orchestrator}
    reviewer: {match: You are reviewer}
    worker: {match: You are agent-}
