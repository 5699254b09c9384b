"""The fixes that a repair has found so far. They wait in its output folder, in case it is interrupted."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from nonobatch.collection.findings import FixLine, fix_line
from nonobatch.collection.rows import CurrentRow
from nonobatch.results.rows import puzzle_of
from nonobatch.results.storage import writing
from nonobatch.version import VERSION


class FoundFixes:
    def __init__(self, folder: Path, options: object) -> None:
        self._log, self._options = folder / ".nonobatch.fixes", options

    def add(self, rows: list[CurrentRow]) -> None:
        with writing(self._log.parent):
            self._log.parent.mkdir(parents=True, exist_ok=True)
            with self._log.open("a", encoding="ascii") as log:
                log.writelines(f"\n{json.dumps([self._key(row), fix_line(row)])}" for row in rows)

    def of(self, rows: Iterable[CurrentRow]) -> Iterator[FixLine]:
        """The puzzles may have moved in the input since."""
        found: dict[str, FixLine] = {}
        with suppress(OSError):
            for text in self._log.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a kill cut it short
                    found.update([json.loads(text)])
        for row in rows if found else ():
            if line := found.get(self._key(row)):
                yield line | {"position": row["position"], "version": row["version"]}

    def discard(self) -> None:
        self._log.unlink(missing_ok=True)

    def _key(self, row: CurrentRow) -> str:
        """All that a fix depends on, so that none is reused for a puzzle that has been edited."""
        facts = puzzle_of(row), row["color_names"], row["require"], self._options, VERSION
        return hashlib.sha256(ascii(facts).encode()).hexdigest()
