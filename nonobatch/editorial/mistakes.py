"""Find the wrong cells of a part-solved grid."""

from nonobatch.editorial.board import Board
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.regions import Region, find_regions
from nonobatch.puzzle import UNKNOWN, Grid, Puzzle

_PATIENCE = 5.0


def wrong_marks(puzzle: Puzzle, marks: Grid, clock: Clock) -> list[tuple[int, int]]:
    """The fewest marked cells to erase so that a solution has all the others. The puzzle must have one."""
    board = Board(puzzle, clock)
    board.settle()
    masks = board.masks(marks)
    marked = {cell for cell, symbol in enumerate("".join(marks)) if symbol != UNKNOWN}
    wrong = {cell for cell in marked if not board.cells[cell] & masks[cell]}
    for cells in find_regions(board):
        if doubtful := sorted(marked.intersection(cells) - wrong):
            region = Region(board, cells)
            erased = [-region.has(cell, int(masks[cell])) for cell in doubtful]
            if not region.solve([-literal for literal in erased], clock):
                region.fewest(erased, region.limits(erased, len(erased)), clock, _PATIENCE)
                wrong.update(
                    cell for cell, literal in zip(doubtful, erased, strict=True) if region.holds(literal)
                )
    return [divmod(cell, puzzle.width) for cell in sorted(wrong)]
