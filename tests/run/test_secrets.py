"""No part of a secret is stored or printed, and hiding a private value changes no verdict."""

import json
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrimmage.history.secrets import Secrets
from scrimmage.run.private_values import credentials_among
from scrimmage.run.secrets import credentials_of
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.services import Service
from scrimmage.spec import read

KEY = "zq-Vx7/plantedKw9-deadbeef0123456-Jy4Rn8Tm2Lp6"
PEM = "-----BEGIN PLANTED-----\nMIIplantedQ7vXw93kLmZ\nUp5plantedHs82JdnB0aa\n-----END PLANTED-----"
TEAM = """
    import json, os, subprocess, sys, urllib.request

    secret = os.environ.get(os.environ.get("WHICH", ""), "")

    def ask(text, agent="a"):
        body = json.dumps({"model": "gpt-4o-mini", "messages": [{"role": "user", "content": text}]}).encode()
        url = f"{os.environ['SCRIMMAGE_URL']}/a/{agent}/v1/chat/completions"
        return json.load(urllib.request.urlopen(url, body))["choices"][0]["message"]["content"]

    def across(size):
        return "x" * (size - 20) + secret + "y" * (size - 20)

    exec(sys.argv[1])
"""


def pieces_in(project, outcome, secret):
    """The stored files, and the command's own output, that hold eight characters of it in a row."""
    texts = {"the console": outcome.stdout + outcome.stderr}
    texts |= {str(file): file.read_text() for file in (project.path / "out").rglob("*") if file.is_file()}
    pieces = [secret[start : start + 8] for start in range(len(secret) - 7)]
    return [name for name, text in texts.items() if any(piece in text for piece in pieces)]


@given(st.text("ab\n", max_size=30), st.lists(st.integers(1, 50), max_size=20))
def test_a_stream_is_redacted_alike_however_it_is_split(noise, sizes):
    secrets = Secrets({"MY_KEY": PEM, "OTHER_KEY": "abababab"})
    whole = rest = (noise + PEM + noise + PEM[:50] + noise).encode()
    written = held = b""
    for size in [*sizes, len(whole)]:
        clean, held = secrets.redact_chunk(held + rest[:size])
        written, rest = written + clean, rest[size:]
    assert written + secrets.redact(held) == secrets.redact(whole)


@given(st.integers(0, 70))
def test_a_cut_never_halves_a_secret(size):
    secrets = Secrets({"MY_KEY": KEY})
    stored = secrets.redact_text(secrets.cut(f"café {KEY} and on", size))
    assert "café [redacted MY_KEY] and on".startswith(stored)


def test_json_stays_json_and_a_private_value_can_be_restored():
    secrets = Secrets()
    secrets.add_private([("PIN", "12345678"), ("PASSWORD", 'n"ew pass')])
    value = {"pin": 12345678, "n": 912345678, "inner": json.dumps('n"ew pass'), "text": 'a n"ew pass'}
    stored = secrets.redacted(value)
    assert (stored["pin"], stored["text"]) == ("[redacted PIN]", "a [redacted PASSWORD]")
    assert secrets.restored(stored) == value | {"pin": "12345678"}


@pytest.mark.parametrize("name", ["MY_KEY", "MY_PASSWORD"])
def test_no_cut_leaves_a_part_of_a_secret(project, name):
    project.write("team.py", TEAM)
    text = """
        run: [python3, "${SCENARIO_DIR}/team.py", "${DO}"]
        pass_env: MY_*
        terminals: true
        env: {DO: pass, SAY: "python3 ${SCENARIO_DIR}/team.py"}
        expected: {}
        cases:
          prompt: {script: {a: hi}, env: {DO: "[ask(across(size)) for size in (80, 200)]"}}
          miss: {script: {b: hi}, env: {DO: "ask(across(150) + across(150))"}}
          line: {events: [{stdout: {^x: seen}}], env: {DO: "print(across(1000))"}}
          bad line: {events: [{file: log}], env: {DO: "print(across(60), file=open('log', 'w'))"}}
          stdout: {env: {DO: "print(across(2000))"}, expected: {stdout: never}}
          process:
            services: {s: {run: [python3, -c, "print('up'); import time; time.sleep(600)", "${MY_SECRET}"], ready: up}}
            expected: {state: {processes: [{name: absent}]}}
          file:
            steps:
              - run: $SAY "print(across(2000), file=open('f', 'w'))"
              - expect: {state: {files: [{path: f, content: never}]}}
          reply:
            steps: [{run: $SAY "print(across(2000))", reply: never}]
          http:
            script: {main: "${LONG}"}
            env: {LONG: "PADDING${MY_SECRET}"}
            steps:
              - http: {post: "${OPENAI_BASE_URL}/chat/completions", json: {model: m, messages: []}, status: 500}
    """.replace("MY_SECRET", name).replace("PADDING", "x" * 1800 + f"${{{name}}}" * 6)
    project.write("a.yaml", text.replace("DO: pass", f"DO: pass, WHICH: {name}"))
    outcome = project.scrimmage("run", "a.yaml", "--out", "out", "--junit", "out/junit.xml", env={name: KEY})
    assert (outcome.code, pieces_in(project, outcome, KEY)) == (1, [])
    for case in ("prompt", "miss", "line", "bad-line", "stdout", "file", "reply", "http"):
        assert name in (project.path / f"out/a-{case}/history.jsonl").read_text(), case


