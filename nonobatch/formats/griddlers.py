"""Griddlers Solver's `.sgriddler`: width and height, the picture, columns, rows; clues last block first."""

import re
from collections.abc import Iterator

from nonobatch.errors import PuzzleError
from nonobatch.formats.clues import PADDING, Lines
from nonobatch.formats.document import Document
from nonobatch.formats.found import Found, LineError
from nonobatch.formats.leftovers import first_leftover
from nonobatch.formats.limits import check_size
from nonobatch.formats.sized import TWO_SIZES
from nonobatch.puzzle import BLANK, FILLED, Puzzle

OPENING = re.compile(r'^[ \t"]*+MK[\s,;]++Version\b', re.I | re.M)


def read(document: Document) -> Iterator[Found]:
    text = document.text()
    if (opening := OPENING.search(text)) is None:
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
