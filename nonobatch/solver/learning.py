"""Clause learning, for the puzzles that search does not finish and for proofs."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from nonobatch.puzzle import Grid
from nonobatch.solver.attempt import Decision
from nonobatch.solver.cadical import Cadical
from nonobatch.solver.encoding import FALSE, TRUE, Formula
from nonobatch.solver.symmetry import Transform

# On these formulas, the three took a third off proofs and did no harm to finding solutions.
_OPTIONS = {"chrono": 0, "inprocessing": 0, "walk": 0}
_CLAUSES_A_STEP = 50_000  # between looks at the clock while loading
_WORTH_KEEPING = 15_000  # conflicts
_LEADING_CELLS = 2000  # any prefix of the order is sound, and later cells seldom decide it


class Learner:
    """CaDiCaL on the branch that `path` selects.

    Early decisions are unit clauses, which are quickest. Once much has been learnt they are
    assumptions, so that the same solver can go on to the other side of such a split.
    """

    def __init__(
        self, formula: Formula, path: Sequence[Decision], symmetries: Iterable[Transform], likeliest: Grid | None
    ) -> None:
        self._formula, self._likeliest = formula, likeliest
        self._cadical = Cadical((), **_OPTIONS)
        self._unloaded = chain(formula.build(), *map(self._not_after_its_image, symmetries))
        self._blocked = 0
        self._fixed: list[Decision] = []  # all that it learns holds under these
        self._assumed: list[int] = []
        for decision in path:
            self.narrow(decision)

    @property
    def conflicts(self) -> int:
        return self._cadical.conflicts

    def narrow(self, decision: Decision) -> None:
        if self.conflicts < _WORTH_KEEPING:
            self._fixed.append(decision)
            self._cadical.add([self._literal(decision)])
        else:
            self._assumed.append(self._literal(decision))

    def move_to(self, path: Sequence[Decision]) -> bool:
        """Take up another branch of the puzzle, if all that was learnt holds there."""
        if self.conflicts < _WORTH_KEEPING or list(path[: len(self._fixed)]) != self._fixed:
            return False
        self._assumed = list(map(self._literal, path[len(self._fixed) :]))
        return True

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
        return self._cadical.solve(until, self._assumed)

    def solution(self) -> Grid:
        return self._formula.grid_of(self._cadical.model)

    def _literal(self, decision: Decision) -> int:
        find = self._formula.cell_literal if decision.kind == "cell" else self._formula.start_literal
        literal = find(decision.line, decision.item, decision.value)
        return literal if decision.holds else -literal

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
