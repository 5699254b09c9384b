"""CaDiCaL in slices of CPU time. It cannot be interrupted, so slices are budgets of conflicts."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

_FIRST_BUDGET = 1000
_LEAST_BUDGET = 100


@cache
def patient_solver() -> Any:
    """python-sat's class, less its Ctrl-C handler, which jumps out of the solver and raises a bare error."""
    import pysolvers
    from pysat.solvers import Cadical195

    class Patient(Cadical195):  # type: ignore[misc]
        def solve_limited(self, assumptions: list[int]) -> bool | None:
            answer = pysolvers.cadical195_solve_lim(self.cadical, assumptions, 0)
            self.status: bool | None = answer > 0 if answer else None
            return self.status

    return Patient


class Cadical:
    def __init__(self, clauses: Iterable[Sequence[int]] = (), **options: int) -> None:
        self._solver = patient_solver()()
        self._solver.configure(options)
        self._conflicts_per_second: float | None = None
        self.add_all(clauses)

    def add(self, clause: Sequence[int]) -> None:
        self._solver.add_clause(clause)

    def add_all(self, clauses: Iterable[Sequence[int]]) -> None:
        deque(map(self._solver.add_clause, clauses), maxlen=0)

    @property
    def conflicts(self) -> int:
        return int(self._solver.accum_stats()["conflicts"])

    @property
    def model(self) -> list[int]:
        """The true literals, after a `solve` that returned True."""
        return list(self._solver.get_model())

    def solve(self, until: float, assumptions: Sequence[int] = ()) -> bool | None:
        """Whether the clauses can be met, or None if the CPU clock reached `until` first."""
        while True:
            began, rate = time.process_time(), self._conflicts_per_second
            budget = int(min(rate * (until - began), 1e9)) if rate else _FIRST_BUDGET
            budget = min(max(budget, _LEAST_BUDGET), 10 * _FIRST_BUDGET + self.conflicts)
            self._solver.conf_budget(budget)
            answer: bool | None = self._solver.solve_limited(list(assumptions))
            if answer is not None:
                return answer
            spent = max(time.process_time() - began, 1e-4)
            self._conflicts_per_second = budget / spent
            if began + 1.25 * spent >= until:
                return None
