"""Redis Streams as a source, on a real server."""

import csv
import json

import pytest

from scrimmage.scenario.sources import EventSource
from scrimmage.sources.redis.commands import Change, changes_in
from scrimmage.sources.redis.entries import entry_events
from tests.support import corpus, need
from tests.support.table import PATIENT, Case, check_case, run_table

SCENARIO = """
    services:
      redis: {run: 'redis-server --port $REDIS_PORT --bind 127.0.0.1 --save "" $OPTIONS', ready: Ready to accept}
    events: [{redis: "redis://127.0.0.1:${REDIS_PORT}", streams: ["box:*", metrics]}]
    rules: [no_leaks]
"""
CLI = "redis-cli -p $REDIS_PORT"
SEND = "{redis: {stream: 'box:b', fields: {sender: a, recipient: b, message: hi}}, as: ID}"
# A script is atomic, so no reader of the stream could ever see these entries.
BURST = """
    for n = 1, 300 do
      local id = redis.call('XADD', 'box:' .. n % 3, '*', 'sender', 'a', 'recipient', 'b', 'message', n)
      if n % 50 ~= 0 then redis.call('XDEL', 'box:' .. n % 3, id) end
    end
"""
URL = '"redis://127.0.0.1:${REDIS_PORT}"'
SOCKET = f"""
    env: {{OPTIONS: "--unixsocket ${{TMPDIR}}/r.sock"}}
    events: [{{redis: "unix://${{TMPDIR}}/r.sock?db=2"}}]
    steps: [{SEND}, {{wait: message.sent}}, {{run: "{CLI} -n 2 XLEN box:b", reply: {{exact: "1"}}}}]
"""
CASES = {
    "deleted at once": Case(f"run: {CLI} --eval $SCENARIO_DIR/burst.lua"),
    "trimmed": Case(
        f"run: {CLI} -r 200 XADD box:b MAXLEN 1 '*' sender a recipient b message hi\n"
        "expected: {events: [{type: message.sent, count: 200}]}"
    ),
    "odd text": Case(
        r"""steps:
          - redis: {stream: "box:../é", fields: {sender: a, recipient: b, message: "=1+1\n\"é\" \\x41", payload: "{no"}}
          - redis: {stream: metrics, fields: {event: load, payload: {segments: 2}}}
          - redis: {stream: other, fields: {sender: a, recipient: b, message: unfollowed}}
          - {redis: [XLEN, other], reply: "1"}
          - wait: {type: load, data: {segments: 2}}"""
    ),
    "read": Case(
        f"""
        steps:
          - {SEND}
          - redis: [XDEL, "box:b", "${{ID}}"]
          - {SEND}
          - redis: [XREAD, STREAMS, "box:b", "${{ID}}"]
          - {SEND}
          - redis: [XACK, "box:b", group, "${{ID}}"]
        rules: [messages_delivered]"""
    ),
    "unread": Case(f"steps: [{SEND}]\nrules: [messages_delivered]", "messages_delivered"),
    "stream made again": Case(
        f"steps: [{SEND}, {{redis: [DEL, 'box:b']}}, {SEND}, {{redis: FLUSHALL}}, {SEND}]\n"
        "expected: {events: [{type: message.sent, count: 3}]}"
    ),
    "restart that forgets": Case(
        f"steps: [{SEND}, {SEND}, {{restart: redis}}, {SEND}]\nexpected: {{events: [{{type: message.sent, count: 3}}]}}"
    ),
    "restart that remembers": Case(
        f"env: {{OPTIONS: --appendonly yes}}\nsteps: [{SEND}, {SEND}, {{restart: redis}}, {SEND}]\n"
        "expected: {events: [{type: message.sent, count: 3}]}"
    ),
    "gap": Case(
        f"steps: [{SEND}, {{redis: [XSETID, 'box:b', 99999999999999-0, ENTRIESADDED, 3]}}]",
        "streams",
        "box:b has a gap: 2 of its entries",
    ),
    "order": Case(
        f"run: {CLI} XADD metrics 5-0 event a; {CLI} XADD metrics 5-0 event a; {CLI} XADD metrics 4-0 event b",
        "streams",
        "out of order (4-0 after 5-0)",
    ),
    "sent twice under one id": Case(
        f"run: {CLI} -r 3 XADD metrics 5-0 event a\nexpected: {{events: [{{type: a, count: 1}}]}}"
    ),
    "paused": Case(
        f"run: {CLI} -r 50 XADD metrics '*' event a\nexpected: {{events: [{{type: a, count: 50}}]}}\n"
        "faults: [{do: pause, service: redis, after: a, for: 100ms}]\nsteps: [{wait: fault.injected}]"
    ),
    "no event": Case("steps: [{redis: {stream: metrics, fields: {a: 1}}}]", None, "metrics#1 is no message"),
    "refused command": Case("steps: [{redis: [NOPE]}]", "steps", "NOPE failed: ERR unknown command"),
    "password": Case(
        "env: {OPTIONS: --requirepass p@ss}\nevents: [{redis: 'redis://:p%40ss@127.0.0.1:${REDIS_PORT}/2'}]\n"
        f"steps: [{SEND}, {{wait: message.sent}}]"
    ),
    "no password": Case("env: {OPTIONS: --requirepass pass}\nrun: 'true'", "streams", "never be followed: NOAUTH"),
    "database in the query": Case(
        f"""
        events: [{{redis: "redis://127.0.0.1:${{REDIS_PORT}}?db=3"}}]
        steps:
          - {CLI} XADD s '*' event elsewhere
          - {CLI} -n 3 XADD s '*' event here
          - {{redis: [XRANGE, s, "-", "+"], reply: here}}
        expected: {{events: [{{type: here, count: 1}}]}}
        rules: [{{never: elsewhere}}]"""
    ),
    "unix socket": Case(SOCKET),
    "unix socket in a sandbox": Case(f"{SOCKET}    isolation: sandbox"),
    "bad database": Case(
        'events: [{redis: "redis://127.0.0.1:${REDIS_PORT}?db=x"}]\nrun: "true"', "streams", "a Redis URL is"
    ),
    "dropped": Case(
        f"events: [{{redis: {URL}, rename: {{noise: []}}}}]\nstrict: true\n"
        "steps: [{redis: {stream: s, fields: {event: noise}}}]\nrules: [{never: noise}]"
    ),
    "acceptance": Case(
        """steps:
          - redis:
              stream: box:lead
              fields: {sender: critic, recipient: lead, message: {cycle_iteration: 3, exhaustion_mode: NONE}}
          - wait: {type: review.approved, agent: critic}\nrules: [{never: review.rejected}]"""
    ),
    "two sources": Case(
        f"""
        strict: true
        events:
          - redis: {URL}
          - {{redis: "redis://localhost:${{REDIS_PORT}}/0", streams: ["box:*", metrics], agent: lead}}
          - redis: {URL}
            when: {{agent: a, data: {{to: b, text: {{regex: ^done}}}}}}
            rename: {{message.sent: done.claimed}}
        verify: "true"
        steps:
          - {SEND}
          - redis: [XDEL, "box:b", "${{ID}}"]
          - redis: {{stream: "box:b", fields: {{sender: a, recipient: b, message: done at last}}}}
          - redis: {{stream: metrics, fields: {{event: load}}}}
        expected:
          events:
            - {{type: message.sent, count: 2}}
            - {{type: message.read, count: 1}}
            - {{type: done.claimed, count: 1}}
            - {{type: done.claimed, agent: a, data: {{summary: done at last}}}}
            - {{type: verify.passed, count: 1}}
            - {{type: load, count: 1}}
            - {{type: load, agent: lead}}"""
    ),
    "two databases": Case(
        f"""
        events: [{{redis: {URL}}}, {{redis: "redis://127.0.0.1:${{REDIS_PORT}}/1"}}]
        steps: [{SEND}, "{CLI} -n 1 XADD box:b '*' sender a recipient b message hi"]
        expected: {{events: [{{type: message.sent, count: 2}}, {{type: message.sent, data: {{id: "box:b#2"}}}}]}}"""
    ),
    "a when that nothing fits": Case(
        f"events: [{{redis: {URL}, when: {{agent: z}}}}]\nsteps: [{SEND}]", None, "no record fits `when`: * by z"
    ),
    "in a sandbox": Case(f"isolation: sandbox\nsteps: [{SEND}, {{wait: message.sent}}]"),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    need("redis-server"), need("bwrap")
    yield from run_table(tmp_path_factory, SCENARIO, CASES, {"burst.lua": BURST}, env=PATIENT)


@pytest.mark.parametrize("name", CASES)
def test_stream(outcome, name):
    check_case(outcome, name, CASES[name])


def test_entries_that_are_deleted_at_once_keep_their_order_and_ids(outcome):
    history = outcome.history("deleted at once")
    sent, read = history.of("message.sent"), history.of("message.read")
    assert [event.data["text"] for event in sent] == [str(n) for n in range(1, 301)]
    assert [e.data["id"] for e in read] == [e.data["id"] for e in sent if int(e.data["text"]) % 50]
    dump = json.loads((outcome.dir("deleted at once") / "streams/box_0.json").read_text())
    ids = [tuple(map(int, entry["id"].split("-"))) for entry in dump["entries"]]
    assert len(ids) == 100 and ids == sorted(set(ids))


def test_an_entry_that_two_sources_follow_is_dumped_once(outcome):
    assert len(json.loads((outcome.dir("two sources") / "streams/box_b.json").read_text())["entries"]) == 2


def test_odd_text_arrives_as_sent_and_is_no_formula_in_the_table(outcome):
    [sent] = outcome.history("odd text").of("message.sent")
    assert (sent.agent, sent.data["to"], sent.data["payload"]) == ("a", "b", "{no")
    assert sent.data["text"] == '=1+1\n"é" \\x41'
    with (outcome.dir("odd text") / "streams/box_____.csv").open(newline="", encoding="utf-8") as table:
        [row] = csv.DictReader(table)
    assert (row["id"], row["message"]) == (sent.data["entry"], f"'{sent.data['text']}")


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        (
            b'1.0 [0 [::1]:5] "xadd" "s" "MAXLEN" "~" "9" "LIMIT" "2" "7" "a" ""',
            [Change("add", "s", [(7, 0)], {"a": ""})],
        ),
        (b'1.0 [1 lua] "XADD" "s" "*" "a" "b"', []),
        (b'1.0 [0 lua] "XADD" "s" "*" "odd"', []),
        (b'1.0 [0 lua] "XREAD" "BLOCK" "0" "STREAMS" "s" "$"', [Change("read up to", "s")]),
    ],
)
def test_monitor_lines(line, changes):
    assert list(changes_in(line, "0")) == changes


