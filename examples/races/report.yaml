# `scrimmage run` passes both cases nearly every time. `scrimmage explore` finds the order that breaks the first.
name: shared report
run: python3 "$SCENARIO_DIR/team.py"
timeout: 60s
agents:
  scout: {match: You are the scout}
  analyst: {match: You are the analyst}
script:
  scout: A rival has launched.
  analyst:
    - {when: Write up, steps: [Margins are falling.]}
    - Noted.
expected:
  stdout:
    contains: [A rival has launched., Margins are falling.]
cases:
  racy: {}
  locked:
    env: {LOCK: 1}
