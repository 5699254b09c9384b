"""Weighing never rules out a value that a solution has, whatever the weights, and it proves staircases."""

import math
import os
import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from nonobatch import solver
from nonobatch.generation import domino
from nonobatch.kernels import call
from nonobatch.puzzle import Puzzle, columns_of
from nonobatch.solver import stages, weighing
from nonobatch.solver.attempt import Decision, Progress
from nonobatch.solver.board import Board, domain
from nonobatch.solver.propagation import propagate
from nonobatch.solver.splitting import impose
from nonobatch.solver.weighing import ROUND, Weigher, filter_values, round_weights, step_work, weigh
from nonobatch.solver.weighing_lines import HEAVIEST_GRID
from tests.conftest import ROOT
from tests.hard_puzzles import mistyped, orientations, staircase
from tests.solver.forcing import holds
from tests.solver.oracle import placements
from tests.solver.stalling import ROUNDS, stalling_puzzles
from tests.solver.test_strategy import ALL, padded, solve_by_splitting

PLENTY = 3000 * ROUNDS  # work
HOSTILE = (math.nan, math.inf, -math.inf, 1e308, -1e308, 2.0**53, -(2.0**53), 9e14, -9e14, 5e-324, 0.0)


def values_in(puzzle, grids):
    """For each cell, the values that these grids have there, one bit each."""
    found = [0] * (puzzle.width * puzzle.height)
    for grid in grids:
        for cell, symbol in enumerate("".join(grid)):
            found[cell] |= 1 << puzzle.symbols.index(symbol)
    return found


def domains(board):
    return [call(domain, board, row, column) for row in range(board.height) for column in range(board.width)]


def keeps(left, needed):
    return all(values & wanted == wanted for values, wanted in zip(left, needed, strict=True))


def open_puzzles(times=1):
    """Each with its solutions, and a new board at the fixpoint of line logic."""
    for puzzle, solutions in stalling_puzzles() * times:
        call(propagate, board := Board.of(puzzle))
        yield puzzle, solutions, board


def random_decision(rng, puzzle):
    line = rng.randrange(len(puzzle.clues))
    if puzzle.clues[line] and rng.random() < 0.6:
        block = rng.randrange(len(puzzle.clues[line]))
        return Decision("start", line, block, rng.randrange(5), rng.random() < 0.5)
    cell = rng.randrange(puzzle.height), rng.randrange(puzzle.width)
    return Decision("cell", *cell, rng.randint(0, puzzle.colors), rng.random() < 0.5)


def meets(puzzle, grid, decision):
    if decision.kind == "start":
        return holds(decision, grid)
    return (grid[decision.line][decision.item] == puzzle.symbols[decision.value]) == decision.holds


@pytest.mark.parametrize("extra", [0, 58, 120])
def test_weighing_keeps_every_solution_on_every_board_shape(extra):
    gains = Counter()
    for puzzle, solutions, board in open_puzzles():
        left = weigh(padded(puzzle, extra), PLENTY)
        if left is None:
            assert not solutions, puzzle
        else:
            left = [values for cell, values in enumerate(left) if cell % (puzzle.width + extra) >= extra]
            assert keeps(left, values_in(puzzle, solutions)), puzzle
        gains[min(len(solutions), 2)] += left != domains(board)
    assert gains[2] and (ROUNDS < 300 or (gains[0] and gains[1]))


def test_weighing_keeps_every_solution_under_decisions_made_before_and_meanwhile():
    rng, seen = random.Random(1), Counter()
    for puzzle, solutions, board in open_puzzles(4):
        first, later = random_decision(rng, puzzle), random_decision(rng, puzzle)
        if not (impose(board, first) and call(propagate, board)):
            continue
        weigher = Weigher(board)
        weigher.advance(rng.randrange(2 * ROUND) * step_work(puzzle))
        weigher.narrow(later)
        weigher.advance(PLENTY)
        inside = [g for g in solutions if meets(puzzle, g, first) and meets(puzzle, g, later)]
        if weigher.is_finished:
            assert inside == ([] if weigher.is_unsolvable else [board.grid()]), (puzzle, first, later)
        else:
            assert keeps(domains(board), values_in(puzzle, inside)), (puzzle, first, later)
        seen[weigher.is_unsolvable, weigher.is_finished] += 1
    assert len(seen) == 3


