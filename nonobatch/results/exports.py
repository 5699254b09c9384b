"""The rows of a results folder as tournament answers, or as a table for a spreadsheet."""

from collections.abc import Callable, Iterable, Iterator

from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import table, tournament
from nonobatch.formats.found import excerpt
from nonobatch.formats.writing import CSV_MARK, csv_line
from nonobatch.puzzle import BLANK
from nonobatch.results.rows import entry_of
from nonobatch.results.schema import RESULT_COLUMNS, Row

_IN_THE_CLUES = ("row_colors", "column_colors")
_TEXTS = ("title", "author", "copyright", "metadata")


def answers(rows: Iterable[Row], on_unsolved: Callable[[Row], None]) -> Iterator[str]:
    """`$n` and a grid for each position. An unsolved puzzle's is blank, so the rest keep their places."""
    width = height = tournament.USUAL_SIDE
    for position, row in enumerate(rows):
        if row["position"] != position:
            raise InputError(
                f"puzzle {position + 1} has no result yet; finish the run, then write its answers"
            )
        if (row["colors"] or 1) > 1:
            raise PuzzleError(
                f"puzzle {excerpt(row['name'])} is in colour, which tournament answers cannot hold"
            )
        width, height = row["width"] or width, row["height"] or height
        if row["solution"] is None:
            on_unsolved(row)
        yield tournament.dumps_answer(row["solution"] or (BLANK * width,) * height, position + 1)


def results_csv(rows: Iterable[Row]) -> Iterator[str]:
    header, cells = results_table(rows)
    yield CSV_MARK + csv_line(header)
    for row in cells:
        yield csv_line([table.as_text(cell) if isinstance(cell, str) else cell for cell in row])


def results_table(rows: Iterable[Row]) -> tuple[list[str], Iterator[list[object]]]:
    """A header and rows. The puzzle is spelt as in a table of puzzles, so the file can be read as one."""
    header = [name for name in RESULT_COLUMNS if name not in _IN_THE_CLUES]

    def cells(row: Row) -> list[object]:
        puzzle = entry_of(row).puzzle
        spelt = dict(zip(table.COLUMNS, table.cells_of(puzzle), strict=True)) if puzzle else {}
        return [
            spelt[name] if name in spelt and name not in _TEXTS else _cell(row.get(name)) for name in header
        ]

    return header, map(cells, rows)


def _cell(value: object) -> object:
    return "|".join(map(str, value)) if isinstance(value, list | tuple) else value
