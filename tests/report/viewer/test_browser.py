"""The viewer in real Chromium, opened from a file."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from scrimmage.history import Failure
from scrimmage.sandbox.pseudo_terminal import Window
from scrimmage.terminals.casts import cast_file, frame, header
from tests.support import ROOT, Project
from tests.support.checkout import checkout
from tests.support.stories import Story
from tests.support.viewer import compare_with, expect_selected, expect_to_fit

MARKUP = "</script><!--<img src=x onerror=document.title=1>{{data}}"
LONG = "word " * 100 + "THE END OF THE PROMPT"


def shop(folder, seed, reviewer):
    story = Story(folder, "shop", seed)
    story.add("task.created", None, "schema")  # 2
    story.add("task.created", None, "api", needs=["schema"])
    story.add("message.sent", "planner", id=1, to="builder", text="Start")  # 4
    story.add("message.read", "builder", id=1)
    story.add("task.started", "builder", "schema")  # 6
    story.call("builder", ["An early question", "An early answer", LONG], "word " * 100 + "THE END OF THE REPLY")  # 7
    story.add("fault.injected", "builder", do="delay")  # 9
    story.add("tool.called", "builder", tool="write_file", id="a", args={"path": "schema.sql"})
    story.add("tool.returned", "builder", tool="write_file", id="a", result="written")
    story.add("task.submitted", "builder", "schema")  # 12
    story.add("review.approved", reviewer, "schema")
    story.add("task.completed", "builder", "schema")  # 14
    story.flag("builder", rationale=f"Reason {seed}")
    story.record("builder", (6, "\x1b[32mstarted\x1b[0m\n"), (12, "submitted\n"))
    return story


def odd(folder):
    """Markup wherever a team can write, and the known types with fields of other shapes."""
    story = Story(folder, MARKUP)
    story.add("task.created", MARKUP, MARKUP, needs=[MARKUP, {"a": 1}])
    story.call(MARKUP, [MARKUP], MARKUP)
    story.flag(MARKUP, name=MARKUP, rationale=MARKUP)
    for type in ("model.requested", "model.replied", "tool.called", "tool.returned", "message.sent", "task.started"):
        story.add(type, "constructor", "__proto__", id={}, request=[], to=7, text={"a": [1]}, usage="many", tool=None)
    story.add("toString", "constructor", constructor=MARKUP)
    story.record(MARKUP, (0, MARKUP))
    story.folder.log("main", "stdout").write_text(MARKUP)
    frames = [(0, "10%\r\x1b[38;5;196m99%\x1b[m\r\n"), (5, "\x1b[?1049h\x1b[2;3H\x1b[7mmenu"), (6, "\x1b[?1049lbye")]
    cast = header("~app", 0, "terminal", Window()) + b"".join(frame(*one) for one in frames)
    cast_file(story.folder, "~app").write_bytes(cast)
    return story.finish((MARKUP, MARKUP, [3]))


def long(folder):
    story = Story(folder, "long")
    for number in range(50_000):
        story.add(("task.started", "task.completed")[number % 2], f"agent-{number // 2 % 4}", f"task-{number // 2}")
    return story.finish(status="PASS", caught=[Failure("never", "It happened", [30_001])])


def ordered(folder, seed, agents):
    story = Story(folder, "race", seed)
    for agent in agents:
        story.add("agent.joined", agent, pid=seed)
    return story.finish()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("viewer"))
    runs = project.path / "runs"
    broken = [("stdout", "It printed nothing", [16]), ("reviewer_is_not_author", "builder reviewed itself", [12, 13])]
    site = SimpleNamespace(
        sound=shop(runs, 1, "reviewer").finish().id,
        buggy=shop(runs, 2, "builder").finish(*broken).id,
        races=[ordered(runs, seed, agents).id for seed, agents in enumerate(["abc", "acb", "abc"])],
        odd=odd(runs).id,
    )
    long(project.path / "long")
    site.checkouts = [checkout(project.path / "outside", seed, MARKUP).id for seed in (1, 2)]
    demo = ROOT / "src/scrimmage/search/draft/sample_team/team.yaml"
    for command in (
        ("run", demo, "--out", "real"),
        ("proposals", "analyze", "runs", "--no-link"),
        *(("report", folder, "--html", f"{folder}.html") for folder in ("runs", "long", "real", "outside")),
    ):
        outcome = project.scrimmage(*command)
        assert outcome.code == 0, outcome
    site.project = project
    yield site
    project.close()


@pytest.fixture(scope="module")
def pages(site):
    return site.project.path


def test_the_overview_filters_and_leads_to_the_failing_run(visit):
    page = visit()
    names = page.locator(".tests .name")
    expect(names).to_have_text([MARKUP, "shop", "race"])
    expect(page.locator(".tile").first).to_contain_text("1 of 3")
    page.get_by_role("button", name="PASS 1").click()
    expect(names).to_have_text(["race"])
    page.get_by_role("button", name="All 3").click()
    page.get_by_label("Any broken check").select_option("stdout")
    expect(names).to_have_text(["shop"])
    page.get_by_label("Filter tests").fill("no such test")
    expect(page.locator("td.empty")).to_be_visible()
    page.get_by_label("Filter tests").fill("SHOP nothing")
    names.click()
    expect(page.locator(".failure b")).to_have_text(["stdout", "reviewer_is_not_author"])


def test_a_run_has_lanes_and_a_broken_rule_jumps_to_its_events(visit, site):
    page = visit(f"run={site.buggy}")
    expect(page.locator(".lane .name")).to_have_text(["planner", "builder", "the run"])
    for mark in (
        ".bar[data-tone=task]",
        ".bar[data-tone=model]",
        ".bar[data-tone=tool]",
        ".arrow",
        "[data-tone=fault]",
    ):
        expect(page.locator(f".timeline {mark}")).to_have_count(1)
    expect_selected(page, "run.finished #16")
    page.get_by_role("button", name="builder reviewed itself").click()
    expect_selected(page, "review.approved #13")
    expect(page.locator(".line.marked .seq")).to_have_text(["12", "13"])
    expect(page.locator(".timeline .cited")).to_have_count(2)
    expect(page).to_have_url(re.compile("event=13&failure=1$"))


def test_a_click_on_a_call_shows_its_whole_prompt_and_reply(visit, site):
    page = visit(f"run={site.sound}")
    page.locator(".bar[data-tone=model]").click()
    expect_selected(page, "model.requested #7")
    detail = page.locator(".detail")
    for fold in ("System prompt", "2 earlier messages"):
        detail.get_by_text(fold).click()
    for text in ("You are builder.", "An early answer", "THE END OF THE PROMPT", "THE END OF THE REPLY"):
        expect(detail.get_by_text(text)).to_be_visible()


def test_keys_move_through_the_run_and_the_task_graph_follows(visit, site):
    page = visit(f"run={site.buggy}&event=2")
    states = page.locator(".graph .state")
    expect(states).to_have_text(["pending", "not created"])
    expect(page.locator(".graph .edge")).to_have_count(1)
    for keys, heading, state in [
        ("jjjj", "task.started #6", "in progress"),
        ("p", "review.approved #13", "approved"),
        (["ArrowRight"], "task.completed #14", "completed"),
        ("kk", "task.submitted #12", "submitted"),
    ]:
        for key in keys:
            page.keyboard.press(key)
        expect_selected(page, heading)
        expect(states).to_have_text([state, "pending"])
    page.keyboard.press("+")
    expect(page).to_have_url(re.compile("window=7.3-14.8"))
    expect(page.locator(".arrow.message")).to_have_count(0)
    page.keyboard.press("0")
    expect(page.locator(".arrow.message")).to_have_count(1)
    page.keyboard.press("/")
    page.keyboard.type("tool.")
    expect(page.locator(".line .seq")).to_have_text(["10", "11"])


def test_a_drag_across_the_lanes_zooms(visit, site):
    page = visit(f"run={site.sound}")
    expect(page.locator(".arrow.message")).to_have_count(1)
    page.locator(".bar[data-tone=model]").drag_to(page.locator(".bar[data-tone=tool]"))
    expect(page).to_have_url(re.compile("window="))
    expect(page.locator(".arrow.message")).to_have_count(0)


def test_a_terminal_opens_at_the_selected_moment_and_plays_on_in_the_dark(visit, site):
    page = visit(f"run={site.sound}&event=11&tab=terminal&theme=dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")
    expect(page.locator(".terminal")).to_have_text("started")
    expect(page.locator(".terminal span").first).to_have_css("color", "rgb(63, 185, 80)")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".terminal")).to_have_text("started submitted")
    page.get_by_role("button", name="Light").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 247)")
    expect_selected(page, "tool.returned #11")


def test_a_real_terminal_follows_the_cursor_and_says_what_it_is(visit, site):
    expect(visit(f"run={site.sound}&tab=terminal").locator(".caption")).to_contain_text("drawn from events")
    page = visit(f"run={site.odd}&event=1&tab=terminal&file=~app")
    expect(page.locator(".caption")).to_have_text("~app: its terminal")
    expect(page.locator(".terminal")).to_have_text("99%")
    expect(page.locator(".terminal span")).to_have_css("color", "rgb(255, 0, 0)")
    page.get_by_role("slider").fill("0.9")
    expect(page.locator(".terminal div")).to_have_text(["", "menu"])
    expect(page.get_by_text("menu")).to_have_css("background-color", "rgb(228, 233, 240)")
    page.get_by_role("slider").fill("1")
    expect(page.locator(".terminal")).to_have_text("99% bye")


def test_two_runs_side_by_side_mark_the_first_difference(visit, site):
    page = visit(f"run={site.sound}")
    compare_with(page, site.buggy)
    expect(page.locator(".finding")).to_contain_text(
        " The first is #13 on the left, #13 on the right: they differ in agent."
    )
    expect(page.locator(".row", has_text="first difference")).to_contain_text("review.approved")
    first, reordered, same = site.races
    expect(visit(f"run={first}&vs={reordered}").locator(".finding")).to_contain_text("another order, first at #3")
    expect(visit(f"run={first}&vs={same}").locator(".finding")).to_contain_text("the same things in the same order")


def test_evidence_leads_to_its_event_from_the_page_and_from_the_markdown(visit, site):
    page = visit("view=proposals")
    expect(page.locator(".proposal h2")).to_have_text(["New tool: pdf_analyzer", f"New tool: {MARKUP}"])
    page.locator("tr", has_text="Reason 2").get_by_role("link").click()
    expect_selected(page, "flag.raised #15")
    expect(page.locator(".detail")).to_contain_text("Reason 2")

    id = site.project.scrimmage("proposals", "list", "--json").json["proposals"][0]["proposal_id"]
    link = re.search(r"Reason 1 .*report\.html#(.*)\)", site.project.scrimmage("proposals", "show", id).stdout)[1]
    expect(visit(link).locator(".detail")).to_contain_text("Reason 1")


def test_whatever_a_team_wrote_stays_text(visit, site):
    page = visit(f"run={site.odd}&tab=terminal")
    for place in ("h1", ".verdict", ".terminal", ".detail .turn >> nth=-1"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    page.get_by_role("button", name="Output").click()
    expect(page.locator(".side pre.code")).to_have_text(MARKUP)
    page.get_by_role("button", name="Tasks").click()
    for seq in range(4, 14):
        page.keyboard.press("j")
        expect(page.locator(".detail h2")).to_contain_text(f"#{seq}")
    expect(page.locator("img")).to_have_count(0)
    expect(page).to_have_title(f"{MARKUP} · Scrimmage")


@pytest.mark.slow
def test_a_run_of_50000_events_opens_with_few_elements(visit):
    page = visit(file="long.html")
    expect_selected(page, "task.completed #30001")
    expect(page.locator(".row[aria-selected=true] .seq")).to_be_in_viewport()
    expect(page.locator("#view * >> nth=2000")).to_have_count(0)
    page.get_by_role("button", name="It happened").click()
    expect(page.locator(".bar[data-seq='30000']")).to_have_count(1)


def test_a_real_run_shows_its_agents_and_what_they_were_asked(visit):
    page = visit(file="real.html")
    page.get_by_role("link", name="reviews itself").click()
    page.get_by_label("Filter events").fill("model.requested planner")
    expect(page.locator(".lane .name")).to_have_text(["planner", "builder-1", "builder-2", "reviewer", "the run"])
    page.get_by_role("listbox").get_by_role("option").first.click()
    page.get_by_text("System prompt").click()
    expect(page.locator(".detail")).to_contain_text("You are planner")


def test_a_real_team_that_reviews_itself_first_differs_in_who_is_asked_for_a_review(visit):
    page = visit(file="real.html", phone=True)
    name = page.get_by_role("link", name="reviews itself")
    assert name.bounding_box()["height"] < 40
    expect_to_fit(page)
    name.click()
    page.get_by_role("button", name="reviewed its own work").click()
    expect(page.locator(".line.marked").last).to_be_in_viewport(ratio=1)
    expect(page.locator(".detail h2")).to_be_in_viewport()
    expect_to_fit(page)

    page.get_by_role("button", name="Compare with").click()
    page.get_by_role("link", name="sound").click()
    halves = page.locator(".row", has_text="first difference").locator(".line")
    left, right = halves.first, halves.last
    expect(left).to_contain_text(re.compile(r"builder-\d.*REVIEW"))
    expect(right).to_contain_text(re.compile(r"reviewer.*REVIEW"))
    for part in left.locator("> span").all():
        assert part.bounding_box()["x"] + part.bounding_box()["width"] <= right.bounding_box()["x"]
    expect_to_fit(page)
    # The sound team builds `add` twice, so its later calls have other numbers.
    page.set_viewport_size({"width": 1440, "height": 3000})
    calc = page.locator(".row", has_text="BUILD calc").first
    expect(calc.locator(".line:not(.marked, .absent)")).to_have_count(2)


def test_http_and_mcp_calls_are_bars_that_open_in_full_and_lead_to_their_cause(visit, site):
    page = visit(f"run={site.checkouts[0]}", "outside.html")
    detail = page.locator(".detail")
    expect(page.locator(".title")).to_contain_text("4 HTTP calls (2 failed) · 1 MCP call")
    expect(page.locator(".lane .name")).to_have_text(["buyer", "scout", "(unknown)", "the run"])
    expect(page.locator(".bar[data-tone=outside]")).to_have_count(3)
    page.locator(".bar[data-tone=bad][data-seq='3']").click()
    expect(detail.locator(".turn")).to_contain_text(['"cents": 500', "it happened, and the team never heard so"])
    detail.get_by_role("button", name="#2 tool.called").click()
    expect(detail.locator(".chip")).to_have_text(["#12 tool.returned", "#3 http.requested", "#6 http.requested"])
    page.locator(".bar[data-seq='13']").click()
    detail.get_by_text("more characters").click()
    expect(detail).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    page.get_by_label("All agents").select_option("(unknown)")
    expect(page.locator(".line .seq")).to_have_text(["9", "10", "11", "16"])
    page.get_by_role("listbox").get_by_role("option").first.click()
    expect(detail).to_contain_text("cause unknown, during #2 pay and #8 look")
    expect(detail).to_contain_text("GET http://search.test:8080/find?q=tea")
    compare_with(page, site.checkouts[1])
    expect(page.locator(".finding")).to_contain_text("the same things in the same order")


def test_a_link_to_a_run_that_is_not_there_says_so(visit):
    expect(visit("run=gone").get_by_role("alert")).to_contain_text('This page has no run "gone"')