def by_listing(puzzle, allowed, weights):
    """What one use of the weights leaves, from every placement of every line. None on a contradiction."""
    cells, width = len(allowed), puzzle.width
    lines = [range(at, at + width) for at in range(0, cells, width)] + [
        range(at, cells, width) for at in range(width)
    ]
    surplus, drops = 0, Counter()
    for number, (line, clue, colors) in enumerate(zip(lines, puzzle.clues, puzzle.clue_colors, strict=True)):
        sign, best = 1 if number < puzzle.height else -1, {}
        for values in placements(clue, colors, len(line), puzzle.colors):
            pairs = list(zip(line, values, strict=True))
            if all(allowed[cell] >> value & 1 for cell, value in pairs):
                score = sign * sum(weights[value * cells + cell] for cell, value in pairs)
                best |= {pair: max(best.get(pair, score), score) for pair in pairs}
        surplus += (top := max(best.values()))
        drops.update({pair: top - score for pair, score in best.items()})
    left = [0] * cells
    for (cell, value), drop in drops.items():
        left[cell] |= (drop <= surplus) << value
    return left if all(left) else None


@pytest.mark.parametrize("kind", ["random", "hostile", "proposed and magnified"])
def test_any_weights_rule_out_just_what_unbounded_integers_say(kind):
    rng, gains = random.Random(kind), 0
    for puzzle, solutions, board in open_puzzles(2):
        weigher, before = Weigher(board), domains(board)
        weigher.advance(0)
        scores, factor = weigher.scores, rng.choice((1, 1e6, 1e12, 1e15, 1e300))
        if kind == "proposed and magnified":
            for _ in range(ROUND - 2):
                call(weighing.descend, weigher._descent, scores, board)
        for index in range(len(scores.weight)):
            choices = {"random": rng.uniform(-1, 1), "hostile": rng.choice(HOSTILE)}
            scores.weight[index] = choices.get(kind, factor * scores.weight[index])
        call(round_weights, scores, board)
        assert max(map(abs, scores.whole_weight)) * scores.cells <= HEAVIEST_GRID
        expected, twin = by_listing(puzzle, before, scores.whole_weight), Board.of(puzzle)
        for cell, values in enumerate(expected or ()):
            call(weighing.restrict, twin, *divmod(cell, puzzle.width), values)
        expected = domains(twin) if expected and call(propagate, twin) else None
        left = None if call(filter_values, scores, board) < 0 else domains(board)
        assert left == expected, puzzle
        assert keeps(left or [0] * len(before), values_in(puzzle, solutions)), puzzle
        gains += left != before
    assert gains or kind != "proposed and magnified"


@pytest.mark.parametrize("poison", [math.nan, math.inf, 1e300])
def test_descent_that_goes_astray_ends_and_does_no_harm(poison):
    for puzzle, solutions, board in open_puzzles():
        weigher = Weigher(board)
        weigher.advance(0)
        weigher._descent.point[0] = poison
        weigher.advance(10**5)
        left = [0] * weigher.scores.cells if weigher.is_unsolvable else domains(board)
        assert keeps(left, values_in(puzzle, solutions)), puzzle


def test_the_stage_gives_every_solution_when_it_runs_from_the_start_and_under_splits(monkeypatch):
    settings = {"_LINE_SOLVES_BEFORE_WEIGHING": 0, "_WEIGHING_PER_LINE_SOLVE": 3000, "_STEP": 5}
    for name, value in settings.items():
        monkeypatch.setattr(stages, name, value)
    rng, methods = random.Random(3), Counter()
    for puzzle, solutions, _ in open_puzzles():
        if len(solutions) < 60:
            attempt = solver.solve(puzzle, ALL)
            assert (attempt.progress, set(attempt.solutions)) == (Progress.EXHAUSTED, solutions), puzzle
            assert solve_by_splitting(puzzle, "auto", rng)[0] == solutions, puzzle
            methods[attempt.method] += 1
    assert methods["weigh"]


