import random
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations
from operator import ne

import pytest

from nonobatch.editorial.clock import Clock
from nonobatch.editorial.repair import repair
from nonobatch.formats import read_one
from nonobatch.puzzle import Puzzle, symbols_for
from nonobatch.solver import solve
from tests.conftest import ROOT
from tests.editorial import brute


def fixed(puzzle, **options):
    return repair(puzzle, brute.solutions(puzzle)[:2], Clock(600), patience=600, **options)


@cache
def edits(old, new):
    """(numbers edited, size of change), by trying every way to pair the numbers."""
    if not old or not new:
        return len(old + new), sum(size for size, _ in old + new)
    (a, a_color), (b, b_color) = old[0], new[0]
    first = [(old[0] != new[0], abs(a - b) if a_color == b_color else max(a, b)), (1, a), (1, b)]
    rest = [edits(old[1:], new[1:]), edits(old[1:], new), edits(old, new[1:])]
    return min((n + m, x + y) for (n, x), (m, y) in zip(first, rest, strict=True))


def cost(old, new):
    changes = [edits(a, b) for a, b in zip(old, new, strict=True) if a != b]
    return len(changes), sum(n for n, _ in changes), sum(size for _, size in changes)


@pytest.mark.parametrize(("width", "height", "colors"), [(4, 3, 1), (6, 2, 1), (3, 3, 2)])
def test_rewritten_lines_are_fewest_then_least_changed_then_unique(width, height, colors):
    rng, sizes = random.Random(width), Counter()
    grids = brute.every_grid(width, height, symbols_for(colors))
    all_counts = Counter(clues for _, clues in grids)
    for _ in range(70):
        puzzle = brute.random_puzzle(rng, width, height, colors, 0.5, rng.choice((0, 0, 0.15)))
        for _ in range(rng.randint(1, 4)):
            puzzle = brute.mistype(rng, puzzle)
        if brute.solutions(puzzle):
            continue
        old = brute.clues_of(puzzle)
        counts = all_counts
        if puzzle.givens:
            keeps = re.compile("".join(puzzle.givens).replace(".", r"\.").replace("?", ".")).fullmatch
            counts = Counter(clues for grid, clues in grids if keeps("".join(grid)))
        lines = [sum(map(ne, old, clues)) for clues in counts]
        fewest = min(lines)
        closest = (clues for clues, changed in zip(counts, lines, strict=True) if changed == fewest)
        best = min((cost(old, clues), counts[clues] > 1) for clues in closest)
        fix = fixed(replace(puzzle, goal=None), max_edits=9)
        new = brute.clues_of(fix.puzzle)
        assert (cost(old, new), bool(fix.cells)) == best and bool(fix.cells) == (counts[new] > 1)
        assert fix.unique and fix.proven_smallest and len(fix.lines) == fewest
        assert brute.solutions(fix.puzzle) == [fix.solution]
        assert fewest == 1 or fixed(puzzle, max_edits=fewest - 1) is None
        sizes[min(fewest, 3)] += 1
    assert len(sizes) == 3


def test_the_published_puzzle_with_wrong_clues_needs_one_line():
    goal = ("#..#.", ".##..", "..###", ".#.#.", "##..#")
    fix = fixed(brute.parse("1 1/2/3/1 1/2 1", "1 1/2 1/1 1/1 1/1 1", goal=goal))
    assert (len(fix.lines), fix.unique, fix.proven_smallest) == (1, True, True)
    assert brute.solutions(fix.puzzle) == [fix.solution]


@pytest.mark.parametrize(
    ("rows", "columns", "lines"), [("2/2", "1/1/1", 1), ("2/0", "1/0/1", 1), ("2000000000", "1", 1)]
)
def test_impossible_clues_are_rewritten(rows, columns, lines):
    fix = fixed(brute.parse(rows, columns))
    assert len(fix.lines) == lines
    assert fix.solution in brute.solutions(fix.puzzle)


def test_the_stored_goal_breaks_a_tie():
    for goal in (("#..", "..."), ("...", "#..")):
        assert fixed(brute.parse("1/1", "1/0/0", goal=goal)).solution == goal


def test_the_picture_behind_a_typo_is_the_fix_or_is_listed_and_a_stored_goal_is_restored():
    rng, listed = random.Random(8), 0
    for _ in range(60):
        meant = brute.random_puzzle(rng, 6, 4, 1, 0.6)
        if len(brute.solutions(meant)) > 1 or not meant.rows[1]:
            continue
        typo = (rng.choice([n for n in range(1, 7) if n != meant.rows[1][0]]), *meant.rows[1][1:])
        broken = replace(meant, rows=(meant.rows[0], typo, *meant.rows[2:]))
        assert fixed(broken).solution == meant.goal
        fix = fixed(replace(broken, goal=None))
        assert meant.goal in [each.solution for each in (fix, *fix.alternatives)]
        listed += fix.solution != meant.goal
    assert listed


def test_a_unique_puzzle_is_left_alone():
    fix = fixed(puzzle := brute.parse("2/1", "2/1", title="Hook"))
    assert (fix.kind, fix.lines, fix.puzzle) == ("none", (), replace(puzzle, goal=("##", "#.")))


