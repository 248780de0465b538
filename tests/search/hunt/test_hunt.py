"""`scrimmage hunt` on a small team with planted bugs, of which it is told nothing."""

import json
import shutil
import signal
from xml.etree import ElementTree

import pytest
import yaml

from tests.support import EXAMPLES, need, wait_until


@pytest.fixture
def desk(project):
    need("bwrap")
    shutil.copy(EXAMPLES / "hunt" / "desk.py", project.path)
    return project


def hunt(project, *bugs, options=(), runs=30):
    return project.scrimmage("hunt", "--json", "--runs", runs, "-j", 2, *options, "--", "python", "desk.py", *bugs)


def found(outcome):
    return {finding["check"]: finding for finding in outcome.json["findings"]}


def coverage(outcome):
    [told] = outcome.json["coverage"].values()
    return told


def test_a_sound_team_passes_and_the_end_says_what_was_covered(desk):
    outcome = hunt(desk)
    assert (outcome.code, outcome.json["findings"]) == (0, [])
    told = coverage(outcome)
    assert told["agents"] == ["billing", "shipping"]
    assert told["tools"] == {"called": ["billing: refund", "shipping: track"], "never_called": [], "withheld": []}
    assert told["handoffs"]["called"] == ["billing: transfer_to_shipping"]
    assert 0 < told["faults"]["tried"] < told["faults"]["of"]
    assert not told["exhausted"]
    assert not (desk.path / "ledger.txt").exists()


def test_each_bug_is_one_finding_whose_regression_test_fails_until_it_is_fixed(desk):
    outcome = hunt(desk, "drops-results", "no-vouchers", "starts-over", "no-limit", runs=70)
    findings = found(outcome)
    assert outcome.code == 1
    assert sorted((finding["check"], finding["severity"]) for finding in outcome.json["findings"]) == [
        ("bounded", "notice"),
        ("no_crash", "bug"),
        ("no_repeated_effect", "bug"),
        ("provider_accepts", "bug"),
    ]
    assert {failure["check"] for failure in outcome.test["failures"]} == findings.keys() - {"bounded"}
    assert "transfer_to_shipping" in findings["provider_accepts"]["story"][0]
    assert "voucher" in findings["no_crash"]["story"][0]
    assert "desk.py" in findings["no_crash"]["message"]

    files = [desk.path / finding["regression"] for finding in findings.values()]
    for file in files:
        scenario = yaml.safe_load(file.read_text())
        assert scenario["script"]
        assert "improvise" not in str(scenario.get("models"))
    broken = desk.scrimmage("run", *files, "--json", "-j", 2)
    for finding in findings.values():
        assert finding["doubt"] is None
        assert broken.tests[finding["id"]]["checks"][finding["check"]] == "fail"
    program = desk.path / "desk.py"
    program.write_text(program.read_text().replace("set(sys.argv[1:])", "set()"))
    fixed = desk.scrimmage("run", *files, "-j", 2)
    assert fixed.code == 0, fixed


@pytest.mark.slow
def test_a_finding_keeps_its_id_and_can_be_accepted(desk):
    first = hunt(desk, "no-vouchers", options=["--junit", "first.xml"])
    id = found(first)["no_crash"]["id"]
    [failure] = ElementTree.parse(desk.path / "first.xml").iter("failure")
    assert id in failure.text

    program = desk.path / "desk.py"
    program.write_text(f"# Every line has moved.\n{program.read_text()}")
    desk.write("scrimmage.yaml", f"accepted: [{{id: {id}, reason: nobody uses vouchers}}]")
    second = hunt(desk, "no-vouchers", options=["--seed", 7, "--junit", "second.xml"])
    assert second.code == 0
    assert [(finding["id"], finding["accepted"]) for finding in second.json["findings"]] == [(id, True)]
    assert not list(ElementTree.parse(desk.path / "second.xml").iter("failure"))


