"""The step of a review that makes a certificate."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypedDict

from nonobatch.batch.units import Row, cpu_time
from nonobatch.errors import EngineError
from nonobatch.results.rows import puzzle_of, solutions_of


class ProofAnswer(TypedDict, total=False):
    """Empty while it is asked for. The answer has one of the keys."""

    certificate: str
    failure: str


class ProofRow(Row):
    proof: ProofAnswer  # in the queue alone


def add_proof(row: ProofRow, limit: float, must_stop: Callable[[], bool]) -> float:
    """Returns the CPU seconds that it took."""
    from nonobatch.proofs.certificate import certify

    def keep_going() -> None:
        if must_stop():
            raise EngineError("the proof was stopped with its run")
        if cpu_time() - began > limit:
            raise EngineError(f"no proof was found and checked in {limit:g} CPU seconds")

    began = cpu_time()
    try:
        row["proof"] = {"certificate": certify(puzzle_of(row), solutions_of(row), keep_going)}
    except EngineError as error:
        row["proof"] = {"failure": str(error)}
    return cpu_time() - began
