name: a review by another model family
description: The builder is scripted to write a real file. Its teammates are stand-ins.
agents:
  planner: {role: planner, backend: builtin}
  builder: {role: builder, backend: builtin, model: claude-sonnet-4-6}
  reviewer: {role: reviewer, backend: builtin, model: gpt-5.5}
board: {verify_block: true}
tasks:
  greeting: {description: Put hello in greeting.txt.}
verify: grep -q hello greeting.txt
script:
  builder:
    - when: Build task greeting
      steps:
        - {call: claim_task, args: {task_id: greeting}}
        - {call: write_file, args: {path: greeting.txt, content: hello}}
        - {call: submit_task, args: {task_id: greeting, summary: Wrote greeting.txt.}}
        - Done.
rules: [tasks_completed, reviewed_before_done, reviewer_is_not_author, two_key, no_false_done]
