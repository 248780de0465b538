"""What tests of the viewer do again and again."""

from playwright.sync_api import expect

from scrimmage.history import RunFolder
from scrimmage.report.viewer import write_page


def page_of(folder):
    """Writes NAME.html beside the folder of runs."""
    write_page(RunFolder.under(folder), folder.with_suffix(".html"))


def expect_selected(page, heading):
    expect(page.locator(".detail h2")).to_have_text(heading)


def expect_to_fit(page):
    """Nothing has to be scrolled sideways."""
    boxes = page.locator("main, .page .panel")
    assert boxes.evaluate_all("boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length") == 0


def compare_with(page, run):
    page.get_by_role("button", name="Compare with").click()
    page.locator(f"dialog a[href$='vs={run}']").click()
