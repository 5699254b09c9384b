"""Clause learning, for the puzzles that search does not finish and for proofs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from nonobatch.puzzle import Grid
from nonobatch.solver.attempt import Decision
from nonobatch.solver.cadical import Cadical
from nonobatch.solver.encoding import FALSE, TRUE, Formula
from nonobatch.solver.symmetry import Transform

OPTIONS: dict[str, int] = {}
_LEADING_CELLS = 2000  # any prefix of the order is sound, and later cells seldom decide it


class Learner:
    """CaDiCaL on one branch. Its decisions are unit clauses, so nothing learnt can leave the branch."""

    def __init__(self, formula: Formula, symmetries: Iterable[Transform] = ()) -> None:
        self._formula = formula
        self.cadical = Cadical(formula.build(), **OPTIONS)
        self.blocked: set[Grid] = set()
        for transform in symmetries:
            self.cadical.add_all(self._not_after_its_image(transform))

    def assume(self, decision: Decision) -> None:
        find = self._formula.cell_literal if decision.kind == "cell" else self._formula.start_literal
        literal = find(decision.line, decision.item, decision.value)
        self.cadical.add([literal if decision.holds else -literal])

    def block(self, grid: Grid) -> None:
        self.blocked.add(grid)
        self.cadical.add([FALSE, *(-literal for literal in self._formula.literals_of(grid))])

    def prefer(self, grid: Grid) -> None:
        self.cadical.prefer(self._formula.literals_of(grid))

    def solution(self) -> Grid:
        return self._formula.grid_of(self.cadical.model)

    def _not_after_its_image(self, transform: Transform) -> Iterator[list[int]]:
        """The grid, read row by row as "is this cell blank?", is no greater than its image.

        The order depends on the puzzle alone, so all branches agree on which image they look for.
        """
        formula, board = self._formula, self._formula.board
        equal_so_far, compared = TRUE, 0
        for row in range(board.height):
            for column in range(board.width):
                own = formula.cell_literal(row, column, 0)
                image = formula.cell_literal(*transform.source(row, column, board.height, board.width), 0)
                if own == image:
                    continue
                formula.variables += 1
                yield [-equal_so_far, -own, image]
                yield [-equal_so_far, -own, formula.variables]
                yield [-equal_so_far, image, formula.variables]
                equal_so_far, compared = formula.variables, compared + 1
                if compared == _LEADING_CELLS:
                    return
