from contextlib import chdir
from itertools import count

import pytest

import nonobatch
from nonobatch.rendering.report.page import make_page
from tests.browser.chromium import DEVICES, chromium
from tests.conftest import ROOT

VISITS = count()


@pytest.fixture(scope="session")
def magazine(tmp_path_factory):
    """The results of verifying the magazine, in a folder named as in the docs."""
    folder = tmp_path_factory.mktemp("report") / "night1"
    with chdir(ROOT):
        assert not nonobatch.verify("datasets/magazine", folder, jobs=1)
    return folder


@pytest.fixture(scope="session")
def magazine_report(magazine):
    nonobatch.report(magazine)
    return magazine / "report.html"


@pytest.fixture(scope="package")
def browser():
    with chromium(is_light=True) as browser:
        yield browser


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

    def open_page(file, device="laptop"):
        allowed.append(file.as_uri())
        tab.set_viewport_size(DEVICES[device]["viewport"])
        tab.goto(f"{file.as_uri()}?{next(VISITS)}")  # a new address, or the page would recall its last state
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not problems


@pytest.fixture
def report_on(visit, tmp_path):
    def open_report(folder, device="laptop"):
        file = tmp_path / "page.html"
        file.write_text(make_page(folder).html, encoding="utf-8")
        return visit(file, device)

    return open_report
