"""A served run's results folder: listing, changing and downloading its puzzles."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from nonobatch.causes import Cause, prefixed, with_parameter_names
from nonobatch.collection.numbers import UploadNumbers
from nonobatch.collection.verification import json_pieces, label, verification_of
from nonobatch.collection.view import Collection, kept_collection
from nonobatch.errors import InputError, ResultsError
from nonobatch.formats import Entry
from nonobatch.formats.reading import Reading
from nonobatch.pages import as_printed, place_of
from nonobatch.results.export_files import write_parquet
from nonobatch.results.exports import results_csv
from nonobatch.results.parts import Arrivals, count_rows
from nonobatch.results.reader import read_rows
from nonobatch.results.schema import RESULT_COLUMNS
from nonobatch.service import change
from nonobatch.service.execution import Execution
from nonobatch.service.inputs import one_puzzle
from nonobatch.service.serve import browse
from nonobatch.service.serve.storage import RunFolder
from nonobatch.service.serve.uploads import Upload

# By the clock, to verify a changed puzzle and find its fix. Past it, the puzzle is kept as `timeout`.
CHANGE_SECONDS = 120.0
_HEADER_BYTES = 1500  # for each list of messages


@dataclass(frozen=True)
class Download:
    contents: bytes | Callable[[IO[bytes]], None]  # or a function that writes them as they are made
    facts: dict[str, Any] = field(default_factory=dict)  # known before the contents are written


@dataclass(frozen=True)
class ServedFolder:
    path: Path
    total: int | None  # None unless the run had ended before this was made, and so before rows are counted
    is_cut_short: bool = False  # the run was given up while puzzles had no row

    def page(self, is_verified: bool, **options: Any) -> browse.PuzzlePage:
        self._check_rows(lambda: kept_collection(self.path).count_as_run())
        return browse.page_of(kept_collection(self.path), is_verified, **options)

    def show(self, position: int) -> dict[str, Any]:
        row: Any = change.as_seen(kept_collection(self.path), position, None)
        columns = {name: row[name] for name in RESULT_COLUMNS}
        return vars(browse.listed(row, {}, whole=True)) | {"row": columns}

    def printed(self, position: int) -> dict[str, str | None]:
        place = place_of(change.as_seen(kept_collection(self.path), position, None)["metadata"])
        own, image = RunFolder(self.path), None
        if place and own.upload.exists():
            with own.upload.open("rb") as contents:
                upload = Upload(contents, json.loads(own.listing.read_bytes()))
                for file, (_, size) in zip(upload.files(), upload.listing, strict=True):
                    if size == place["bytes"]:
                        image = image or as_printed(file.read(size), place)
        return {"image": image}

    def edit(self, position: int, version: int, read: Callable[[], Entry]) -> dict[str, Any]:
        change.as_seen(collection := kept_collection(self.path), position, version)
        puzzle = one_puzzle(read(), Reading(), None)
        change.edit_puzzle(collection, position, version, puzzle, _execution())
        return self.show(position)

    def accept(self, position: int, version: int) -> dict[str, Any]:
        change.accept_fix(kept_collection(self.path), position, version, _execution())
        return self.show(position)

    def undo(self, position: int, version: int) -> dict[str, Any]:
        change.undo(self.path, position, version=version)
        return self.show(position)

    def accept_all(self, start: int) -> change.Accepted:
        return change.accept_some(kept_collection(self.path), start, _execution())

    def undo_all(self) -> dict[str, int]:
        return {"undone": change.undo(self.path)}

    def rows(self, *, to: str, cursor: int | None, limit: int | None, current: bool) -> Download:
        arrivals, start = Arrivals(self.path), cursor or 0
        stored = self._check_rows(arrivals.count)
        if current and cursor is not None:
            raise InputError("a cursor follows the rows as they were run, so it cannot go with current")
        if start > stored:
            raise InputError(f"the cursor is {start}, but the run has stored only {stored} rows")
        end = stored if limit is None else min(stored, start + limit)
        facts: dict[str, Any] = {"complete": end == self.total and not self.is_cut_short}
        rows: Iterable[Any]
        if cursor is None:
            rows = islice(Collection(self.path).rows() if current else read_rows(self.path), limit)
        else:
            rows, facts["cursor"] = islice(arrivals.rows(start), limit), end
        if to == "parquet":
            return Download(partial(write_parquet, rows), facts)
        if to == "csv":
            return _text(results_csv(rows), facts)
        return _text((json.dumps(row) + "\n" for row in rows), facts)

    def report(self) -> Download:
        from nonobatch.rendering.report.page import make_page

        self._check_rows()
        return Download(make_page(self.path).html.encode())

    def verification(self, skipped: list[str]) -> Download:
        self._check_rows()
        found = verification_of(collection := kept_collection(self.path), UploadNumbers(collection))
        return _text(json_pieces(replace(found, skipped=tuple(skipped))), {})

    def mended(self) -> Download:
        from nonobatch.rendering.repaired import write_zip

        self._check_rows()
        return Download(partial(write_zip, kept_collection(self.path)))

    def book(self, **options: Any) -> Download:
        from nonobatch.service.book import book

        self._check_rows()
        made = book(self.path, **options)
        counts = {"pages": made.pages, "puzzles": len(made.puzzles), "left_out": len(made.left_out)}
        # Flaws are listed elsewhere, so the other omissions come first.
        omitted = sorted(made.left_out, key=lambda each: each.reason in ("invalid", "flawed"))
        notes = {
            "warnings": _for_header(made.warnings),
            "omissions": _for_header(
                prefixed(f"{label(each.source[-60:], each.name[:60], None)}: ", each.message)
                for each in omitted
            ),
        }
        return Download(made.data, {"book": counts | notes})

    def _check_rows(self, count: Callable[[], int] | None = None) -> int:
        """How many rows it has. Refuses a folder that was moved or has lost rows, and so perhaps flaws."""
        if not self.path.is_dir():
            raise ResultsError(Cause("gone", "this run's folder has been moved or deleted"))
        stored = count() if count else count_rows(self.path)
        if self.total not in (None, stored):
            lost = "this run ended with {total} rows, but its folder now has {stored}"
            raise ResultsError(Cause("gone", lost, total=f"{self.total:,}", stored=f"{stored:,}"))
        return stored


def _for_header(messages: Iterable[str]) -> list[str]:
    """The first few, shortened, since a proxy allows a header only a few thousand bytes."""
    texts, room = [], _HEADER_BYTES
    for message in messages:
        text = with_parameter_names(message)[:200]
        if (room := room - len(json.dumps(text))) < 0:
            break
        texts.append(text)
    return texts


def _execution() -> Execution:
    return Execution(jobs=1, deadline=time.time() + CHANGE_SECONDS)


def _text(pieces: Iterable[str], facts: dict[str, Any]) -> Download:
    return Download(lambda file: file.writelines(piece.encode() for piece in pieces), facts)
