"""A puzzle as text. Colour only decorates: the characters alone say everything."""

import os
import sys
from collections.abc import Collection, Iterable
from functools import cache

from nonobatch.puzzle import BLANK, FILLED, UNKNOWN, Grid, Puzzle
from nonobatch.rendering.colors import ink_on, shades

_HIGHLIGHT = "bold red"
_ASCII = str.maketrans("█▒·│─┼", "#@.|-+")

_Piece = tuple[str, str]  # characters and their style
Text = list[_Piece]


def draw(puzzle: Puzzle, grid: Grid | None, *, highlight: Collection[tuple[int, int]] = ()) -> Text:
    """The grid under and beside all its clues; the blank puzzle and its givens if `grid` is None.

    `highlight` holds (row, column) pairs, from 0. A highlighted cell shows as `▒` if filled, `x` if
    blank and `??` if undecided; in colour, as its letter and `*`.
    """
    styles = [f"{ink_on(shade)} on {shade}" if puzzle.colors > 1 else "" for shade in shades(puzzle)]
    clues = _clue_pieces(puzzle, styles)
    rows, columns = clues[: puzzle.height], clues[puzzle.height :]
    cell = 1 + max(len(label) for clue in columns for label, _ in clue)
    sides = [_joined(" ", ([piece] for piece in clue)) for clue in rows]
    margin = max(len(plain(side)) for side in sides)

    @cache
    def piece(symbol: str, marked: bool) -> _Piece:
        return _cell_piece(symbol, marked, cell, styles[max(puzzle.symbols.find(symbol), 0)])

    lines = [[(" " * margin, ""), (" │", "dim"), *top] for top in _top_lines(columns, cell)]
    lines.append([("─" * (margin + 1) + "┼" + "─" * (cell * puzzle.width), "dim")])
    marked = set(highlight)
    for row, (side, symbols) in enumerate(zip(sides, grid or _unsolved(puzzle), strict=True)):
        cells = (piece(symbol, (row, column) in marked) for column, symbol in enumerate(symbols))
        lines.append([(" " * (margin - len(plain(side))), ""), *side, (" │", "dim"), *cells])
    if puzzle.colors > 1:
        lines.append(_legend(puzzle, styles))
    return _joined("\n", lines)


def plain(text: Text) -> str:
    return "".join([characters for characters, _ in text])


def show(text: Text) -> None:
    """Print to stdout without wrapping, in ASCII if the terminal's encoding lacks block characters."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        plain(text).encode(encoding)
    except UnicodeEncodeError:
        text = [
            (each.translate(_ASCII).encode(encoding, "replace").decode(encoding), style)
            for each, style in text
        ]
    if not (sys.stdout.isatty() or {"FORCE_COLOR", "TTY_COMPATIBLE"} & os.environ.keys()):
        print(plain(text), flush=True)  # Rich would print no colour either, and is slow to load
        return
    from rich.console import Console
    from rich.text import Text as RichText

    Console(highlight=False).print(RichText.assemble(*text, no_wrap=True, overflow="ignore"), soft_wrap=True)


def _joined(separator: str, texts: Iterable[Text]) -> Text:
    return [piece for text in texts for piece in [(separator, ""), *text]][1:]


def _clue_pieces(puzzle: Puzzle, styles: list[str]) -> list[list[_Piece]]:
    letters = puzzle.symbols if puzzle.colors > 1 else ("", "")
    return [
        [(f"{length}{letters[color]}", styles[color]) for length, color in zip(clue, colors, strict=True)]
        or [("0", "dim")]
        for clue, colors in zip(puzzle.clues, puzzle.clue_colors, strict=True)
    ]


def _top_lines(columns: list[list[_Piece]], cell: int) -> list[Text]:
    lines = []
    for depth in range(max(map(len, columns)), 0, -1):
        line: Text = []
        for clue in columns:
            label, style = clue[-depth] if depth <= len(clue) else ("", "")
            line += [(" " * (cell - len(label)), ""), (label, style)]
        lines.append(line)
    return lines


def _unsolved(puzzle: Puzzle) -> Grid:
    """Dots to be filled in, so a cell given as blank needs a mark of its own."""
    givens = puzzle.givens or (UNKNOWN * puzzle.width,) * puzzle.height
    return tuple(row.replace(BLANK, "-").replace(UNKNOWN, BLANK) for row in givens)


def _cell_piece(symbol: str, marked: bool, width: int, style: str) -> _Piece:
    if symbol == FILLED:
        return ("▒" * width, _HIGHLIGHT) if marked else ("█" * width, "")
    if symbol == UNKNOWN:
        return ("??".rjust(width), _HIGHLIGHT) if marked else ("?".rjust(width), "yellow")
    if symbol in (BLANK, "-"):
        mark = "·" if symbol == BLANK else symbol
        return ("x".rjust(width), _HIGHLIGHT) if marked else (mark.rjust(width), style or "dim")
    return (f"{symbol}*".rjust(width), f"bold {style}") if marked else (symbol * width, style)


def _legend(puzzle: Puzzle, styles: list[str]) -> Text:
    entries = zip(puzzle.symbols[1:], styles[1:], shades(puzzle)[1:], strict=True)
    return _joined("  ", ([(symbol, style), (f" {shade}", "")] for symbol, style, shade in entries))
