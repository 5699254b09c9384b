"""Line logic alone, for a series of small black-and-white puzzles.

Most published puzzles need nothing more, and setting up a board for one costs several
times what solving it does. So one board serves them all, and one kernel call does each.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator

from nonobatch.kernels import call, entry, ints
from nonobatch.puzzle import BLANK, FILLED
from nonobatch.solver.board import WORD, Board, NarrowBoard, count_undecided, mask_at, open_up
from nonobatch.solver.propagation import propagate

_SIDE = WORD - 2
_LINES = 2 * _SIDE
_ROOM = _SIDE * (_SIDE + 2)  # bytes, for the clues on their way in and the grid on its way out
_BLANK, _FILLED = ord(BLANK), ord(FILLED)


def solve_by_lines(puzzles: Iterable[tuple[int, int, bytes]]) -> Iterator[tuple[bytes, int] | None]:
    """For each puzzle, its cells and the line solves, if line logic decides them all. None says nothing.

    A puzzle is its height, its width and its clues: a byte a block and a zero after each line, rows first.
    """
    board = _new_board()
    text = memoryview(board.picture)
    for height, width, clues in puzzles:
        if max(height, width) > _SIDE or len(clues) > _ROOM or clues.count(0) != height + width:
            yield None
            continue
        text[: len(clues)] = clues
        board.set(height=height, width=width)
        line_solves = call(_settle, board)
        yield (text[: height * width].tobytes(), line_solves) if line_solves else None


def _new_board() -> Board:
    per_block = {name: ints(_ROOM + 4) for name in ("length", "color", "window", "starts", "scratch")}
    return NarrowBoard(
        **NarrowBoard.constants,
        **per_block,
        first_block=ints(_LINES + 1),
        masks=ints(2 * _LINES),
        dirty=ints(2),
        touched=ints(2),
        cache=ints(4 * _LINES),
        cache_bits=0,
        picture=array("B", bytes(_ROOM)),
    )


@entry
def _settle(board: Board) -> int:
    """`picture` holds the clues, and on success the cells."""
    blocks = 0
    for line in range(board.height + board.width):
        first = blocks
        while board.picture[blocks + line]:
            board.length[blocks] = board.picture[blocks + line]
            blocks += 1
        board.first_block[line + 1] = blocks - first
        board.cache[4 * line] = board.cache[4 * line + 1] = 0  # the last puzzle's result must not match
    board.line_solves = 0
    open_up(board)
    if not propagate(board) or count_undecided(board):
        return 0
    for row in range(board.height):
        filled = board.masks[mask_at(board, row, 1)]
        for column in range(board.width):
            board.picture[row * board.width + column] = _FILLED if filled >> column & 1 else _BLANK
    return board.line_solves
