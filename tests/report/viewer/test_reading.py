"""What a reader relies on: nothing is hidden unsaid, a comparison is true, and the keyboard keeps its place."""

import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from scrimmage.wire.model import Message, Reply, ToolCall
from tests.support.stories import Story
from tests.support.viewer import expect_selected, page_of

LOG = "".join(f"test_{number} PASSED\n" for number in range(400)) + "test_last FAILED"
TASKS = [f"implement the parser for the {kind} records of the billing export" for kind in ("legacy", "current")]


def long_log(folder, seed, day, *failures):
    story = Story(folder, "tester", seed, started_at=f"2030-01-0{day}T09:30:00Z")
    for task in TASKS:
        story.add("task.created", None, task)  # 2, 3
    asked = [Message("user", "Run the tests.")]
    call = ToolCall("c1", "shell", {"command": "pytest"})
    story.ask("tester", asked, Reply(calls=[call]), system="Mind the quokka.")  # 4 to 6
    story.ask("tester", [*asked, Message("assistant", calls=[call]), Message("tool", LOG, call_id="c1")], Reply("Oh."))
    story.log.add("tool.returned", {"tool": "search", "id": "lost", "result": "x" * 2000}, source="gateway")  # 10
    story.add("user.waved", hand="left")
    story.folder.log("main", "stdout").write_text(f"THE START {'.' * 300_000} THE END")
    return story.finish(*failures)


def desk(folder, seed, order="ab", rule="Be brief.", due="2029-05-01", ending="Done.", extra=None):
    """Ids, times, ports and folders differ with the seed."""
    story = Story(folder, "desk", seed, started_at=f"2030-0{seed}-01T09:30:00Z")
    if extra:
        story.ask("clerk", [Message("user", extra)], Reply("Fine."))
    noise = f"Today is 2030-0{seed}-01, 09:3{seed}:00. See /tmp/tmpab{seed}x9k/ or 127.0.0.1:400{seed}."
    for topic in order:
        asked = [Message("user", f"{noise} File {topic}. " + "Take care. " * 30 + f"It is due {due}.")]
        call = ToolCall(f"call_{seed}{topic}x", "shell", {"command": f"file {topic}"})
        story.ask("clerk", asked, Reply(calls=[call]), system=rule)
        result = Message(
            "tool", f"duration=0.{seed}, 0.{seed}5s, job 3f2a9c1{seed}-1111-4222-8333-444455556666", call_id=call.id
        )
        story.ask("clerk", [*asked, Message("assistant", calls=[call]), result], Reply("Fine."), system=rule)
    story.ask("chief", [Message("user", "Sum up.")], Reply("All is filed. " * 30 + ending))
    return story.finish().id


def chat(folder):
    story = Story(folder, "chat")
    story.ask("butler", [Message("user", "Tidy up.")], Reply(calls=[ToolCall("c1", "wipe", {})]))
    story.log.add("user.typed", {"text": "no", "prompt": "Approve?"}, source="steps")
    story.log.add("user.cancelled", {}, source="steps")
    return story.finish(("never", "It went on\n  and here is why", []))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading")
    runs = folder / "runs"
    site = SimpleNamespace(
        folder=folder,
        fixed=long_log(runs / "a", 2, 2).id,
        broken=long_log(runs / "b", 1, 1, ("stdout", "It printed nothing", []), ("never", "It did", [7, 99])).id,
        desk=desk(runs, 1),
        chat=chat(runs).id,
        others={
            "noise": desk(runs, 2),
            "order": desk(runs, 3, order="ba"),
            "system": desk(runs, 4, rule="Be kind."),
            "date": desk(runs, 5, due="2029-06-01"),
            "reply": desk(runs, 6, ending="Lost."),
            "extra": desk(runs, 7, extra="Water the plants."),
        },
    )
    for number in range(30):
        Story(runs, f"filler {number}").finish()
    page_of(runs)
    return site


@pytest.fixture(scope="module")
def pages(site):
    return site.folder


def test_a_long_text_keeps_its_end_says_what_is_left_out_and_opens_whole(visit, site):
    page = visit(f"run={site.fixed}&event=7&tab=output")
    result = page.locator(".detail .turn").first
    expect(page.locator(".row[aria-selected=true]")).to_contain_text(re.compile("test_0 PASSED.* … .*test_last FAILED"))
    expect(result).to_contain_text(re.compile(r"test_0 PASSED.*Show [\d,]+ more characters.*test_last FAILED", re.S))
    expect(result).not_to_contain_text("test_200 ")
    result.get_by_role("button").press("Enter")
    expect(result.locator(":focus")).to_contain_text("test_200 PASSED")
    expect(page.locator(".side pre")).to_have_text(re.compile(r"THE START.*100,018 bytes are left out.*THE END", re.S))
    page.get_by_role("option", name="search").click()
    expect(page.locator(".detail")).to_contain_text("Only the start of this was stored")


