"""The engines `table` and `regular`: OR-Tools' CP-SAT, with one constraint for each line."""

from __future__ import annotations

from ortools.sat.python.cp_model import CpModel, Domain, IntVar

from nonobatch.errors import EngineError
from nonobatch.puzzle import Puzzle
from nonobatch.solver.engines.automaton import Automaton
from nonobatch.solver.engines.cp_search import solutions
from nonobatch.solver.engines.patterns import list_patterns
from nonobatch.solver.engines.stepwise import (
    Meter,
    Search,
    Steps,
    Stepwise,
    bits_of,
    cells_of_lines,
    given_domains,
)

MOST_TABLE_CELLS = 10_000_000
MOST_STATES = 2_000_000  # CP-SAT unrolls each automaton, at some kilobytes a state


class Table(Stepwise):
    method = "table"

    @staticmethod
    def _enumerate(puzzle: Puzzle, meter: Meter) -> Search:
        lines = yield from list_patterns(puzzle, Table.method, MOST_TABLE_CELLS)
        if not all(lines):
            return
        model = CpModel()
        variables = yield from _add_cells(model, puzzle)
        for cells in cells_of_lines(puzzle):
            model.add_allowed_assignments([variables[cell] for cell in cells], list(map(list, lines.pop(0))))
            yield None
        yield from solutions(model, variables, puzzle, meter)


class Regular(Stepwise):
    method = "regular"

    @staticmethod
    def _enumerate(puzzle: Puzzle, meter: Meter) -> Search:
        lines = cells_of_lines(puzzle)
        size = sum(
            (sum(clue) + len(clue)) * (len(cells) - sum(clue) + 1)
            for clue, cells in zip(puzzle.clues, lines, strict=True)
        )
        if size > MOST_STATES:
            raise EngineError(
                f"the regular engine would need about {size:,} states, and may have {MOST_STATES:,}; "
                "use --engine auto"
            )
        model = CpModel()
        variables = yield from _add_cells(model, puzzle)
        for clue, colors, cells in zip(puzzle.clues, puzzle.clue_colors, lines, strict=True):
            automaton = Automaton(clue, colors)
            line = [variables[cell] for cell in cells]
            model.add_automaton(line, 0, bits_of(automaton.accepting), transitions_of(automaton))
            yield None
        yield from solutions(model, variables, puzzle, meter)


def transitions_of(automaton: Automaton) -> list[tuple[int, int, int]]:
    return [
        (state, automaton.values[following], following)
        for state in range(len(automaton.values))
        for following in bits_of(automaton.after(1 << state))
    ]


def _add_cells(model: CpModel, puzzle: Puzzle) -> Steps[list[IntVar]]:
    variables, domains = [], given_domains(puzzle)
    allowed = {domain: Domain.from_values(bits_of(domain)) for domain in set(domains)}
    for row in cells_of_lines(puzzle)[: puzzle.height]:
        variables += [model.new_int_var_from_domain(allowed[domains[cell]], "") for cell in row]
        yield
    return variables