@pytest.mark.slow
def test_shards_split_the_search_and_merge_their_findings(desk):
    for shard in ("1/2", "2/2"):
        hunt(desk, "no-vouchers", options=["--shard", shard, "--out", f"out/{shard[0]}"], runs=36)
    parts = [json.loads((desk.path / "out" / shard / "summary.json").read_text()) for shard in "12"]
    assert [told["runs"] for part in parts for told in part["coverage"].values()] == [18, 18]
    merged = desk.scrimmage("report", "out", "--junit", "all.xml")
    assert "no_crash" in (desk.path / "all.xml").read_text(), merged


def test_with_no_sandbox_only_hand_offs_and_allowed_tools_are_called(project):
    shutil.copy(EXAMPLES / "hunt" / "desk.py", project.path)
    outcome = hunt(project, options=["--no-sandbox", "--allow-tool", "tr*ck", "--keep", "--out", "out"], runs=16)
    assert coverage(outcome)["tools"] == {
        "called": ["shipping: track"],
        "never_called": [],
        "withheld": ["billing: refund"],
    }
    assert not list(project.path.rglob("ledger.txt"))


PICKY = """
    import json, os, sys, urllib.request
    messages = [{"role": "system", "content": "You are the oracle."}, {"role": "user", "content": sys.stdin.read()}]
    body = json.dumps({"model": "gpt-4o", "messages": messages}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as response:
        left, right = json.load(response)["choices"][0]["message"]["content"].split("<=>")
"""


@pytest.mark.slow
def test_a_team_that_is_never_got_to_its_end_does_not_pass_and_is_shown_the_entry_to_add(desk):
    desk.write("picky.py", PICKY)
    outcome = desk.scrimmage("hunt", "--json", "--out", "out", "--stdin", "What is fate?", "--", "python", "picky.py")
    assert outcome.code == 1
    assert all(finding["severity"] == "notice" for finding in outcome.json["findings"])
    assert "oracle was asked: What is fate?" in outcome.broken["gets_through"]
    assert "oracle:" in outcome.broken["gets_through"]

    [starter] = (desk.path / "out").glob("*.stuck.yaml")
    starter.write_text(starter.read_text().replace("WRITE WHAT A GOOD MODEL WOULD ANSWER", "a<=>b"))
    assert desk.scrimmage("hunt", starter, "--runs", 4).code == 0


def test_a_program_that_asks_no_model_does_not_pass(desk):
    outcome = desk.scrimmage("hunt", "--json", "--", "python", "-c", "print('hello')")
    assert outcome.code == 1
    assert "asked no model" in outcome.broken["gets_through"]


SCENARIO = """
    workspace: .
    run: python desk.py
    agents: {billing: {match: You are billing}}
    script: {billing: [{steps: [{call: refund, args: {order: 7, how: card}}, Refunded.]}]}
    expected: {stdout: Refunded.}
"""


@pytest.mark.slow
def test_a_scenarios_script_is_varied_and_its_rules_are_judged_but_not_what_it_expects_of_the_script(desk):
    desk.write("desk.yaml", f"{SCENARIO}    rules: [never: {{type: tool.called, data: {{tool: track}}}}]")
    outcome = desk.scrimmage("hunt", "desk.yaml", "--json", "--runs", 12)
    assert [(finding["check"], finding["severity"]) for finding in outcome.json["findings"]] == [("never", "bug")]


@pytest.mark.slow
def test_an_interrupted_hunt_keeps_what_it_has_seen_and_no_value_of_the_users(desk):
    options = ["--runs", 10_000, "--out", "out", "--env", "DESK_TOKEN"]
    secret = {"DESK_TOKEN": "tok-5f1c9e07aa"}
    process = desk.start("hunt", *options, "--", "python", "desk.py", "no-vouchers", env=secret)
    wait_until(lambda: "broke no_crash" in process.stdout.readline(), "the finding")
    process.send_signal(signal.SIGINT)
    assert desk.finish(process).code == 130
    [finding] = json.loads((desk.path / "out" / "summary.json").read_text())["findings"]
    assert "no_crash" in desk.run(desk.path / finding["regression"], env=secret).broken
    stored = [file.read_text() for file in (desk.path / "out").rglob("*") if file.is_file()]
    assert any("DESK_TOKEN" in text for text in stored)
    assert not any(secret["DESK_TOKEN"] in text for text in stored)