@pytest.mark.slow
def test_a_leaked_process_shows_no_part_of_a_secret(project):
    text = """
        run: python3 -c 'import time; time.sleep(600)' $(seq -s. 45) "$MY_KEY" "$MY_KEY" "$MY_KEY" &
        pass_env: MY_KEY
        expected: {}
    """
    outcome = project.run(text, "--out", "out", env={"MY_KEY": KEY})
    assert "[redacted MY_KEY]" in outcome.broken["no_leaks"] and not pieces_in(project, outcome, KEY)


def test_an_exploration_and_its_regression_file_hold_no_part_of_a_secret(project):
    project.write("team.py", TEAM)
    project.write(
        "race.py",
        """
        from concurrent.futures import ThreadPoolExecutor
        done = []
        def go(text):
            ask(text)
            done.append(text)
        first, second = "x" * 60 + secret + " first", "x" * 60 + " second"
        list(ThreadPoolExecutor(2).map(go, [first, second]))
        print(done[0][-6:])
        """,
    )
    text = """
        run: [python3, "${SCENARIO_DIR}/team.py", "exec(open('${SCENARIO_DIR}/race.py').read())"]
        env: {WHICH: MY_PASSWORD}
        pass_env: MY_PASSWORD
        script: {a: hi}
        expected: {stdout: never}
    """
    outcome = project.scrimmage("explore", project.write("a.yaml", text), "--out", "out", env={"MY_PASSWORD": KEY})
    assert (outcome.code, pieces_in(project, outcome, KEY)) == (1, [])


def test_values_of_a_copied_env_file_are_redacted_with_a_warning(project):
    project.write("app/.env", f"export SEARCH='{KEY}'  # a comment\nnot a binding\nSIGNER=\"{PEM}\"\n")
    project.write("app/api/.env.local", "DATABASE_URL=postgres://ann:planted-pw@db/shop")
    project.write("app/.env.example", "SEARCH=put-your-key-here")
    text = """
        workspace: app
        run: cat .env api/.env.local .env.example; echo; tr :@ '  ' < api/.env.local
        events: [{stdout: {'(?P<said>.+)': seen}}]
        expected: {stdout: put-your-key-here}
    """
    outcome = project.run(text, "--out", "out")
    assert (outcome.code, outcome.stderr, outcome.test["checks"]["no_secrets"]) == (0, "", "pass")
    warning = "the value of {} appeared in the stdout of main (it is redacted in the stored run)"
    assert outcome.test["warnings"] == [warning.format(name) for name in ("SEARCH", "SIGNER", "DATABASE_URL")]
    assert not any(pieces_in(project, outcome, secret) for secret in (KEY, PEM, "ann:planted-pw@db"))
    assert "put-your-key-here" in outcome.history().output()


def test_settings_in_an_env_file_stay_readable(project):
    project.write("team.py", TEAM)
    settings = (
        "DEBUG=true PORT=8080 HOST=127.0.0.1 STAGE=finished LLM=gpt-4o-mini CHAT_MODEL=in-house-7b LOG=work.jsonl"
    )
    project.write(".env", "\n".join([*settings.split(), "DB_PASSWORD=postgres"]))
    text = """
        workspace: .
        run: [python3, team.py, "print(open('.env').read(), ask('use postgres and work.jsonl'))"]
        script: {a: hi}
        expected: {exit_code: 0}
    """
    outcome = project.run(text)
    assert (outcome.code, outcome.test["warnings"]) == (0, [])
    assert "redacted" not in outcome.history().output()