def test_weighing_stays_in_bounds_when_interpreted():
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1", "NONOBATCH_TEST_ROUNDS": "20"}
    chosen = "(board_shape and not 120) or hostile"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", chosen]
    child = subprocess.run(command, env=settings, cwd=ROOT, capture_output=True, text=True)
    assert child.returncode == 0, child.stdout


MIXED = staircase([3, 6, 4, 4, 7, 3, 5, 6, 3, 4, 5, 7, 3, 3, 6, 4])


@pytest.mark.parametrize("puzzle", [domino(50), *orientations(MIXED)])
def test_staircases_are_proved_unique_by_weighing(puzzle):
    attempt = solver.solve(puzzle, timeout=60)
    assert (attempt.progress, len(attempt.solutions), attempt.method) == (Progress.EXHAUSTED, 1, "weigh")


def test_a_staircase_in_colour_with_a_given_cell_is_weighed():
    (grid,) = solver.solve(domino(20)).solutions
    frame = [row.replace("#", "a") + "b" for row in grid]
    puzzle = Puzzle.from_grid(frame, palette=("#000000", "#ff0000"))
    for symbol, expected in ((frame[20][20], [tuple(frame)]), ("a" if frame[20][20] == "." else ".", [])):
        givens = ["?" * 42] * 20 + ["?" * 20 + symbol + "?" * 21] + ["?" * 42] * 20
        attempt = solver.solve(replace(puzzle, givens=givens), timeout=60)
        assert (attempt.progress, attempt.solutions, attempt.method) == (
            Progress.EXHAUSTED,
            expected,
            "weigh",
        )


def test_search_goes_on_from_what_weighing_rules_out_of_an_ambiguous_staircase():
    (grid,) = solver.solve(domino(30)).solutions
    rows = [row + "......" for row in grid] + [
        "." * 61 + end for end in (".####.", "......", ".###..", ".##.#.", ".#...#")
    ]
    puzzle = Puzzle.from_grid(columns_of(rows))
    attempt = solver.solve(puzzle, ALL, timeout=60)
    assert attempt.progress is Progress.EXHAUSTED and puzzle.goal in attempt.solutions
    assert len(attempt.solutions) > 1 and attempt.effort.conflicts < 1000


def test_weighing_keeps_to_its_budget():
    puzzle = domino(9)
    (grid,) = solver.solve(puzzle).solutions
    assert weigh(puzzle, PLENTY) == values_in(puzzle, [grid])
    assert weigh(puzzle, 0) == [3] * 19**2


def test_a_puzzle_that_weighing_cannot_help_gives_it_little_work(monkeypatch):
    made = []
    monkeypatch.setattr(stages, "Weigher", lambda board: made.append(Weigher(board)) or made[-1])
    attempt = solver.start(mistyped(6))
    while not (made and made[0].work > ROUND * step_work(attempt.puzzle)):
        assert attempt.advance(0) is Progress.UNDECIDED
        assert not made or made[0].work < attempt.effort.line_solves / 4


@pytest.mark.parametrize("cell", [(9, 9), (9, 10), (9, 8), (2, 2), (3, 15)])
def test_a_staircase_with_a_wrong_given_cell_is_refuted_though_its_weights_grow_without_bound(cell):
    (grid,) = solver.solve(domino(9)).solutions
    known = [["?"] * 19 for _ in grid]
    known[cell[0]][cell[1]] = "#."[grid[cell[0]][cell[1]] == "#"]
    assert weigh(domino(9), PLENTY, known=tuple(map("".join, known))) is None
