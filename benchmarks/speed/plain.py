"""The peers that are libraries, used as anyone would at first: `python plain.py SOLVER FILE [LIMIT]`.

FILE has a JSON line `[rows, columns]` for each black-and-white puzzle. A line is printed for each: the
verdict on its uniqueness, and CPU seconds. Nothing of nonobatch is used, and nothing is deduced first.
"""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count
from typing import TypeVar

Clues = list[list[int]]
Cell = TypeVar("Cell")

VERDICTS = ("unsolvable", "unique", "multiple")
TRUE = 1
CONFLICTS_A_LOOK = 5000  # at the clock, when there is a limit


def lines_of(cells: Sequence[Cell], width: int) -> list[Sequence[Cell]]:
    rows = [cells[first : first + width] for first in range(0, len(cells), width)]
    return rows + [cells[first::width] for first in range(width)]


def order_encoding(clue: list[int], cells: Sequence[int], fresh: Iterator[int]) -> Iterator[list[int]]:
    """A variable says that a block starts at or before a position."""
    slack = len(cells) - sum(clue) - max(len(clue) - 1, 0)
    if slack < 0:
        yield [-TRUE]
        return
    earliest = [sum(clue[:block]) + block for block in range(len(clue))]
    variables = [[next(fresh) for _ in range(slack)] for _ in clue]

    def started(block: int, position: int) -> int:
        shift = position - earliest[block]
        return -TRUE if shift < 0 else TRUE if shift >= slack else variables[block][shift]

    for block, length in enumerate(clue):
        for position in range(earliest[block], earliest[block] + slack):
            yield [-started(block, position), started(block, position + 1)]
            if block:
                yield [-started(block, position), started(block - 1, position - clue[block - 1] - 1)]
        for position in range(earliest[block], earliest[block] + slack + length):
            yield [-started(block, position), started(block, position - length), cells[position]]
    for gap in range(len(clue) + 1):
        for position, cell in enumerate(cells):
            ended = started(gap - 1, position - clue[gap - 1]) if gap else TRUE
            begun = started(gap, position) if gap < len(clue) else -TRUE
            if ended != -TRUE and begun != TRUE:
                yield [-ended, begun, -cell]


def cadical(rows: Clues, columns: Clues, until: float) -> str:
    from pysat.solvers import Cadical195

    cells = range(TRUE + 1, TRUE + 1 + len(rows) * len(columns))
    fresh = count(cells.stop)
    with Cadical195() as solver:
        solver.add_clause([TRUE])
        for clue, line in zip(rows + columns, lines_of(cells, len(columns)), strict=True):
            for clause in order_encoding(clue, line, fresh):
                solver.add_clause(clause)
        for found in range(2):
            answer = solver.solve() if until == math.inf else None
            while answer is None:
                if time.process_time() >= until:
                    return "timeout"
                solver.conf_budget(CONFLICTS_A_LOOK)
                answer = solver.solve_limited()
            if not answer:
                return VERDICTS[found]
            solver.add_clause([-literal for literal in solver.get_model()[TRUE : TRUE + len(cells)]])
    return "multiple"


def automaton(clue: list[int]) -> tuple[list[int], list[tuple[int, int, int]]]:
    """The accepting states and the transitions. A state is a place in the clue spelt out."""
    spelt = [0] + [value for length in clue for value in [1] * length + [0]]
    moves = [(state - 1, value, state) for state, value in enumerate(spelt) if state]
    loops = [(state, 0, state) for state, value in enumerate(spelt) if not value]
    return list(range(len(spelt)))[-2:], moves + loops


def cp_sat(rows: Clues, columns: Clues, until: float) -> str:
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    cells = [model.new_bool_var("") for _ in range(len(rows) * len(columns))]
    for clue, line in zip(rows + columns, lines_of(cells, len(columns)), strict=True):
        model.add_automaton(line, 0, *automaton(clue))
    for found in range(2):
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        with ThreadPoolExecutor(1) as thread:  # its own limit is on the wall clock, unfair on a busy machine
            search = thread.submit(solver.solve, model)
            while wait([search], timeout=0.05).not_done:
                if time.process_time() >= until:
                    solver.stop_search()
        status = search.result()
        if status == cp_model.INFEASIBLE:
            return VERDICTS[found]
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return "timeout" if status == cp_model.UNKNOWN else "error"
        model.add_bool_or([~cell if solver.value(cell) else cell for cell in cells])
    return "multiple"


def main(name: str, file: str, limit: str = "inf") -> None:
    decide = {"cadical": cadical, "cp-sat": cp_sat}[name]
    decide([[1]], [[1]], math.inf)  # so that no puzzle's time includes the import
    with open(file) as lines:
        for rows, columns in map(json.loads, lines):
            began = time.process_time()
            print(decide(rows, columns, began + float(limit)), time.process_time() - began)


if __name__ == "__main__":
    main(*sys.argv[1:])
