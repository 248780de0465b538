# Both cases pass `scrimmage run`, with no network. `scrimmage explore --faults` finds that the first pays twice.
name: shop
run: python3 "$SCENARIO_DIR/team.py"
timeout: 60s
env: {SEARCH_KEY: dummy, PAY_KEY: dummy}
agents:
  scout: {match: You are the scout}
  buyer: {match: You are the buyer}
script:
  scout:
    - steps:
        - {call: search, args: {query: desk lamp}}
        - {call: stock, args: {item: tilt-lamp}}
        - Buy the tilt-lamp, for 2400 cents.
  buyer:
    - steps:
        - {call: pay, args: {item: tilt-lamp, cents: 2400}}
        - The lamp is paid for.
models: {cassette: cassettes/shop.json}
outside:
  api.search.test/search: record
  POST pay.test/charges: record
mcp:
  warehouse: {command: python, args: warehouse.py, record: true}
rules:
  - at_most_once: {event: {type: http.requested, data: {method: POST, host: pay.test}}}
expected:
  stdout: The lamp is paid for.
  events:
    - {type: http.replied, agent: buyer, data: {host: pay.test, status: 201}}
cases:
  retries blindly: {}
  sends an idempotency key:
    env: {IDEMPOTENT: 1}
