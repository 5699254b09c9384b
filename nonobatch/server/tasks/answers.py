"""Turning what the service layer returns into a body, in the child, so that the server only relays bytes."""

from __future__ import annotations

import io
import json
from collections.abc import Callable
from typing import Any

from nonobatch.service.serve.folder import Download

PIECE = 1 << 16  # bytes

_HEADERS = {"complete": "Nonobatch-Complete", "cursor": "Nonobatch-Cursor", "book": "Nonobatch-Book"}


def as_json(job: Callable[[], object]) -> str:
    return json.dumps(job(), default=vars)


def in_pieces(job: Callable[[], Download], emit: Callable[[Any], None]) -> None:
    """Emit the response's headers, and then its body."""
    made = job()
    headers = {_HEADERS[name]: json.dumps(value) for name, value in made.facts.items()}
    with io.BufferedWriter(_Sink(emit), PIECE) as sink:
        if isinstance(made.contents, bytes):
            emit(headers | {"Content-Length": str(len(made.contents))})
            sink.write(made.contents)
        else:
            emit(headers)
            made.contents(sink)


class _Sink(io.RawIOBase):
    def __init__(self, emit: Callable[[bytes], None]) -> None:
        self._emit = emit

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._emit(piece := bytes(data[:PIECE]))
        return len(piece)
