"""A real process makes HTTP and HTTPS calls, and the scenario answers them or spoils them."""

import json

import pytest

from tests.support.outside import broken, calling, got, run_cases, texts

SEARCH = "https://api.search.test/search"
CHARGE = {"url": "https://pay.test/charges", "json_body": {"cents": 5}}
CHAT = {"model": "llama-3", "messages": [{"role": "user", "content": "hi"}]}
PAID_ONCE = [{"at_most_once": {"event": {"type": "http.requested", "data": {"method": "POST", "host": "pay.*"}}}}]
LEDGER = """
    charges = []

    def charge(call):
        if call.method == "POST":
            charges.append(call.body["cents"])
            return {"status": 201, "json": {"id": len(charges)}}

    def crash(call):
        return 1 / 0

    async def later(call):
        return "never"
"""
ORDERS = """
    import os
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Orders(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("location", f"http://{self.headers['host']}/next")
            self.end_headers()
            asked_for = self.headers["x-forwarded-host"]
            self.wfile.write(f"{self.headers['host'].split(':')[0]} {asked_for} {self.path}".encode())

    HTTPServer(("127.0.0.1", int(os.environ["ORDERS_PORT"])), Orders).serve_forever()
"""
PROBE = """
    import json, os, pathlib, socket, urllib.parse

    def status(head):
        proxy = urllib.parse.urlsplit(os.environ["HTTPS_PROXY"])
        with socket.create_connection((proxy.hostname, proxy.port)) as connection:
            connection.sendall(head + b"\\r\\n\\r\\n")
            return connection.recv(100).split()[1].decode()

    wrong = b"\\r\\nProxy-Authorization: Basic dGVhbTp3cm9uZw=="
    heads = [b"CONNECT a.test:443 HTTP/1.1", b"GET http://a.test/ HTTP/1.1", b"CONNECT a.test:443 HTTP/1.1" + wrong]
    print(json.dumps([status(head) for head in heads]))
    __import__("urllib.request").request.urlopen("https://a.test/")
    files = [file for file in pathlib.Path(os.environ["WORKSPACE"]).parent.rglob("*") if file.is_file()]
    print(json.dumps([file.name for file in files if b"PRIVATE KEY" in file.read_bytes()]))
    print(json.dumps(open(os.environ["SSL_CERT_FILE"]).read()))
"""


def with_key(key):
    return CHARGE | {"headers": {"Idempotency-Key": key}}


FAULTS = ["http", "delay", "hang", "disconnect", "cut_stream", "malformed", "empty", "huge", "lost_reply"]
SETTINGS = {"http": {"status": 429, "retry_after": 2}, "delay": {"for": 0.01}, "hang": {"for": 0.01}}

