"""`prompts_unchanged`, and `--update`."""

import pytest

from scrimmage.checks.prompt_changes import short_diff
from scrimmage.checks.prompt_file import entries_of, parsed, written
from scrimmage.text.steadiness import steadied
from tests.support.written_runs import Run

NOW = 1_900_000_000
TEAM = """
    import datetime, json, os, sys, tempfile, urllib.request, uuid

    def ask(system, text, **more):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
        body = json.dumps({"model": "m", "messages": messages, **more}).encode()
        headers = {"content-type": "application/json", "authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
        request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
        return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]

    search = {"name": "search", "description": "Finds pages.", "parameters": {"type": "object"}}
    here = [datetime.datetime.now(), uuid.uuid4(), os.getcwd(), tempfile.mkdtemp(), os.environ["SCRIMMAGE_URL"]]
    facts = ask("You research.", " ".join(map(str, here)), tools=[{"type": "function", "function": search}])
    ask(f"You write {os.environ['WORDS']} words.", f"{facts} for {os.environ['CUSTOMER']}{os.environ.get('MORE', '')}")
    sys.exit(int(os.environ.get("CODE", 0)))
"""
SCENARIO = """
    run: python "$SCENARIO_DIR/team.py"
    pass_env: [WORDS, CODE, CUSTOMER]
    workspace: .
    agents: {researcher: {match: research}, writer: {match: write}}
    script: {researcher: [FACTS], writer: [TEXT]}
    rules: [prompts_unchanged]
"""
FILE = """\
# What the team sends to its models. To rewrite this file: scrimmage run --update

researcher: system prompt
  You research.

researcher: tool search
  Finds pages.
  parameters: {
    "type": "object"
  }

researcher: user message
  <date> <id> <run>/workspace <temp> http://127.0.0.1:<port>/<id>

writer: system prompt
  You write 100 words.

writer: user message
  FACTS for [redacted CUSTOMER]
"""


@pytest.fixture
def team(project):
    project.write("team.py", TEAM)
    project.write(".env", "CUSTOMER=quince-marmalade-7\n")
    project.env |= {"WORDS": "100", "CUSTOMER": "quince-marmalade-7"}
    return project


def test_the_file_is_written_compared_and_kept_from_a_failed_run(team):
    file = team.path / "scenario.prompts.txt"
    assert "--update" in team.run(SCENARIO).broken["prompts_unchanged"]
    assert team.run(SCENARIO, "--update", "--repeat", 2).code == 0
    assert file.read_text() == FILE
    same = team.run(SCENARIO)
    assert same.code == 0, same
    assert team.run(SCENARIO, env={"WORDS": "200"}).broken["prompts_unchanged"].splitlines()[:4] == [
        "the prompts of writer differ from scenario.prompts.txt",
        "@@ writer: system prompt @@",
        "-  You write 100 words.",
        "+  You write 200 words.",
    ]
    crashed = team.run(SCENARIO, "--update", env={"WORDS": "200", "CODE": "1"})
    assert any("was left as it is" in warning for warning in crashed.test["warnings"]), crashed
    assert file.read_text() == FILE
    file.unlink()
    assert team.scrimmage("check", same.dir()).code == 0


@pytest.mark.slow
def test_update_writes_nothing_that_the_next_run_would_fail_on_and_spares_other_files(team):
    cases = """
    cases:
      first: {rules: [{prompts_unchanged: shared.txt}]}
      second: {rules: [{prompts_unchanged: shared.txt}], env: {MORE: "!"}}
      varying: {repeat: 2, run: MORE=$SCRIMMAGE_REPEAT python team.py}
      mistaken: {rules: [{prompts_unchanged: team.py}]}
    """
    tests = team.run(SCENARIO + cases, "--update", "-j", 1).tests
    assert tests["first"]["status"] == "PASS"
    for case, why in {"second": "same file", "varying": "repeats", "mistaken": "other than prompts"}.items():
        assert why in tests[case]["failures"][0]["message"]
    assert [file.name for file in team.path.glob("*.txt")] == ["shared.txt"]


@pytest.mark.slow
def test_a_search_is_not_held_to_the_file(team):
    outcome = team.scrimmage("explore", team.write("scenario.yaml", SCENARIO), "--runs", 2, "--json")
    assert outcome.code == 0, outcome


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Today is Monday, March 3rd, 2031.", "Today is Friday, May 30th, 2031."),
        ("at 2031-03-03T09:05:01.123+00:00 (Monday)", "at 2032-12-31T23:59:59Z (Friday)"),
        ("Mon Mar  3 09:05:01 UTC 2031", "Fri May 30 19:15:11 UTC 2031"),
        ("Current time: 9:05 AM", "Current time: 11:15 PM"),
        (f"sent {NOW}.25", f"sent {NOW + 60}000"),
        ("job_3fa85f64", "job_12345678"),
        ("id call_Ab3dEf6hIj9lMn2p", "id call_Zy8xWv5uTs2rQp0o"),
        ("in /tmp/tmpab_cd123/out.txt", "in /tmp/tmpzzyyxxww/out.txt"),
        ("on localhost:40123 or port 40123", "on localhost:51234 or port 51234"),
        ("<duration_ms>3789</duration_ms>", "<duration_ms>512</duration_ms>"),
        ("3 passed in 0.12s", "3 passed in 1.40s"),
        ("key sk-" + "a1" * 12, "key sk-" + "b2" * 12),
    ],
)
def test_what_differs_from_run_to_run_is_replaced(one, other):
    assert steadied(one, now=NOW, folder="") == steadied(other, now=NOW, folder="")


@pytest.mark.parametrize(
    "text",
    ["Pay 12345678 or 1500000000 at 2.5%", "Open 09:00 on Monday in May", "Read /etc/app.conf, v1.2.3, within 30s"],
)
def test_other_numbers_and_words_stay(text):
    assert steadied(text, now=NOW, folder="/app") == text


def test_the_order_of_agents_and_conversations_does_not_show(tmp_path):
    asks = [("b", "x"), ("a", "north"), ("a", "south\n\nwriter: user message")]
    files = []
    for name, order in (("one", asks), ("other", asks[::-1])):
        run = Run(tmp_path / name)
        for agent, text in order:
            run.ask(agent, text, say="ok").ask(agent, text, "ok", "ticket 7", "an example")
        entries = entries_of(run.end(), "", [r"ticket \d"])
        files.append(written(entries))
    assert files[0] == files[1]
    assert "  ok" not in files[0] and files[0].count("  an example") == files[0].count("<ignored>") == 2
    assert parsed(files[0].replace("\n", " \r\n")) == entries


def test_a_diff_is_short_and_shows_the_change_in_a_long_line():
    old = parsed(f"a: tool gone\na: system prompt\n  {'word ' * 200}old")
    new = parsed(f"a: system prompt\n  {'word ' * 200}new")
    heading, minus, plus, gone = short_diff(old, new)
    assert (heading, gone) == ("@@ a: system prompt @@", "@@ a: tool gone (gone) @@")
    assert minus.endswith("word old") and plus.endswith("word new") and len(plus) < 100
    assert short_diff([], parsed("a: user message\n" + "  line\n" * 100))[-1] == "and 71 more lines"
