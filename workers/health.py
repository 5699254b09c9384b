"""Signs of life for whatever runs the worker: a file for a container's probes, and systemd's watchdog.

A worker that waits for Redis is alive but not ready. Restarting it would only lose the work it holds.
"""

import logging
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from nonobatch.atomic import atomic_write

SECONDS_BETWEEN = 2.0

log = logging.getLogger(__name__)


class Health:
    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._state = ""
        self._reported_at = 0.0
        self._has_failed = False

    def report(self, *, is_ready: bool) -> None:
        state = "ready" if is_ready else "waiting"
        if state == self._state and time.monotonic() < self._reported_at + SECONDS_BETWEEN:
            return
        self._state, self._reported_at = state, time.monotonic()
        _tell_systemd(f"READY=1\nWATCHDOG=1\nSTATUS={state}")
        if self._file is not None:
            try:
                with atomic_write(self._file) as file:
                    file.write(f"{state}\n".encode())
            except OSError as error:
                if not self._has_failed:
                    log.error("cannot write %s: %s", self._file, error.strerror)
                self._has_failed = True

    def end(self) -> None:
        _tell_systemd("STOPPING=1")
        if self._file is not None:
            with suppress(OSError):
                self._file.unlink()


def _tell_systemd(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), "\0" + address[1:] if address[0] == "@" else address)