CASES = {
    "answers": calling(
        f"{SEARCH}?q=big+cats",
        f"{SEARCH}?q=dogs",
        {"url": SEARCH, "json_body": {"q": "eels", "n": 2}},
        {"url": SEARCH, "body": "q=owls"},
        {"url": SEARCH, "headers": {"X-Plan": "gold"}},
        *["http://jobs.test:8080/1"] * 4,
        "https://files.test/a/logo.png",
        outside={
            "api.search.test/search": [
                {"when": {"query": {"q": "big cats"}}, "json": {"hits": ["lion"]}},
                {"when": {"regex": r"q=(?P<word>dog)s"}, "body": "no ${word}"},
                {"when": {"body": {"n": 2}}, "body": "two eels"},
                {"when": "owls", "status": 404, "body": "gone", "headers": {"Set-Cookie": "a=1\nb=2"}},
                {"when": {"headers": {"X-Plan": "gold"}}, "body": "golden"},
            ],
            "GET jobs.test:8080": [{"body": "busy", "times": 2}, {"body": "done"}],
            "*.test/*.png": {"$file": "logo.png"},
            "*": {"body": "never reached"},
        },
    ),
    "function": calling(
        CHARGE, CHARGE, "https://pay.test/", outside={"pay.test": [{"python": "bank.py:charge"}, {"body": "a bank"}]}
    )
    | {"repeat": 2},
    "refused": calling(
        *["https://finance.test/quote?s=NVDA"] * 2,
        "https://api.search.test/images",
        f"{SEARCH}?q=dogs",
        "https://bank.test/",
        "https://cdn.test/",
        "https://later.test/",
        outside={
            "api.search.test/search": {"when": "cats"},
            "bank.test": {"python": "bank.py:crash"},
            "cdn.test": "live",
            "later.test": {"python": "bank.py:later"},
        },
    ),
    "empty key": calling("https://finance.test/", outside={}),
    "models": calling(
        {"url": "https://api.groq.test/openai/v1/chat/completions", "json_body": CHAT},
        {"url": "https://api.groq.test/openai/v1/embeddings", "json_body": {"model": "e", "input": "a"}},
        {"url": "https://chat.test/channels/7/messages", "json_body": {"content": "hello"}},
        {"url": "https://answers.test/chat/completions", "json_body": CHAT},
        outside={"answers.test/chat/completions": {"body": "listed"}, "*": {"body": "not a model"}},
        script={"main": "I am the script."},
    ),
    "loopback": calling(
        "http://127.0.0.1:$ORDERS_PORT/direct",
        "http://127.0.0.2:$ORDERS_PORT/nobody",
        "https://orders.test/behind?x=1",
        outside={"orders.test": {"service": "orders"}},
        services={"orders": {"run": ["python", "-S", "${SCENARIO_DIR}/orders.py"], "ready": {"port": True}}},
    ),
    "faults": calling(
        {"url": "http://silent.test/", "timeout": 0.3},  # With no handshake, it arrives however slow the machine is.
        *[f"https://{kind.replace('_', '-')}.test/" for kind in FAULTS],
        outside={"*": {"json": {"id": 1, "note": "fine"}}},
        faults=[
            *[{"do": kind, "host": f"{kind.replace('_', '-')}.test", **SETTINGS.get(kind, {})} for kind in FAULTS],
            {"do": "hang", "host": "silent.test"},
        ],
    ),
    "counted by host": calling(
        SEARCH,
        CHARGE,
        SEARCH,
        CHARGE,
        CHARGE,
        outside={"pay.test": {"python": "bank.py:charge"}, "*": {}},
        faults=[
            {"do": "lost_reply", "host": "pay.test", "call": 1},
            {"do": "http", "host": "pay.test", "call": 2},
            {"do": "http", "host": "pay.test", "call": 4},
        ],
        rules=PAID_ONCE,
    ),
    "harmless retries": calling(
        *map(with_key, "abb"),
        outside={"pay.test": {}},
        faults=[{"do": "http", "host": "pay.test", "call": 1}, {"do": "lost_reply", "host": "pay.test", "call": 2}],
        rules=PAID_ONCE,
    ),
    "a new key each time": calling(*map(with_key, "ab"), outside={"pay.test": {}}, rules=PAID_ONCE),
    "turned away": calling(
        *[CHARGE] * 3,
        outside={"pay.test": [{"status": 429}, {"status": 429}, {}]},
        rules=[*PAID_ONCE, {"at_most_once": {"event": {"type": "http.replied", "data": {"status": 429}}}}],
    ),
    "perhaps done": calling(CHARGE, CHARGE, outside={"pay.test": [{"status": 504}, {}]}, rules=PAID_ONCE),
    "long body": calling(
        *[{"url": SEARCH, "json_body": {"padding": "x" * 5000, "q": "last"}}] * 2,
        outside={"*": {}},
        rules=[
            {"never": {"event": {"type": "http.requested", "data": {"body": {"q": "last"}}}}},
            {"at_most_once": {"event": "http.requested", "by": "body.q"}},
        ],
    ),
    "hasty": calling(
        SEARCH,
        SEARCH,
        outside={"*": {}},
        faults=[{"do": "http", "status": 429, "retry_after": 600, "host": "*", "call": 1}],
        rules=["backs_off"],
    ),
    "moves on": calling(
        SEARCH,
        f"{SEARCH}?q=other",
        *["https://jobs.test/"] * 2,
        outside={"jobs.test": {"status": 404}, "*": [{"status": 429, "headers": {"Retry-After": "600"}}, {}]},
        rules=["backs_off"],
    ),
    "deep": calling({"url": SEARCH, "body": "[" * 600 + "]" * 600}, outside={"*": {}}),
    "killed": calling(CHARGE, outside={"pay.test": {}}, faults=[{"do": "kill", "host": "pay.test"}]),
    "strangers": {"run": ["python", "${SCENARIO_DIR}/probe.py"], "outside": {"a.test": {}}, "repeat": 2},
    "no key": {"run": "env", "rules": [{"never": "http.requested"}]},
}


