"""Starting headless Chromium, for tests and benchmarks."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# The first line saves processes that Chromium starts ahead of need, which double the cost of opening a tab.
# This list replaces Playwright's own, so the rest repeats what that turns off, such as calls home.
_FEATURES_OFF = (
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    *("AimEnabled", "HttpsUpgrades", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PreconnectToSearch", "PaintHolding", "AvoidUnnecessaryBeforeUnloadCheckSync"),
)
QUIET_FLAGS = [
    f"--disable-features={','.join(_FEATURES_OFF)}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_FEWER_PROCESSES = ["--in-process-gpu", "--enable-features=NetworkServiceInProcess2"]
LAPTOP = {"viewport": {"width": 1366, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
DEVICES = {"laptop": LAPTOP, "phone": PHONE}
SIDEWAYS = {"width": 700, "height": 340}  # the phone's viewport when it is turned


@contextmanager
def chromium(*, is_light=False):
    """The headless shell is the same engine without the browser's windows, and costs a test a third less."""
    shell = is_light and shutil.which("chromium-headless-shell")
    executable = os.environ.get("NONOBATCH_CHROMIUM") or shell or shutil.which("chromium")
    assert executable, "no browser: put chromium on PATH, or its path in NONOBATCH_CHROMIUM"
    flags = QUIET_FLAGS + _FEWER_PROCESSES * (executable == shell)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=flags, timeout=300_000)
