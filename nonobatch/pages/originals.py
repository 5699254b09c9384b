"""The puzzles that were sent to the typesetter, against which a proof is checked."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nonobatch.pages import PLACE
from nonobatch.puzzle import Grid, Puzzle

MOST_NAMED = 6  # lines or cells in one message


class Original(NamedTuple):
    name: str
    puzzle: Puzzle
    solution: Grid | None  # if it is unique


class Originals:
    """It remembers which of them have been met."""

    def __init__(self, originals: Iterable[Original]) -> None:
        self.all = list(originals)
        self.answered: set[str] = set()  # the ids of those whose printed answer was compared
        self._by_id = {original.puzzle.id: original for original in self.all}
        self._printed: set[str] = set()
        self._files = {_file_of(original.puzzle) for original in self.all} - {None}

    def misprint(self, puzzle: Puzzle) -> str:
        """How the puzzle differs from the closest original. Empty if it equals one."""
        if puzzle.id in self._by_id:
            self._printed.add(puzzle.id)
            is_circular = _file_of(puzzle) in self._files
            return "some originals were read from this same file, so they prove nothing" * is_circular
        name, closest, _ = max(self.all, key=lambda original: _likeness(puzzle, original.puzzle))
        if _likeness(puzzle, closest) > 0.5:
            self._printed.add(closest.id)
        return f"it equals no original, and the closest is {name}: {listed(_differences(puzzle, closest))}"

    def warnings(self) -> Iterator[str]:
        """Once the whole proof has been read. A proof with no answers at all is not blamed for each."""
        for id, (name, _, solution) in self._by_id.items():
            if id not in self._printed:
                yield f"the original {name} was not found in print"
            elif solution and self.answered and id not in self.answered:
                yield f"no printed answer was recognised for {name}"


def listed(parts: Iterable[str]) -> str:
    parts = list(parts)
    return "; ".join(parts[:MOST_NAMED] + [f"and {len(parts) - MOST_NAMED} more"] * (len(parts) > MOST_NAMED))


def _spelt(puzzle: Puzzle, line: int) -> str:
    return " ".join(map(str, puzzle.clues[line])) or "0"


def beside_blocks(printed: Puzzle, shown: Puzzle, lines: Iterable[int]) -> str:
    """`shown` is the puzzle that the filled cells make, from which these printed lines differ."""
    return "the clues do not match the filled cells: " + listed(
        f"{shown.line_name(line)} is printed {_spelt(printed, line)} beside blocks of {_spelt(shown, line)}"
        for line in lines
    )


def _file_of(puzzle: Puzzle) -> str | None:
    """The hash of the PDF or picture that it was read from."""
    place = puzzle.metadata.get(PLACE)
    return str(place.get("hash")) if isinstance(place, dict) else None


def _likeness(one: Puzzle, other: Puzzle) -> float:
    """The share of clues that they have in common; and a little more, for the same size."""
    shared = Counter(one.rows) & Counter(other.rows), Counter(one.columns) & Counter(other.columns)
    is_same_size = (one.width, one.height) == (other.width, other.height)
    return sum(side.total() for side in shared) / max(len(one.clues), len(other.clues)) + 0.01 * is_same_size


def _differences(printed: Puzzle, original: Puzzle) -> Iterator[str]:
    if (printed.width, printed.height) != (original.width, original.height):
        yield f"the grid is {printed.width}x{printed.height}, not {original.width}x{original.height}"
        return
    # Print shifts shades, so a printed colour stands for the one in whose places it mostly is.
    lines = list(zip(printed.clue_colors, original.clue_colors, strict=True))
    pairs = Counter(
        pair for own, other in lines if len(own) == len(other) for pair in zip(own, other, strict=True)
    )
    meant: dict[int, int] = {}
    for (own_color, color), _ in pairs.most_common():
        if own_color not in meant and color not in meant.values():
            meant[own_color] = color
    for line, (own, other) in enumerate(lines):
        name = printed.line_name(line)
        if printed.clues[line] != original.clues[line]:
            yield f"{name} is printed {_spelt(printed, line)}, not {_spelt(original, line)}"
        elif tuple(map(meant.get, own)) != other:
            yield f"{name} has a number in another colour"
    symbols = {printed.symbols[own]: original.symbols[color] for own, color in meant.items()}
    given, intended = ("".join(p.givens or "?" * p.width * p.height) for p in (printed, original))
    for place, (cell, other_cell) in enumerate(zip(given, intended, strict=True)):
        if symbols.get(cell, cell) != other_cell:
            row, column = divmod(place, printed.width)
            yield f"the cell in row {row + 1}, column {column + 1} is not given as in the original"