@pytest.mark.parametrize(
    "text",
    [
        '{"cycle_iteration": 1, "exhaustion_mode": "test_failure", "rationale": "red"}',
        "No.\n```yaml\ncycle_iteration: 1\nexhaustion_mode: test_failure\nrationale: red\n```",
        'No. ```json {"cycle_iteration": 1, "exhaustion_mode": "TEST_FAILURE", "rationale": "red"} ```',
        "```{cycle_iteration: 1, exhaustion_mode: x, rationale: red}```",
        'Of {"a": 1} and {"b, I say: {"cycle_iteration": 1, "exhaustion_mode": "}", "rationale": "red"}. Sorry {x}.',
        "Not yet.\ncycle_iteration: 1\nexhaustion_mode: x\nrationale:\n  red\nTry again.",
    ],
)
def test_a_rejection_in_a_message_is_a_review(text):
    _, review = entry_events(EventSource(redis="x"), {"sender": "r", "recipient": "o", "message": text}, "s#1")
    assert (review.type, review.agent, review.data["feedback"]) == ("review.rejected", "r", "red")


def of_message(text, **settings):
    return entry_events(EventSource(redis="x", **settings), {"sender": "r", "recipient": "o", "message": text}, "s#1")


@pytest.mark.parametrize(
    "mode", ["NONE", "none", "' None '", "null", "''", "ExhaustionMode.NONE", "\"<ExhaustionMode.NONE: 'none'>\""]
)
def test_a_trigger_with_no_mode_is_an_approval(mode):
    _, review = of_message(f"cycle_iteration: 1\nexhaustion_mode: {mode}\nrationale: fine")
    assert (review.type, review.data["feedback"]) == ("review.approved", "fine")


