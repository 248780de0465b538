# Teams with one planted bug each. With TWIN: fixed in `env`, each is sound.
# A case's tags are the faults that its exploration sweeps. bench/races.py runs them all.
name: races
run: [python, -S, -B, "${SCENARIO_DIR}/${TEAM}.py"]
timeout: 60s
script:
  "*":
    - {when: {regex: 'say (?P<word>\w+)'}, steps: ["${word}"]}
    - Here is what you asked for.
expected: {exit_code: 0}

cases:
  lost_update:
    env: {TEAM: lost_update}
  check_then_claim:
    env: {TEAM: check_then_claim}
    events: [{file: events.jsonl}]
    rules: [one_owner_per_task]
  review_before_write:
    env: {TEAM: review_before_write}
  deadlock:
    env: {TEAM: deadlock}
    timeout: 3s  # Every failing run lasts this long, yet a sound one must fit in it on busy cores.
  mixed_up_answers:
    env: {TEAM: mixed_up_answers}
  shared_session:
    env: {TEAM: shared_session}
  early_done:
    env: {TEAM: early_done}
    events: [{file: events.jsonl}]
    rules: [{never: {event: task.completed, after: done.claimed}}]
  missed_broadcast:
    env: {TEAM: missed_broadcast}
  stale_approval:
    env: {TEAM: stale_approval}
  overspend:
    env: {TEAM: overspend}
  early_cleanup:
    env: {TEAM: early_cleanup}
  expired_lease:
    env: {TEAM: expired_lease}
    events: [{file: events.jsonl}]
    rules: [{at_most_once: {event: invoice.sent}}]
  double_charge:
    env: {TEAM: double_charge}
    events: [{file: events.jsonl}]
    tags: [http, cut_stream]
    rules: [{at_most_once: {event: card.charged}}]
  lost_on_kill:
    env: {TEAM: lost_on_kill}
    events: [{file: events.jsonl}]
    tags: [kill]
    tasks: {parse: {}, index: {}}
    rules: [tasks_completed]
  cut_stream_accepted:
    env: {TEAM: cut_stream_accepted}
    tags: [http, cut_stream]
  no_backoff:
    env: {TEAM: no_backoff}
    tags: [http, cut_stream]
    rules: [backs_off]
