"""A puzzle as the columns of a row, and back."""

from collections.abc import Sequence
from typing import Any, cast

from nonobatch.formats import metadata
from nonobatch.formats.entry import Details, Entry, details_of, unreadable_entry
from nonobatch.puzzle import Grid, Puzzle, metadata_text
from nonobatch.results.schema import RESULT_COLUMNS, Row
from nonobatch.tables.packed import AnyEntry, unpacked
from nonobatch.text import encodable

_EMPTY = cast("Row", dict.fromkeys(RESULT_COLUMNS))


def row_of(position: int, entry: AnyEntry) -> Row:
    """A row with every column, of which those that describe the puzzle are filled in."""
    row, entry = _EMPTY.copy(), unpacked(entry)
    row["position"] = position
    row["source"] = encodable(entry.source)
    row["name"] = encodable(entry.name)
    details = details_of(entry)
    row["metadata"] = metadata_text(details.metadata)
    if (puzzle := entry.puzzle) is None:
        row["title"], row["author"], row["copyright"] = (
            encodable(text) or None for text in (details.title, details.author, details.copyright)
        )
    else:
        row |= {
            "puzzle_id": puzzle.id,
            "warning": encodable(entry.message) or None,
            "width": puzzle.width,
            "height": puzzle.height,
            "colors": puzzle.colors,
            "row_clues": puzzle.rows,
            "column_clues": puzzle.columns,
            "row_colors": puzzle.row_colors,
            "column_colors": puzzle.column_colors,
            "palette": puzzle.palette,
            "color_names": tuple(map(encodable, puzzle.color_names)) or None,
            "background": puzzle.background,
            "givens": puzzle.givens,
            "goal": puzzle.goal,
            "title": encodable(puzzle.title),
            "author": encodable(puzzle.author),
            "copyright": encodable(puzzle.copyright),
            "density": sum(map(sum, puzzle.rows)) / (puzzle.width * puzzle.height),
        }
    return row


def with_every_column(row: Row) -> Row:
    """A row that an older worker made lacks the newer columns."""
    return _EMPTY | row


def entry_of(row: Row, added: Sequence[str] = ()) -> Entry:
    """The entry that a row was made from. Columns that the user has `added` join its metadata."""
    cells = cast("dict[str, Any]", row)
    own, excess = metadata.gather(
        (name, cells[name]) for name in (metadata.KEY, *added) if cells.get(name) is not None
    )
    if not (row["row_clues"] and row["column_clues"] and row["palette"]):
        details = Details(row["title"] or "", row["author"] or "", row["copyright"] or "", own)
        return unreadable_entry(row["source"], row["name"], row["message"] or "", details)
    puzzle = Puzzle(
        rows=row["row_clues"],
        columns=row["column_clues"],
        row_colors=row["row_colors"],
        column_colors=row["column_colors"],
        palette=row["palette"],
        background=row["background"] or "",
        givens=row["givens"],
        goal=row["goal"],
        title=row["title"] or "",
        author=row["author"] or "",
        copyright=row["copyright"] or "",
        metadata=own,
        color_names=row.get("color_names") or (),
    )
    return Entry(row["source"], row["name"], puzzle, metadata.joined(row["warning"] or "", excess))


def puzzle_of(row: Row) -> Puzzle:
    """The puzzle of a row that is not `invalid`."""
    puzzle = entry_of(row).puzzle
    assert puzzle is not None
    return puzzle


def solutions_of(row: Row) -> tuple[Grid, ...]:
    return tuple(tuple(grid) for grid in (row["solution"], row["second_solution"]) if grid)


def without_source(message: str, source: str) -> str:
    """A reader's message without the file's name, which differs with the way that its path is given."""
    place = "standard input" if source == "-" else source
    return message.removeprefix(f"{place}: ").removeprefix(f"{place}, ")