def fewest_givens(picture, others):
    differences = [
        {n for n, (a, b) in enumerate(zip("".join(picture), "".join(other), strict=True)) if a != b}
        for other in others
        if other != picture
    ]
    cells = set().union(*differences)
    return next(
        n
        for n in range(99)
        for chosen in combinations(cells, n)
        if not any(d.isdisjoint(chosen) for d in differences)
    )


@pytest.mark.parametrize("with_goal", [True, False])
def test_cells_given_away_are_fewest_and_leave_one_solution(with_goal):
    sizes = Counter()
    for puzzle in brute.assorted(5, 350, density=(0.2, 0.35)):
        if 1 < len(found := brute.solutions(puzzle)) < 30:
            fix = fixed(puzzle if with_goal else replace(puzzle, goal=None))
            pictures = [puzzle.goal] if with_goal else found
            assert brute.solutions(fix.puzzle) == [fix.solution] and fix.solution in pictures
            assert brute.keeps(puzzle.givens, fix.puzzle.givens) and not fix.lines
            assert fix.proven_smallest
            for other in fix.alternatives:
                assert brute.solutions(other.puzzle) == [other.solution] and other.solution in pictures
                assert len(other.cells) == len(fix.cells) and other.puzzle != fix.puzzle
            assert len(fix.cells) == min(fewest_givens(picture, found) for picture in pictures)
            sizes[min(len(fix.cells), 3)] += 1
    assert len(sizes) == 3


@pytest.mark.parametrize(("width", "height", "colors"), [(4, 4, 1), (3, 3, 2)])
def test_changed_pixels_are_fewest_and_leave_one_solution(width, height, colors):
    rng, sizes = random.Random(6), Counter()
    grids = brute.every_grid(width, height, brute.random_puzzle(rng, 1, 1, colors).symbols)
    counts = Counter(clues for _, clues in grids)
    unique = {"".join(grid) for grid, clues in grids if counts[clues] == 1}
    most_ambiguous = sorted((grid for grid, clues in grids if counts[clues] > 1), key=lambda g: rng.random())
    for number, grid in enumerate(most_ambiguous[:60]):
        puzzle = Puzzle.from_grid(grid, palette=brute.PALETTE[:colors])
        pictures = [grid] if number % 2 else brute.solutions(puzzle)
        fix = fixed(puzzle if number % 2 else replace(puzzle, goal=None), pixels=True)
        near, steps = set(map("".join, pictures)), 0
        while near.isdisjoint(unique):
            near = {
                p[:n] + symbol + p[n + 1 :] for p in near for n in range(len(p)) for symbol in puzzle.symbols
            }
            steps += 1
        assert brute.solutions(fix.puzzle) == [fix.solution]
        assert len(fix.cells) == steps if fix.proven_smallest else len(pictures) > 16
        sizes[len(fix.cells)] += 1
    assert sizes[1] and (colors > 1 or sizes[2])


def test_changed_pixels_keep_the_givens():
    puzzles = brute.assorted(7, 300, density=(0.2, 0.35))
    ambiguous = [puzzle for puzzle in puzzles if puzzle.givens and len(brute.solutions(puzzle)) > 1]
    assert len(ambiguous) >= 5
    for puzzle in ambiguous:
        fix = repair(puzzle, brute.solutions(puzzle), Clock(600), patience=0.05, pixels=True)
        assert fix.puzzle.givens == puzzle.givens
        assert brute.solutions(fix.puzzle) == [fix.solution]


@pytest.mark.parametrize("pixels", [False, True])
def test_with_no_patience_a_fix_is_still_unique_but_not_called_smallest(pixels):
    puzzle = Puzzle([(1,)] * 7, [(1,)] * 7)
    fix = repair(puzzle, solve(puzzle).solutions, Clock(600), patience=0, pixels=pixels)
    assert brute.solutions(fix.puzzle) == [fix.solution]
    assert not fix.proven_smallest


def test_pixels_that_cannot_be_proven_fewest_are_not_polished_for_long(monkeypatch):
    sun, spent, spend = read_one(ROOT / "datasets/magazine/sun.non").puzzle, [], Clock.spend
    monkeypatch.setattr(Clock, "spend", lambda clock, work: spent.append(work) or spend(clock, work))
    repair(sun, None, Clock(600), patience=0, pixels=True)
    finding = sum(spent)
    fix = repair(sun, None, Clock(600), patience=0.2, pixels=True)
    assert len(fix.cells) <= 4 and not fix.proven_smallest and 0 < sum(spent) - 2 * finding < 200_000


def test_of_equally_small_fixes_the_one_that_leaves_no_stray_cell_is_chosen():
    picture = ("########", "########", "###.....", "###.....", "###.....", "###.....", "........", "........")
    for turned in brute.turns(picture):
        puzzle = Puzzle.from_grid(turned)
        at = next(line for line, clue in enumerate(puzzle.rows) if clue in ((3,), (2,)))
        rows = (*puzzle.rows[:at], (*puzzle.rows[at], 1), *puzzle.rows[at + 1 :])
        assert fixed(replace(puzzle, rows=rows, goal=None)).solution == turned
