"""The engine `patterns`: SAT with a variable for each pattern of each line, exactly one of them true."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from nonobatch.puzzle import Puzzle
from nonobatch.solver.engines.cell_cnf import CellCnf
from nonobatch.solver.engines.patterns import list_patterns
from nonobatch.solver.engines.stepwise import Meter, Search, Stepwise, cells_of_lines, given_domains

MOST_CELLS = 10_000_000  # each cell of each pattern is a clause
_CLAUSES_A_STEP = 20_000


class PatternSat(Stepwise):
    method = "patterns"

    @staticmethod
    def _enumerate(puzzle: Puzzle, meter: Meter) -> Search:
        lines = yield from list_patterns(puzzle, PatternSat.method, MOST_CELLS)
        if not all(lines):
            return
        cnf = CellCnf()
        yield from cnf.add_cells(given_domains(puzzle))
        for patterns, cells in zip(lines, cells_of_lines(puzzle), strict=True):
            clauses = _line_clauses(cnf, patterns, cells)
            while batch := list(islice(clauses, _CLAUSES_A_STEP)):
                cnf.cadical.add_all(batch)
                yield None
        del lines
        yield from cnf.solutions(puzzle, meter)


def _line_clauses(cnf: CellCnf, patterns: list[bytes], cells: range) -> Iterator[list[int]]:
    """A pattern sets its cells, and a cell's value needs a pattern that has it."""
    variables = cnf.new_variables(len(patterns))
    yield from cnf.exactly_one(variables)
    joined = b"".join(patterns)
    for position, cell in enumerate(cells):
        supports: dict[int, list[int]] = {value: [] for value in cnf.literals[cell]}
        for variable, value in zip(variables, joined[position :: len(cells)], strict=True):
            supports[value].append(variable)
        for value, literal in cnf.literals[cell].items():
            yield [-literal, *supports[value]]
            if len(supports[value]) < len(patterns):
                yield from ([-variable, literal] for variable in supports[value])
