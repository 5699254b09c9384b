"""Write puzzles, whole or not at all, in a format that can hold them."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, count, islice
from typing import NamedTuple

from nonobatch import output
from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import non_writer, sized, table, tournament, webpbn_writer
from nonobatch.formats.found import excerpt
from nonobatch.formats.json_form import to_json
from nonobatch.puzzle import Puzzle


class Writer(NamedTuple):
    extension: str
    dumps: Callable[[Puzzle], str]
    holds_many: bool = False
    holds_colors: bool = False
    holds_givens: bool = False
    holds_metadata: bool = False
    opening: str = ""
    between: str = ""
    closing: str = ""


def csv_line(cells: Iterable[object]) -> str:
    """Text is always quoted, so that a spreadsheet that divides cells at `;` cannot start a formula in it."""
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerow(cells)
    return line.getvalue()


def _json(puzzle: Puzzle) -> str:
    return json.dumps(to_json(puzzle), ensure_ascii=False, separators=(",", ":"))


def _csv(puzzle: Puzzle) -> str:
    return csv_line(table.cells_of(puzzle))


CSV_MARK = "\ufeff"  # without it, Excel does not read UTF-8
_pack_writer = partial(Writer, holds_many=True, holds_colors=True, holds_metadata=True)
WRITERS = {
    "non": Writer("non", non_writer.dumps, holds_colors=True, holds_metadata=True),
    "nonpack": _pack_writer("nonpack", non_writer.dumps, between="====\n"),
    "xml": _pack_writer(
        "xml", webpbn_writer.dumps, opening=webpbn_writer.OPENING, closing=webpbn_writer.CLOSING
    ),
    "json": _pack_writer("json", _json, holds_givens=True, opening="[\n", between=",\n", closing="\n]\n"),
    "jsonl": _pack_writer("jsonl", _json, holds_givens=True, between="\n", closing="\n"),
    "csv": _pack_writer("csv", _csv, holds_givens=True, opening=CSV_MARK + csv_line(table.COLUMNS)),
    "nin": Writer("nin", sized.dumps_nin),
    "tournament": Writer("txt", tournament.dumps, holds_many=True),
    "riscos": Writer("riscos", sized.dumps_riscos),
    "riscos-picture": Writer("riscos", sized.dumps_riscos_picture),
}

_EXTENSIONS = {writer.extension: name for name, writer in reversed(WRITERS.items())}
_EXTENSIONS |= {"pbn": "xml", "nonopack": "nonpack", "ndjson": "jsonl"}
_NAMELESS_FORMAT = "nonpack"  # where there is no extension to go by
_NOT_IN_A_NAME = re.compile(r"[\W_]+")


def output_format(path: str, format: str | None) -> str:
    """The format asked for, or else the one that the extension stands for."""
    if format is None:
        extension = os.path.splitext(path.lower().removesuffix(".gz"))[1][1:]
        if extension not in _EXTENSIONS:
            raise InputError(
                f"cannot tell a format from the name {path}: use .non, .nonpack, .xml, .json or the like"
            )
        return _EXTENSIONS[extension]
    if format.lower() not in WRITERS:
        raise InputError(f"{format!r} is not an output format; choose from {', '.join(WRITERS)}")
    return format.lower()


def format_without_metadata(path: str, format: str | None) -> str | None:
    """The format in which `save` has written this path, if it has no place for metadata."""
    if format is None and (output.is_folder(path) or not os.path.splitext(path)[1]):
        return None
    format = output_format(path, format)
    return None if WRITERS[format].holds_metadata else format


def write_puzzles(
    puzzles: Iterable[Puzzle], path: str | os.PathLike[str], *, format: str | None = None
) -> None:
    """Write the puzzles to one file, which appears only once all are written; `-` is standard output.

    Raises `PuzzleError` if the format would lose a puzzle's colours or given cells.
    """
    path = os.fspath(path)
    output.write_file(path, _pieces(puzzles, output_format(path, format)))


def to_bytes(puzzles: Iterable[Puzzle], format: str | None) -> bytes:
    return b"".join(map(output.encoded, _pieces(puzzles, output_format("", format or _NAMELESS_FORMAT))))


def save(named: Iterable[tuple[str, Puzzle]], path: str, format: str | None, overwrite: bool) -> int:
    """Write to one file, or a file a puzzle if `path` is a folder or can only be meant as one. Count them."""
    taken = count()
    named = (each for each, _ in zip(named, taken, strict=False))
    if path == output.STDOUT:
        format = format or _NAMELESS_FORMAT
    elif output.is_folder(path) or _is_a_bare_name(path, format):
        _write_each(named, path, output_format(path, format or "non"), overwrite)
        return next(taken)
    if not overwrite:
        output.refuse_to_replace(path)
    write_puzzles((puzzle for _, puzzle in named), path, format=format)
    return next(taken)


def _is_a_bare_name(path: str, format: str | None) -> bool:
    if os.path.splitext(path)[1] or os.path.exists(path):
        return False
    return not WRITERS[output_format(path, format or "non")].holds_many


def _write_each(named: Iterable[tuple[str, Puzzle]], folder: str, format: str, overwrite: bool) -> None:
    files = (
        (file_name(number, name, WRITERS[format].extension), "".join(_pieces([puzzle], format, number)))
        for number, (name, puzzle) in enumerate(named, 1)
    )
    output.write_folder(folder, files, overwrite)


def file_name(number: int, name: str, extension: str) -> str:
    """A puzzle's number leads its file's name, which keeps the order and tells equal titles apart."""
    return f"{number:06}-{_slug(name)}".rstrip("-") + f".{extension}"


def _slug(name: str) -> str:
    return _NOT_IN_A_NAME.sub("-", name.lower()).strip("-")[:50]


def _pieces(puzzles: Iterable[Puzzle], format: str, first: int = 1) -> Iterator[str]:
    writer, puzzles = WRITERS[format], iter(puzzles)
    start = list(islice(puzzles, 2))
    if not start:
        raise InputError("there are no puzzles to write")
    if len(start) > 1 and not writer.holds_many:
        raise InputError(
            f"a {format} file holds one puzzle and there are several: write a .nonpack or a folder"
        )
    if len(start) == 1 and format == "json":
        writer = WRITERS["jsonl"]
    for number, puzzle in enumerate(chain(start, puzzles), first):
        try:
            _check_fits(puzzle, writer)
            text = f"${number}\n" * (format == "tournament") + writer.dumps(puzzle)
        except PuzzleError as error:
            name = excerpt(puzzle.title) if puzzle.title else number
            raise PuzzleError(f"puzzle {name} cannot be written as {format}: {error}") from None
        yield (writer.between if number > first else writer.opening) + text
    yield writer.closing


def _check_fits(puzzle: Puzzle, writer: Writer) -> None:
    if puzzle.givens is not None and not writer.holds_givens:
        raise PuzzleError("its given cells would be lost; json holds them")
    if puzzle.colors > 1 and not writer.holds_colors:
        raise PuzzleError("its colours would be lost; non, xml and json hold them")
