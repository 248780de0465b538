# Claude Code and Codex each build a task, and each reviews the other's. With no script they play their default parts.
name: two keys
agents:
  claude: {role: peer, backend: claude, model: claude-sonnet-4-6}
  codex: {role: peer, backend: codex, model: gpt-5.5}
roles:
  peer: {allow: ["*"], deny: [assign_task], prompt: You build tasks and review those of your teammate.}
tasks:
  parser: {description: Parse the input.}
  printer: {description: Print the result.}
rules: [tasks_completed, reviewed_before_done, reviewer_is_not_author, two_key]
terminals: true
