"""`repair(require=)` against brute force, with the grades of `rate` as the judge."""

import random
from collections import Counter
from dataclasses import replace
from itertools import combinations, count, product
from types import SimpleNamespace

import pytest

import nonobatch
from nonobatch.editorial import clock
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.grading import GRADES, rate
from nonobatch.editorial.repair import repair
from nonobatch.puzzle import Puzzle
from nonobatch.solver import solve
from tests.editorial import brute

REQUIRABLE = GRADES[:3]


def meets(puzzle, picture, require):
    return GRADES.index(rate(puzzle, picture, Clock(600)).grade) <= GRADES.index(require)


def with_cells(grid, cells):
    return tuple("".join(cells.get((r, c), old) for c, old in enumerate(row)) for r, row in enumerate(grid))


def can_give(puzzle, picture, require, size):
    givens = puzzle.givens or ("?" * puzzle.width,) * puzzle.height
    return any(
        meets(
            replace(puzzle, givens=with_cells(givens, {(r, c): picture[r][c] for r, c in cells})),
            picture,
            require,
        )
        for cells in combinations(product(range(puzzle.height), range(puzzle.width)), size)
    )


def can_change(puzzle, picture, require, size):
    places = product(range(puzzle.height), range(puzzle.width))
    free = [(r, c) for r, c in places if not puzzle.givens or puzzle.givens[r][c] == "?"]
    for cells in combinations(free, size):
        for symbols in product(*(puzzle.symbols.replace(picture[r][c], "") for r, c in cells)):
            grid = with_cells(picture, dict(zip(cells, symbols, strict=True)))
            if meets(Puzzle.from_grid(grid, palette=puzzle.palette, givens=puzzle.givens), grid, require):
                return True
    return False


@pytest.mark.parametrize("pixels", [False, True])
@pytest.mark.parametrize("require", REQUIRABLE)
def test_fixes_called_smallest_are_smallest(require, pixels):
    rng, sizes = random.Random(require), Counter()
    for number in range(90):
        colors = 2 if number % 3 == 0 else 1
        puzzle = brute.random_puzzle(rng, 5, 6 - colors, colors, 0.3, 0.1 if number % 5 == 0 else 0)
        pictures = [puzzle.goal]
        if number % 2 and len(found := brute.solutions(puzzle)) < 7:
            puzzle, pictures = replace(puzzle, goal=None), found
        fix = repair(puzzle, None, Clock(600), patience=600, pixels=pixels, require=require)
        for each in (fix, *fix.alternatives):
            assert meets(each.puzzle, each.solution, require) and len(each.cells) == len(fix.cells)
            assert brute.solutions(each.puzzle) == [each.solution]
            assert each.puzzle.givens == puzzle.givens if pixels else each.solution in pictures
        assert len({each.puzzle for each in (fix, *fix.alternatives)}) == 1 + len(fix.alternatives)
        assert fix.proven_smallest and bool(fix.stalled) == bool(fix.cells)
        can_fix = can_change if pixels else can_give
        for size in range(len(fix.cells)):
            assert not any(can_fix(puzzle, picture, require, size) for picture in pictures)
        sizes[min(len(fix.cells), 2)] += 1
    assert len(sizes) == 3


@pytest.mark.parametrize("pixels", [False, True])
def test_a_puzzle_with_no_solution_is_rewritten_and_then_brought_within_the_grade(pixels):
    rng, both = random.Random(2), 0
    for _ in range(14):
        puzzle = brute.mistype(rng, brute.random_puzzle(rng, 6, 6, 1, 0.3))
        found = nonobatch.repair(puzzle, require="simple", pixels=pixels)
        for each in (found, *found.alternatives):
            assert each.unique and meets(each.puzzle, each.solution, "simple")
            assert brute.solutions(each.puzzle) == [each.solution] and each.original == puzzle
        both += found.kind == "lines" and bool(found.cells)
    assert both


@pytest.mark.parametrize(("require", "pixels"), list(product([None, "line"], [False, True])))
def test_the_fix_depends_neither_on_the_speed_of_the_machine_nor_on_the_solutions_at_hand(
    require, pixels, monkeypatch
):
    rng = random.Random(4)
    puzzles = [replace(brute.random_puzzle(rng, 14, 14, 1, 0.3), goal=None)]
    puzzles.append(brute.mistype(rng, puzzles[0]))
    options = {"patience": 0.05, "pixels": pixels, "require": require}
    fixes = [repair(puzzle, None, Clock(600), **options) for puzzle in puzzles]
    assert not all(fix.proven_smallest for fix in fixes)  # so a budget did end a search
    others = [solve(puzzle, engine="sat").solutions[::-1] for puzzle in puzzles]
    monkeypatch.setattr("time.process_time", count().__next__)  # a second a look
    assert [repair(*pair, Clock(10**12), **options) for pair in zip(puzzles, others, strict=True)] == fixes


def test_a_fix_that_the_clock_cut_short_says_so(monkeypatch):
    puzzle, looks = brute.random_puzzle(random.Random(4), 16, 16, 1, 0.3), count()
    monkeypatch.setattr(clock, "time", SimpleNamespace(process_time=looks.__next__))
    assert not repair(puzzle, None, Clock(10**9), patience=0, require="line").cut_short
    fix = repair(puzzle, None, Clock(next(looks) + 50), require="line")
    assert fix.cut_short and meets(fix.puzzle, fix.solution, "line")


def test_a_pixel_on_an_outline_is_changed_rather_than_a_speck_added_or_removed():
    picture = ("####....", "####....", "####....", "........", "......#.", ".......#")
    found = nonobatch.repair(Puzzle.from_grid(picture), require="line", pixels=True)
    ((row, column),) = found.cells
    assert picture[row][column] == "." and found.alternatives
    assert "#" in "".join(line[column - 1 : column + 2] for line in picture[row - 1 : row + 2])


@pytest.mark.parametrize("require", REQUIRABLE)
def test_a_stall_leaves_open_all_that_differs_between_solutions_and_agrees_with_the_grade(require):
    for puzzle in brute.assorted(3, 150):
        stall, solutions = nonobatch.find_stall(puzzle, require=require), brute.solutions(puzzle)
        assert stall.solved == (len(solutions) == 1 and meets(puzzle, solutions[0], require))
        assert all(stall.broken_line is None and brute.keeps(stall.grid, each) for each in solutions)
        assert len(stall.as_json()["cells"]) == "".join(stall.grid).count("?")


def test_an_unknown_grade_is_refused():
    for function in (nonobatch.repair, nonobatch.find_stall):
        with pytest.raises(nonobatch.InputError, match="simple, line, lookahead"):
            function(brute.parse("1", "1"), require="search")
