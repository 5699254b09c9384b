import os
import shutil
from itertools import count

import pytest
from playwright.sync_api import sync_playwright

from nonobatch.rendering.report.page import make_page
from tests.conftest import ROOT

VISITS = count()
QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def magazine(cli, tmp_path_factory):
    """The results of verifying the magazine, in a folder named as in the docs."""
    folder = tmp_path_factory.mktemp("report") / "night1"
    done = cli("verify", "datasets/magazine", "-o", folder, cwd=ROOT, timeout=900)
    assert done.returncode == 1, done.stderr
    return folder


@pytest.fixture(scope="session")
def magazine_report(cli, magazine):
    done = cli("report", magazine, timeout=900)
    assert done.returncode == 0, done.stderr
    return magazine / "report.html"


@pytest.fixture(scope="package")
def browser():
    executable = os.environ.get("NONOBATCH_CHROMIUM") or shutil.which("chromium")
    if not executable:
        pytest.fail("no browser: put chromium on PATH, or its path in NONOBATCH_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS, timeout=300_000)


@pytest.fixture(scope="package")
def tab(browser):
    """One for all tests, since a new one starts a process."""
    context = browser.new_context(offline=True)
    context.set_default_timeout(120_000)
    return context.new_page()


@pytest.fixture
def visit(tab):
    """Open a file offline, in place of the last. The test fails if it asks for more, or logs any error."""
    allowed, problems = ["data:"], []
    listeners = {
        "pageerror": lambda problem: problems.append(problem),
        "console": lambda problem: problems.append(problem),
        "request": lambda asked: asked.url.startswith(tuple(allowed)) or problems.append(asked),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(file):
        allowed.append(file.as_uri())
        tab.set_viewport_size({"width": 1280, "height": 720})
        tab.goto(f"{file.as_uri()}?{next(VISITS)}")  # a new address, or the page would recall its last state
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not problems


@pytest.fixture
def report_on(visit, tmp_path):
    def open_report(folder):
        file = tmp_path / "page.html"
        file.write_text(make_page(folder).html, encoding="utf-8")
        return visit(file)

    return open_report
