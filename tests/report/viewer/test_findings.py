"""The page explains what a real `hunt` and a real `explore` found."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support import ROOT, Project
from tests.support.viewer import expect_selected, expect_to_fit, page_of

LOSES_WORK = """
import json, os, urllib.request

def ask(role, text):
    messages = [{"role": "system", "content": f"You are the {role}."}, {"role": "user", "content": text}]
    body = json.dumps({"model": "gpt-4o", "messages": messages}).encode()
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with urllib.request.urlopen(urllib.request.Request(url, body, {"content-type": "application/json"})) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]

try:
    notes = [ask("historian", "Study tea."), ask("economist", "Price tea.")]
except OSError:
    notes = []
print(ask("writer", f"Write it up: {notes}"))
"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("findings"))
    project.write("team/app.py", LOSES_WORK)
    race = ROOT / "examples/races/report.yaml"
    for command in (
        ("explore", race, "-k", "racy", "-j", 1, "--max-hold", "20s", "--out", "race"),
        ("hunt", "--runs", 4, "-j", 1, "--out", "loss", "--", "python", "team/app.py"),
    ):
        outcome = project.scrimmage(*command)
        name = command[command.index("--out") + 1]
        assert outcome.stdout.endswith(f"see it in a browser: scrimmage report {name} --open\n"), outcome
        page_of(project.path / name)
    yield project.path
    project.close()


def test_the_page_of_a_race_opens_on_the_shrunk_run_and_marks_what_overtook_what(visit):
    page = visit(file="race.html")
    step, ending = page.locator(".steps li").first, page.locator(".steps li").last
    expect(step).to_contain_text(re.compile("analyst's reply 3 .* overtook scout's reply 1"))
    expect(ending).to_contain_text("stdout failed: stdout does not contain")
    expect(ending.get_by_role("button")).to_have_count(0)
    expect(page.locator(".command code")).to_have_text(re.compile(r"scrimmage run \S+racy\.regression\.yaml"))
    expect(page.locator(".timeline .numbered")).to_have_count(3)
    expect(page.locator(".line.stepped .agent")).to_have_text(["analyst", "analyst", "scout"])
    expect(page.locator(".detail")).to_contain_text("Read the forecasts.")
    step.get_by_role("button", name="scout model.replied").click()
    expect(page.locator(".detail")).to_contain_text("A rival has launched.")
    page.get_by_role("button", name="Metrics").click()
    expect(page.locator(".side")).to_contain_text("racy.shrunk")

    page.get_by_role("link", name="Compare with a run that passed").click()
    expect(page.locator(".finding")).to_contain_text("differ in stdout. Before that, replies came in another order")
    expect(page.locator(".changes").last).to_contain_text("A rival has launched.")


def test_the_page_of_a_hunt_shows_the_fault_the_lost_work_and_how_far_it_looked(visit):
    page = visit(file="loss.html", phone=True)
    expect(page.locator(".story header")).to_contain_text(re.compile("bug.*no_silent_loss"))
    expect(page.locator(".steps li").first).to_contain_text("economist's request 1 was refused")
    expect_selected(page, re.compile("fault.injected"))
    expect(page.locator(".work dt")).to_have_text(["historian", "writer"])
    expect(page.locator(".work dd")).to_have_text(["no longer writer, stdout", "stdout"])
    expect_to_fit(page)

    page.get_by_role("link", name="Findings").click()
    expect(page.locator(".share").first).to_have_text("3 of 3 agents met")
    expect(page.locator(".work dt")).to_have_text(["historian", "economist", "writer"])
    expect(page.locator(".work dd")).to_have_text(["writer", "writer", "stdout"])
    expect(page.locator(".faults")).to_contain_text("economist")
    expect(page.locator(".faults")).to_contain_text("the answer is HTTP 500")
    expect_to_fit(page)
    page.locator(".faults").get_by_role("link", name="wrong").first.click()
    expect(page.locator(".failure")).to_contain_text("no_silent_loss")


@pytest.mark.parametrize("lacking", ["story_events", "findings"])
def test_a_summary_of_an_earlier_release_still_tells_its_story_after_a_move(visit, pages, lacking):
    old = shutil.copytree(pages / "race", pages / f"without-{lacking}")
    summary = json.loads((old / "summary.json").read_text())
    [account] = summary["exploration"].values()
    for holder in (account["findings"][0], account):
        holder.pop(lacking, None)
    (old / "summary.json").write_text(json.dumps(summary))
    page_of(old)
    page = visit(file=f"{old.name}.html")
    expect(page.locator(".steps li").first).to_contain_text("overtook")
    expect(page.locator(".steps button")).to_have_count(0)
    expect(page.locator(".command code")).to_contain_text(str(old))
