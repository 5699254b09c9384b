"""Other solvers find in the exported models exactly the solutions that brute force does."""

import json
import shutil
import subprocess
from dataclasses import replace
from random import Random

import pytest
from pysat.formula import CNF
from pysat.solvers import Minisat22

import nonobatch
from nonobatch.formats.colors import SPARE_SHADES
from nonobatch.proofs.models import to_cnf
from nonobatch.puzzle import Puzzle, rows_of
from tests.conftest import ROOT
from tests.solver.oracle import all_solutions, small_puzzle

TWO_WAYS = Puzzle([(1,), (1,)], [(1,), (1,)])
TOO_LONG = Puzzle([(2**30,), (1, 1)], [(1,), (1,)])


def needs(program):
    reason = f"{program} is missing; run deploy/install_tools.sh solvers"
    return pytest.mark.skipif(not shutil.which(program), reason=reason)


def solvable_puzzles(seed, count):
    rng = Random(seed)
    pairs = [(puzzle, all_solutions(puzzle)) for puzzle in (small_puzzle(rng) for _ in range(count))]
    return [(with_distinct_shades(puzzle), solutions) for puzzle, solutions in pairs if solutions]


def with_distinct_shades(puzzle):
    """`write` refuses the oracle's, which nobody could tell apart."""
    return replace(puzzle, palette=SPARE_SHADES[: puzzle.colors])


def grid_of(puzzle, model):
    """By the map that the file's comments give."""
    cells = puzzle.width * puzzle.height
    marks = ["."] * cells
    for literal in model:
        if 0 < literal <= cells * puzzle.colors:
            color, cell = divmod(literal - 1, cells)
            marks[cell] = puzzle.symbols[color + 1]
    return rows_of("".join(marks), puzzle.width)


def test_the_formula_has_one_model_for_each_solution():
    rng = Random(0)
    for puzzle in [TOO_LONG, Puzzle([()], [()]), *(small_puzzle(rng) for _ in range(100))]:
        with Minisat22(bootstrap_with=CNF(from_string=to_cnf(puzzle)).clauses) as sat:
            grids = [grid_of(puzzle, model) for model in sat.enum_models()]
        assert sorted(grids) == sorted(all_solutions(puzzle)), puzzle


@needs("cadical")
def test_cadical_refutes_the_formula_exactly_when_the_puzzle_is_unique(tmp_path):
    puzzles = solvable_puzzles(1, 60)
    nonobatch.write([puzzle for puzzle, _ in puzzles], tmp_path, format="cnf", exclude_solution=True)
    statuses = [
        subprocess.run(["cadical", "-q", "--strict", file], capture_output=True).returncode
        for file in sorted(tmp_path.glob("*.cnf"))
    ]
    assert statuses == [20 if len(solutions) == 1 else 10 for _, solutions in puzzles]
    assert set(statuses) == {10, 20}


@needs("minizinc")
def test_minizinc_finds_the_solutions_but_the_excluded_one(tmp_path):
    chosen = {
        (puzzle.colors > 1, bool(puzzle.givens), len(solutions) > 1): (puzzle, solutions)
        for puzzle, solutions in solvable_puzzles(1, 60)
    }
    for number, (puzzle, solutions) in enumerate(chosen.values()):
        excludes = number > 0
        nonobatch.write(puzzle, data := tmp_path / f"{number}.dzn", exclude_solution=excludes)
        options = ["--solver", "gecode", "--all-solutions", "--output-mode", "json"]
        text = subprocess.check_output(["minizinc", *options, ROOT / "docs/nonogram.mzn", data], text=True)
        grids = [json.loads(part)["grid"] for part in text.split("----------")[:-1]]
        found = {tuple("".join(puzzle.symbols[value] for value in row) for row in grid) for grid in grids}
        assert found <= solutions and len(found) == len(solutions) - excludes, puzzle


def test_convert_writes_models_and_refuses_what_would_mislead(command, tmp_path):
    nonobatch.write(TWO_WAYS, tmp_path / "two.non")
    nonobatch.write(Puzzle([(1,), (1,)], [(2,), (1,)]), tmp_path / "none.non")

    def convert(*arguments):
        return command("convert", *arguments, cwd=tmp_path)

    assert convert("two.non", "-o", "two.cnf").returncode == 0
    assert (tmp_path / "two.cnf").read_bytes() == nonobatch.write(TWO_WAYS, format="cnf")
    assert convert("two.non", "none.non", "--to", "dzn", "-o", "data").returncode == 0
    assert sorted(file.name for file in tmp_path.glob("data/*.dzn")) == ["000001-two.dzn", "000002-none.dzn"]
    for arguments, complaint in {
        ("two.non", "-o", "two.cnf"): "--overwrite",
        ("two.non", "-o", "two.non", "--to", "cnf", "--overwrite"): "is also an input",
        ("two.non", "none.non", "-o", "both.cnf"): "holds one puzzle",
        ("none.non", "-o", "none.cnf", "--exclude-solution"): "since it has none",
        ("two.non", "-o", "two.json", "--exclude-solution"): "is for the formats cnf and dzn",
    }.items():
        done = convert(*arguments)
        assert done.returncode == 2 and complaint in done.stderr, done.stderr
    assert not (tmp_path / "none.cnf").exists()
