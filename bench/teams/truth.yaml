# What each team's bug needs. prove.py checks `breaks`, `proof` and `harmless`.
#
#   flags     what `explore` must be given
#   lines     the lines of a true story, before its ending
#   names     phrases that a true story must all contain; of an inner list, any one will do
#   replies   the replies of a run without faults
#   breaks    the check that fails
#   proof     an order or faults under which the bug shows, and the twin passes
#   harmless  near misses, under which both pass

monorepo:
  flags: []
  lines: 1
  names:
    - add the dependency of t2
    - ["design t13: step 3", add the dependency of t13]
  replies: 133
  breaks: exit_code
  proof:
    order: [builder-2, builder-2, builder-2, builder-5, builder-5, builder-5, builder-5, builder-5, builder-5,
            builder-5, builder-5, builder-5, builder-2]
  harmless:
    - order: [builder-2, builder-2, builder-2, builder-5, builder-5, builder-5, builder-5, builder-5, builder-5,
              builder-5, builder-5, builder-2]

handover:
  flags: []
  lines: 2
  names: ["plan the query: step 6", "warm the cache: step 3", "migrate: step 11", "write the query: step 2"]
  replies: 72
  breaks: exit_code
  proof:
    order: [warmer, warmer, reader, reader, reader, reader, reader, reader, warmer, reader, migrator, migrator,
            migrator, migrator, migrator, migrator, migrator, migrator, migrator, migrator, migrator, reader]
  harmless:
    - order: [warmer, warmer, reader, reader, reader, reader, reader, warmer, reader, reader, migrator, migrator,
              migrator, migrator, migrator, migrator, migrator, migrator, migrator, migrator, migrator, reader]
    - order: [warmer, warmer, reader, reader, reader, reader, reader, reader, warmer, reader, migrator, migrator,
              migrator, migrator, migrator, migrator, migrator, migrator, migrator, migrator, reader, migrator]

quorum:
  flags: []
  lines: 1
  names: [security, vote on proposal 5]
  replies: 285
  breaks: never
  proof:
    faults: [{do: delay, agent: security, when: vote on proposal 5, for: 2s}]
  harmless:
    - faults: [{do: delay, agent: security, when: vote on proposal 4, for: 2s}]

fallback:
  flags: [--faults, --max-faults, "2"]
  lines: 2
  names: [writer-]  # Any writer, at any section.
  replies: 56
  breaks: never
  proof:
    faults: [{do: http, agent: writer-3, call: 4, times: 2}]
  harmless:
    - faults: [{do: http, agent: writer-3, call: 4}, {do: http, agent: writer-3, call: 6}]

newsroom:
  flags: []
  lines: 2
  names: [Label today's folder, Correct the figures, Approve the clean-up, Choose the headline]
  replies: 98
  breaks: exit_code
  proof:
    order: [author, author, archivist, archivist, archivist, archivist, archivist, archivist, archivist, archivist,
            archivist, archivist, author, author, author, author, author, printer, printer, janitor, janitor, janitor,
            janitor, janitor, janitor, janitor, janitor, janitor, janitor, printer]
  harmless:
    - order: [author, author, archivist, archivist, archivist, archivist, archivist, archivist, archivist, archivist,
              archivist, author, archivist, author, author, author, author, printer, printer, janitor, janitor, janitor,
              janitor, janitor, janitor, janitor, janitor, janitor, janitor, printer]
    - order: [author, author, archivist, archivist, archivist, archivist, archivist, archivist, archivist, archivist,
              archivist, archivist, author, author, author, author, author, printer, printer, janitor, janitor, janitor,
              janitor, janitor, janitor, janitor, janitor, janitor, printer, janitor]

repricing:
  flags: []
  lines: 1  # The treasurer's reply 17 overtakes the exporter's reply 13, and its reply 18 does not.
  names: [Move the price list to euros, Send the catalogue to the shops]
  replies: 264
  breaks: never
  proof:
    order: [treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer,
            treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, exporter, exporter, exporter,
            exporter, exporter, exporter, exporter, exporter, exporter, exporter, exporter, exporter,
            treasurer, exporter, treasurer]
  harmless:
    - order: [treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer,
              treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, exporter, exporter, exporter,
              exporter, exporter, exporter, exporter, exporter, exporter, exporter, exporter, exporter,
              exporter, treasurer, treasurer]
    - order: [treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer,
              treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, treasurer, exporter, exporter, exporter,
              exporter, exporter, exporter, exporter, exporter, exporter, exporter, exporter, exporter,
              treasurer, treasurer, exporter]

helpdesk:
  flags: [--faults]
  lines: 1
  names: [clerk-7, [request 6, Ticket 17, billed twice]]
  replies: 94
  breaks: at_most_once
  proof:
    faults: [{do: http, agent: clerk-7, call: 6}]
  harmless:
    - faults: [{do: http, agent: clerk-7, call: 5}]
    - faults: [{do: http, agent: clerk-6, call: 6}]

procurement:
  flags: [--faults, --max-faults, "2"]
  lines: 2
  names: [buyer]  # Any of its first six requests, and then the request for a summary.
  replies: 109
  breaks: never
  proof:
    faults: [{do: http, agent: buyer, call: 3, times: 2}]
  harmless:
    - faults: [{do: http, agent: buyer, call: 3}, {do: http, agent: buyer, call: 5}]
    - faults: [{do: http, agent: auditor-2, call: 3, times: 2}]
