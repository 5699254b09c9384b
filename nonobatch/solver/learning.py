"""Clause learning, for the puzzles that search does not finish and for proofs."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from nonobatch.puzzle import Grid
from nonobatch.solver.attempt import Decision
from nonobatch.solver.cadical import Cadical
from nonobatch.solver.encoding import FALSE, TRUE, Formula
from nonobatch.solver.symmetry import Transform

# On these formulas, the three took a third off proofs and did no harm to finding solutions.
_OPTIONS = {"chrono": 0, "inprocessing": 0, "walk": 0}
_CLAUSES_A_STEP = 50_000  # between looks at the clock while loading
_LEADING_CELLS = 2000  # any prefix of the order is sound, and later cells seldom decide it


class Learner:
    """CaDiCaL on one branch. Its decisions are unit clauses, so nothing learnt can leave the branch."""

    def __init__(self, formula: Formula, symmetries: Iterable[Transform], likeliest: Grid | None) -> None:
        self._formula, self._likeliest = formula, likeliest
        self._cadical = Cadical((), **_OPTIONS)
        self._unloaded = chain(formula.build(), *map(self._not_after_its_image, symmetries))
        self._blocked = 0

    @property
    def conflicts(self) -> int:
        return self._cadical.conflicts

    def assume(self, decision: Decision) -> None:
        find = self._formula.cell_literal if decision.kind == "cell" else self._formula.start_literal
        literal = find(decision.line, decision.item, decision.value)
        self._cadical.add([literal if decision.holds else -literal])

    def solve(self, known: Iterable[Grid], until: float) -> bool | None:
        """Whether there is a further solution, or None if time ran out. `known` may only grow."""
        while clauses := list(islice(self._unloaded, _CLAUSES_A_STEP)):
            self._cadical.add_all(clauses)
            if len(clauses) == _CLAUSES_A_STEP and time.process_time() >= until:
                return None
        if self._likeliest:
            self._cadical.prefer(self._formula.literals_of(self._likeliest))
            self._likeliest = None
        for grid in islice(known, self._blocked, None):
            self._cadical.add([FALSE, *(-literal for literal in self._formula.literals_of(grid))])
            self._blocked += 1
        return self._cadical.solve(until)

    def solution(self) -> Grid:
        return self._formula.grid_of(self._cadical.model)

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
