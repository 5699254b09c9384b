"""Make a puzzle's certificate, in the form that `proof_checker` describes.

The solver logs nothing, so the proof is found again here, with the solution known. Line logic needs no
steps. Then come probing, weighing and clause learning, each only if the one before leaves cells open.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Generator, Sequence
from itertools import product
from typing import TypeVar

from nonobatch import proof_checker
from nonobatch.errors import EngineError
from nonobatch.kernels import call
from nonobatch.proofs.clauses import Step, refute
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.board import Board, count_undecided, domain, restrict, totals_agree, undo
from nonobatch.solver.cross_check import statement_of
from nonobatch.solver.probing import Probes, settle
from nonobatch.solver.propagation import propagate
from nonobatch.solver.weighing import ROUND, Weigher, can_weigh, step_work

MAX_BYTES = 32_000_000  # it travels through the queue in one piece, and takes minutes to check

_PATIENCE = 10  # rounds of weighing that decide no cell
_WORTH_WEIGHING = 0.1  # the share of the open cells that weights must decide, since they are slow to check

T = TypeVar("T")


def certify(puzzle: Puzzle, solutions: Sequence[Grid], keep_going: Callable[[], None]) -> str:
    """JSON that the checker has accepted. `solutions` are all that there are, or else two of them.

    `keep_going` is called often, and may raise. Raises `EngineError` if there is no certificate.
    """
    certificate = statement_of(puzzle)
    certificate["solution"] = list(solutions[0]) if solutions else None
    if len(solutions) > 1:
        certificate |= {"second_solution": list(solutions[1]), "steps": []}
    else:
        certificate["steps"] = _finish(_steps(puzzle, solutions[0] if solutions else None), keep_going)
    text = json.dumps(certificate, separators=(",", ":")) + "\n"
    if len(text) > MAX_BYTES:
        raise EngineError(f"its certificate is over the limit of {MAX_BYTES // 10**6} MB")
    try:
        _finish(proof_checker.check(certificate), keep_going)
    except ValueError as error:
        raise EngineError(f"the checker rejects its certificate, so please report it: {error}") from None
    return text


def _finish(work: Generator[None, None, T], keep_going: Callable[[], None]) -> T:
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: T = end.value
            return result
        keep_going()


def _steps(puzzle: Puzzle, solution: Grid | None) -> Generator[None, None, list[Step]]:
    board = Board.of(puzzle)
    steps: list[Step] = []
    if not (call(propagate, board) and call(count_undecided, board)):
        return steps
    if not call(totals_agree, board):
        return [_unequal_totals(puzzle)]
    if not ((yield from _probe(board, solution, steps)) or (yield from _weigh(board, steps))):
        steps += yield from refute(board, solution, len(steps))
    return steps


def _unequal_totals(puzzle: Puzzle) -> Step:
    """Weigh each colour so that the side that asks for more of it loses."""
    surplus = [0] * puzzle.colors
    for line, (clue, colors) in enumerate(zip(puzzle.clues, puzzle.clue_colors, strict=True)):
        for length, color in zip(clue, colors, strict=True):
            surplus[color - 1] += length if line < puzzle.height else -length
    return {"weights": [-cells for cells in surplus for _ in range(puzzle.width * puzzle.height)]}


def _probe(board: Board, solution: Grid | None, steps: list[Step]) -> Generator[None, None, bool]:
    """Rule out each value that line logic refutes, until there is none. True if that ends the proof."""
    board.prepare_for_trials()
    probes, symbols, before = Probes.of(board), board.puzzle.symbols, -1
    while len(steps) > before:
        before = len(steps)
        for row, column in product(range(board.height), range(board.width)):
            for value in range(board.values):
                values = call(domain, board, row, column)
                if values.bit_count() == 1:
                    break
                if not values >> value & 1 or (solution and solution[row][column] == symbols[value]):
                    continue
                call(restrict, board, row, column, 1 << value)
                is_possible = call(propagate, board)
                call(undo, board, board.trail_size)
                if not is_possible:
                    steps.append({"suppose": [["=", row, column, value]]})
                    call(restrict, board, row, column, ~(1 << value))
                    if not (call(settle, board, probes) and call(count_undecided, board)):
                        return True
                yield
    return False


def _weigh(board: Board, steps: list[Step]) -> Generator[None, None, bool]:
    """True if it ends the proof. Weights that decide little are dropped, with what they decided."""
    undecided, masks = call(count_undecided, board), bytes(board.masks)
    if not can_weigh(board.puzzle, undecided):
        return False
    weigher = Weigher(board, keeps_proof=True)
    patience = limit = _PATIENCE * ROUND * step_work(board.puzzle)
    while not (weigher.is_finished or weigher.is_stalled) and weigher.work < limit:
        before = weigher.undecided
        weigher.advance(0)
        if weigher.undecided < before:
            limit = weigher.work + patience
        yield
    if weigher.is_finished or undecided - weigher.undecided >= _WORTH_WEIGHING * undecided:
        steps += [{"weights": weights.tolist()} for weights in weigher.proof]
    else:
        memoryview(board.masks).cast("B")[:] = masks
    return weigher.is_finished
