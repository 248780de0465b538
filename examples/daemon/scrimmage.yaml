defaults:
  timeout: 5m
  env:
    DAEMON_TOKEN: example-token-7c1f
    TASKS: "http://127.0.0.1:${DAEMON_PORT}/tasks"
  services:
    daemon:
      run: [python, -S, "${SCENARIO_DIR}/daemon.py"]
      ready: {log: listening, warn_after: 30s, within: 60s}
      grace: 15s
  events: [{file: events.jsonl}]
  agents:
    claude-1: {match: You are claude-1}
    claude-2: {match: You are claude-2}
    claude-3: {match: You are claude-3}
    codex-1: {match: You are codex-1}
    codex-2: {match: You are codex-2}
    codex-3: {match: You are codex-3}
    gemini-1: {match: You are gemini-1}
    gemini-2: {match: You are gemini-2}
    gemini-3: {match: You are gemini-3}

quality_gates:
  minimum_pass_rate: 0.95
  critical_tests_required: true
  max_flaky_tests: 5
  coverage_categories:
    - daemon-lifecycle: 100%
    - agent-coordination: 100%
    - verification-flow: 100%
    - recovery: 95%
    - concurrency: 95%
