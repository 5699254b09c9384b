"""CaDiCaL's refutation of a board, as steps of a certificate.

Each variable of the formula is a fact about a cell or a block's start, and each of its clauses is about one
line. So the checker's line logic finds all that unit propagation does, and a step need name only the
learnt clauses that it rests on. CaDiCaL lists those in its LRAT proof, which also shows the many that the
refutation never uses. Symmetry is not broken, since the checker knows nothing of it.
"""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from itertools import islice
from typing import Any

from nonobatch.errors import EngineError
from nonobatch.puzzle import Grid
from nonobatch.solver.board import Board
from nonobatch.solver.cadical import SLICE_SECONDS, Cadical
from nonobatch.solver.encoding import FALSE, TRUE, Formula

Step = dict[str, Any]
Fact = tuple[str, int, int, int]

_MOST_VARIABLES = 2_000_000
_MOST_LOG_BYTES = 300_000_000  # of CaDiCaL's proof before it is trimmed
_CLAUSES_AT_ONCE = 50_000


def refute(board: Board, solution: Grid | None, first_step: int) -> Generator[None, None, list[Step]]:
    """Steps that leave no solution but this one. The board must be at a fixpoint of line logic."""
    formula = Formula(board)
    if formula.size > _MOST_VARIABLES:
        raise EngineError(f"its proof needs over {_MOST_VARIABLES:,} variables")
    sat, clauses = Cadical(with_proof=True, lrat=1, binary=0, inprocessing=0), formula.build()
    while some := list(islice(clauses, _CLAUSES_AT_ONCE)):
        sat.add_all(some)
        yield
    if solution is not None:
        sat.add([-literal for literal in formula.literals_of(solution)])
    learnt: dict[int, bytes] = {}
    size, answer = 0, None
    while answer is None:
        answer = sat.solve(time.process_time() + SLICE_SECONDS)
        for line in sat.take_proof().splitlines():
            number, _, rest = line.partition(b" ")
            if not rest.startswith(b"d"):
                learnt[int(number)] = rest
                size += len(rest)
        if size > _MOST_LOG_BYTES:
            raise EngineError(f"its proof is over the limit of {_MOST_LOG_BYTES // 10**6} MB untrimmed")
        yield
    if answer:
        raise EngineError(f"the verdict missed the solution {'/'.join(formula.grid_of(sat.model))}")
    if not learnt:
        raise EngineError("CaDiCaL can write no proof on this system")
    return (yield from _trimmed(learnt, _facts_of(formula), first_step))


def _trimmed(
    learnt: dict[int, bytes], facts: dict[int, Fact], first_step: int
) -> Generator[None, None, list[Step]]:
    """The clauses that lead to the empty one. A number that is not in `learnt` is one of the formula's."""
    needed = {next(number for number, line in learnt.items() if line.startswith(b"0 "))}
    for number in reversed(learnt):
        if number in needed:
            needed.update(_parse(learnt[number])[1])
            yield
    steps: list[Step] = []
    units: set[int] = set()  # the checker applies these for good, so no step names them
    places: dict[int, int] = {}
    for number in sorted(needed & learnt.keys()):
        clause, reasons = _parse(learnt[number])
        reasons = [reason for reason in reasons if reason not in units]
        using = [places[reason] for reason in reasons if reason in places]
        if len(clause) == 1:
            units.add(number)
        if using or len(reasons) > 1:  # otherwise it only shortens a clause that line logic stands for
            places[number] = first_step + len(steps)
            supposed = [list(facts[-literal]) for literal in clause if literal != FALSE]
            steps.append({"suppose": supposed, "using": using} if using else {"suppose": supposed})
        yield
    return steps


def _parse(line: bytes) -> tuple[list[int], list[int]]:
    """A clause's literals, and the clauses from which it follows, in the order in which they apply."""
    numbers = list(map(int, line.split()))
    end = numbers.index(0)
    return numbers[:end], numbers[end + 1 : -1]


def _facts_of(formula: Formula) -> dict[int, Fact]:
    facts: dict[int, Fact] = {}
    for literal, fact in _meanings(formula):
        if literal > TRUE and literal not in facts:
            facts[literal], facts[-literal] = fact, ("!=" if fact[0] == "=" else ">", *fact[1:])
    return facts


def _meanings(formula: Formula) -> Iterator[tuple[int, Fact]]:
    """A literal may have several, which are the same on this board."""
    board = formula.board
    for index, literal in enumerate(formula.literals):
        cell, value = divmod(index, board.values)
        yield literal, ("=", cell // board.width, cell % board.width, value)
    for line in range(board.height + board.width):
        for item, block in enumerate(range(board.first_block[line], board.first_block[line + 1])):
            for position in range(formula.earliest[block], formula.latest[block]):
                yield formula.start_literal(line, item, position), ("<=", line, item, position)
