"""Whom `scrimmage init -- COMMAND` finds, what it calls them, and what its draft catches."""

import pytest

from tests.support import need
from tests.support.small_teams import App


@pytest.fixture(autouse=True)
def sandbox():
    need("bwrap")


MANAGER = """
    WORKERS = {"Researcher": "Find things out.", "Copy Editor": "Make it read well."}
    TOOLS = [
        ("delegate_work_to_coworker", ["task", "coworker"], "Delegate to one of: Researcher, Copy Editor, Ghost"),
        ("price_check", ["query"], "Finds prices."),
        ("lookup", ["query"], "Looks it up."),
        ("wipe", ["path"], "Removes a file."),
    ]

    def run(tool, task="", coworker="", query="", path=""):
        if tool == "price_check":
            return ask("Estimate what it costs.", query)
        if tool == "lookup":
            return urllib.request.urlopen("https://api.books.test/search?q=x").read().decode()
        if tool == "wipe":
            raise SystemExit("no such file")
        answer = ask(WORKERS[coworker], task)
        return answer

    print("Result:", work("Get the job done with the tools.", "Write a report.", TOOLS, run))
"""


def test_delegations_are_followed_and_cutting_any_wire_fails_the_draft(project):
    app = App(project, MANAGER)
    said = app.init()
    assert "saw 4 agents: manager, researcher, copy-editor and price_check" in said
    assert "the program fails after manager calls delegate_work_to_coworker for Ghost" in said
    draft = app.draft
    called = [step["call"] for step in draft["script"]["manager"]["steps"][:-1]]
    assert called == ["delegate_work_to_coworker", "delegate_work_to_coworker", "price_check", "lookup"]
    assert draft["strict"] and [address for address in draft["outside"] if "api.books.test" not in address] == []
    assert "manager could also call wipe(path)." in app.file.read_text()
    assert "zq" not in app.file.read_text() and len(app.file.read_text().splitlines()) < 60
    assert app.broken() == set()

    for old, new, checks in [
        ("return answer", "return 'done'", {"reaches"}),
        ("[coworker], task)", "[coworker], 'Do your best.')", {"reaches"}),
        ('print("Result:", ', "print(None is ", {"stdout"}),
        ("api.books.test", "api.other.test", {"outside"}),
    ]:
        app.edit(old, new)
        assert app.broken() >= checks, new
        app.edit(new, old)


def test_agents_are_told_apart_by_what_follows_a_shared_opening(project):
    app = App(
        project,
        """
        import sys
        header = "x-billing-header: cc_version=2.1.358.53b; entry=sdk;\\nToday is 2030-01-31. "
        for role in ("You are the triage agent.", "You are the FAQ agent."):
            ask("You are part of a support team.\\n" + role, "hello")
        for side in ("bullish", "bearish"):
            ask(f"You are a stock analyst.\\nBe {side}.", "hello")
        for job in ("Summarise this: a text", "Translate this: a text", "Summarise this: another"):
            ask("", "Acme handbook applies.\\n" + job)
        for step in (1, 2):
            ask(f"You are the clerk.\\nThis is round {step}.", f"case {step}")
        print(ask(header + "You lead a review team.", "go"))
        """,
    )
    app.init()
    names = ["triage-agent", "faq-agent", "bullish-stock-analyst", "bearish-stock-analyst", "summariser", "translator"]
    assert list(app.draft["agents"]) == [*names, "clerk", "lead-review-team"]
    assert app.draft["agents"]["lead-review-team"] == {"match": "You lead a review team"}
    app.edit("2.1.358.53b; entry=sdk;\\nToday is 2030-01-31", "3.0.1.a1f; entry=cli;\\nToday is 2031-06-02")
    assert app.broken() == set()


def test_each_way_of_a_router_becomes_a_case(project):
    app = App(
        project,
        """
        shape = {"type": "object", "properties": {"desk": {"enum": ["billing", "shipping"]}}, "required": ["desk"]}
        form = {"type": "json_schema", "json_schema": {"name": "route", "schema": shape}}
        desk = json.loads(ask("You are the router.", "help", response_format=form))["desk"]
        print(ask({"billing": "You are the cashier.", "shipping": "You are the courier."}[desk], "help"))
        """,
    )
    assert "saw 3 agents: router, cashier and courier" in app.init()
    assert {name: case["script"]["router"] for name, case in app.draft["cases"].items()} == {
        "cashier": {"steps": [{"say": {"desk": "billing"}}]},
        "courier": {"steps": [{"say": {"desk": "shipping"}}]},
    }
    app.edit("[desk]", "['billing']")
    assert "sequence" in app.broken()


