from math import comb
from random import Random

from nonobatch.solver.engines.automaton import Automaton
from nonobatch.solver.engines.patterns import LinePatterns
from tests.solver.oracle import lines_by_clue


def short_lines():
    """Every clue of a short line, with cells partly known, and the ways to fill it."""
    rng = Random(0)
    for length, colors in ((1, 1), (8, 1), (6, 2), (4, 3)):
        anything = 2 ** (colors + 1) - 1
        for blocks, lines in lines_by_clue(length, colors).items():
            for known in (0.0, 0.2, 0.5):
                cells = [
                    rng.randint(1, anything) if rng.random() < known else anything for _ in range(length)
                ]
                fits = [line for line in lines if all(c >> v & 1 for c, v in zip(cells, line, strict=True))]
                yield tuple(size for size, _ in blocks), tuple(color for _, color in blocks), cells, fits


def test_patterns_are_counted_and_listed_as_by_brute_force():
    for clue, colors, cells, fits in short_lines():
        patterns = LinePatterns(clue, colors, cells)
        assert (patterns.count, sorted(map(tuple, patterns))) == (len(fits), sorted(fits))


def test_patterns_too_many_to_list_are_counted_exactly():
    assert LinePatterns((1,) * 50, (1,) * 50, [3] * 200).count == comb(151, 50)


def test_the_automaton_leaves_each_cell_the_values_of_some_pattern():
    for clue, colors, cells, fits in short_lines():
        automaton = Automaton(clue, colors)
        expected = [sum({1 << line[position] for line in fits}) for position in range(len(cells))]
        assert list(map(automaton.domain_of, automaton.live_states(cells))) == expected
