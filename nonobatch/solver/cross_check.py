"""A second opinion on `unique` and `unsolvable`, the two verdicts that no recount of a grid can confirm.

The second engine is not told the solution. It has to find the same one, and no other, so an engine
that rules out too much cannot confirm anything by accident.

A proof by weighing may be far beyond that engine. So the solver is asked for its weights again, and
`proof_checker` replays them. If they fall short, the second engine takes over.
"""

from __future__ import annotations

import time
from collections.abc import Generator, Iterable, Sequence
from itertools import product
from typing import Any, Literal, NamedTuple

from nonobatch import proof_checker, solver
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.attempt import Attempt, Progress
from nonobatch.solver.engines.automaton_sat import AutomatonSat


class Opinion(NamedTuple):
    status: Literal["confirmed", "disagreed"]
    engine: str  # the one that checked
    message: str = ""


class CrossCheck:
    """A check of the claim of `engine` that these are all the solutions. `method` is the row's.

    Raises `EngineError` if the puzzle is too large for the second engine.
    """

    def __init__(
        self, puzzle: Puzzle, solutions: Sequence[Grid], engine: str, method: str | None = None
    ) -> None:
        self._claimed = solutions
        self._replay = _replay_weighing(puzzle) if method == "weigh" else None
        self._attempt: Attempt
        if engine == "regular":  # the only one that uses the automata itself
            self._attempt = solver.start(puzzle, engine="sat", max_solutions=len(solutions) + 1)
        else:
            self._attempt = AutomatonSat(puzzle, len(solutions) + 1)

    def advance(self, seconds: float) -> Opinion | None:
        """Work for about this much CPU time. None if more is needed."""
        until = time.process_time() + seconds
        while self._replay:
            try:
                next(self._replay)
            except StopIteration as end:
                if end.value is not None:
                    return self._compare("replay", end.value, is_all=True)
                self._replay = None
            if time.process_time() >= until:
                return None
        progress = self._attempt.advance(max(0.0, until - time.process_time()))
        return self._compare(
            self._attempt.method, self._attempt.solutions, progress is not Progress.UNDECIDED
        )

    def _compare(self, checker: str, solutions: Sequence[Grid], is_all: bool) -> Opinion | None:
        if missed := [grid for grid in solutions if grid not in self._claimed]:
            found = "another solution" if self._claimed else "a solution"
            return Opinion("disagreed", checker, f"it found {found}, {'/'.join(missed[0])}")
        if not is_all:
            return None
        if set(solutions) != set(self._claimed):
            return Opinion("disagreed", checker, "it rules out the solution that was reported")
        return Opinion("confirmed", checker)


def _replay_weighing(puzzle: Puzzle) -> Generator[None, None, list[Grid] | None]:
    from nonobatch.solver.weighing import find_proof

    proof = yield from find_proof(puzzle)
    return None if proof is None else (yield from replay(puzzle, proof))


def replay(puzzle: Puzzle, proof: Iterable[Sequence[int]]) -> Generator[None, None, list[Grid] | None]:
    """All the solutions, which are one or none; or None if these rounds of weights fall short."""
    grid = proof_checker.Grid(statement_of(puzzle))
    try:
        if (yield from grid.follow([{"weights": list(weights)} for weights in proof])):
            return []
    except ValueError:
        return None
    found = tuple(_symbols_left(grid, row) for row in range(puzzle.height))
    return [found] if all(len(row) == puzzle.width for row in found) else None


def _symbols_left(grid: proof_checker.Grid, row: int) -> str:
    """Longer than the row if a cell has several."""
    may_be, _ = grid.lines[row].fields(grid.states[row])
    places = product(range(grid.width), range(len(may_be)))
    return "".join(grid.symbols[value] for column, value in places if may_be[value] >> column & 1)


def statement_of(puzzle: Puzzle) -> dict[str, Any]:
    """The keys of a certificate that state its puzzle."""
    keys = ("rows", "columns", "row_colors", "column_colors")
    statement: dict[str, Any] = {
        key: list(map(list, clues)) for key in keys if (clues := getattr(puzzle, key)) is not None
    }
    if puzzle.colors > 1:
        statement["palette"] = list(puzzle.palette)
    if puzzle.givens:
        statement["givens"] = list(puzzle.givens)
    return statement
