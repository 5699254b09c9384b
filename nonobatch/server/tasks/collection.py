"""The tasks that list, change and pack a run's puzzles. Those that answer at once return JSON."""

from __future__ import annotations

import io
import json
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from nonobatch.collection.verification import json_pieces
from nonobatch.collection.view import kept_collection
from nonobatch.formats.reading import pick
from nonobatch.results.parts import count_rows
from nonobatch.results.schema import RESULT_COLUMNS
from nonobatch.server.limits import CHANGE_SECONDS
from nonobatch.server.tasks.results import PIECE, Emit, Sink, check_row_count, emit_file
from nonobatch.server.tasks.uploads import Body
from nonobatch.service import change
from nonobatch.service.run import Execution
from nonobatch.service.serve import browse


def page(folder: Path, total: int | None, is_verified: bool, **options: Any) -> str:
    check_row_count(folder, kept_collection(folder).count_as_run() if folder.is_dir() else 0, total)
    return json.dumps(browse.page_of(kept_collection(folder), is_verified, **options), default=vars)


def show(folder: Path, position: int) -> str:
    row: Any = change.as_seen(kept_collection(folder), position, None)
    columns = {name: row[name] for name in RESULT_COLUMNS}
    return json.dumps(vars(browse.listed(row, {}, whole=True)) | {"row": columns}, default=vars)


def edit(folder: Path, position: int, version: int, body: Body) -> str:
    change.as_seen(collection := kept_collection(folder), position, version)
    puzzle = pick(body.entries(), None, "the body").puzzle
    assert puzzle is not None
    change.edit_puzzle(collection, position, version, puzzle, _execution())
    return show(folder, position)


def accept(folder: Path, position: int, version: int) -> str:
    change.accept_fix(kept_collection(folder), position, version, _execution())
    return show(folder, position)


def undo(folder: Path, position: int, version: int) -> str:
    change.undo(folder, position, version=version)
    return show(folder, position)


def accept_all(folder: Path, start: int) -> str:
    return json.dumps(asdict(change.accept_some(kept_collection(folder), start, _execution())))


def undo_all(folder: Path) -> str:
    return json.dumps({"undone": change.undo(folder)})


def verification(folder: Path, total: int | None, skipped: list[str], emit: Emit) -> None:
    check_row_count(folder, count_rows(folder), total)
    found = replace(browse.verification_of_upload(folder), skipped=tuple(skipped))
    emit({})
    with io.BufferedWriter(Sink(emit), PIECE) as sink:
        sink.writelines(piece.encode() for piece in json_pieces(found))


def mended(folder: Path, total: int | None, emit: Emit) -> None:
    from nonobatch.rendering.repaired import write_zip

    check_row_count(folder, count_rows(folder), total)
    collection = kept_collection(folder)
    emit({})
    with io.BufferedWriter(Sink(emit), PIECE) as sink:
        write_zip(collection, sink)


def book(folder: Path, total: int | None, options: dict[str, Any], emit: Emit) -> None:
    from nonobatch.service.book import book

    check_row_count(folder, count_rows(folder), total)
    made = book(folder, **options)
    counts = {"pages": made.pages, "puzzles": len(made.puzzles), "left_out": len(made.left_out)}
    emit_file(made.data, {"Nonobatch-Book": json.dumps(counts)}, emit)


def _execution() -> Execution:
    """A changed puzzle that takes longer is kept as `timeout`, and a retry can carry on with it."""
    return Execution(jobs=1, deadline=time.time() + CHANGE_SECONDS)
