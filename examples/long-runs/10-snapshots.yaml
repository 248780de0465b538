name: snapshots
category: workspaces

# A roster in place of the Redis team, since snapshots are tools of the board.
services: null
events: null
agents:
  orchestrator: null
  reviewer: null
  worker: null
  keeper: {backend: builtin}

setup:
  - repeat: {each: [a, b, c], steps: {write: {path: "${ITEM}.py", content: "NAME = '${ITEM}'\n"}}}

script:
  keeper:
    - {when: Snapshot, steps: [{call: snapshot_workspace, args: {name: good}}, Saved.]}
    - {when: Modify, steps: [{call: shell, args: {command: "echo '# changed' >> b.py"}}, Changed.]}
    - {when: Check, steps: [{call: check_drift, args: {name: good}}, Checked.]}
    - {when: Restore, steps: [{call: restore_workspace, args: {name: good}}, Restored.]}

steps:
  - repeat:
      times: 3
      soak: 6m
      steps:
        - repeat:
            each: [Snapshot, Modify, Check, Restore]
            steps:
              - board: {call: send_message, args: {to: keeper, text: "${ITEM} it."}}
              - wait: {event: {type: tool.returned, agent: keeper}, within: 120s}
        - drift: good

expected:
  events:
    - {type: tool.returned, data: {tool: snapshot_workspace}, payload: {regex: 'b\.py\W+[0-9a-f]{64}'}, count: 3}
    - {type: workspace.drift, agent: keeper, data: {modified: [b.py], added: [], removed: []}, count: 3}
    - {type: workspace.restored, data: {modified: [b.py]}, count: 3}
  state:
    files: [{path: b.py, content: {exact: "NAME = 'b'"}}]