def test_verdicts_are_those_of_the_text_before_it_was_redacted(project):
    project.write("team.py", TEAM)
    text = f"""
        run: [python3, "${{SCENARIO_DIR}}/team.py", "print('pw=' + secret + '.'); ask(secret)"]
        env: {{WHICH: DB_PASSWORD}}
        pass_env: DB_PASSWORD
        script: {{a: hi}}
        cases:
          wanted: {{expected: {{stdout: {{contains: {KEY}, regex: '^pw=\\S+$'}}}}}}
          forbidden: {{expected: {{stdout: {{not_contains: {KEY}}}}}}}
          mapped:
            events: [{{stdout: {{'pw=(?P<pw>\\S+)[.]': login}}}}]
            expected: {{events: [{{type: login, data: {{pw: {KEY}}}}}]}}
          kept:
            steps:
              - {{run: printenv DB_PASSWORD, as: PW}}
              - run: test "$PW" = "$DB_PASSWORD"
              - wait: {{until: {{expect: {{stdout: {{regex: '^pw=\\S+$'}}}}}}, within: 2m}}
            expected: {{}}
    """
    env = {"DB_PASSWORD": KEY}
    outcome = project.run(text, "--out", "out", env=env)
    assert {name: [f["check"] for f in test["failures"]] for name, test in outcome.tests.items()} == {
        "wanted": [],
        "forbidden": ["stdout"],
        "mapped": [],
        "kept": [],
    }
    assert not pieces_in(project, outcome, KEY)
    assert project.scrimmage("replay", outcome.dir("wanted"), env=env).code == 0


def test_a_key_inside_a_private_value_still_fails_the_run(project):
    project.write(".env", f"SEARCH_URL=https://search.test/?key={KEY}")
    outcome = project.run("{workspace: ., run: cat .env, pass_env: MY_KEY, expected: {}}", env={"MY_KEY": KEY})
    assert list(outcome.broken) == ["no_secrets"]


def test_gaps_are_those_of_the_real_text_and_quote_no_part_of_a_secret(project):
    project.write("team.py", TEAM)
    text = f"""
        run: [python3, "${{SCENARIO_DIR}}/team.py", "print(across(80)); ask(across(80))"]
        env: {{WHICH: DB_PASSWORD}}
        pass_env: DB_PASSWORD
        script: {{a: hi}}
        cases:
          line: {{events: [{{stdout: {{never: seen}}}}], expected: {{}}}}
          entry: {{script: {{a: [{{when: never, steps: bye}}, {{when: x, steps: hi}}]}}, expected: {{}}}}
          value: {{rules: [{{never: {{type: model.requested, data: {{text: xxx}}}}}}]}}
          near secret: {{expected: {{stdout: {{not_contains: {KEY[3:12].upper()}}}}}}}
          near mark: {{expected: {{stdout: {{not_contains: REDACTED}}}}}}
          spelt out: {{expected: {{stderr: {KEY}}}}}
    """
    outcome = project.run(text, "--strict", "--out", "out", "--junit", "out/junit.xml", env={"DB_PASSWORD": KEY})
    assert {name: {f["check"] for f in test["failures"]} for name, test in outcome.tests.items()} == {
        **{name: {"evidence"} for name in ("line", "entry", "value", "near secret")},
        "near mark": set(),
        "spelt out": {"stderr"},
    }
    assert not any("REDACTED" in warning for warning in outcome.tests["near mark"]["warnings"])
    assert not pieces_in(project, outcome, KEY)


@pytest.mark.parametrize("name", [pytest.param("MY_KEY", marks=pytest.mark.slow), "MY_PASSWORD"])
def test_a_named_group_stores_no_part_of_a_secret_and_still_captures_it(project, name):
    project.write("team.py", TEAM)
    text = r"""
        run: [python3, "${SCENARIO_DIR}/team.py", "${DO}"]
        pass_env: MY_*
        env: {DO: pass, WHICH: MY_SECRET}
        expected: {exit_code: 0}
        cases:
          mapping:
            env: {DO: "print('é', secret)"}
            events: [{stdout: {'(?P<task>é .{12})(?P<rest>.*)': seen}}]
            expected: {events: [seen]}
          when:
            env: {DO: "said = ask('é ' + secret); print(said); assert said == secret[3:19]"}
            script: {a: [{when: {regex: 'é ...(?P<part>.{16})'}, steps: ['${part}']}]}
          reply:
            steps:
              - {run: echo $MY_SECRET, reply: {regex: '(?P<PART>.{14})$'}}
              - {run: 'echo "${PART}"'}
    """.replace("MY_SECRET", name)
    outcome = project.run(text, "--out", "out", env={name: KEY})
    broken = {failure["check"] for test in outcome.json["tests"] for failure in test["failures"]}
    assert (broken - {"no_secrets"}, pieces_in(project, outcome, KEY)) == (set(), [])


