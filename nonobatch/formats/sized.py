"""Formats that are two sizes and then clue lines: `.nin`, `.mk`, `.cwd`, RISC OS and `.sgriddler`."""

import re
from collections.abc import Iterator
from functools import partial

from nonobatch.causes import Cause
from nonobatch.errors import PuzzleError
from nonobatch.formats import unlabelled
from nonobatch.formats.clues import (
    PADDING,
    Lines,
    are_plausible,
    fit,
    is_blank,
    spell,
    total,
    without_dashes,
    words_of,
)
from nonobatch.formats.document import Document
from nonobatch.formats.found import Found, LineError, excerpt, titled
from nonobatch.formats.leftovers import first_leftover, is_data
from nonobatch.formats.limits import check_size
from nonobatch.puzzle import BLANK, FILLED, Puzzle
from nonobatch.text import counted

_PAD = r'[ \t,;"\xa0]'
TWO_SIZES = re.compile(rf"{_PAD}*([0-9]{{1,9}})({_PAD}+)([0-9]{{1,9}}){_PAD}*$", re.M)
ONE_SIZE = re.compile(rf"{_PAD}*([0-9]{{1,9}}){_PAD}*$", re.M)
RISCOS_PICTURE = re.compile(r"[Xx-]+")

_SIZED = "two sizes and clues"
GRIDDLERS_OPENING = re.compile(r'^[ \t"]*+MK[\s,;]++Version\b', re.I | re.M)


def _read(format: str, document: Document) -> Iterator[Found]:
    # Drop the last line break, or the blank line after it could be taken for a missing clue.
    title, lines, above = unlabelled.body_of(document.text().removesuffix("\n"))
    yield from titled(title, _best_reading(format, lines, title, document))
    yield from first_leftover(above)


read_nin, read_riscos, read_mk, read_cwd = (partial(_read, name) for name in ("nin", "riscos", "mk", "cwd"))


def _best_reading(format: str, lines: Lines, title: str, document: Document) -> Iterator[Found]:
    """The format's own reading, unless another layout explains the numbers as well, or better."""
    parse = {"nin": _nin, "riscos": _riscos, "mk": _mk, "cwd": _cwd}[format]
    others, is_named = unlabelled.readings(lines), document.named_format == format
    try:
        own = list(parse(lines, title, document.columns_first))
    except PuzzleError:
        if not others and (is_named or _opens_with_sizes(lines, format)):
            raise
        own = []
    is_clean = not (others and any(found.message for found in own))
    puzzles = [found.puzzle for found in own]
    is_sound = is_clean and all(puzzle and are_plausible(puzzle.rows, puzzle.columns) for puzzle in puzzles)
    if not own or (others and not is_sound):
        yield from unlabelled.the_only_one(others, lines, title, document.columns_first)
    elif others and not is_named:
        raise unlabelled.ambiguity([_SIZED, *others])
    elif not is_sound and _opens_lines_with_counts(lines.tidy().cut(1 + (format == "cwd"))):
        raise PuzzleError(f"the clues seem to be written with {unlabelled.COUNTED}, and do not agree even so")
    else:
        yield from own


def _opens_with_sizes(lines: Lines, format: str) -> bool:
    """Whether the first two numbers are clearly sizes, and not clues, in a file that cannot be read."""
    texts = lines.tidy().texts
    stated = sum(map(int, re.findall("[0-9]{1,9}", " ".join(texts[:2]))[:2]))
    if format != "cwd":  # as a clue, they would need more cells than the file has lines
        return stated >= len(texts) - 3
    is_divided = len(texts) <= lines.filled()[-1]
    return abs(len(texts) - 2 - stated) <= is_divided


def _opens_lines_with_counts(body: Lines) -> bool:
    """Whether nearly every clue opens with its number of blocks. One exception may be the typo."""
    clues = [words for text in body.texts if len(words := words_of(text)) > 1]
    count = sum(words[0] == str(len(words) - 1) for words in clues)
    return count >= max(4, len(body.filled()) - sum(text.strip(PADDING) == "0" for text in body.texts) - 1)


def _nin(lines: Lines, title: str, columns_first: bool) -> Iterator[Found]:
    width, height = _two_sizes(lines, "width and height")
    yield from _undivided(lines, 1, width, height, title, "nin", columns_first)


