"""A card for each flawed puzzle: what is wrong, where, and the fix. And the lesser warnings."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nonobatch.puzzle import UNKNOWN
from nonobatch.render.report.pictures import Cells, Easel, Picture, codes, thumbnail
from nonobatch.render.report.survey import FLAWED, WARNED, Survey
from nonobatch.render.report.words import amount, sentence, shown, size_of
from nonobatch.results.schema import Row

MOST_CARDS = 200
MOST_CARD_BYTES = 6_000_000
MOST_NOTICES = 100

_NOTICE_COLUMNS = (
    "position, name, source, warning, duplicate_of, cross_check, solution, goal, palette, background"
)


class Card(NamedTuple):
    position: int
    name: str
    source: str
    size: str
    verdict: str
    cause: str
    fix: str
    fix_note: str
    warnings: list[str]
    pictures: list[Picture]


class Notice(NamedTuple):
    """The warnings about a puzzle that has no flaw."""

    name: str
    source: str
    thumbnail: str | None
    warnings: list[str]


def make_cards(survey: Survey) -> list[Card]:
    positions = survey.of_each_verdict(MOST_CARDS, FLAWED)
    originals = _originals(survey, positions)
    cards, room = [], MOST_CARD_BYTES
    for row in survey.rows(positions):
        cards.append(card := _card(row, originals))
        if (room := room - sum(len(picture.markup) for picture in card.pictures)) < 0:
            break
    return sorted(cards, key=lambda card: card.position)


def make_notices(survey: Survey) -> list[Notice]:
    positions = survey.first(MOST_NOTICES, f"{WARNED} AND NOT {FLAWED}")
    originals = _originals(survey, positions)
    return [
        Notice(shown(row["name"]), shown(row["source"]), thumbnail(row), list(_warnings(row, originals)))
        for row in survey.rows(positions, _NOTICE_COLUMNS)
    ]


def _originals(survey: Survey, positions: list[int]) -> dict[int, str]:
    """The names of the puzzles that these duplicate."""
    wanted = {row["duplicate_of"] for row in survey.rows(positions, "duplicate_of")} - {None}
    rows = survey.rows(sorted(wanted), "position, name, source")
    return {row["position"]: f"{shown(row['name'])} ({shown(row['source'])})" for row in rows}


def _warnings(row: Row, originals: dict[int, str]) -> Iterator[str]:
    if row["warning"]:
        yield _about(row, row["warning"])
    if (original := row["duplicate_of"]) is not None:
        yield f"Duplicate of {originals.get(original, f'the puzzle at position {original}')}"
    if row["cross_check"] in ("timeout", "error"):
        yield "The cross-check did not finish, so one engine alone stands behind the verdict"


def _about(row: Row, message: str) -> str:
    """The message without the file's name, which is shown beside it."""
    for separator in (": ", ", "):
        if message.startswith(prefix := row["source"] + separator):
            return sentence(shown(message.removeprefix(prefix)))
    return shown(message) if message.startswith(row["source"]) else sentence(shown(message))


def _card(row: Row, originals: dict[int, str]) -> Card:
    fix = json.loads(row["fix_json"] or "null")
    if row["second_solution"]:
        cause, pictures = _ambiguity(row, fix)
    else:
        cause = _about(row, (row["message"] or "").removesuffix(row["warning"] or "").rstrip("; "))
        pictures = _without_rival(row, fix) if row["row_clues"] is not None else []
    return Card(
        position=row["position"],
        name=shown(row["name"]),
        source=shown(row["source"]),
        size=size_of(row),
        verdict=row["verdict"],
        cause=cause,
        fix=sentence(shown(row["fix"])).replace("->", "\N{RIGHTWARDS ARROW}"),
        fix_note=_assurance(fix) if fix else "",
        warnings=list(_warnings(row, originals)),
        pictures=pictures,
    )


def _ambiguity(row: Row, fix: dict[str, Any] | None) -> tuple[str, list[Picture]]:
    first, second = row["solution"], row["second_solution"]
    doubtful = differing = codes(first) != codes(second)
    is_all = row["exhausted"] and row["solution_count"] == 2
    if row["ambiguity_map"]:
        doubtful = differing | (codes(row["ambiguity_map"]) == ord(UNKNOWN))
        is_all = is_all or not row["ambiguity_partial"]
    cause = (
        f"{'Exactly' if row['exhausted'] else 'At least'} {row['solution_count']:,} solutions. "
        f"{'' if is_all else 'At least '}{amount(int(doubtful.sum()), 'cell')} are ambiguous."
    )
    easel = Easel(row, differing)
    pictures = [
        *easel.sheet("Ambiguous cells", row["ambiguity_map"] or first, doubtful),
        easel.detail("One solution", first, differing),
        easel.detail("Another solution", second, differing),
    ]
    if fix:
        touched = _touched(row, fix)
        caption = "Cells to give away" if fix["kind"] == "givens" else "After the fix"
        pictures.append(Easel(row, touched).detail(caption, fix["solution"], touched))
    return cause, pictures


def _without_rival(row: Row, fix: dict[str, Any] | None) -> list[Picture]:
    """The pictures of a puzzle with no solution, or with at most one so far."""
    touched = _touched(row, fix)
    easel = Easel(row, touched)
    if fix:
        return [
            *easel.sheet("The clues, with what to rewrite marked", None, touched),
            easel.detail("After the fix", fix["solution"], touched),
        ]
    return easel.sheet(
        "The solution found so far" if row["solution"] else "The clues", row["solution"], touched
    )


def _touched(row: Row, fix: dict[str, Any] | None) -> Cells:
    """The cells that the fix gives or changes, or else its lines."""
    cells = np.zeros((row["height"], row["width"]), np.bool_)
    if fix:
        for cell in fix["cells"]:
            cells[cell["row"] - 1, cell["column"] - 1] = True
        for line in () if fix["cells"] else fix["lines"]:
            (cells if line["axis"] == "row" else cells.T)[line["number"] - 1] = True
    return cells


def _assurance(fix: dict[str, Any]) -> str:
    outcome = {
        True: "The puzzle is then proven unique.",
        False: "The puzzle then has more than one solution.",
        None: "The puzzle is then solvable, but not proven unique.",
    }[fix["unique"]]
    return outcome + (" No fix of this kind is smaller." if fix["proven_smallest"] else "")
