"""The cross-check's engine: each line's automaton unrolled into clauses (after Bacchus, CP 2007).

States that no accepted line passes through are dropped first, over all lines until none is left to
drop. Unit propagation would do the same, but this way the formula holds only what is still open, and
a puzzle that needs no search needs no formula. Nothing here is used to reach a first verdict.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator

from nonobatch.errors import EngineError
from nonobatch.puzzle import Puzzle
from nonobatch.solver.engines.automaton import Automaton
from nonobatch.solver.engines.cell_cnf import CellCnf
from nonobatch.solver.engines.stepwise import (
    Domains,
    Meter,
    Search,
    Steps,
    Stepwise,
    bits_of,
    cells_of_lines,
    crossing_line,
    given_domains,
    grid_of,
)

_MOST_STATES = 2_000_000  # each is a variable and three clauses


class AutomatonSat(Stepwise):
    method = "automaton"

    def _is_plainly_unsolvable(self) -> bool:
        """Counted afresh, since the first engine's count may be the very thing in question."""
        puzzle, surplus = self.puzzle, Counter[int]()
        for line, (clue, colors) in enumerate(zip(puzzle.clues, puzzle.clue_colors, strict=True)):
            if sum(clue) > max(puzzle.width, puzzle.height):
                return True
            for length, color in zip(clue, colors, strict=True):
                surplus[color] += length if line < puzzle.height else -length
        return any(surplus.values())

    @staticmethod
    def _enumerate(puzzle: Puzzle, meter: Meter) -> Search:
        automata, domains = [], given_domains(puzzle)
        for clue, colors in zip(puzzle.clues, puzzle.clue_colors, strict=True):
            automata.append(Automaton(clue, colors))
            yield None
        if (states := (yield from _drop_dead_states(puzzle, automata, domains))) is None:
            return
        if all(domain.bit_count() == 1 for domain in domains):
            yield grid_of(puzzle, (domain.bit_length() - 1 for domain in domains))
            return
        if states > _MOST_STATES:
            raise EngineError(f"the automaton engine would need {states:,} variables, which is too many")
        cnf = CellCnf()
        yield from cnf.add_cells(domains)
        for automaton, cells in zip(automata, cells_of_lines(puzzle), strict=True):
            live = automaton.live_states([domains[cell] for cell in cells])
            cnf.cadical.add_all(_line_clauses(cnf, automaton, live, cells))
            yield None
        yield from cnf.solutions(puzzle, meter)


def _drop_dead_states(puzzle: Puzzle, automata: list[Automaton], domains: Domains) -> Steps[int | None]:
    """Narrow `domains` in place. Returns the number of states still in doubt, or None if a line is dead."""
    lines = cells_of_lines(puzzle)
    queue, queued = deque(range(len(lines))), set(range(len(lines)))
    in_doubt = [0] * len(lines)
    while queue:
        queued.remove(line := queue.popleft())
        live = automata[line].live_states([domains[cell] for cell in lines[line]])
        if not all(live):
            return None
        in_doubt[line] = sum(count for count in map(int.bit_count, live) if count > 1)
        for position, (cell, states) in enumerate(zip(lines[line], live, strict=True)):
            old = domains[cell]
            if old & (old - 1) and (new := automata[line].domain_of(states)) != old:
                domains[cell] = new
                if (other := crossing_line(puzzle, line, position)[0]) not in queued:
                    queue.append(other)
                    queued.add(other)
        yield
    return sum(in_doubt)


def _line_clauses(cnf: CellCnf, automaton: Automaton, live: list[int], cells: range) -> Iterator[list[int]]:
    """A value needs a state. A state needs its value, a state before it and a state after it."""
    layers = [
        dict(zip(states, cnf.new_variables(len(states)) if len(states) > 1 else [cnf.true], strict=True))
        for states in map(bits_of, live)
    ]
    for position, (cell, layer) in enumerate(zip(cells, layers, strict=True)):
        if len(layer) == 1:
            continue  # its value is fixed, and every live neighbour leads to it
        for value, literal in cnf.literals[cell].items():
            yield [-literal, *(own for state, own in layer.items() if automaton.values[state] == value)]
        for state, own in layer.items():
            yield [-own, cnf.literals[cell][automaton.values[state]]]
            for step, follow in ((-1, automaton.before), (1, automaton.after)):
                if 0 <= (beside := position + step) < len(layers):
                    yield [-own, *map(layers[beside].__getitem__, bits_of(follow(1 << state) & live[beside]))]
