"""The puzzle model. A cell's *value* is 0 for blank, or a colour numbered from 1."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

from nonobatch.errors import PuzzleError
from nonobatch.text import encodable

MAX_SIDE = 1000
MAX_COLORS = 32
MAX_METADATA = 32_000  # bytes of JSON, which fit a cell of a spreadsheet
ADAPTED = "adapted"  # a key of the metadata: true if the puzzle is no longer as its author made it

BLANK = "."
FILLED = "#"
UNKNOWN = "?"
COLOR_SYMBOLS = "abcdefghijklmnopqrstuvwxyzABCDEF"

Clue = tuple[int, ...]
Grid = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Puzzle:
    """Clues, and what else a file says about them.

    `rows` and `columns` hold block lengths; an empty line is `()`. With two or more colours in
    `palette`, `row_colors` and `column_colors` have the same shape and give each block's colour.
    `givens` is a grid with `?` on every cell that is not given. `goal` is the picture that the
    author meant, which may break the clues. Clues that cannot be met are still a puzzle.
    `metadata` holds the user's own keys, in the types of JSON. Equality, the hash and `id` ignore it,
    and also `color_names`: what the puzzle's file calls each colour of the palette, for the wording of fixes.
    """

    rows: tuple[Clue, ...]
    columns: tuple[Clue, ...]
    row_colors: tuple[Clue, ...] | None = None
    column_colors: tuple[Clue, ...] | None = None
    palette: tuple[str, ...] = ("#000000",)
    background: str = "#ffffff"
    givens: Grid | None = None
    goal: Grid | None = None
    title: str = ""
    author: str = ""
    copyright: str = ""
    metadata: Mapping[str, Any] = dataclasses.field(default_factory=dict, compare=False, repr=False)
    color_names: tuple[str, ...] = dataclasses.field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        for field in ("rows", "columns", "row_colors", "column_colors"):
            if (clues := getattr(self, field)) is not None:
                object.__setattr__(self, field, tuple(map(tuple, clues)))
        for field in ("palette", "givens", "goal"):
            if (strings := getattr(self, field)) is not None:
                object.__setattr__(self, field, tuple(strings))
        names = tuple(self.color_names or ())  # they mean nothing once the palette has another length
        object.__setattr__(self, "color_names", names if len(names) == self.colors else ())
        self._check_metadata()
        self._check_clues()
        self._check_colors()
        self._check_grid("givens", self.givens, self.symbols + UNKNOWN)
        self._check_grid("goal", self.goal, self.symbols)
        if self.givens is not None and not "".join(self.givens).strip(UNKNOWN):
            object.__setattr__(self, "givens", None)

    def __reduce__(self) -> tuple[Any, ...]:
        """Every puzzle is pickled on its way to a process, and a dataclass's own way is slow."""
        return _restored, field_values(self)

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def colors(self) -> int:
        """The number of colours, not counting the background."""
        return len(self.palette)

    @property
    def symbols(self) -> str:
        """The character that stands in a grid for each value."""
        return symbols_for(self.colors)

    @property
    def clues(self) -> tuple[Clue, ...]:
        """Every line's clue. Lines are numbered rows first, then columns."""
        return self.rows + self.columns

    @property
    def clue_colors(self) -> tuple[Clue, ...]:
        """The colour of each block in `clues`."""
        if self.row_colors is None or self.column_colors is None:
            return tuple((1,) * len(clue) for clue in self.clues)
        return self.row_colors + self.column_colors

    def line_name(self, line: int) -> str:
        """The line as a person counts it, such as `row 1`."""
        return f"row {line + 1}" if line < self.height else f"column {line - self.height + 1}"

    @property
    def id(self) -> str:
        """A hash of clues and givens, whatever the title, the shades or the palette's order."""
        parts = [_clue_bytes(self.rows), _clue_bytes(self.columns)]
        givens = "".join(self.givens or ())
        if self.colors > 1:
            used = dict.fromkeys(chain.from_iterable(self.clue_colors))
            used |= dict.fromkeys(self.symbols.index(cell) for cell in givens if cell in COLOR_SYMBOLS)
            rank = {color: number for number, color in enumerate(used, 1)}
            renamed = symbols_for(len(rank))
            givens = givens.translate({ord(self.symbols[color]): renamed[rank[color]] for color in rank})
            if len(rank) > 1:
                parts.append(bytes(map(rank.__getitem__, chain.from_iterable(self.clue_colors))))
        return id_of([*parts, givens.encode()])

    @classmethod
    def from_grid(cls, grid: Sequence[str], **details: Any) -> Puzzle:
        """The puzzle whose goal is `grid`. A colour grid needs `palette=`."""
        symbols = symbols_for(len(details.get("palette", ("#000000",))))
        if len(set(map(len, grid))) > 1:
            raise PuzzleError("the picture's rows differ in length")
        if strange := set("".join(grid)) - set(symbols):
            raise PuzzleError(f"the picture holds {min(strange)!r}, which is none of {symbols!r}")
        rows, row_colors = _count_blocks(grid, symbols)
        columns, column_colors = _count_blocks(columns_of(grid), symbols)
        return cls(rows, columns, row_colors, column_colors, goal=tuple(grid), **details)

    def _check_metadata(self) -> None:
        if type(self.metadata) is not dict and not isinstance(self.metadata, Mapping):
            raise PuzzleError(f"the metadata must be a dict, not {type(self.metadata).__name__}")
        text = metadata_text(self.metadata)
        if (size := len(text.encode())) > MAX_METADATA:
            raise PuzzleError(f"the metadata is {size:,} bytes of JSON, over the limit of {MAX_METADATA:,}")
        object.__setattr__(self, "metadata", json.loads(text) if self.metadata else {})

    def _check_clues(self) -> None:
        if not (0 < self.width <= MAX_SIDE and 0 < self.height <= MAX_SIDE):
            raise PuzzleError(
                f"the grid is {self.width}x{self.height}, but each side must be 1 to {MAX_SIDE} cells"
            )
        for length in set(chain.from_iterable(self.clues)):
            if type(length) is not int or not 0 < length < 2**31:
                line = next(line for line, clue in enumerate(self.clues) if length in clue)
                raise PuzzleError(f"{self.line_name(line)} has a block of length {length!r}")

    def _check_colors(self) -> None:
        if not 0 < self.colors <= MAX_COLORS:
            raise PuzzleError(f"the palette has {self.colors} colours, but 1 to {MAX_COLORS} are supported")
        if self.row_colors is None or self.column_colors is None:
            if self.colors > 1 or self.row_colors or self.column_colors:
                raise PuzzleError("a colour puzzle needs a colour for every block")
            return
        if list(map(len, self.row_colors)) != list(map(len, self.rows)) or list(
            map(len, self.column_colors)
        ) != list(map(len, self.columns)):
            raise PuzzleError("a colour puzzle needs a colour for every block")
        if strange := set(chain.from_iterable(self.clue_colors)) - set(range(1, self.colors + 1)):
            raise PuzzleError(f"colour {strange.pop()!r} is not in the palette")
        if self.colors == 1:
            object.__setattr__(self, "row_colors", None)
            object.__setattr__(self, "column_colors", None)

    def _check_grid(self, name: str, grid: Grid | None, allowed: str) -> None:
        if grid is None:
            return
        if len(grid) != self.height or set(map(len, grid)) != {self.width}:
            raise PuzzleError(f"the {name} must be {self.height} rows of {self.width} cells")
        if strange := "".join(grid).encode(errors="replace").translate(None, allowed.encode()):
            shown = strange.decode(errors="replace")[0]
            raise PuzzleError(f"{shown!r} in the {name} is none of {allowed!r}")


