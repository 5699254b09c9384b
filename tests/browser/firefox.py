"""An ordinary headless Firefox, worked through Marionette, its built-in WebDriver server.

Playwright needs its own patched build: with Firefox ESR it fails on a command that only later versions have.
"""

import json
import shutil
import socket
from contextlib import contextmanager

from deploy.local_cluster import Service, wait_for

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
_PATIENCE = 120  # seconds
_PREFERENCES = {
    "marionette.port": 0,  # a free one, on the loopback address
    "network.dns.disabled": True,  # with the next, so that it reaches nothing but the test's server
    "network.proxy.type": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "ui.prefersReducedMotion": 1,
}
_NOTE_ERRORS = """for (const type of ["error", "unhandledrejection"]) {
  window.addEventListener(type, (event) => (document.body.dataset.error = event.message ?? event.reason));
}"""


@contextmanager
def firefox(profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", str(profile)]
    with Service(command, profile / "firefox.log"):
        file = profile / "MarionetteActivePort"
        port = wait_for(lambda: file.exists() and file.read_text(), "Firefox to start", 300)
        with socket.create_connection(("127.0.0.1", int(port)), 2 * _PATIENCE) as connection:
            yield Tab(connection)


class Tab:
    """Elements are named by XPath, and each call waits for its element."""

    def __init__(self, connection):
        self._connection, self._answers = connection, connection.makefile("rb")
        self._receive()  # the greeting
        self._ask("NewSession", timeouts={"implicit": 1000 * _PATIENCE})

    def goto(self, url):
        self._ask("Navigate", url=url)
        self.evaluate(_NOTE_ERRORS)

    def evaluate(self, script):
        return self._ask("ExecuteScript", script=script, args=[])

    def error(self):
        """The latest that the page has thrown since `goto`."""
        return self.evaluate("return document.body.dataset.error")

    def find(self, xpath):
        (element,) = self._ask("FindElement", using="xpath", value=xpath).values()
        return element

    def click(self, xpath):
        self._ask("ElementClick", id=self.find(xpath))

    def type(self, xpath, text):
        self._ask("ElementSendKeys", id=self.find(xpath), text=text)

    def _ask(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._connection.sendall(b"%d:%b" % (len(message), message))
        *_, error, answer = self._receive()
        assert not error, error["message"]
        return answer.get("value")

    def _receive(self):
        length = b""
        while (byte := self._answers.read(1)).isdigit():
            length += byte
        return json.loads(self._answers.read(int(length)))