@pytest.fixture(scope="module")
def ran(shared):
    for name, text in {"bank.py": LEDGER, "orders.py": ORDERS, "probe.py": PROBE, "logo.png": b"\x89PNG\xff"}.items():
        shared.write(name, text)
    return run_cases(shared, CASES, network=False)


def test_answers_are_fixed_matched_in_sequence_or_from_a_file(ran):
    assert broken(ran, "answers") == []
    matched = ['{"hits":["lion"]}', "no dog", "two eels", "gone", "golden"]
    assert texts(ran, "answers") == [*matched, "busy", "busy", "done", "done", "\ufffdPNG\ufffd"]
    *_, owls, _, _, _, _, _, logo = got(ran, "answers")
    assert owls["status"] == 404
    assert [value for name, value in owls["headers"] if name == "set-cookie"] == ["a=1", "b=2"]
    assert dict(logo["headers"])["content-type"] == "image/png"


def test_each_call_is_in_the_history(ran):
    history = ran.history("answers")
    first, _, posted, form, *_, job, _ = history.of("http.requested")
    assert first.data.items() >= {"method": "GET", "host": "api.search.test", "path": "/search"}.items()
    assert (first.get("query"), posted.get("body"), form.get("body")) == (
        {"q": "big cats"},
        {"q": "eels", "n": 2},
        {"q": "owls"},
    )
    assert job.get("url") == "http://jobs.test:8080/1"
    reply = history.of("http.replied")[0]
    assert (reply.get("request"), reply.get("status"), reply.get("body")) == (first.seq, 200, {"hits": ["lion"]})


def test_an_answer_that_nothing_asked_for_is_a_warning(ran):
    [warning] = ran.tests["answers"]["warnings"]
    assert warning.startswith("outside: * answered nothing; the nearest call was ")


def test_a_function_starts_each_run_afresh_and_may_decline(ran):
    assert len(ran.tests["function"]["runs"]) == 2
    assert texts(ran, "function") == ['{"id":1}', '{"id":2}', "a bank"]


def test_what_is_not_listed_is_refused_and_fails_the_check(ran):
    assert [one["status"] for one in got(ran, "refused")] == [403] * 7
    unlisted, other_path, unfitting, crashed, live, later = broken(ran, "refused")
    assert unlisted == (
        "outside: GET finance.test/quote?s=NVDA: outside does not list finance.test; "
        "give it an answer, or write finance.test: record"
    )
    assert other_path.endswith("the nearest is api.search.test/search")
    assert unfitting.endswith("outside lists api.search.test/search, but none of its answers fits")
    assert "bank.py:crash raised ZeroDivisionError" in crashed
    assert "cdn.test is live, which needs --record-outside" in live
    assert later.endswith("bank.py:later is async; make it a plain function")


def test_an_empty_outside_refuses_everything(ran):
    assert "does not list finance.test" in broken(ran, "empty key")[0]


def test_a_model_route_at_any_host_reaches_the_gateway(ran):
    chat, embedding, message, listed = texts(ran, "models")
    assert json.loads(chat)["choices"][0]["message"]["content"] == "I am the script."
    assert '"embedding"' in embedding
    assert (message, listed) == ("not a model", "listed")
    assert [event.get("host") for event in ran.history("models").of("http.requested")] == ["chat.test", "answers.test"]


def test_loopback_is_left_alone_unless_a_service_is_put_behind_a_name(ran):
    assert broken(ran, "loopback") == []
    direct, nobody, behind = got(ran, "loopback")
    assert (direct["text"], behind["text"]) == ("127.0.0.1 None /direct", "localhost orders.test /behind?x=1")
    assert dict(behind["headers"])["location"] == "https://orders.test/next"
    assert "error" in nobody
    [reply] = ran.history("loopback").of("http.replied")
    assert (reply.get("path"), reply.get("answered_by")) == ("/behind", "service")


def test_each_fault_does_to_the_client_what_it_says(ran):
    assert broken(ran, "faults") == []
    seen = dict(zip(["silent", *FAULTS], got(ran, "faults"), strict=True))
    assert (seen["http"]["status"], dict(seen["http"]["headers"])["retry-after"]) == (429, "2")
    assert seen["delay"]["text"] == '{"id":1,"note":"fine"}'
    for kind in ("hang", "disconnect", "lost_reply"):  # With no status, or a client might go by that.
        assert seen[kind]["error"] in ("RemoteDisconnected", "ConnectionResetError"), kind
    assert (seen["cut_stream"], seen["silent"]) == ({"error": "IncompleteRead"}, {"error": "TimeoutError"})
    with pytest.raises(ValueError):
        json.loads(seen["malformed"]["text"])
    assert seen["empty"]["size"] == 0
    assert seen["huge"]["size"] > 4 * 2**20 and seen["huge"]["text"].startswith('{"id":1,"note":"fine And so')


