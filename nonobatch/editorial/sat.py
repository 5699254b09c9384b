"""Incremental SAT on an editorial clock, with cardinality limits and a simple MaxSAT."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pysat.card import ITotalizer

from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.solver.cadical import Cadical

TRUE = 1
FALSE = -TRUE

_FIRST_BUDGET = 2000  # conflicts
# The clock is read between slices of conflicts, which are shorter where the formula makes each cost more.
_SLICE, _LEAST_SLICE, _CONFLICTS_TIMES_CLAUSES = 1000, 20, 50_000_000


class Fewest(NamedTuple):
    number: int
    proven: bool


class Sat:
    def __init__(self) -> None:
        self._solver = Cadical([[TRUE]])
        self._variables = TRUE
        self._model: list[int] = []
        self._clauses = self._clauses_paid = 0

    def variable(self) -> int:
        self._variables += 1
        return self._variables

    def variables(self, number: int) -> list[int]:
        self._variables += number
        return list(range(self._variables - number + 1, self._variables + 1))

    def add(self, clauses: Iterable[list[int]]) -> None:
        needed = [clause for clause in clauses if TRUE not in clause]
        self._clauses += len(needed)
        self._solver.add_all(needed)

    def prefer(self, literals: Iterable[int]) -> None:
        self._solver.prefer([literal for literal in literals if abs(literal) != TRUE])

    def holds(self, literal: int) -> bool:
        """In the last model found."""
        return self._model[abs(literal) - 1] == literal

    def which_hold(self, literals: NDArray[np.int64]) -> NDArray[np.bool_]:
        """`holds` for many literals. It is quickest for the earliest variables."""
        places = np.abs(literals) - 1
        hold: NDArray[np.bool_] = np.array(self._model[: places.max(initial=0) + 1])[places] == literals
        return hold

    def solve(self, assumptions: Sequence[int], clock: Clock, conflicts: int | None = None) -> bool | None:
        """Whether a model exists; None if that is undecided after about so many conflicts."""
        last = sys.maxsize if conflicts is None else self._solver.conflicts + conflicts
        clock.spend(2 * (self._clauses - self._clauses_paid))
        self._clauses_paid = self._clauses
        size = max(_LEAST_SLICE, min(_SLICE, _CONFLICTS_TIMES_CLAUSES // (self._clauses + 1)))
        while (before := self._solver.conflicts) < last:
            clock.check()
            # Where a slice ends changes what the solver does next, so no time may have a say in it.
            answer = self._solver.solve(math.inf, assumptions, min(last, before + size))
            spent = self._solver.conflicts - before
            clock.spend(30 + self._variables // 5 + spent * (20 + math.isqrt(self._clauses) // 4))
            if answer:
                self._model = self._solver.model
                self._model += range(-len(self._model) - 1, -self._variables - 1, -1)  # in no clause
            if answer is not None:
                return answer
        return None

    def limits(self, literals: Sequence[int], most: int) -> list[int]:
        """For each n up to `most`, an assumption that lets at most n of `literals` hold."""
        if not literals:
            return [TRUE] * (most + 1)
        with ITotalizer(lits=list(literals), ubound=most, top_id=self._variables) as counter:
            self._variables = max(self._variables, counter.top_id)
            self.add(counter.cnf.clauses)
            return [-counter.rhs[n] if n < len(literals) else TRUE for n in range(most + 1)]

    def fewest(
        self, costs: Sequence[int], limits: Sequence[int], clock: Clock, patience: float
    ) -> Fewest | None:
        """MaxSAT: leave a model in which few `costs` hold, given that one must. None if `limits` allow none.

        Bounds are tried from below, on a growing budget, so that one hard bound does not hide an easy
        answer above it. After the first answer the search goes on within a budget of `patience`.
        """
        least, best, budget = 1, len(limits), _FIRST_BUDGET
        try:
            while least < best:
                for bound in range(least, best):
                    if (answer := self.solve([limits[bound]], clock, budget)) is False:
                        least = bound + 1
                    elif answer:
                        best, clock = sum(map(self.holds, costs)), clock.budget(patience)
                        break
                budget *= 2
        except OutOfTimeError:
            if best == len(limits):
                raise
        return Fewest(best, least >= best) if best < len(limits) else None
