"""Write puzzles, whole or not at all, in a format that can hold them."""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain, count, islice, tee
from typing import NamedTuple

from nonobatch import output
from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import non_writer, sized, table, tournament, webpbn_writer
from nonobatch.formats.colors import BLACK, WHITE
from nonobatch.formats.found import excerpt
from nonobatch.formats.json_form import to_json
from nonobatch.puzzle import Puzzle
from nonobatch.text import counted

Warn = Callable[[str], None]

_DETAILS: dict[str, Callable[[Puzzle], object]] = {
    "title": lambda puzzle: puzzle.title,
    "author": lambda puzzle: puzzle.author,
    "copyright": lambda puzzle: puzzle.copyright,
    "licence": lambda puzzle: "license" in puzzle.metadata,
    "shades": lambda puzzle: (puzzle.palette, puzzle.background) != ((BLACK,), WHITE),
    "metadata": lambda puzzle: puzzle.metadata.keys() - {"license"},
}


class Writer(NamedTuple):
    extension: str
    dumps: Callable[[Puzzle], str]
    holds_many: bool = False
    holds_colors: bool = False
    holds_givens: bool = False
    holds_details: bool = False  # all of `_DETAILS`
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
_pack_writer = partial(Writer, holds_many=True, holds_colors=True, holds_details=True)
WRITERS = {
    "non": Writer("non", non_writer.dumps, holds_colors=True, holds_details=True),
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


def holds_details(path: str, format: str | None) -> bool:
    """Whether the format in which `save` would write this path has a place for titles and the like."""
    is_default = format is None and (output.is_folder(path) or not os.path.splitext(path)[1])
    return is_default or WRITERS[output_format(path, format)].holds_details


def write_puzzles(
    puzzles: Iterable[Puzzle],
    path: output.PathName | output.OutputFile,
    *,
    format: str | None = None,
    warn: Warn | None = None,
) -> None:
    """Write the puzzles to one file, which appears only once all are written; `-` is standard output.

    Raises `PuzzleError` if the format would lose a puzzle's colours or given cells. `warn` hears the rest.
    """
    file = path if isinstance(path, output.OutputFile) else output.OutputFile(path, True)
    format = output_format(file.path, format)
    file.write_text(_pieces(_noting_losses(puzzles, format, warn), format))


def to_bytes(puzzles: Iterable[Puzzle], format: str | None, warn: Warn | None = None) -> bytes:
    format = output_format("", format or _NAMELESS_FORMAT)
    return b"".join(map(output.encoded, _pieces(_noting_losses(puzzles, format, warn), format)))


def save(
    named: Iterable[tuple[str, Puzzle]],
    path: str,
    format: str | None,
    overwrite: bool,
    inputs: Collection[str] = (),
    warn: Warn | None = None,
) -> int:
    """Write to one file, or a file a puzzle if `path` is a folder or can only be meant as one. Count them."""
    taken = count()
    named = (each for each, _ in zip(named, taken, strict=False))
    if path == output.STDOUT:
        format = format or _NAMELESS_FORMAT
    elif output.is_folder(path) or _is_a_bare_name(path, format):
        output.write_folder(
            path, _files(named, output_format(path, format or "non"), warn), overwrite, inputs
        )
        return next(taken)
    file = output.OutputFile(path, overwrite, inputs)
    write_puzzles((puzzle for _, puzzle in named), file, format=format, warn=warn)
    return next(taken)


def _is_a_bare_name(path: str, format: str | None) -> bool:
    if os.path.splitext(path)[1] or os.path.exists(path):
        return False
    return not WRITERS[output_format(path, format or "non")].holds_many


def _files(
    named: Iterable[tuple[str, Puzzle]], format: str, warn: Warn | None
) -> Iterator[tuple[str, bytes]]:
    names, pairs = tee(named)
    for number, puzzle in enumerate(_noting_losses((puzzle for _, puzzle in pairs), format, warn), 1):
        text = "".join(_pieces([puzzle], format, number))
        yield file_name(number, next(names)[0], WRITERS[format].extension), output.encoded(text)


def _noting_losses(puzzles: Iterable[Puzzle], format: str, warn: Warn | None) -> Iterator[Puzzle]:
    """After the last puzzle, warn of what the format had no place for."""
    lost: Counter[str] = Counter()
    for puzzle in puzzles:
        if not WRITERS[format].holds_details:
            lost.update(what for what, is_in in _DETAILS.items() if is_in(puzzle))
        yield puzzle
    if lost and warn:
        parts = ", ".join(f"the {what} of {counted(lost[what], 'puzzle')}" for what in _DETAILS if lost[what])
        warn(
            f"{format} has no place for these, which were left out: {parts}; non, xml, json and csv keep them"
        )


def file_name(number: int, name: str, extension: str) -> str:
    """A puzzle's number leads its file's name, which keeps the order and tells equal titles apart."""
    slug = re.sub(r"[\W_]+", "-", name.lower()).strip("-")[:50]
    return f"{number:06}-{slug}".rstrip("-") + f".{extension}"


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
