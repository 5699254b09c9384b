from contextlib import ExitStack
from dataclasses import replace

import pytest

from tests.browser.chromium import DEVICES, chromium
from tests.browser.support import ANCHOR, PATIENCE, Editor, watch
from tests.cluster.puzzles import noise
from tests.server.conftest import cluster_server, server, shared_server  # noqa: F401


# Not for the whole session, since no other event loop can run in this thread while Playwright's does.
@pytest.fixture(scope="package")
def contexts():
    """One for each device. A new one would add a third to the cost of a short test."""
    with chromium(is_light=True) as browser:
        # A turning spinner would keep a core busy while a test waits.
        yield {name: browser.new_context(**each, reduced_motion="reduce") for name, each in DEVICES.items()}


@pytest.fixture(scope="package")
def long_run(shared_server):  # noqa: F811
    """Two pages of puzzles, for tests that change none of them."""
    if not shared_server.is_running:
        shared_server.start()
    puzzles = [*noise(60, side=4), replace(ANCHOR, author="Ann Ames")]
    shared_server.wait(run := shared_server.submit(puzzles, require="line", filename="june.nonpack"))
    return run


@pytest.fixture(params=DEVICES)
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


@pytest.fixture
def editor(server, visit):  # noqa: F811
    return Editor(visit(server, "#/editor"))


def close_tabs(context):
    for page in context.pages:
        page.goto("about:blank")  # so that it has stored its draft before the next test clears the storage
        page.close()
