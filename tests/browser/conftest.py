from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.support import LAPTOP, PATIENCE, PHONE, launch_chromium, watch
from tests.server.conftest import cluster_server, server, shared_server  # noqa: F401


# Not for the whole session, since no other event loop can run in this thread while Playwright's does.
@pytest.fixture(scope="package")
def driver():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def contexts(driver):
    """One for each device. A new one would add a third to the cost of a short test."""
    browser = launch_chromium(driver)
    return {"laptop": browser.new_context(**LAPTOP), "phone": browser.new_context(**PHONE)}


@pytest.fixture(params=["laptop", "phone"])
def device(request):
    return request.param


@pytest.fixture
def visit(contexts):
    """`visit(server, "#/editor")` gives a tab in a browser whose storage is empty. Call it once in a test.

    The test fails if any tab throws, logs an error that no pattern in `allow` matches, violates its
    Content-Security-Policy, or asks another origin for anything.
    """
    problems = []
    with ExitStack() as stack:

        def open_page(site, address="", *, device="laptop", allow=()):
            def opened(page):
                watch(page, site.url, problems, allow)

            (context := contexts[device]).set_default_timeout(PATIENCE)
            context.on("page", opened)
            stack.callback(context.remove_listener, "page", opened)
            stack.callback(close_tabs, context)
            tools = context.new_cdp_session(page := context.new_page())
            tools.send("Storage.clearDataForOrigin", {"origin": site.url, "storageTypes": "local_storage"})
            page.goto(f"{site.url}/{address}")
            return page

        yield open_page
    assert not problems


def close_tabs(context):
    for page in context.pages:
        page.goto("about:blank")  # so that it has stored its draft before the next test clears the storage
        page.close()
