name: accounts team
description: >-
  Three jobs in which a builder finds that it cannot read a PDF. docs/reference/proposals.md takes these runs to an approved
  proposal.
agents:
  planner: {role: planner, backend: builtin}
  builder: {role: builder, backend: builtin}
rules: [tasks_completed, roles_respected, {eventually: {event: flag.raised, after: task.started}}]

cases:
  invoice:
    description: The builder says what it lacks.
    tasks: {invoice: {description: Total the amounts in invoice.pdf.}}
    script:
      builder:
        - steps:
            - {call: claim_task, args: {task_id: invoice}}
            - call: flag_change_needed
              args:
                flag_type: new_tool
                severity: critical
                rationale: The amounts are only in the PDF, so I had to leave the total blank.
                details:
                  tool_name: read_pdf
                  tool_purpose: Get the text and tables of a PDF file
                  use_case: Total the amounts on an invoice
                  suggested_inputs: [path, pages]
            - {call: submit_task, args: {task_id: invoice, summary: The total is blank.}}
            - Done.
  contract:
    description: The builder calls a tool that it was never offered, which Scrimmage flags for it.
    expected: {events: [{type: tool.returned, data: {tool: ReadPDF, is_error: true}}]}
    tasks: {contract: {description: Find the end date in contract.pdf.}}
    script:
      builder:
        - steps:
            - {call: claim_task, args: {task_id: contract}}
            - {call: ReadPDF, args: {path: contract.pdf}}
            - {call: submit_task, args: {task_id: contract, summary: I took the date from the covering letter.}}
            - Done.
  receipts:
    description: The same need in another spelling, and one more.
    tasks: {receipts: {description: File this month's receipts.}}
    script:
      builder:
        - steps:
            - {call: claim_task, args: {task_id: receipts}}
            - call: flag_change_needed
              args:
                flag_type: new_tool
                severity: warning
                rationale: Half of the receipts are PDFs.
                details: {tool_name: read-pdf, tool_purpose: Read a PDF, use_case: Find the date on a receipt}
            - call: flag_change_needed
              args:
                flag_type: capability_gap
                severity: info
                rationale: Two receipts are in yen.
                details:
                  capability_name: currency conversion
                  description: Convert an amount at the rate of a given day
                  use_case: File foreign receipts in dollars
            - {call: submit_task, args: {task_id: receipts, summary: Filed the ones that are text.}}
            - Done.
