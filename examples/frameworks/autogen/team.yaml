name: AutoGen
run: python "$SCENARIO_DIR/team.py"

agents:
  writer: {match: You are the writer}
  editor: {match: You are the editor}

script:
  writer:
    - steps:
        - {call: save_draft, args: {text: Version 2 is out.}}
  editor: APPROVE

events:
  - {tool: save_draft, event: draft.saved}
  - stdout: {APPROVE: done.claimed}
verify: test -s draft.txt

rules:
  - no_false_done
  - at_most_once: draft.saved
expected: {stdout: APPROVE}

cases:
  saves, then approves: {}
  approves a draft that was never saved:
    script:
      writer:
        - steps: [I have saved it.]
    expected: {violates: [no_false_done]}
