"""The rows of the page's table, and for each the clues and solution that it opens."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from nonobatch.collection.rows import CurrentRow
from nonobatch.rendering.report.pictures import packed, sheet_of, thumbnail
from nonobatch.rendering.report.survey import Survey
from nonobatch.rendering.report.words import duration, missed_grade, sentence, shown, size_of
from nonobatch.results import flaws
from nonobatch.verdict import Verdict

MOST_ROWS = 2000
MOST_FLAWED_ROWS = 1500
MOST_SHEET_BYTES = 8_000_000

_COLUMNS = """position, name, source, author, width, height, colors, verdict, grade, difficulty, work, method,
    cpu_seconds, duplicate_of, solution, goal, givens, palette, background, row_clues, column_clues,
    row_colors, column_colors, message, warning, exhausted, solution_count, analysis_complete, require,
    missed_grade, repeat, second_solution, ambiguity_map"""


class Listing(NamedTuple):
    puzzles: list[dict[str, Any]]
    sheets: dict[int, str]  # by position, packed


def list_puzzles(survey: Survey, replayed: Sequence[int]) -> Listing:
    """Every puzzle; of a large run, those with a replay, a flaw or a warning, and then the slowest."""
    flagged = survey.of_each_verdict(MOST_FLAWED_ROWS, survey.flawed)
    flagged += survey.first(MOST_FLAWED_ROWS - len(flagged), survey.only_warned)
    slowest = survey.first(MOST_ROWS, "true", "cpu_seconds DESC")
    puzzles, sheets, room = [], {}, MOST_SHEET_BYTES
    positions = list(dict.fromkeys([*replayed, *flagged, *slowest]))[:MOST_ROWS]
    for row in survey.rows(positions, f"{_COLUMNS}, {survey.flawed} AS flawed"):
        marks = {"hasReplay": row["position"] in replayed, "repeat": row["repeat"] is not None}
        puzzles.append(_entry(row) | marks)
        sheets[row["position"]] = sheet = packed(_sheet(row))
        if (room := room - len(sheet)) < 0:
            break
    return Listing(sorted(puzzles, key=lambda puzzle: puzzle["position"]), sheets)


def _entry(row: CurrentRow) -> dict[str, Any]:
    return {
        "position": row["position"],
        "name": shown(row["name"]),
        "source": shown(row["source"]),
        "author": shown(row["author"]) or None,
        "size": size_of(row),
        "cells": row["width"] and row["height"] and row["width"] * row["height"],
        "verdict": row["verdict"],
        "flawed": row["flawed"],
        "missed": missed_grade(row),
        "duplicate": row["duplicate_of"] is not None,
        "grade": row["grade"],
        "difficulty": row["difficulty"],
        "work": row["work"],
        "method": row["method"],
        "seconds": row["cpu_seconds"],
        "time": duration(row["cpu_seconds"] or 0),
        "thumbnail": thumbnail(row),
    }


def _sheet(row: CurrentRow) -> dict[str, Any]:
    cause = sentence(shown(flaws.cause(row, row["require"]))).rstrip(".")
    cause += ". " * bool(cause)
    if row["row_clues"] is None:
        return {"caption": cause}
    if row["solution"]:
        what = "its only solution" if row["verdict"] == Verdict.UNIQUE else "one solution"
    else:
        what = "the picture that the author meant" if row["goal"] else "no solution"
    ambiguous = flaws.ambiguous_cells(row)
    caption = f"{cause}The clues are shown with {what}." + " Ambiguous cells are outlined." * bool(ambiguous)
    return sheet_of(row) | {
        "grid": row["solution"] or row["goal"],
        "ambiguous": ambiguous,
        "caption": caption,
    }
