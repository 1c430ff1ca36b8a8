"""A real browser, for the tests of report.html."""

import shutil

import pytest

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if that raises an error, shows a dialog or asks the network for anything."""
    events, contexts = [], []

    def opened(address, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        for kind in ("pageerror", "dialog"):
            page.on(kind, events.append)
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request))
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert events == []