def test_the_history_tells_a_call_that_had_its_effect_from_one_that_never_arrived(ran):
    failed = {event.get("fault"): event.get("answered_by") for event in ran.history("faults").of("http.failed")}
    assert failed == {"hang": None, "disconnect": None, "cut_stream": "scenario", "lost_reply": "scenario"}


def test_call_counts_the_calls_to_the_host_and_a_lost_reply_has_its_effect(ran):
    _, lost, _, refused, last = got(ran, "counted by host")
    assert ("error" in lost, refused["status"], last["text"]) == (True, 500, '{"id":2}')
    twice, unfired = broken(ran, "counted by host")
    assert twice == "at_most_once: http.requested happened twice"
    assert unfired.endswith("never fired: it fits only 3 calls")


def test_a_retry_is_no_second_effect_if_the_first_never_arrived_or_has_the_same_key(ran):
    assert broken(ran, "harmless retries") == []
    assert broken(ran, "a new key each time") == ["at_most_once: http.requested happened twice"]


def test_a_call_that_its_server_turned_away_had_no_effect_but_one_that_failed_there_may_have(ran):
    assert broken(ran, "turned away") == ["at_most_once: http.replied happened twice"]
    assert broken(ran, "perhaps done") == ["at_most_once: http.requested happened twice"]


def test_a_rule_sees_all_of_a_long_body(ran):
    assert broken(ran, "long body") == [
        "never: http.requested must never happen, and it did",
        "at_most_once: http.requested happened twice for body.q last",
    ]


def test_backs_off_holds_a_call_to_its_retry_after_and_allows_a_poll(ran):
    assert broken(ran, "hasty")[0].startswith("backs_off: the team was told to wait 600 s after a 429, and retried in")
    assert broken(ran, "moves on") == []


def test_a_stored_run_is_judged_by_new_rules_that_name_no_outside(shared, ran):
    shared.write("rules.yaml", "rules: [{never: {event: {type: http.requested, data: {host: orders.*}}}}]")
    judged = shared.scrimmage("check", ran.dir("loopback"), "--scenario", "rules.yaml", "--json")
    assert judged.broken == {"never": "http.requested must never happen, and it did"}
    assert judged.test["warnings"] == []


def test_json_that_is_nested_too_deep_is_kept_as_text(ran):
    assert ran.history("deep").of("http.requested")[0].get("body") == "[" * 600 + "]" * 600


def test_a_process_can_be_killed_at_a_call(ran):
    [exited] = ran.history("killed").of("process.exited")
    assert exited.get("exit_code") == 137


def test_only_the_run_may_use_the_proxy_and_its_authority_is_new_and_has_no_key_on_disk(ran):
    assert broken(ran, "strangers") == []
    statuses, files_with_a_key, _ = got(ran, "strangers")
    assert (statuses, files_with_a_key) == (["407"] * 3, [])
    logs = [(ran.folder / run["dir"] / "main.stdout.log").read_text() for run in ran.tests["strangers"]["runs"]]
    assert len(set(logs)) == 2


def test_a_scenario_without_the_key_has_no_proxy_and_cannot_see_calls(ran):
    assert "PROXY" not in (ran.dir("no key") / "main.stdout.log").read_text()
    [blind] = broken(ran, "no key")
    assert blind.endswith("no source of this scenario can write http.requested; add `outside`")


def test_a_client_that_would_not_repeat_a_post_is_not_led_to_by_the_proxy(project):
    project.write(
        "pay.py",
        """
        import requests
        session = requests.Session()
        session.mount("https://", requests.adapters.HTTPAdapter(max_retries=3))
        try:
            session.post("https://pay.test/charges")
        except requests.ConnectionError as error:
            print(type(error).__name__)
        """,
    )
    keys = {"outside": {"pay.test": {}}, "faults": [{"do": "lost_reply", "host": "pay.test", "call": 1}]}
    outcome = project.run(json.dumps({"run": 'python "$SCENARIO_DIR/pay.py"', "rules": PAID_ONCE, **keys}))
    assert (outcome.code, outcome.history().output()) == (0, "ConnectionError\n"), outcome
