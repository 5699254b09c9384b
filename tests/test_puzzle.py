import copy
import pickle
import random
from dataclasses import replace
from itertools import product

import pytest

from nonobatch.checker import broken_lines, is_solution
from nonobatch.errors import PuzzleError
from nonobatch.puzzle import Puzzle
from tests.solver.oracle import random_picture

RED, BLUE = "#ff0000", "#0000ff"


def test_checker_accepts_exactly_the_grids_with_the_same_clues():
    grids = [("".join(cells[:4]), "".join(cells[4:])) for cells in product(".#", repeat=8)]
    puzzles = [Puzzle.from_grid(grid) for grid in grids]
    for puzzle, other in product(puzzles, puzzles):
        assert is_solution(puzzle, other.goal) == (puzzle.clues == other.clues)


@pytest.mark.parametrize(("width", "colors"), [(1, 1), (30, 1), (100, 1), (101, 1), (30, 3)])
def test_checker_names_the_lines_that_one_changed_cell_breaks(width, colors):
    rng = random.Random(width)
    for _ in range(20):
        puzzle = random_picture(rng, width, 9, colors, rng.random())
        assert is_solution(puzzle, puzzle.goal)
        row, column, cells = rng.randrange(9), rng.randrange(width), [list(line) for line in puzzle.goal]
        cells[row][column] = rng.choice(puzzle.symbols.replace(cells[row][column], ""))
        changed = tuple(map("".join, cells))
        assert not is_solution(puzzle, changed)
        assert broken_lines(puzzle, changed) == [row, 9 + column]


@pytest.mark.parametrize("grid", [("#.",), ("#.", ".#", ".."), ("#", ".#."), ("#?", ".#"), (".#", "#.")])
def test_checker_refuses_a_wrong_size_an_undecided_cell_or_a_broken_given(grid):
    assert not is_solution(Puzzle.from_grid(["#.", ".#"], givens=("#?", "??")), grid)


def test_id_follows_clues_and_givens_alone():
    plain = Puzzle.from_grid(["#.", "##"])
    assert plain.id == Puzzle(plain.rows, plain.columns, title="other", givens=("??", "??")).id
    assert plain.id != replace(plain, givens=("#?", "??")).id
    assert plain.id != Puzzle(plain.columns, plain.rows).id
    flag = Puzzle.from_grid(["aab"], palette=(RED, BLUE))
    assert flag.id == Puzzle.from_grid(["bba"], palette=(BLUE, RED)).id
    assert flag.id != Puzzle.from_grid(["abb"], palette=(RED, BLUE)).id


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rows": [], "columns": [[1]]}, "each side must be 1 to 1000"),
        ({"rows": [[1]], "columns": [[-1]]}, "column 1 has a block of length -1"),
        ({"rows": [[1]], "columns": [[1]], "palette": (RED, BLUE)}, "a colour for every block"),
        ({"rows": [[1]], "columns": [[1]], "givens": ["x"]}, "'x' in the givens"),
    ],
)
def test_malformed_puzzle_names_the_cause(arguments, cause):
    with pytest.raises(PuzzleError, match=cause):
        Puzzle(**arguments)


def test_no_block_length_can_pass_for_the_end_of_the_rows():
    empty, lookalike = ((),) * 499, tuple(b"|500:")
    one = Puzzle((*empty, (1, *lookalike)), ((), *empty))
    assert one.id != Puzzle((*empty, (1,)), (lookalike, *empty)).id


def test_a_puzzle_survives_pickling_and_copying_whole():
    palette = ("#ff0000", "#0000ff")
    puzzle = Puzzle.from_grid(["ab", "b."], palette=palette, givens=("a?", "??"), title="T", copyright="C")
    assert pickle.loads(pickle.dumps(puzzle)) == copy.deepcopy(puzzle) == puzzle