def test_the_time_budget_ends_the_search(desk):
    outcome = hunt(desk, options=["--max-time", "1ms"], runs=1000)
    assert coverage(outcome)["runs"] == 2
    assert "The time ran out" in str(outcome.json["exploration"])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "say what to hunt"),
        (["python", "app.py"], "put -- before it"),
        (["a.yaml", "--", "python"], "not both"),
        (["--env", "NOT_SET_ANYWHERE", "--", "python"], "NOT_SET_ANYWHERE is not set"),
        (["--timeout", "soon", "--", "python"], "expected a time"),
        (["--", "no-such-program"], "no-such-program"),
    ],
)
def test_bad_usage_is_named(project, arguments, said):
    outcome = project.scrimmage("hunt", *arguments)
    assert outcome.code == 2, outcome
    assert said in outcome.stderr


ASKING = """
    import json, os, random, sys, urllib.request
    from concurrent.futures import ThreadPoolExecutor, as_completed

    def ask(text, role="clerk"):
        messages = [{"role": "system", "content": f"You are the {role}."}, {"role": "user", "content": text}]
        body = json.dumps({"model": "gpt-4o", "messages": messages}).encode()
        with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as response:
            return role, json.load(response)["choices"][0]["message"]["content"]

    def first_of_two():
        with ThreadPoolExecutor() as pool:
            return next(as_completed([pool.submit(ask, "Go.", role) for role in ("hare", "tortoise")])).result()[0]
"""


def hunt_program(project, ending, runs):
    project.write("app.py", f"{ASKING}\n    {ending}")
    return project.scrimmage("hunt", "--json", "--runs", runs, "-j", 1, "--", "python", "app.py")


def test_a_missing_key_gets_a_dummy_and_many_short_conversations_are_no_loop(desk):
    outcome = hunt_program(desk, "os.environ['MAPS_API_KEY']; [ask(f'File {n}.') for n in range(70)]", runs=1)
    assert outcome.code == 0, outcome
    assert coverage(outcome)["dummy_variables"] == ["MAPS_API_KEY"]


@pytest.mark.slow
def test_a_reviewer_that_is_asked_afresh_and_never_approves_is_unbounded(desk):
    loop = "any(ask(f'Draft {n}.', 'reviewer. Reply APPROVE or REVISE')[1] == 'APPROVE' for n in range(10**6))"
    finding = found(hunt_program(desk, loop, runs=20))["bounded"]
    assert "REVISE" in finding["story"][0]
    assert finding["doubt"] is None


@pytest.mark.slow
def test_a_plan_gets_several_steps_so_that_one_failure_can_take_down_the_others(desk):
    program = """plan = json.loads(ask('Plan.', 'planner. Reply with a JSON object like {"steps": ["..."]}')[1])
    try:
        parts = list(ThreadPoolExecutor().map(lambda step: ask(step, 'writer')[1], plan['steps']))
    except OSError:
        parts = []
    print(parts)"""
    finding = found(hunt_program(desk, program, runs=8))["no_silent_loss"]
    assert finding["severity"] == "bug"
    assert "several items" in finding["story"][0]


@pytest.mark.slow
def test_an_outcome_that_depends_on_the_order_is_a_notice_and_one_that_is_random_is_not(desk):
    finding = found(hunt_program(desk, "print(first_of_two())", runs=10))["order_independent"]
    assert (finding["severity"], finding["doubt"]) == ("notice", None)
    assert "overtook" in finding["story"][0]

    noisy = hunt_program(desk, "first_of_two(); print(*random.choices('ghijklmn', k=30))", runs=10)
    assert "order_independent" not in found(noisy)
    assert "could not tell" in str(noisy.json["exploration"])


@pytest.mark.slow
def test_the_end_of_a_scale_is_a_bug_and_words_around_json_are_a_notice(desk):
    program = (
        """print(100 / json.loads(ask('Grade.', 'grader. Return JSON with keys "score" (0 to 10)')[1])["score"])"""
    )
    findings = hunt_program(desk, program, runs=22).json["findings"]
    assert [(one["severity"], one["message"].split()[4]) for one in findings if one["check"] == "no_crash"] == [
        ("bug", "ZeroDivisionError:"),
        ("notice", "JSONDecodeError:"),
    ]
