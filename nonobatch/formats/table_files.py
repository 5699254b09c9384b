"""The rows of CSV, xlsx and Parquet files, one at a time."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice, takewhile
from typing import IO, Any

from nonobatch.errors import PuzzleError
from nonobatch.formats import json_form, paper, table
from nonobatch.formats.archives import check_member, damage_as_error
from nonobatch.formats.document import CHUNK, Document
from nonobatch.formats.found import Found, LineError, NotAPuzzle, OwnOutput, UnknownForm, Unopened
from nonobatch.formats.limits import MAX_SEARCHED, MAX_TEXT, MAX_WORKBOOK_PART, MIB, too_long
from nonobatch.formats.lookalikes import UNKNOWN_FORM
from nonobatch.formats.other_files import enclosed_files
from nonobatch.formats.passages import check_text, puzzle_data_in

_DELIMITERS = ",;\t|"
_BATCH = 256
_PANDAS_INDEX = "__index_level_"  # what pandas calls an index that has no name
_FEWEST_NUMBERS = 4  # the clues of a 2x2
_SMALL_NUMBERS = re.compile(
    r",*+(?:(?:rows?|col(?:umn)?s?|[rc]) ?[0-9]*+:?,)?((?:[\s,;|/]*+1?[0-9]{1,2}(?:\.0)?\b)++)[\s,;|/]*+",
    re.I,
)


def delimiter_of(text: str, is_header: Callable[[list[str]], bool]) -> str | None:
    """What divides the cells of the header, if the text starts with a table of puzzles."""
    for line in text.split("\n", table.HEADER_WITHIN)[: table.HEADER_WITHIN]:
        line = line[:4096].replace('"', "")
        for delimiter in _DELIMITERS:
            if delimiter in line and is_header(line.split(delimiter)):
                return delimiter
    return None


def paper_delimiter(text: str) -> str | None:
    """What divides the cells, if the text is a sheet laid out as on paper."""
    for delimiter in ",;\t":
        if f"\n{delimiter}" in f"\n{text}".replace('\n""', "\n"):
            with suppress(csv.Error):
                if any(paper.read(enumerate(csv.reader(text.splitlines(True), delimiter=delimiter), 1))):
                    return delimiter
    return None


def read_csv(document: Document) -> Iterator[Found]:
    return table.read(_csv_rows(document), document.by_name)


def _csv_rows(document: Document) -> Iterator[table.Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))
    delimiter = (
        delimiter_of(document.start, table.is_header)
        or delimiter_of(document.start, table.is_half_a_header)
        or paper_delimiter(document.start)
        or ","
    )
    line, size, ended = 1, 0, False

    def lines() -> Iterator[str]:
        nonlocal size, ended
        for block in document.whole_lines():
            for text in block.removesuffix("\n").split("\n"):
                size += len(text) + 1
                if size > MAX_TEXT or text.count(delimiter) > MAX_TEXT // 8:
                    raise LineError(f"{too_long()}; the rest of the file was not read", line)
                yield text + "\n"
        ended = True

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    try:
        for cells in reader:
            if ended:
                raise LineError("a quote is never closed, so the rest of the file was not read", line)
            yield line, cells
            line, size = reader.line_num + 1, 0
    except csv.Error as error:
        raise LineError(f"the CSV is malformed: {error}", line) from None


def read_xlsx(document: Document) -> Iterator[Found]:
    with document.seekable() as file:
        yield from read_workbook(file, document)


def read_workbook(file: IO[bytes], document: Document) -> Iterator[Found]:
    """Every sheet that has the header. A message's line is the sheet's row."""
    with damage_as_error("workbook"):
        for part in (archive := zipfile.ZipFile(file)).infolist():
            check_member(part.file_size)
            if part.file_size > MAX_WORKBOOK_PART and not part.filename.startswith("xl/worksheets/"):
                raise PuzzleError(
                    f"the workbook's text is larger than the limit of {MAX_WORKBOOK_PART // MIB} MiB"
                )
        sheets = _sheets(file, with_formulas=True)
        calculated = cache(lambda: _sheets(file, with_formulas=False))
        document.unopened += enclosed_files(archive)
        not_puzzles = []
        for place, sheet in enumerate(sheets):
            try:
                for found in table.read(enumerate(_values_in(sheet, place, calculated), 1), document.by_name):
                    where = f"sheet {sheet.title!r}: " if len(sheets) > 1 and found.message else ""
                    yield found._replace(message=where + found.message)
            except NotAPuzzle as error:
                text = "" if isinstance(error, OwnOutput) else _text_of(_values_in(sheet, place, calculated))
                if _holds_small_numbers(text) or (isinstance(error, UnknownForm) and puzzle_data_in(text)):
                    yield Found(None, f"sheet {sheet.title!r}: {UNKNOWN_FORM}")
                else:
                    not_puzzles.append(error)
                    document.unopened += [sheet.title] * (len(text) > MAX_SEARCHED or _is_painted(sheet))
            except PuzzleError as error:
                yield Found(None, f"sheet {sheet.title!r}: {error}")
        if not_puzzles and len(not_puzzles) == len(sheets):
            if document.unopened:
                raise Unopened("the workbook has pictures, painted cells or a sheet too long to search")
            raise not_puzzles[0]


def _is_painted(sheet: Any) -> bool:
    """Whether more cells have only a colour than have a value, as in a picture."""
    balance = 0
    for cell in chain.from_iterable(islice(sheet.iter_rows(), paper.MOST_ROWS)):
        balance += -1 if cell.value is not None else getattr(cell.fill, "fill_type", None) is not None
    return balance > 0


def _sheets(file: IO[bytes], with_formulas: bool) -> list[Any]:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(file, read_only=True, data_only=not with_formulas, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record too few rows
    return list(book.worksheets)


def _values_in(sheet: Any, place: int, calculated: Callable[[], list[Any]]) -> Iterator[list[Any]]:
    """openpyxl gives formulas or their results, so from the first formula on, a sheet is read both ways."""
    results = None
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if results is None and any(map(_may_be_a_formula, cells)):
            results = calculated()[place].iter_rows(min_row=number)
        yield list(map(_value_of, cells, next(results)) if results else cells)


def _may_be_a_formula(cell: object) -> bool:
    return cell.startswith("=") if isinstance(cell, str) else hasattr(cell, "ref")  # as an array formula has


def _value_of(cell: object, result: Any) -> Any:
    is_missing = result.value is None and result.data_type != "str"  # an empty string has no value either
    return paper.UNCALCULATED if is_missing and _may_be_a_formula(cell) else result.value


def _text_of(rows: Iterable[Sequence[Any]]) -> str:
    """It ends with the row that passes the limit of a search."""
    text = io.StringIO()
    for row in takewhile(lambda _: text.tell() <= MAX_SEARCHED, rows):
        print(table.as_line(row), file=text)
    return text.getvalue()


def _holds_small_numbers(text: str) -> bool:
    """Whether some rows hold nothing else, wherever they are and however many notes stand around them."""
    matches = filter(None, map(_SMALL_NUMBERS.fullmatch, text.split("\n")))
    return sum(len(re.findall("[0-9.]+", match[1])) for match in matches) >= _FEWEST_NUMBERS


def read_parquet(document: Document) -> Iterator[Found]:
    import pyarrow.parquet as pq

    with document.seekable() as file, damage_as_error("Parquet file"):
        parquet = pq.ParquetFile(file, buffer_size=CHUNK, pre_buffer=False)
        if not table.is_header(parquet.schema_arrow.names) and "position" not in parquet.schema_arrow.names:
            columns = (map(_values, part.columns) for part in parquet.iter_batches(_BATCH, use_threads=False))
            check_text(_text_of(row for each in columns for row in zip(*each, strict=True)))
        table.check_header(parquet.schema_arrow.names, document.by_name)
        for group in map(parquet.metadata.row_group, range(parquet.num_row_groups)):
            if group.total_byte_size > group.num_rows * MAX_TEXT + MAX_TEXT:
                raise PuzzleError(too_long())
        yield from read_batches(parquet.schema_arrow.names, parquet.iter_batches(_BATCH, use_threads=False))


def read_batches(names: list[str], batches: Iterable[Any]) -> Iterator[Found]:
    """The puzzles in Arrow record batches, whose columns have these names."""
    places = [place for place, name in enumerate(names) if not name.startswith(_PANDAS_INDEX)]
    header = [names[place] for place in places]
    keys, number = list(map(json_form.plain_key, header)), 0
    for batch in batches:
        for cells in zip(*(_values(batch.column(place)) for place in places), strict=True):
            number += 1
            found = table.puzzle_in(header, keys, cells, 0)
            yield found._replace(message=found.message and f"table row {number}: {found.message}")


def _values(column: Any) -> list[Any]:
    try:
        return list(column.to_pylist())
    except (ValueError, OverflowError):  # a time that Python cannot hold, such as one in nanoseconds
        return list(column.cast("string").to_pylist())
