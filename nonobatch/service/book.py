"""A collection as a book: the puzzles that pass `verify`, each once, from easy to hard."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pyarrow.compute as pc

from nonobatch.batch.units import Settings
from nonobatch.causes import Cause, prefixed, warning, warnings_among
from nonobatch.collection.earlier import EarlierPuzzles, with_likeness
from nonobatch.collection.rows import CurrentRow
from nonobatch.collection.verification import label
from nonobatch.collection.view import Collection, with_verdict
from nonobatch.editorial.repeats import RepeatIndex, warm_up
from nonobatch.errors import InputError, bad_option
from nonobatch.formats.entry import named
from nonobatch.formats.reading import Reading
from nonobatch.kernels import COMPILING
from nonobatch.output import OutputFile, earlier_output, suffix_of
from nonobatch.puzzle import ADAPTED, BLANK, Grid, Puzzle
from nonobatch.rendering.book import DEFAULT_TITLE, LARGEST_CELL_SIZE, LONGEST_COPYRIGHT, SMALLEST_CELL_SIZE
from nonobatch.rendering.book.credits import licence_of
from nonobatch.rendering.book.pdf import to_book
from nonobatch.rendering.book.plan import PAPERS, Item, fits, sections_of
from nonobatch.rendering.colors import look_alike
from nonobatch.rendering.fonts import Typesetter
from nonobatch.results import flaws
from nonobatch.results.manifest import unchecked_in_words
from nonobatch.results.rows import entry_of
from nonobatch.service.execution import Execution, OnProgress
from nonobatch.service.inputs import (
    Inputs,
    OnMessage,
    PathName,
    check_timeout,
    globs,
    input_paths,
    tell,
    with_sources,
)
from nonobatch.service.verify import Standard, checking, earlier_puzzles, sole_results_folder, warn_of_failure
from nonobatch.text import counted
from nonobatch.verdict import Verdict

MOST_PUZZLES = 5000
LONGEST_TITLE = 200

_FEWEST_CELLS, _FEWEST_FILLED = 25, 5  # with fewer, a puzzle has no picture to speak of

Reason = Literal["invalid", "flawed", "blank", "too_large", "repeat"]


@dataclass(frozen=True, slots=True, kw_only=True)
class BookPuzzle:
    """A puzzle in a book, and where to find it."""

    number: int  # as printed, from 1
    position: int  # in the input, from 0
    source: str
    name: str
    section: str
    work: float | None  # None if it was not graded in time
    page: int
    answer_page: int

    def __str__(self) -> str:
        return label(self.source, self.name, None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Omission:
    """A puzzle that is not fit for the book."""

    position: int
    source: str
    name: str
    reason: Reason
    message: str

    def __str__(self) -> str:
        return f"{label(self.source, self.name, None)}: {self.message}"


@dataclass(frozen=True, kw_only=True)
class Book:
    """The bytes of a PDF, what is in it, and what was left out, in the order of the input."""

    data: bytes = field(repr=False)
    pages: int
    puzzles: list[BookPuzzle] = field(repr=False)
    left_out: list[Omission] = field(repr=False)
    spare: int  # puzzles that were fit for the book, but not among the `count` that were picked
    warnings: tuple[str, ...]
    skipped: tuple[str, ...] = field(repr=False)  # files that are not puzzles
    unopened: int = 0  # files that could hold a puzzle, and were not looked into


class _Candidate(NamedTuple):
    position: int
    source: str
    name: str
    puzzle: Puzzle
    solution: Grid
    work: float | None
    needs_trial: bool
    is_changed: bool
    warnings: tuple[str, ...]

    def __str__(self) -> str:
        return label(self.source, self.name, None)


def book(
    inputs: Inputs,
    output: PathName | None = None,
    *,
    title: str = DEFAULT_TITLE,
    count: int | None = None,
    paper: str = "a4",
    cell_size: float = SMALLEST_CELL_SIZE,
    copyright: str = "",
    links: bool = False,
    require: str | None = None,
    against: PathName | Iterable[PathName] = (),
    font: PathName | None = None,
    timeout: float = Settings.timeout,
    format: str | None = None,
    columns_first: bool = False,
    ignore: str | Iterable[str] = (),
    jobs: int | None = None,
    overwrite: bool = False,
    progress: OnProgress | None = None,
    on_message: OnMessage | None = None,
) -> Book:
    """Typeset the puzzles that pass `verify`, or `count` of them from across the range, as a PDF.

    Repeats, of each other or of the puzzles in `against`, are left out, and so are puzzles too large for
    the paper. Each results folder whose rows are analysed is not solved again, and keeps the grade and the
    repeats of its last `verify`. `timeout` is for each puzzle.

    `cell_size` is the smallest cell in millimetres, and `copyright` the text of a copyright page.
    `links` adds links and bookmarks, which printers may refuse.
    """
    paper = paper.lower()
    _check_options(title, count, paper, require, timeout)
    _check_print_options(cell_size, copyright)
    (inputs, paths), file = input_paths(inputs), None
    if output is not None:
        suffix_of(output, [".pdf"])
        against = input_paths(against)[1]
        file = OutputFile(output, overwrite, with_sources([*paths, *against], output))
    typesetter = Typesetter(None if font is None else Path(font))
    said: list[str] = []

    def say(line: str) -> None:
        said.append(line)
        tell(on_message, line)

    reading, execution = (
        Reading(
            format,
            columns_first,
            ignore=globs(ignore),
            excluded=earlier_output(output, paths) if output else (),
        ),
        Execution(jobs=jobs, progress=progress, on_message=say),
    )
    earlier = earlier_puzzles(against, reading, execution, sole_results_folder(inputs))
    settings = Settings(timeout=timeout, analyze=True)
    with checking(inputs, Standard(require), settings, reading, execution, can_stand=_is_graded) as checked:
        collection = checked.collection
        candidates, left_out = _fit_to_print(collection.rows(), paper, cell_size)
    warn_of_failure(collection, execution)
    if files := collection.unchecked.files - len(checked.summary.skipped):  # by the runs of results folders
        say(f"{sole_results_folder(inputs) or 'In the results folders'}: {unchecked_in_words(files)}")
    sources = {each.source for each in candidates} | {each.source for each in left_out}
    own_files = set(map(collection.file_of, sources))  # the new issue may lie inside the archive
    warm_up(lambda: say(COMPILING))
    candidates, repeats = _without_repeats(candidates, earlier, collection.repeats, own_files)
    left_out = sorted(left_out + repeats, key=lambda omission: omission.position)
    if not candidates:
        raise InputError(
            f"no puzzle is fit for the book: {len(left_out):,} left out. The first: {left_out[0]}"
            if left_out
            else "there are no puzzles"
        )
    if count is None and len(candidates) > MOST_PUZZLES:
        advice = "a book holds at most {most:,} puzzles; pick some with {--count}"
        raise InputError(Cause("too_many_puzzles", advice, most=MOST_PUZZLES))
    if count is not None and count > len(candidates):
        say(warning(f"{count:,} puzzles were asked for, but the book has only {len(candidates):,}"))
    candidates.sort(key=lambda each: math.inf if each.work is None else each.work)
    chosen = _picked(candidates, count or len(candidates))
    for line in _warnings(chosen, title, copyright, typesetter):
        say(warning(line))
    sections = sections_of(
        [
            Item(number, each.puzzle, each.solution, each.needs_trial, each.is_changed)
            for number, each in enumerate(chosen, 1)
        ]
    )
    typeset = to_book(
        sections, title, PAPERS[paper].with_cells(cell_size), typesetter, copyright=copyright, links=links
    )
    if file:
        file.write_bytes(typeset.data)
    section_names = [section.name for section in sections for _ in section.items]
    return Book(
        data=typeset.data,
        pages=typeset.pages,
        puzzles=[
            BookPuzzle(
                number=number,
                position=each.position,
                source=each.source,
                name=each.name,
                section=section_names[number - 1],
                work=each.work,
                page=typeset.puzzle_pages[number],
                answer_page=typeset.answer_pages[number],
            )
            for number, each in enumerate(chosen, 1)
        ],
        left_out=left_out,
        spare=len(candidates) - len(chosen),
        warnings=warnings_among(said),
        skipped=checked.summary.skipped,
        unopened=collection.unchecked.unopened,
    )


def _check_options(title: str, count: int | None, paper: str, require: str | None, timeout: float) -> None:
    flaws.check_require(require)
    check_timeout(timeout)
    if paper not in PAPERS:
        raise InputError(f"{paper!r} is not a paper size; choose from {', '.join(PAPERS)}")
    if count is not None and not 1 <= count <= MOST_PUZZLES:
        raise bad_option("--count", f"must be from 1 to {MOST_PUZZLES:,}, not {count}")
    if not title.strip() or len(title) > LONGEST_TITLE:
        raise bad_option("--title", f"must have from 1 to {counted(LONGEST_TITLE, 'character')}")


def _check_print_options(cell_size: float, copyright: str) -> None:
    if not SMALLEST_CELL_SIZE <= cell_size <= LARGEST_CELL_SIZE:
        limits = f"{SMALLEST_CELL_SIZE:g} to {LARGEST_CELL_SIZE:g}"
        raise bad_option("--cell-size", f"must be from {limits} millimetres, not {cell_size:g}")
    if len(copyright) > LONGEST_COPYRIGHT:
        raise bad_option("--copyright", f"must have at most {counted(LONGEST_COPYRIGHT, 'character')}")


def _is_graded(collection: Collection) -> bool:
    """Whether solving it again could add nothing. An analysis that ran out of time would do so again."""

    def lacks_work(table: Any) -> Any:
        was_cut_short = pc.equal(table["analysis_complete"], False).fill_null(False)
        is_unmeasured = pc.and_(with_verdict([Verdict.UNIQUE])(table), pc.is_null(table["work"]))
        return pc.or_(pc.and_not(is_unmeasured, was_cut_short), with_verdict([Verdict.SOLVED])(table))

    return not collection.count(lacks_work)


def _fit_to_print(
    rows: Iterable[CurrentRow], paper: str, cell_size: float
) -> tuple[list[_Candidate], list[Omission]]:
    candidates, left_out = [], []
    for row in rows:
        reason: Reason
        if row["flawed"]:
            verdict = row["verdict"] * (row["verdict"] != Verdict.UNIQUE)
            reason = "invalid" if verdict == Verdict.INVALID else "flawed"
            message = ": ".join(filter(None, (verdict, flaws.cause(row, row["require"]))))
        elif not any(row["row_clues"] or ()):
            reason, message = "blank", flaws.BLANK_GRID
        elif fits((candidate := _candidate(row)).puzzle, PAPERS[paper].with_cells(cell_size)):
            candidates.append(candidate)
            continue
        else:
            reason, message = "too_large", _too_large(candidate.puzzle, paper, cell_size)
        position, source, name = row["position"], row["source"], row["name"]
        left_out.append(Omission(position=position, source=source, name=name, reason=reason, message=message))
    return candidates, left_out


def _without_repeats(
    candidates: list[_Candidate],
    earlier: EarlierPuzzles | None,
    known: Mapping[int, str],
    own_files: set[str | None],
) -> tuple[list[_Candidate], list[Omission]]:
    """Only candidates are compared, so that a good puzzle does not give way to a flawed version of itself."""
    index = RepeatIndex((each.position, each.puzzle) for each in candidates)
    repeat_of = earlier.repeat_finder(own_files) if earlier else None
    kept: dict[int, _Candidate] = {}
    left_out = []
    for each in candidates:
        message = known.get(each.position) or (repeat_of and repeat_of(each.puzzle))
        if not message and (found := index.find(each.puzzle, lambda position: position not in kept)):
            message = with_likeness(f"repeats {kept[found[0]]}", found[1])
        if message:
            left_out.append(
                Omission(
                    position=each.position,
                    source=each.source,
                    name=each.name,
                    reason="repeat",
                    message=message,
                )
            )
        else:
            kept[each.position] = each
    return list(kept.values()), left_out


def _candidate(row: CurrentRow) -> _Candidate:
    assert row["solution"] is not None
    puzzle = named(entry_of(row))[1]
    return _Candidate(
        row["position"],
        row["source"],
        row["name"],
        puzzle,
        tuple(row["solution"]),
        row["work"],
        flaws.is_flawed(row, "line"),
        bool(row["change"]) or puzzle.metadata.get(ADAPTED) is True,
        tuple(flaws.warnings(row)),
    )


def _too_large(puzzle: Puzzle, paper: str, cell_size: float) -> str:
    if larger := [name for name, other in PAPERS.items() if fits(puzzle, other.with_cells(cell_size))]:
        advice = f"it fits on {', '.join(larger)}"
    elif fits(puzzle, PAPERS[paper]):
        advice = "it fits with smaller cells"
    else:
        advice = "`render` draws it as SVG for a larger print"
    problem = f"for cells of {cell_size:g} mm" if cell_size > SMALLEST_CELL_SIZE else "to read"
    return f"at {puzzle.width}x{puzzle.height} with its clues, too large {problem} on {paper} paper; {advice}"


def _picked(ordered: list[_Candidate], count: int) -> list[_Candidate]:
    """Trivial puzzles, such as a single dot, only make up the number."""
    trivial = [each for each in ordered if _is_trivial(each.solution)]
    proper = _spread([each for each in ordered if not _is_trivial(each.solution)], count)
    positions = {each.position for each in (proper + trivial[::-1])[:count]}
    return [each for each in ordered if each.position in positions]


def _is_trivial(solution: Grid) -> bool:
    cells = "".join(solution)
    return len(cells) < _FEWEST_CELLS or len(cells) - cells.count(BLANK) < _FEWEST_FILLED


def _spread(ordered: list[_Candidate], count: int) -> list[_Candidate]:
    """Evenly spaced, with the first and the last. A single one is the middle one."""
    if count >= len(ordered):
        return ordered
    if count == 1:
        return [ordered[len(ordered) // 2]]
    return [ordered[round(place * (len(ordered) - 1) / (count - 1))] for place in range(count)]


def _warnings(
    chosen: Sequence[_Candidate], title: str, copyright: str, typesetter: Typesetter
) -> Iterator[str]:
    if complaint := typesetter.complaint(title):
        yield prefixed("the book's title: ", complaint)
    if complaint := typesetter.complaint(copyright):
        yield prefixed("the copyright page: ", complaint)
    for number, each in enumerate(chosen, 1):
        texts = (each.puzzle.title, each.puzzle.author, each.puzzle.copyright, licence_of(each.puzzle))
        complaint = typesetter.complaint("".join(texts))
        ungraded = "it was not graded in time, so it is put among the hardest" * (each.work is None)
        alike = look_alike(each.puzzle)
        confusing = alike and f"its colours {' and '.join(alike)} are hard to tell apart but for their marks"
        for line in filter(None, (*each.warnings, ungraded, confusing, complaint)):
            yield prefixed(f"puzzle {number}, {each}: ", line)