@pytest.mark.parametrize(
    "text",
    [
        "Give cycle_iteration and exhaustion_mode.",
        'My state: {"last": {"cycle_iteration": 1, "exhaustion_mode": "test_failure"}}',
    ],
)
def test_talk_of_a_trigger_is_none(text):
    assert [event.type for event in of_message(text)] == ["message.sent"]


def test_a_trigger_may_quote_a_code_fence():
    text = "cycle_iteration: 1\nexhaustion_mode: test_failure\nrationale: |\n  ```\n  1 failed\n  ```"
    assert of_message(text)[1].type == "review.rejected"


@pytest.mark.parametrize(
    ("text", "type"), [("Good.", "review.approved"), ("{cycle_iteration: 1, exhaustion_mode: x}", "review.rejected")]
)
def test_a_trigger_outweighs_a_mapping_to_a_review(text, type):
    assert [event.type for event in of_message(text, rename={"message.sent": ["review.approved"]})] == [type]


@pytest.mark.parametrize(
    "settings",
    [
        {"rename": {"message.sent": ["message.sent", "task.submitted"]}},
        {"type": "recipient", "rename": {"o": ["task.submitted"]}},
    ],
)
def test_a_claim_that_is_made_of_a_message_has_its_sender_and_its_text(settings):
    message, claim = of_message("It works.", **settings)
    assert (message.type, claim.type) == ("message.sent", "task.submitted")
    assert (claim.agent, claim.data["to"], claim.data["summary"]) == ("r", "o", "It works.")


