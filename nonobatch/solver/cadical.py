"""CaDiCaL in slices of CPU time. It cannot be interrupted, so slices are budgets of conflicts.

This is the one module that reaches past python-sat's classes, to its extension `pysolvers`.
"""

from __future__ import annotations

import ctypes
import os
import sys
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

CADICAL_VERSION = "1.9.5"  # python-sat holds several
SLICE_SECONDS = 0.1  # for callers that must answer promptly: a slice can overrun, as conflicts vary in cost

_FIRST_BUDGET = 1000  # conflicts, until their rate is known
_SMALL_FORMULA = 50_000  # clauses
_CONFLICTS_TIMES_CLAUSES = 15_000_000  # the first budget of a larger one, where a conflict costs more


@cache
def _solver_class() -> Any:
    import pysolvers
    from pysat.solvers import Cadical195

    class Solver(Cadical195):  # type: ignore[misc]
        proof: _ProofFile | None = None

        def trace(self) -> None:
            """In place of `with_proof`, which needs a temporary folder and keeps the whole proof there."""
            descriptor = os.memfd_create("proof")
            self.proof = _ProofFile(descriptor, pysolvers.cadical195_tracepr(self.cadical, descriptor))

        def delete(self) -> None:
            super().delete()
            if proof := self.proof:
                self.proof = None
                proof.close()

        def solve_limited(self, assumptions: list[int]) -> bool | None:
            """Without python-sat's Ctrl-C handler, which jumps out of the solver and raises a bare error."""
            answer = pysolvers.cadical195_solve_lim(self.cadical, assumptions, 0)
            self.status: bool | None = answer > 0 if answer else None
            return self.status

    return Solver


class _ProofFile:
    """A file in memory, and the C stream that CaDiCaL writes to it. python-sat never closes that."""

    def __init__(self, descriptor: int, capsule: object) -> None:
        unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        self._stream = ctypes.c_void_p(unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, None))
        self._descriptor = descriptor
        self._libc = _libc()  # held, since `close` may run while the interpreter exits

    def take(self) -> bytes:
        """Empty the file. Nothing is returned after a failed write, which could join two clauses into one."""
        is_damaged = self._libc.fflush(self._stream) or self._libc.ferror(self._stream)
        proof = b"" if is_damaged else os.pread(self._descriptor, os.fstat(self._descriptor).st_size, 0)
        os.ftruncate(self._descriptor, 0)
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        return proof

    def close(self) -> None:
        self._libc.fclose(self._stream)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


class Cadical:
    def __init__(
        self, clauses: Iterable[Sequence[int]] = (), *, with_proof: bool = False, **options: int
    ) -> None:
        self._solver = _solver_class()()
        self._solver.configure(options)
        if with_proof:
            with suppress(AttributeError, OSError):  # a system with no files in memory gives no proof
                self._solver.trace()
        self._conflicts_per_second: float | None = None
        self.add_all(clauses)

    def add(self, clause: Sequence[int]) -> None:
        self._solver.add_clause(clause)

    def add_all(self, clauses: Iterable[Sequence[int]]) -> None:
        deque(map(self._solver.add_clause, clauses), maxlen=0)

    def prefer(self, literals: Sequence[int]) -> None:
        """Try these values first."""
        self._solver.set_phases(literals)

    def take_proof(self) -> bytes:
        """The steps since the last call, in binary DRAT. Until then they take up memory."""
        return b"" if self._solver.proof is None else bytes(self._solver.proof.take())

    @property
    def conflicts(self) -> int:
        return int(self._solver.accum_stats()["conflicts"])

    @property
    def model(self) -> list[int]:
        """The true literals, after a `solve` that returned True."""
        return list(self._solver.get_model())

    def solve(
        self, until: float, assumptions: Sequence[int] = (), last_conflict: int = sys.maxsize
    ) -> bool | None:
        """Whether the clauses can be met. None if the CPU clock reached `until`, or `conflicts` its limit."""
        first_budget = _FIRST_BUDGET
        if (clauses := self._solver.nof_clauses()) > _SMALL_FORMULA:
            first_budget = max(_CONFLICTS_TIMES_CLAUSES // clauses, 20)
            # These pass over every clause, whatever the budget, which can take seconds. Learnt clauses
            # must be reduced in the end, but only once there are many.
            many_learnt = self.conflicts > clauses // 50
            self._solver.configure({"inprocessing": 0, "walk": 0, "reduce": int(many_learnt)})
        while (conflicts := self.conflicts) < last_conflict:
            began, rate = time.process_time(), self._conflicts_per_second
            budget = max(int(rate * min(until - began, 1e6)), first_budget // 10) if rate else first_budget
            budget = min(budget, 10 * first_budget + conflicts, last_conflict - conflicts)
            self._solver.conf_budget(budget)
            answer: bool | None = self._solver.solve_limited(list(assumptions))
            if answer is not None:
                return answer
            spent = max(time.process_time() - began, 1e-4)
            self._conflicts_per_second = budget / spent
            if began + 1.25 * spent >= until:
                break
        return None