field_values = attrgetter(*(field.name for field in fields(Puzzle)))
_DEFAULTS = {field.name: field.default for field in fields(Puzzle)}
_SETTERS = [vars(Puzzle)[field.name].__set__ for field in fields(Puzzle)]


def id_of(parts: Iterable[bytes]) -> str:
    text = b"".join([b"%d:%b" % (len(part), part) for part in parts])
    return hashlib.blake2b(text, digest_size=16).hexdigest()


def unchecked_puzzle(**values: Any) -> Puzzle:
    """For a reader that has made sure of all that `Puzzle` checks, and gives tuples."""
    return _restored(*{**_DEFAULTS, "metadata": {}, **values}.values())


def _restored(*values: object) -> Puzzle:
    puzzle = object.__new__(Puzzle)
    for set_field, value in zip(_SETTERS, values, strict=True):
        set_field(puzzle, value)
    return puzzle


def metadata_text(metadata: Mapping[str, Any]) -> str:
    """Strict JSON in valid Unicode, as the `metadata` column holds it."""
    if not metadata:
        return "{}"
    text = json.dumps(_json_value(metadata), ensure_ascii=False, separators=(",", ":"))
    return encodable(text)  # it spells a lone surrogate as JSON does


def _json_value(value: Any) -> Any:
    """What JSON has no type for, such as a date in a spreadsheet, becomes text."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): _json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_json_value, value))
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return _json_value(value.tolist())
    return value.hex() if isinstance(value, bytes) else str(value)


def symbols_for(colors: int) -> str:
    return BLANK + (FILLED if colors <= 1 else COLOR_SYMBOLS[:colors])


def rows_of(cells: str, width: int) -> Grid:
    """The grid whose rows, joined, are these cells."""
    return tuple([cells[start : start + width] for start in range(0, len(cells), width)])


def columns_of(grid: Sequence[str]) -> Grid:
    """The grid transposed."""
    cells, width = "".join(grid), len(grid[0]) if grid else 0
    return tuple([cells[column::width] for column in range(width)])


def cells_needed(clue: Clue, colors: Clue) -> int:
    """The shortest line that holds these blocks. Only neighbours of one colour need a gap."""
    return sum(clue) + sum(colors[block] == colors[block - 1] for block in range(1, len(clue)))


def blocks_of(line: str) -> Iterator[tuple[int, str]]:
    """The length and symbol of each block in one line of a grid."""
    return ((len(list(run)), symbol) for symbol, run in groupby(line) if symbol != BLANK)


def _count_blocks(lines: Iterable[str], symbols: str) -> tuple[tuple[Clue, ...], tuple[Clue, ...]]:
    blocks = [list(blocks_of(line)) for line in lines]
    return (
        tuple(tuple(length for length, _ in line) for line in blocks),
        tuple(tuple(symbols.index(symbol) for _, symbol in line) for line in blocks),
    )


def _clue_bytes(clues: tuple[Clue, ...]) -> bytes:
    """A byte a block and a zero between lines, which is quick; digits if a block outgrows a byte."""
    try:
        return b"%d:%b" % (len(clues), b"\0".join(map(bytes, clues)))
    except ValueError:
        return repr(clues).encode()