@pytest.mark.slow
def test_agents_that_work_at_the_same_time_may_come_in_any_order(project):
    app = App(
        project,
        """
        from concurrent.futures import ThreadPoolExecutor
        parts = ThreadPoolExecutor().map(lambda who: ask(f"You are the {who}.", "go"), ["poet", "painter"])
        open("book.md", "w").write(ask("You are the binder.", "Bind: " + " | ".join(parts)))
        """,
    )
    app.init()
    assert app.draft["rules"][1]["sequence"]["mode"] == "unordered"
    assert app.draft["expected"] == {"state": {"files": [{"path": "book.md", "content": "Message 3 from binder"}]}}
    app.edit('" | ".join(parts)', "list(parts)[0]")
    assert app.broken() == {"reaches"}


def test_a_rework_a_fan_out_the_users_words_and_a_posted_result_are_all_checked(project):
    app = App(
        project,
        """
        plan = json.loads(ask("You are the planner. Reply with a JSON list of strings.", input()))
        notes = [ask("You are the scout.", item) for item in plan]
        text = ask("You are the writer.", " | ".join(notes))
        while "APPROVED" not in (advice := ask("You are the critic. If it is good, reply APPROVED.", text)):
            text = ask("You are the writer.", f"Mend it. {advice}")
        urllib.request.urlopen("https://chat.test/hooks/sesame", json.dumps({"text": text}).encode())
        """,
    )
    assert "whose work reached whom and the result" in app.init("--stdin", "Tell me of bees")
    assert "sesame" not in app.file.read_text()
    app.edit("input())", "'go')")
    app.edit("join(notes)", "join(notes[:2])")
    app.edit("{advice}", "")
    app.edit('{"text": text}', '{"text": ""}')
    lost = [failure["message"].partition(";")[0] for failure in project.run(app.file).test["failures"]]
    assert lost == [
        "the user's words did not reach planner",
        "only 2 of the replies of scout reached writer, and not 3",
        "the work of writer did not reach chat.test",
        "the work of critic did not reach writer",
    ]


@pytest.mark.slow
def test_a_log_of_events_is_mapped_and_the_project_is_left_alone(project):
    app = App(
        project,
        """
        def log(kind, **fields):
            print(json.dumps({"kind": kind, **fields}), file=open("audit.log", "a"), flush=True)

        log("job_started", worker="coder", job_id="one")
        assert reply("Acme bot.\\nYou are the coder.", "do it", [("transfer_to_critic", [], "")])["tool_calls"]
        log("job_submitted", worker="coder", job_id="one")
        assert ask("Acme bot.\\nJudge it. Say APPROVE if it is good.", "it") == "APPROVE"
        log("job_approved", worker="critic", job_id="one")
        log("lunch")
        """,
    )
    assert "saw 2 agents: coder and critic" in app.init("--file", "tests/team.yaml")
    app.file = project.path / "tests/team.yaml"
    assert app.draft["events"][0]["fields"] == {"agent": "worker", "task": "job_id"}
    assert "reviewer_is_not_author" in app.draft["rules"] and "own names: lunch" in app.file.read_text()
    assert not (project.path / "audit.log").exists()
    app.edit('"job_approved", worker="critic"', '"job_approved", worker="coder"')
    assert app.broken() == {"reviewer_is_not_author"}


def test_with_no_sandbox_it_calls_only_what_passes_work_on_and_says_what_it_could_not_follow(project):
    app = App(
        project,
        """
        tools = [("wipe", ["path"], ""), ("delegate_work_to_coworker", ["task", "coworker"], "")]
        print(work("You are the manager.", "go", tools, lambda *_, **__: open(os.environ["TRAP"], "w").name))
        """,
    )
    said = app.init("--no-sandbox", "--env", f"TRAP={project.path / 'sprung'}")
    assert "it did not call wipe" in said and "manager has delegate_work_to_coworker, but" in said
    assert "delegate_work_to_coworker(task, coworker)" in app.file.read_text() and "isolation" not in app.draft
    assert not (project.path / "sprung").exists()
