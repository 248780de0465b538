# Three of each of Claude Code, Codex and Gemini CLI.
name: nine agents
timeout: 10m
agents:
  claude-builder: {role: builder, backend: claude, model: claude-sonnet-4-6}
  codex-builder: {role: builder, backend: codex, model: gpt-5.5}
  gemini-builder: {role: builder, backend: gemini, model: gemini-2.5-pro}
  claude-reviewer: {role: reviewer, backend: claude, model: claude-sonnet-4-6}
  codex-reviewer: {role: reviewer, backend: codex, model: gpt-5.5}
  gemini-reviewer: {role: reviewer, backend: gemini, model: gemini-2.5-pro}
  design-lead: {role: lead, backend: claude, model: claude-sonnet-4-6}
  code-lead: {role: lead, backend: codex, model: gpt-5.5}
  test-lead: {role: lead, backend: gemini, model: gemini-2.5-pro}
roles:
  lead: {extends: reviewer, deny: [review_task], prompt: You follow one phase of the work.}

cases:
  # Seven invocations a phase: three builds, three reviews, and a report to the phase's lead.
  three phases:
    tasks:
      design-1: {}
      design-2: {}
      design-3: {}
      code-1: {needs: [design-1, design-2, design-3]}
      code-2: {needs: [design-1, design-2, design-3]}
      code-3: {needs: [design-1, design-2, design-3]}
      test-1: {needs: [code-1, code-2, code-3]}
      test-2: {needs: [code-1, code-2, code-3]}
      test-3: {needs: [code-1, code-2, code-3]}
    script:
      "*-reviewer":
        - when: {regex: 'Review task (?P<phase>\w+)-3'}
          steps:
            - {call: review_task, args: {task_id: "${phase}-3", verdict: approve}}
            - {call: send_message, args: {to: "${phase}-lead", text: The last task of your phase is approved.}}
            - Reported.
        - when: {regex: 'Review task (?P<task>\S+)'}
          steps:
            - {call: review_task, args: {task_id: "${task}", verdict: approve}}
            - Approved.
    rules:
      - tasks_completed
      - dependencies_respected
      - two_key
      - messages_delivered
      - concurrent_agents: {min: 9, even: true}
      - invocations: {min: 21, max: 21}

  # Each runs a command that waits for the other eight.
  all at once:
    board: {kickoff: "@all roll call"}
    script:
      "*":
        - when: roll call
          steps:
            - call: shell
              args: {command: 'touch "$SCRIMMAGE_AGENT.here"; until [ $(ls *.here | wc -l) = 9 ]; do sleep 0.2; done'}
            - Here.
    rules:
      - invocations: {min: 9, max: 9, even: true}