def test_a_conversation_shows_both_sides(visit, site):
    page = visit(f"run={site.chat}")
    expect(page.locator(".lane .name")).to_have_text(["(user)", "butler", "the run"])
    expect(page.locator(".point text")).to_have_text(["no"])
    for words in ("call 1: calls wipe", '"no" at "Approve?"', "ctrl-c"):
        expect(page.get_by_role("listbox")).to_contain_text(words)


def test_the_overview_gives_only_the_first_line_of_a_failure(visit):
    expect(visit("view=runs&find=chat").locator(".why")).to_have_text("never It went on")


def test_the_filter_searches_all_that_an_event_holds_and_shows_where(visit, site):
    page = visit(f"run={site.fixed}")
    search = page.get_by_label("Filter events")
    for words, events in [("QUOKKA", ["4"]), ("test_300", ["7", "8"]), ("hand left", ["11"]), ("wombat", [])]:
        search.fill(words)
        expect(page.locator(".line .seq")).to_have_text(events)
    search.fill("test_300")
    expect(page.locator(".line mark")).to_have_text(["test_300"] * 2)
    search.press("Enter")
    expect_selected(page, "tool.returned #7")
    expect(page.get_by_role("listbox")).to_be_focused()


def test_only_what_leads_somewhere_is_a_link_and_what_is_missing_is_said_to_be(visit, site):
    page = visit(f"run={site.broken}&event=99")
    expect(page.get_by_role("alert")).to_have_text("This run has no event #99. Its last is #12.")
    expect(page.locator(".row[aria-selected=true]")).to_have_count(0)
    expect(page.locator(".failure button")).to_have_text([re.compile("It did"), "#7 tester tool.returned"])
    expect(page.locator(".failure").last).to_contain_text("#99 is not in the history")


def test_a_fixed_test_passes_and_back_keeps_the_theme_the_scroll_and_the_focus(visit, site):
    page = visit()
    row = page.locator("tr", has_text="tester")
    expect(row.locator(".pill")).to_have_text("PASS")
    expect(row).to_contain_text("Jan 2, 2030, 09:30:00")
    row.get_by_role("button", name="2 runs").click()
    expect(page.locator(".choice")).to_contain_text(["run 2 · Jan 2, 2030", "run 1 · Jan 1, 2030"])
    page.locator(".choice").last.click()
    page.locator(".note").get_by_role("link", name="run 2").click()
    expect(page).to_have_url(re.compile(f"run={site.fixed}"))
    page.keyboard.press("u")

    last = page.locator(".tests .name").last
    last.focus()
    scroll = page.locator("main").evaluate("main => main.scrollTop")
    assert scroll > 0
    last.press("Enter")
    expect_selected(page, re.compile("run.finished"))
    page.get_by_role("button", name="Dark").press("Enter")
    expect(page.get_by_role("button", name="Light")).to_be_focused()
    page.locator("main").focus()
    page.go_back()
    expect(last).to_be_focused()
    expect(page.locator("main")).to_have_js_property("scrollTop", scroll)
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")


def test_the_keyboard_reaches_everything_and_keeps_its_place(visit, site):
    page = visit(f"run={site.fixed}&event=5")
    page.locator(".detail .chip").first.press("Enter")
    expect_selected(page, "model.requested #4")
    expect(page.locator(".detail")).to_be_focused()

    nodes = page.locator(".graph .node")
    expect(nodes.locator(".name")).to_have_text([re.compile("….*leg.*…"), re.compile("….*cur.*…")])
    page.get_by_role("button", name="Metrics").focus()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect_selected(page, "task.created #3")
    expect(nodes.last).to_be_focused()

    page.get_by_role("button", name="Metrics").press("Enter")
    expect(page.locator(".figures").first).to_have_text(re.compile(r"Length\d+ s.*Size of the history[\d.]+ kB"))

    opener = page.get_by_role("button", name="Compare with")
    opener.focus()
    for key in ("ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".choice").first).to_be_focused()
    expect(page).not_to_have_url(re.compile("vs="))
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()


def test_a_comparison_passes_over_what_is_harmless_and_marks_the_true_first_difference(visit, site):
    page = visit()
    for other, finding in {
        "noise": "did the same things in the same order",
        "order": "The same events in another order, first at #2 on the left, #8 on the right",
        "system": "1 difference. The first is #2 on the left, #2 on the right: they differ in system prompt",
        "date": "2 differences. The first is #2 on the left, #2 on the right: they differ in messages",
        "extra": "1 difference. The first is #2 on the right: the other run has nothing like it",
        "reply": "1 difference. The first is #15 on the left, #15 on the right: they differ in reply",
    }.items():
        page.evaluate("hash => location.hash = hash", f"run={site.desk}&vs={site.others[other]}")
        expect(page.locator(".finding")).to_contain_text(finding)
        if other == "extra":  # Its reply has the words of others, and still has no partner.
            expect(page.locator(".row:has(.absent) .seq")).to_have_text(["2", "3"])
    expect(page.locator(".changes mark")).to_have_text(["Done", "Lost"])
