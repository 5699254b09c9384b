"""Random puzzles, and the n-Dom family."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

from nonobatch import solver
from nonobatch.causes import Cause, cause_of, prefixed, warning
from nonobatch.editorial import repeats
from nonobatch.editorial.duplicates import DuplicateIndex
from nonobatch.errors import InputError, bad_option
from nonobatch.formats.entry import Entry
from nonobatch.generation import Recipe, Series, dominoes, graded, random_puzzles
from nonobatch.kernels import COMPILING
from nonobatch.local.child import map_in_children
from nonobatch.puzzle import Puzzle
from nonobatch.service.inputs import OnMessage, PathName, tell
from nonobatch.system import usable_cores

Size = int | tuple[int, int] | str
Density = float | tuple[float, float] | str
IsRepeat = Callable[[Puzzle], object]

_TOURNAMENT_DENSITIES = (0.50, 0.35)
_WHOLE, _DECIMAL = "[0-9]{1,9}", r"[0-9]*\.?[0-9]+"
_MOST_REDRAWS = 200  # of a puzzle that keeps turning out a repeat
# After so many failures in a row the rest is not tried. A recipe that has never worked gets fewer.
_MOST_FAILURES, _MOST_FIRST_FAILURES = 10, 3


def generate(
    count: int = 1,
    *,
    size: Size = (25, 25),
    density: Density = 0.5,
    colors: int = 1,
    seed: int = 0,
    unique: bool = False,
    line_solvable: bool = False,
    grade: str | None = None,
    against: PathName | Iterable[PathName] = (),
    domino: int | tuple[int, int] | str | None = None,
    jobs: int | None = None,
    on_message: OnMessage | None = None,
) -> Iterator[Puzzle]:
    """Stream random puzzles or, with `domino`, n-Dom. The same arguments give the same puzzles.

    `size` is a width and a height; `density` and `domino` are the first puzzle's and the last's.
    One number stands for both, and text is read as the command reads it. If only some can be made,
    those come first and then an `InputError`.
    """
    if domino is not None:
        is_set = {
            "count": count != 1,
            "size": size not in ((25, 25), "25x25"),
            "density": density not in (0.5, "0.5"),
            "colors": colors != 1,
            "line-solvable": line_solvable,
            "grade": grade is not None,
            "against": bool(against),
        }
        for name in filter(is_set.get, is_set):
            raise bad_option(
                f"--{name}", Cause("bad_option", "is for random puzzles and cannot go with {--domino}")
            )
        first, last = sorted(_pair(domino, _WHOLE, "-", "--domino", "12 or 9-14"))
        return dominoes(int(first), int(last))
    if jobs is not None and jobs < 1:
        raise bad_option("--jobs", f"must be at least 1, not {jobs}")
    series = _series(count, size, density, colors, seed, unique, line_solvable, grade)
    is_repeat = None
    if against:
        from nonobatch.collection.earlier import EarlierPuzzles  # here, because it imports Arrow

        is_repeat = EarlierPuzzles(against, partial(tell, on_message)).repeat_finder()
    return _puzzles(series, is_repeat, jobs or usable_cores(), on_message)


def as_many_as_possible(puzzles: Iterator[Puzzle], on_message: OnMessage) -> Iterator[Puzzle]:
    """Once one puzzle has been made, a failure to make the rest is a warning, so that it can be written."""
    yield from islice(puzzles, 1)
    try:
        yield from puzzles
    except InputError as shortfall:
        on_message(warning(cause_of(shortfall)))


def generate_entries(
    earlier: Iterable[Entry], timeout: float, on_message: OnMessage, **options: Any
) -> Iterator[Entry]:
    """For the server: in this process, and only those that are made within `timeout` CPU seconds."""
    series, puzzles = _series(**options), []
    for entry in earlier:
        if entry.puzzle is None:
            raise InputError(prefixed("an earlier puzzle cannot be read: ", entry.message))
        puzzles.append(entry.puzzle)
    is_repeat = repeats.RepeatIndex(enumerate(puzzles)).find if puzzles else None
    end = time.process_time() + timeout
    drawn = as_many_as_possible(_puzzles(series, is_repeat, 1, on_message), on_message)
    for made, puzzle in enumerate(drawn, 1):
        yield Entry(name=puzzle.title, source="", puzzle=puzzle)
        if made < series.count and time.process_time() > end:
            advice = "made {made:,} of {count:,} puzzles before time ran out; allow more with {--timeout}"
            on_message(warning(Cause("out_of_time", advice, made=made, count=series.count)))
            return


def warm_up() -> None:
    """Load the kernels of grades and of repeats, which are otherwise compiled when first needed."""
    graded.warm_up()
    repeats.warm_up()


def _series(
    count: int,
    size: Size,
    density: Density,
    colors: int,
    seed: int,
    unique: bool,
    line_solvable: bool,
    grade: str | None,
) -> Series:
    if count < 1:
        raise InputError(f"the count must be at least 1, not {count}")
    width, height = _pair(size, _WHOLE, "[xX\u00d7]", "--size", "20x15")
    if isinstance(density, str) and density.lower() == "tournament":
        density = _TOURNAMENT_DENSITIES
    densities = _pair(density, _DECIMAL, "-", "--density", "0.5, 0.6-0.4 or tournament")
    recipe = Recipe(int(width), int(height), densities, colors, unique, line_solvable, grade)
    return Series(recipe, count, seed)


def _puzzles(
    series: Series, is_repeat: IsRepeat | None, jobs: int, on_message: OnMessage | None
) -> Iterator[Puzzle]:
    """Children draw each puzzle. Repeats are replaced here and in order, so `jobs` changes nothing."""
    if not (series.recipe.filter or is_repeat):
        yield from random_puzzles(series.recipe, series.count, series.seed)
        return
    if series.recipe.filter:
        (graded if series.recipe.grade else solver).warm_up(partial(tell, on_message, COMPILING))
    made, failures, why = 0, 0, ""
    with DuplicateIndex() as seen, closing(map_in_children(series.puzzle, series.count, jobs)) as drawn:

        def is_new(puzzle: Puzzle, index: int) -> bool:
            return not (is_repeat and is_repeat(puzzle)) and seen.first_equal(puzzle, index) is None

        for index, first_drawn in enumerate(drawn):
            puzzle, redraws = first_drawn, 0
            while puzzle and not is_new(puzzle, index):
                redraws += 1
                puzzle = series.puzzle(index, redraws) if redraws <= _MOST_REDRAWS else None
            if puzzle:
                made, failures = made + 1, 0
                yield puzzle
                continue
            failures, why = failures + 1, why or _why_none(series, index, redraws > _MOST_REDRAWS)
            if failures == (_MOST_FAILURES if made else _MOST_FIRST_FAILURES):
                break
    if not made:
        raise InputError(why)
    if made < series.count:
        raise InputError(prefixed(f"made {made:,} of {series.count:,} puzzles: ", why))


def _why_none(series: Series, index: int, were_repeats: bool) -> str:
    recipe = series.recipe
    grid = f"{recipe.width}x{recipe.height} grid of density {series.density(index):.2f}"
    if were_repeats:
        return f"every further {grid} was a repeat; make the grid larger"
    if recipe.grade:
        return f"found no {grid} that is {recipe.filter}; try a density nearer 0.5, or another size"
    advice = "found no random {grid} that is {filter}; raise the density or use {--grade}"
    return Cause("no_puzzle", advice, grid=grid, filter=recipe.filter)


def _pair(
    value: float | tuple[float, float] | str, number: str, divider: str, flag: str, examples: str
) -> tuple[float, float]:
    """Two numbers; one alone stands for both."""
    if isinstance(value, str):
        if match := re.fullmatch(f"({number})(?:{divider}({number}))?", value.strip()):
            return float(match[1]), float(match[2] or match[1])
    else:
        pair = value if isinstance(value, tuple | list) else (value, value)
        if len(pair) == 2 and (number == _DECIMAL or all(each % 1 == 0 for each in pair)):
            return pair[0], pair[1]
    raise bad_option(flag, f"must look like {examples}, not {value!r}")