def _riscos(lines: Lines, title: str, columns_first: bool) -> Iterator[Found]:
    height, width = _two_sizes(lines, "height and width")
    filled = lines.cut(1).tidy()
    if not (filled.texts and RISCOS_PICTURE.match(filled.texts[0].strip(PADDING))):
        yield from _undivided(lines, 1, width, height, title, "riscos", columns_first)
        return
    rows = [text.strip(PADDING) for text in filled.texts]
    for row, line in zip(rows, filled.numbers, strict=True):
        if len(row) != width or not RISCOS_PICTURE.fullmatch(row):
            raise LineError(f"expected {width} cells, each X or -, not {excerpt(row)}", line)
    if len(rows) != height:
        raise LineError(f"the picture needs {counted(height, 'row')} but has {len(rows)}", lines.numbers[0])
    yield Found(Puzzle.from_grid([row.translate(str.maketrans("Xx-", "##.")) for row in rows], title=title))


def _mk(lines: Lines, title: str, columns_first: bool) -> Iterator[Found]:
    height, width = _two_sizes(lines, "height and width")
    divider = next((place for place, text in enumerate(lines.texts) if text.strip(PADDING) == "#"), None)
    if divider is None:
        raise PuzzleError("there is no # line between the rows and the columns")
    first, second = lines.cut(1, divider), lines.cut(divider + 1)
    if columns_first:
        first, second = second, first
    rows, row_doubt = fit(first, height, f"a height of {height}", lines.numbers[0])
    columns, doubt = fit(second, width, f"a width of {width}", lines.numbers[divider])
    yield Found(_unless_doubted(Puzzle(rows.clues(), columns.clues(), title=title), row_doubt or doubt))


def _cwd(lines: Lines, title: str, columns_first: bool) -> Iterator[Found]:
    places = lines.filled()[:2]
    sizes = [int(match[1]) for place in places if (match := ONE_SIZE.match(lines.texts[place]))]
    if len(sizes) != 2:
        raise LineError("expected the height and then the width, each on a line of its own", lines.numbers[0])
    height, width = sizes
    check_size(width, height)
    body, first = lines.cut(start := places[1] + 1), width if columns_first else height
    if (count := len(body.filled())) < width + height:
        if not (body.texts[first:] and is_blank(body.texts[first])):
            problem = f"a grid of {width}x{height} needs {width + height} clue lines but has {count}"
            last = f"{'column' if columns_first else 'row'} {first}"
            raise LineError(f"{problem}, and no blank line follows {last}", lines.numbers[0])
        lines = lines.pick([place for place in range(len(lines.texts)) if place != start + first])
    yield from _undivided(lines, start, width, height, title, "cwd", columns_first)


def _two_sizes(lines: Lines, order: str) -> tuple[int, int]:
    if (match := TWO_SIZES.match(lines.texts[0])) is None:
        raise LineError(f"expected the {order}, not {excerpt(lines.texts[0])}", lines.numbers[0])
    first, second = int(match[1]), int(match[3])
    check_size(*((first, second) if order.startswith("width") else (second, first)))
    return first, second


def _undivided(
    lines: Lines, start: int, width: int, height: int, title: str, format: str, columns_first: bool
) -> Iterator[Found]:
    """The clues from `start` on. Nothing but the totals shows that they were cut in the right place."""
    size, line = width + height, lines.numbers[0]
    filled = (body := without_dashes(lines.cut(start), size)).filled()
    what = f"a grid of {width}x{height}"
    fitted, doubt = (body.pick(filled[:size]), None) if len(filled) > size else fit(body, size, what, line)
    clues = fitted.clues()
    cut, other_cut = (width, height) if columns_first else (height, width)
    if total(clues[:cut]) != total(clues[cut:]) and are_plausible(clues[:other_cut], clues[other_cut:]):
        if not columns_first and len(filled) <= size:
            raise LineError(_swapped_sizes(format), line)
        cut = other_cut if columns_first else cut
    rows, columns = (clues[cut:], clues[:cut]) if columns_first else (clues[:cut], clues[cut:])
    puzzle = Puzzle(rows, columns, title=title)
    if len(filled) <= size:
        yield Found(_unless_doubted(puzzle, doubt))
        return
    surplus, rest = f"{what} needs {size} clue lines but has {len(filled)}", body.pick(filled[size:])
    if total(rows) != total(columns):
        raise LineError(surplus, rest.numbers[0])
    if _are_repeats(rest, lines.cut(0, start).tidy(), fitted) or not any(map(is_data, rest.texts)):
        yield Found(puzzle, f"{surplus}; the rest were ignored", rest.numbers[0])
    elif len(rest.texts) > size and not any(map(TWO_SIZES.match, rest.texts[:2])):
        raise LineError(surplus, rest.numbers[0])  # the first lines were most likely no sizes at all
    else:
        yield Found(puzzle)
        yield from first_leftover(rest)