def test_what_a_client_makes_of_a_private_value_is_redacted_and_its_settings_are_not(project):
    project.write(
        ".env",
        """
        DATABASE_URL=postgres://app:zqA%40planted7@db.local/x?sslmode=verify-full
        SPACED_SECRET=zqB planted/value
        UNI_SECRET=zqC-pässwörd
        CREDS={"type": "service_account", "user": {"password": "zqDplanted"}, "ids": ["zqE7planted81x"]}
        HOOK=https://hooks.local/x?api-version=2024-02-15-preview&token=zqF%2Bplanted&sig=zqG7planted81x
        BROKEN={"token":
        """,
    )
    hidden = "zqA@planted7 zqB+planted%2Fvalue zqB%20planted/value zqDplanted zqE7planted81x zqF+planted zqG7planted81x"
    shown = "verify-full service_account 2024-02-15-preview"
    project.write("said", f"{hidden} {'zqC-pässwörd'.encode()!r} zqH-planted {shown}")
    text = "run: cat $SCENARIO_DIR/said\npass_env: MY_KEY\nexpected: {exit_code: 0}"
    outcome = project.run(text, "--out", "out", env={"MY_KEY": '{"secret": "zqH-planted"}'})
    stored = "".join(file.read_text() for file in (project.path / "out").rglob("*") if file.is_file())
    assert (outcome.code, re.findall(r"zq[A-H]\S*", stored), shown in stored) == (0, [], True)


@pytest.mark.parametrize(
    ("name", "value", "looked_for"),
    [
        ("BILLING_API_KEY", "b7Qx2Lm9Vr4Tz8Kd", "b7Qx2Lm9Vr4Tz8Kd"),
        ("PGPASSWORD", "swordfish", "swordfish"),
        ("botToken", "my-secret-token", "my-secret-token"),
        ("PAY_KEY", "sk_test_4kQ9x2Lm7Vr1", "sk_test_4kQ9x2Lm7Vr1"),
        ("AUTHORIZATION", "Bearer b7Qx2Lm9Vr4", "b7Qx2Lm9Vr4"),
        ("UPSTREAM", "sk-b7Qx2Lm9Vr4Tz8Kd0", "sk-b7Qx2Lm9Vr4Tz8Kd0"),
        ("DATABASE_URL", "postgres://app:b7Qx2Lm9Vr4@db:${DB_PORT}/app", "b7Qx2Lm9Vr4"),
        ("CONFIG", '{"stage": "production", "password": "b7Qx2Lm9Vr4"}', "b7Qx2Lm9Vr4"),
        ("API_KEY", "b7Qx2nOKey9xXxXVr4Tz8FaKeKd", "b7Qx2nOKey9xXxXVr4Tz8FaKeKd"),
        *[("OPENAI_API_KEY", dummy, None) for dummy in ("sk-dummy-0123456789", "test-api-key", "not-needed")],
        *[("API_TOKEN", dummy, None) for dummy in ("sk-not-a-real-key", "sk-xxxxxxxx", "YOUR_KEY_HERE", "00000000")],
        ("DATABASE_URL", "postgres://postgres:postgres@db/app", None),
        ("DB_PASSWORD", "warehouse", None),
        ("GOOGLE_APPLICATION_CREDENTIALS", "conf/account.json", None),
        ("SECRET_WORD", "pineapple", None),
        ("SECRET_NAME", "billing-2024", None),
        ("CACHE_KEY", "profile-v2-users", None),
        ("DONE_TOKEN", "TASK_COMPLETE", None),
        ("MAX_TOKENS", "10000000", None),
        ("GIT_AUTHOR", "ann-2024-bot", None),
        ("API_KEY", "${SCRIMMAGE_TOKEN}", None),
    ],
)
def test_a_credential_in_env_is_told_from_a_dummy_and_a_setting(name, value, looked_for):
    found = credentials_among([(name, value)], Scenario(services={"warehouse": Service("true")}))
    assert {text for _, text in found} == ({looked_for} if looked_for else set())


