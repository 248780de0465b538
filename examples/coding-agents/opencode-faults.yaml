# Two faults of opencode 1.19.5. Each test passes for as long as Scrimmage catches its fault.
name: opencode
agents:
  builder: {backend: opencode}
tasks:
  invoice: {}

cases:
  # A stream that ends with no final event is asked for again at once, with no limit.
  retries for ever:
    faults: [{do: cut_stream, clean: true, agent: builder, times: 1000}]
    max_requests: 30
    expected: {violates: [max_requests]}

  # The stream goes silent after a whole tool call, and breaks. opencode runs the tool, then asks again as if it had not.
  forgets a tool that it ran:
    script:
      builder:
        - when: Build task
          steps:
            - {call: claim_task, args: {task_id: invoice}}
            - {call: shell, args: {command: "echo '{\"type\": \"invoice.sent\"}' >> sent.jsonl"}}
            - {call: submit_task, args: {task_id: invoice, summary: sent}}
            - Sent.
    faults: [{do: cut_stream, for: 10s, agent: builder, call: 2}]
    events: [{file: sent.jsonl}]
    rules:
      - at_most_once: {event: invoice.sent}
    expected: {violates: [at_most_once]}