def _swapped_sizes(format: str) -> Cause:
    order, other = ("width", "riscos") if format == "nin" else ("height", "nin")
    template = "the clues fit only with the sizes swapped, but the {order} comes first: swap them"
    template += "" if format == "cwd" else ", or use {--format:{other}}"
    template += "; or, if the columns come before the rows, use {--columns-first}"
    return Cause("swapped_sizes", template, order=order, other=other)


def _are_repeats(rest: Lines, header: Lines, clues: Lines) -> bool:
    """Whether the rest is whole copies of the clues, with or without the sizes, as joining files leaves."""
    text, sizes, copy = (
        "\n".join(map(" ".join, map(words_of, part.texts))) for part in (rest, header, clues)
    )
    # A run of like lines, such as 1, 1, 1, repeats itself by chance.
    return (
        len(set(copy.split("\n"))) > 2 and not text.replace(f"{sizes}\n{copy}", "").replace(copy, "").strip()
    )


def _unless_doubted(puzzle: Puzzle, doubt: LineError | None) -> Puzzle:
    if doubt and total(puzzle.rows) != total(puzzle.columns):
        raise doubt
    return puzzle


def dumps_nin(puzzle: Puzzle) -> str:
    return "\n".join([f"{puzzle.width} {puzzle.height}", *map(spell, puzzle.clues), ""])


def dumps_riscos(puzzle: Puzzle) -> str:
    return "\n".join([f"{puzzle.height},{puzzle.width}", *(spell(clue, ",") for clue in puzzle.clues), ""])


def dumps_riscos_picture(puzzle: Puzzle) -> str:
    from nonobatch.checker import is_solution

    if puzzle.goal is None or not is_solution(puzzle, puzzle.goal):
        raise PuzzleError("it has no picture that meets its clues; write the clue form, riscos")
    rows = (row.translate(str.maketrans("#.", "X-")) for row in puzzle.goal)
    return "\n".join([f"{puzzle.height},{puzzle.width}", "", *rows, ""])


def read_sgriddler(document: Document) -> Iterator[Found]:
    """Griddlers Solver's: width and height, the picture, columns, rows; clues last block first."""
    text = document.text()
    if (opening := GRIDDLERS_OPENING.search(text)) is None:
        raise PuzzleError("a Griddlers Solver file opens with `MK Version`")
    lines = Lines.of(text)
    above = lines.cut(0, start := text.count("\n", 0, opening.start()))
    lines = lines.cut(start + 1)
    filled = lines.filled()
    if not filled or (sizes := TWO_SIZES.match(lines.texts[filled[0]])) is None:
        raise LineError("expected the width and the height after `MK Version`", start + 1)
    width, height = int(sizes[1]), int(sizes[3])
    check_size(width, height)
    picture = [re.sub(f"[{PADDING}]", "", lines.texts[place]) for place in filled[1 : height + 1]]
    if len(picture) < height or not all(re.fullmatch(f"[#.?]{{{width}}}", row) for row in picture):
        raise LineError(f"expected a picture of {width}x{height} in #, . and ?", lines.numbers[filled[0]])
    places = filled[height + 1 :]
    problem = f"a grid of {width}x{height} needs {width + height} clue lines but has {len(places)}"
    if len(places) > width + height:
        raise LineError(problem, lines.numbers[places[width + height]])
    if len(places) < width + height:  # empty clues are blank, so the layout alone says where each is
        first = filled[height] + 2
        laid_out = [*range(first, first + width), *range(first + width + 1, first + width + height + 1)]
        if not set(places) <= set(laid_out) or laid_out[-1] >= len(lines.texts) - 1:
            raise LineError(problem, lines.numbers[filled[0]])
        places = laid_out
    clues = tuple(clue[::-1] for clue in lines.pick(places).clues())
    is_solved = set("".join(picture)) <= {BLANK, FILLED} and FILLED in "".join(picture)
    yield Found(Puzzle(clues[width:], clues[:width], goal=tuple(picture) if is_solved else None))
    yield from first_leftover(above)