def test_credentials_set_through_env_are_looked_for_in_logs(project):
    text = """
        run: echo "$MY_KEY"
        rules: [no_secrets]
        cases:
          scenario: {env: {MY_KEY: &key THE_KEY}}
          service: {services: {s: {run: 'echo "$MY_KEY" up; exec sleep 600', ready: up, env: {MY_KEY: *key}}}}
          step: {steps: [{repeat: {times: 1, steps: [{run: 'echo "$MY_KEY" >&2', env: {MY_KEY: *key}}]}}]}
          agent:
            goal: go
            agents: {ann: {backend: command, run: 'echo "$MY_KEY" >&2', env: {MY_KEY: *key}}}
          passed on: {pass_env: PLAIN, env: {MY_KEY: "${PLAIN}"}}
          strict: {env: {MY_KEY: *key}, rules: [no_leaks], strict: true}
          unasked: {env: {MY_KEY: *key}, rules: [no_leaks], expected: {stdout: {exact: *key}}}
          kept quiet: {env: {MY_KEY: *key}, run: ["true", *key], steps: [{write: {path: conf, content: *key}}]}
          dummy: {env: {MY_KEY: sk-dummy-0123456789}}
    """
    outcome = project.run(text.replace("THE_KEY", KEY), "--out", "out", env={"PLAIN": KEY})
    tests = outcome.tests
    for name in ("scenario", "service", "step", "agent", "passed on", "strict"):
        assert tests[name]["checks"]["no_secrets"] == "fail", name
    assert [tests[name]["status"] for name in ("unasked", "kept quiet", "dummy")] == ["PASS"] * 3
    assert "the value of MY_KEY appeared in the stdout of main" in tests["unasked"]["warnings"][0]
    assert tests["kept quiet"]["warnings"] == tests["dummy"]["warnings"] == []
    assert pieces_in(project, outcome, KEY) == []


def test_a_replay_gets_the_credential_that_the_stored_scenario_lacks(project):
    project.write("accepted", KEY)
    first = project.run(
        f"""{{env: {{MY_KEY: {KEY}}}, run: 'grep -qF "$MY_KEY" $SCENARIO_DIR/accepted', expected: {{}}}}"""
    )
    assert KEY not in (first.dir() / "scenario.json").read_text()
    again = project.scrimmage("replay", first.dir(), "--json")
    assert (first.test["status"], again.test["status"]) == ("PASS", "PASS"), again


def test_the_password_of_a_redis_url_is_a_credential():
    step = {"redis": {"command": ["PING"], "url": "redis://ann:b7Qx2Lm9Vr4@127.0.0.1:${REDIS_PORT}"}}
    source = {"redis": "redis://:Zq81kLm0Pw77x@127.0.0.1:${REDIS_PORT}"}
    scenario = read(Scenario, {"events": [source], "steps": [step], "expected": {}})
    assert set(credentials_of(scenario)) == {("REDIS_URL", "b7Qx2Lm9Vr4"), ("REDIS_URL", "Zq81kLm0Pw77x")}


@pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")
def test_a_redis_password_is_not_stored_and_a_replay_still_logs_in(project):
    password = "Zq81kLm0Pw77x"
    project.write("redis.conf", f'requirepass {password}\nbind 127.0.0.1\nsave ""')
    text = """
        services: {redis: {run: 'exec redis-server $SCENARIO_DIR/redis.conf --port $REDIS_PORT', ready: Ready to}}
        events: [{redis: &url "redis://:PASSWORD@127.0.0.1:${REDIS_PORT}"}]
        steps: [{redis: {command: [PING], url: *url}}]
        rules: [no_secrets]
    """
    first = project.run(text.replace("PASSWORD", password), "--out", "out")
    assert (first.test["status"], pieces_in(project, first, password)) == ("PASS", []), first
    assert project.scrimmage("replay", first.dir()).code == 0


def test_a_regression_file_among_the_runs_takes_its_credentials_from_the_original(project):
    project.write("accepted", KEY)
    project.write("team.py", TEAM)
    text = f"""
        run: grep -qF "$MY_KEY" $SCENARIO_DIR/accepted && python3 $SCENARIO_DIR/team.py 'ask("hi")'
        env: {{MY_KEY: {KEY}}}
        script: {{a: hi}}
        expected: {{exit_code: 0}}
    """
    original = project.write("a.yaml", text)
    found = project.scrimmage("explore", original, "--faults", "--out", "out")
    assert (found.code, pieces_in(project, found, KEY)) == (1, []), found
    [regression] = project.path.glob("out/*.regression.yaml")
    again = project.run(regression, "--out", "again")
    assert again.history().of("fault.injected"), "the team got past its key"
    replayed = project.scrimmage("replay", again.dir(), "--json")
    assert replayed.history().of("fault.injected")
    original.unlink()
    assert "takes its credentials from the test a" in project.run(regression).test["failures"][0]["message"]
