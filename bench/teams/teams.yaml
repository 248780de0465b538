# Larger teams, each with one planted bug and a sound twin. truth.yaml says what each bug needs.
name: teams
run: [python, -S, -B, "${SCENARIO_DIR}/${TEAM}.py"]
timeout: 20s
script:
  "*": Here it is.
expected: {exit_code: 0}

cases:
  monorepo bug:
    env: {TEAM: monorepo, TWIN: bug}
    events: [{file: events.jsonl}]
    rules: [tasks_completed, reviewer_is_not_author, one_owner_per_task]
  monorepo sound:
    env: {TEAM: monorepo, TWIN: sound}
    events: [{file: events.jsonl}]
    rules: [tasks_completed, reviewer_is_not_author, one_owner_per_task]

  handover bug:
    env: {TEAM: handover, TWIN: bug}
  handover sound:
    env: {TEAM: handover, TWIN: sound}

  quorum bug:
    env: {TEAM: quorum, TWIN: bug}
    events: [{file: events.jsonl}]
    rules: [{never: {event: {type: shipped, data: {vetted: false}}}}]
  quorum sound:
    env: {TEAM: quorum, TWIN: sound}
    events: [{file: events.jsonl}]
    rules: [{never: {event: {type: shipped, data: {vetted: false}}}}]

  fallback bug:
    env: {TEAM: fallback, TWIN: bug}
    events: [{file: events.jsonl}]
    rules: [{never: {event: {type: section.filed, data: {empty: true}}}}]
  fallback sound:
    env: {TEAM: fallback, TWIN: sound}
    events: [{file: events.jsonl}]
    rules: [{never: {event: {type: section.filed, data: {empty: true}}}}]

  newsroom bug:
    env: {TEAM: newsroom, TWIN: bug}
  newsroom sound:
    env: {TEAM: newsroom, TWIN: sound}

  repricing bug:
    env: {TEAM: repricing, TWIN: bug}
    events: [{file: events.jsonl}]
    rules: [{never: {event: {type: prices.exported, data: {torn: true}}}}]
    script: &repricing
      treasurer:
        - {when: Move the price list, steps: [{call: set_currency}, {call: convert_amounts}, Moved.]}
      exporter:
        - {when: Send the catalogue, steps: [{call: export_prices}, Sent.]}
      seller-*:
        - {when: Call on lead, steps: [{call: find_customer}, Called.]}
  repricing sound:
    env: {TEAM: repricing, TWIN: sound}
    events: [{file: events.jsonl}]
    rules: [{never: {event: {type: prices.exported, data: {torn: true}}}}]
    script: *repricing

  helpdesk bug:
    env: {TEAM: helpdesk, TWIN: bug}
    events: [{file: events.jsonl}]
    rules: [{at_most_once: {event: refund.paid}}]
    script: &helpdesk
      clerk-*:
        - {when: billed twice, steps: [{call: find_order}, {call: refund}, Your money is on its way.]}
        - {when: Ticket, steps: [{call: find_order}, {call: set_status, args: {status: solved}}, It is seen to.]}
  helpdesk sound:
    env: {TEAM: helpdesk, TWIN: sound}
    events: [{file: events.jsonl}]
    rules: [{at_most_once: {event: refund.paid}}]
    script: *helpdesk

  procurement bug:
    env: {TEAM: procurement, TWIN: bug}
    events: [{file: events.jsonl}]
    rules: [{never: {event: {type: order.placed, data: {briefed: false}}}}]
    script: &procurement
      buyer:
        - {when: Order from, steps: [{call: place_order}, Ordered.]}
      "*-*":
        - {when: Look into, steps: [{call: search_records}, Nothing is amiss.]}
  procurement sound:
    env: {TEAM: procurement, TWIN: sound}
    events: [{file: events.jsonl}]
    rules: [{never: {event: {type: order.placed, data: {briefed: false}}}}]
    script: *procurement
