"""A card for each flawed puzzle: what is wrong, where, and the fix. And the lesser warnings."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nonobatch import pages
from nonobatch.collection.rows import CurrentRow, warnings_of
from nonobatch.editorial.fix import Fix
from nonobatch.editorial.wording import outcome_text
from nonobatch.puzzle import UNKNOWN, rows_of
from nonobatch.rendering.report.pictures import (
    LARGEST_WHOLE,
    Cells,
    Lines,
    Painter,
    Picture,
    codes,
    key_of,
    sheet_of,
    thumbnail,
)
from nonobatch.rendering.report.survey import Survey
from nonobatch.rendering.report.words import missed_grade, sentence, shown, size_of
from nonobatch.results import flaws
from nonobatch.results.schema import Row
from nonobatch.text import counted, printable

MOST_CARDS = 200
MOST_CARD_BYTES = 6_000_000
MOST_NOTICES = 100

_NOTICE_COLUMNS = """position, name, source, author, verdict, message, warning, duplicate_of, cross_check,
    analysis_complete, solution, goal, palette, background, repeat, fix_message, density"""


class Card(NamedTuple):
    position: int
    name: str
    source: str
    author: str
    size: str
    verdict: str
    missed: str
    cause: str
    stall: str
    fix: str
    fix_note: str
    alternatives: list[str]
    warnings: list[str]
    pictures: list[Picture]
    script: dict[str, Any]  # what `cards.js` needs


class Notice(NamedTuple):
    """The warnings about a puzzle that has no flaw."""

    name: str
    source: str
    author: str
    thumbnail: str | None
    warnings: list[str]


def make_cards(survey: Survey, file_of: Callable[[str], str | None]) -> list[Card]:
    positions = survey.of_each_verdict(MOST_CARDS, survey.flawed)
    originals = _originals(survey, positions)
    cards, room = [], MOST_CARD_BYTES
    for row in survey.rows(positions):
        cards.append(card := _card(row, _warnings(row, originals)))
        card.pictures.extend(_as_printed(row, file_of))
        room -= len(json.dumps(card.script)) + sum(len(picture.image or "") for picture in card.pictures)
        if room < 0:
            break
    return sorted(cards, key=lambda card: card.position)


def _as_printed(row: Row, file_of: Callable[[str], str | None]) -> list[Picture]:
    if not ((place := pages.place_of(row["metadata"])) and (path := file_of(row["source"]))):
        return []
    with suppress(OSError):  # the file may have gone since
        file = Path(path)
        if file.is_file() and file.stat().st_size == place["bytes"]:
            image = pages.as_printed(file.read_bytes(), place)
            return [Picture("As printed", None, image)] if image else []
    return []


def make_notices(survey: Survey) -> list[Notice]:
    positions = survey.first(MOST_NOTICES, survey.only_warned)
    originals = _originals(survey, positions)
    return [
        Notice(
            shown(row["name"]),
            shown(row["source"]),
            shown(row["author"]),
            thumbnail(row),
            _warnings(row, originals),
        )
        for row in survey.rows(positions, _NOTICE_COLUMNS)
    ]


def _originals(survey: Survey, positions: list[int]) -> dict[int, str]:
    """The names of the puzzles that these duplicate, as far as the survey covers them."""
    wanted = {row["duplicate_of"] for row in survey.rows(positions, "duplicate_of")}
    rows = survey.rows([position for position in wanted if position is not None], "position, name, source")
    return {row["position"]: f"{row['name']} ({row['source']})" for row in rows}


def _warnings(row: CurrentRow, originals: dict[int, str]) -> list[str]:
    position = row["duplicate_of"]
    original = None if position is None else originals.get(position, "another puzzle in this run")
    return [sentence(shown(warning)) for warning in warnings_of(row, original)]


def _card(row: CurrentRow, warnings: list[str]) -> Card:
    fix, cause = Fix.of(row) if row["has_fix"] else None, sentence(shown(flaws.cause(row, row["require"])))
    pictures = []
    if ambiguous := flaws.ambiguous_cells(row):
        cause += f". {sentence(flaws.count_in_words(len(ambiguous), flaws.may_have_more_cells(row)))}."
        pictures += _ambiguity(row, ambiguous)
    # Every ambiguous cell is open at the stall, so the stall shows something new only if it has more.
    open_cells = (row["stalled"] or "").count(UNKNOWN)
    stall = ""
    if row["stalled"] and open_cells > len(ambiguous):
        stall = f"The reasoning stalls with {counted(open_cells, 'cell')} open."
        pictures += _stall(row, row["stalled"])
    if not pictures and row["row_clues"] is not None:
        pictures += _clues(row, fix)
    if fix:
        pictures.append(_after(row, fix))
    return Card(
        position=row["position"],
        name=shown(row["name"]),
        source=shown(row["source"]),
        author=shown(row["author"]),
        size=size_of(row),
        verdict=row["verdict"],
        missed=missed_grade(row),
        cause=cause,
        stall=stall,
        fix=_fix_text(row["fix"]),
        fix_note=_fix_note(fix) if fix else "",
        alternatives=list(map(_fix_text, fix.differences if fix else ())),
        warnings=warnings,
        pictures=pictures,
        script=_script(row, fix, pictures),
    )


def _script(row: Row, fix: Fix | None, pictures: list[Picture]) -> dict[str, Any]:
    if row["row_clues"] is None:
        return {}
    return {
        "puzzle": sheet_of(row) if max(_shape(row)) <= LARGEST_WHOLE else key_of(row),
        "pictures": [picture.board for picture in pictures],
        "faultyLines": _rewritten(fix),
    }


def _ambiguity(row: Row, cells: list[tuple[int, int]]) -> list[Picture]:
    first, second = row["solution"], row["second_solution"]
    assert first and second
    differing = codes(first) != codes(second)
    ambiguous = np.zeros_like(differing)
    ambiguous[tuple(np.transpose(cells))] = True
    painter = Painter(row, differing)
    return [
        *painter.sheet("Ambiguous cells", row["ambiguity_map"] or first, ambiguous),
        painter.detail("One solution", first, differing),
        painter.detail("Another solution", second, differing),
    ]


def _stall(row: Row, stalled: str) -> list[Picture]:
    grid = rows_of(stalled, _shape(row)[1])
    left_open = codes(grid) == ord(UNKNOWN)
    painter, caption = Painter(row, left_open), "Where the reasoning stalls"
    pictures = painter.sheet(caption, grid, left_open, tone="stall")
    if max(_shape(row)) > LARGEST_WHOLE:
        pictures.append(painter.detail(caption, grid, left_open, tone="stall"))
    return pictures


def _clues(row: Row, fix: Fix | None) -> list[Picture]:
    """The puzzle, if neither a second solution nor a stall is known."""
    unmarked, lines = np.zeros(_shape(row), np.bool_), _rewritten(fix)
    if any(lines.values()):
        return Painter(row, unmarked).sheet("The clues, with what to rewrite marked", None, unmarked, lines)
    caption = "The solution found" if row["solution"] else "The clues"
    return Painter(row, unmarked).sheet(caption, row["solution"], unmarked)


def _after(row: Row, fix: Fix) -> Picture:
    cells: Cells = np.zeros(_shape(row), np.bool_)
    for cell in fix.cells:
        cells[cell["row"] - 1, cell["column"] - 1] = True
    focus, lines = cells.copy(), _rewritten(fix)
    focus[lines["rows"]] = focus[:, lines["columns"]] = True
    caption = "Cells to give away" if fix.kind == "givens" else "After the fix"
    return Painter(row, focus).detail(caption, tuple(fix.solution), cells, lines, tone="fix")


def _rewritten(fix: Fix | None) -> Lines:
    """The lines whose clues are at fault. Where a pixel is changed, the cell is marked instead."""
    lines = fix.lines if fix and fix.kind == "lines" else ()
    return {
        f"{axis}s": [line["number"] - 1 for line in lines if line["axis"] == axis]
        for axis in ("row", "column")
    }


def _shape(row: Row) -> tuple[int, int]:
    return row["height"] or 0, row["width"] or 0


def _fix_text(text: str | None) -> str:
    """Never shortened, since a part of a fix cannot be applied."""
    return sentence(printable(text or "")).replace("->", "\N{RIGHTWARDS ARROW}")


def _fix_note(fix: Fix) -> str:
    return outcome_text(fix.unique) + (" No fix of this kind is smaller." if fix.proven_smallest else "")