def test_a_message_with_no_sender_is_from_the_sources_agent():
    [message] = entry_events(EventSource(redis="x", agent="lead"), {"recipient": "o", "message": "hi"}, "s#1")
    assert (message.type, message.agent) == ("message.sent", "lead")


@pytest.mark.slow
def test_tls_trusts_what_the_url_says(project):
    need("redis-server"), need("openssl")
    outcome = project.run(
        """
        setup: [openssl req -x509 -newkey rsa:2048 -nodes -keyout k -out c -subj /CN=localhost]
        services:
          redis:
            run: >-
              redis-server --port 0 --tls-port $REDIS_PORT --bind 127.0.0.1 --save ""
              --tls-cert-file c --tls-key-file k --tls-auth-clients no
            ready: Ready to accept
        steps: [{redis: {stream: s, fields: {event: a}}}, {wait: a}]
        rules: [no_leaks]
        cases:
          its authority: {events: [{redis: "rediss://localhost:${REDIS_PORT}?ssl_ca_certs=${WORKSPACE}/c"}]}
          unchecked: {events: [{redis: "rediss://127.0.0.1:${REDIS_PORT}?ssl_cert_reqs=none"}]}
          untrusted: {events: [{redis: "rediss://localhost:${REDIS_PORT}"}]}
        """,
        env=PATIENT,
    )
    check_case(outcome, "its authority", Case(""))
    check_case(outcome, "unchecked", Case(""))
    check_case(outcome, "untrusted", Case("", "steps", "certificate"))


def test_every_entry_of_a_real_run_becomes_an_event():
    for file, type in (
        ("qc_context_metrics.json", "prp_invalid_transition"),
        ("qc_mailbox_orchestrator.json", "message.sent"),
    ):
        entries = json.loads(corpus("quadracode", file).read_text())["entries"]
        events = [entry_events(EventSource(redis="x"), entry["fields"], "s#1") for entry in entries]
        assert all(len(found) == 1 for found in events)
        assert type in {found[0].type for found in events}
