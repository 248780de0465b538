"""Real Chromium, for pages that open from a file. Each module has a fixture `pages`, the folder that holds its own.

So that load cannot change an outcome, each address gets a fresh page, and every assertion on it waits.
"""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import PATIENCE, need


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        # No name resolves, so the browser's own housekeeping reaches nothing either.
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-gpu"]
        browser = playwright.chromium.launch(executable_path=need("chromium"), args=arguments, timeout=PATIENCE * 1000)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, pages):
    """Opens an address. The test fails if a page throws, breaks its content policy, or asks for anything."""
    context = browser.new_context(
        viewport={"width": 1440, "height": 1000}, color_scheme="light", locale="en-US", timezone_id="UTC"
    )
    context.set_default_timeout(PATIENCE * 1000)
    troubles = []

    def visit(hash="", file="runs.html", phone=False):
        page = context.new_page()
        url = (pages / file).as_uri()
        if phone:
            page.set_viewport_size({"width": 390, "height": 700})
        page.on("pageerror", troubles.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and troubles.append(message))
        page.on("request", lambda request: request.url.startswith((url, "data:")) or troubles.append(request))
        page.goto(f"{url}#{hash}")
        return page

    yield visit
    context.close()
    assert troubles == []
