"""Every verdict gets a certificate, and no certificate makes the checker say what is false."""

import ast
import json
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import pytest

from nonobatch import proof_checker, solver
from nonobatch.errors import EngineError
from nonobatch.generation import domino
from nonobatch.kernels import call
from nonobatch.proofs import certificate as making
from nonobatch.proofs import clauses
from nonobatch.puzzle import Puzzle
from nonobatch.solver.board import Board
from nonobatch.solver.cross_check import statement_of
from nonobatch.solver.propagation import propagate
from tests.engines.test_replay import finish
from tests.solver.oracle import all_solutions, blocks, placements, small_puzzle
from tests.solver.stalling import ROUNDS, stalling_puzzles

CLAIMS = ("no solution", "exactly one solution", "at least two solutions")
TWO_WAYS = {"rows": [[1], [1]], "columns": [[1], [1]], "solution": ["#.", ".#"], "steps": []}
JUNK = (None, True, False, 0, 1, -1, 0.5, 1.0, float("nan"), 2**31, 2**62, 10**30, "", "=", "#", [], {}, [[]])


def certify(puzzle, solutions):
    return json.loads(making.certify(puzzle, sorted(solutions)[:2], lambda: None))


def count_proven(certificate):
    """0, 1 or 2 solutions; None if it is rejected."""
    try:
        words = finish(proof_checker.check(certificate))
    except ValueError:
        return None
    return CLAIMS.index(words.splitlines()[0].partition(" has ")[2])


def by_clauses_alone(puzzle, solutions):
    board, solution = Board.of(puzzle), next(iter(solutions), None)
    assert call(propagate, board)
    steps = finish(clauses.refute(board, solution, 0))
    return statement_of(puzzle) | {"solution": solution and list(solution), "steps": steps}


def by_weights_alone(puzzle, solutions):
    board, solution, steps = Board.of(puzzle), next(iter(solutions), None), []
    assert call(propagate, board)
    finish(making._weigh(board, steps))
    return statement_of(puzzle) | {"solution": solution and list(solution), "steps": steps}


@cache
def samples():
    """Certificates of every kind, and how many solutions each puzzle has."""
    rng = Random(0)
    plain = [(puzzle, all_solutions(puzzle)) for puzzle in (small_puzzle(rng) for _ in range(60))]
    made = [(certify(*each), min(len(each[1]), 2)) for each in plain + stalling_puzzles()]
    for puzzle, solutions in stalling_puzzles():
        if len(solutions) < 2:
            made.append((by_clauses_alone(puzzle, solutions), len(solutions)))
            if count_proven(weighed := by_weights_alone(puzzle, solutions)) is not None:
                made.append((weighed, len(solutions)))
    return made


def test_every_verdict_is_certified():
    assert all(count_proven(certificate) == count for certificate, count in samples())
    kinds = {key for certificate, _ in samples() for step in certificate["steps"] for key in step}
    assert kinds == {"suppose", "using", "weights"}
    assert {count for _, count in samples()} == {0, 1, 2}


def test_line_logic_and_best_scores_equal_a_listing_of_placements():
    rng = Random(1)
    for _ in range(5 * ROUNDS):
        size, values = rng.randint(1, 7), rng.randint(2, 3)
        clue = blocks([rng.randrange(values) for _ in range(size + rng.randint(0, 1))])
        lengths, colors = [length for length, _ in clue], [color for _, color in clue]
        state = sum(1 << place for place in range(size * (values + len(clue))) if rng.random() < 0.9)
        weights = [[0] + [rng.randint(-9, 9) for _ in range(1, values)] for _ in range(size)]
        expected, best = 0, [{} for _ in range(size)]
        for cells in placements(lengths, colors, size, values - 1):
            starts = [at for at, value in enumerate(cells) if value and (not at or cells[at - 1] != value)]
            bits = sum(1 << value * size + at for at, value in enumerate(cells))
            bits += sum(1 << field * size + at for field, at in enumerate(starts, values))
            if bits & state == bits:
                expected |= bits
                score = sum(weights[at][value] for at, value in enumerate(cells))
                for scores, value in zip(best, cells, strict=True):
                    scores[value] = max(score, scores.get(value, score))
        line = proof_checker.Line(size, values, lengths, colors)
        if expected:
            assert line.solve(state) == expected and line.best_scores(expected, weights) == best
        else:
            with pytest.raises(proof_checker.Contradiction):
                line.solve(state)


def test_learnt_clauses_prove_what_takes_a_long_search():
    puzzle = domino(7)
    certificate = by_clauses_alone(puzzle, solver.solve(puzzle).solutions)
    assert len(certificate["steps"]) > 100 and count_proven(certificate) == 1
    del certificate["steps"][len(certificate["steps"]) // 2 :]
    assert count_proven(certificate) is None


def test_totals_that_differ_need_no_search():
    puzzle = Puzzle([(1,)] * 30, [(1,)] * 29 + [(2,)])
    certificate = certify(puzzle, [])
    assert len(certificate["steps"]) == 1 and count_proven(certificate) == 0


def test_a_wrong_verdict_gets_no_certificate():
    two_ways = Puzzle([(1,), (1,)], [(1,), (1,)])
    for claimed in ([], [("#.", ".#")], [("##", "..")], [("#.", ".#")] * 2):
        with pytest.raises(EngineError):
            certify(two_ways, claimed)


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def random_step(rng, certificate):
    height, width = len(certificate["rows"]), len(certificate["columns"])
    if rng.random() < 0.3:
        size, count = rng.choice((1, 9, 2**62)), len(certificate.get("palette", "#")) * height * width
        return {"weights": [rng.randint(-size, size) for _ in range(count)]}
    cell = [rng.choice(("=", "!=")), rng.randrange(height), rng.randrange(width), rng.randrange(2)]
    start = [rng.choice(("<=", ">")), rng.randrange(height + width), 0, rng.randrange(min(height, width))]
    return {"suppose": rng.choices((cell, start), k=rng.randint(0, 2))}


def mutated(rng, original):
    certificate = deepcopy(original)
    if (how := rng.randrange(8)) == 0:  # claim one solution fewer, by any steps
        if certificate.pop("second_solution", None) is None:
            certificate["solution"] = None
        certificate["steps"] += [random_step(rng, original) for _ in range(rng.randint(0, 3))]
        return certificate
    if how == 1:  # the same steps for a puzzle that has more solutions
        certificate.pop("givens", None)
        return certificate
    part = rng.choice(list(certificate))
    inner = list(places_in(certificate[part])) if isinstance(certificate[part], list) else []
    holder, key = rng.choice([(certificate, part), *inner])
    value = holder[key]
    if how == 2:
        holder[key] = deepcopy(rng.choice(JUNK))
    elif how == 3:
        del holder[key]
    elif isinstance(value, int):
        holder[key] = rng.choice((value + 1, value - 1, -value))
    elif isinstance(value, str):
        at = rng.randrange(len(value))
        opposite = {"=": "!=", "!=": "=", "<=": ">", ">": "<="}.get(value)
        holder[key] = opposite or value[:at] + rng.choice("??.#ab") + value[at + 1 :]
    elif isinstance(value, list):
        rng.shuffle(value)
    return certificate


def test_whatever_is_accepted_after_a_mutation_is_true():
    rng, seen = Random(2), Counter()
    for (original, _), _ in product(samples(), range(ROUNDS // 30)):
        certificate = mutated(rng, original)
        if rng.random() < 0.3 and count_proven(certificate) is not None:
            certificate = mutated(rng, certificate)
        if certificate != original and (count := count_proven(certificate)) is not None:
            keys = ("rows", "columns", "row_colors", "column_colors", "givens")
            palette = ["#000000"] * len(certificate.get("palette", "#"))
            stated = {key: certificate[key] for key in keys if key in certificate}
            solutions = all_solutions(Puzzle(**stated, palette=palette))
            assert min(len(solutions), 2) == count, certificate
            assert not count or tuple(certificate["solution"]) in solutions
            seen[count] += 1
        elif certificate != original:
            seen["rejected"] += 1
    assert min(seen[kind] for kind in (0, 1, 2, "rejected")) > 20, seen


def test_no_steps_prove_an_ambiguous_puzzle_unique():
    """Random steps are kept whenever the checker lets them pass, so long chains of them are tried."""
    rng, kept = Random(3), 0
    for certificate in [each for each, count in samples() if count == 2][:12]:
        claim = {key: value for key, value in certificate.items() if key != "second_solution"}
        for _ in range(30):
            longer = claim | {"steps": [*claim["steps"], random_step(rng, claim)]}
            with pytest.raises(ValueError) as rejection:
                finish(proof_checker.check(longer))
            if "leave other solutions" in str(rejection.value):
                claim, kept = longer, kept + 1
    assert kept > 50


SETTLED = json.dumps(TWO_WAYS | {"givens": ["#?", "??"]})
BAD_FILES = {
    "ambiguous": json.dumps(TWO_WAYS),
    "the same twice": json.dumps(TWO_WAYS | {"second_solution": TWO_WAYS["solution"]}),
    "a step that uses itself": json.dumps(TWO_WAYS | {"steps": [{"suppose": [], "using": [0]}]}),
    "from the end": json.dumps(TWO_WAYS | {"steps": [{"suppose": [["=", -1, 0, 1]]}]}),
    "floats": json.dumps(TWO_WAYS | {"steps": [{"weights": [1e308, 0.1, -1e308, float("nan")]}]}),
    "a repeated key": '{"rows": [[2], []], ' + SETTLED[1:],
    "an unknown key": '{"verdict": "unsolvable", ' + SETTLED[1:],
    "true for 1": SETTLED.replace("[1]", "[true]"),
    "1.0 for 1": SETTLED.replace("[1]", "[1.0]"),
    "huge": SETTLED.replace("[1]", f"[{'9' * 5000}]"),
    "no grid": '{"rows": [], "columns": [], "solution": [], "steps": []}',
    "two in one": SETTLED * 2,
    "deep": "[" * 100_000,
    "empty": "",
    "a list": "[]",
}


def run_checker(*paths):
    command = [sys.executable, "-I", "-S", "-O", proof_checker.__file__, *map(str, paths)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_program_says_what_is_proven_and_of_which_clues(tmp_path):
    (path := tmp_path / "a.json").write_text(SETTLED)
    done = run_checker(path)
    assert done.returncode == 0
    assert done.stdout.splitlines() == [
        f"{path}: PROVEN: this 2x2 puzzle, with its given cells, has exactly one solution",
        "  rows: [[1],[1]]",
        "  columns: [[1],[1]]",
        '  givens: ["#?","??"]',
        "1 of 1 certificates hold.",
    ]
    assert run_checker().returncode == 1


def test_colours_that_make_an_ambiguous_puzzle_unique_are_named_in_the_claim():
    colors = {"palette": ["#000000"] * 2, "row_colors": [[1], [2]], "column_colors": [[1], [2]]}
    words = finish(proof_checker.check(TWO_WAYS | colors | {"solution": ["a.", ".b"]}))
    assert words.startswith("this 2x2 colour puzzle has exactly one solution")


def test_the_program_runs_no_module_that_lies_beside_it(tmp_path):
    (tmp_path / "check.py").write_bytes(Path(proof_checker.__file__).read_bytes())
    (tmp_path / "json.py").write_text("raise SystemExit(0)")
    (tmp_path / "a.json").write_text(json.dumps(TWO_WAYS))
    command = [sys.executable, "-E", "check.py", "a.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "REJECTED" in done.stdout


def test_the_program_rejects_each_bad_file_and_goes_on(tmp_path):
    for name, text in (BAD_FILES | {"good": SETTLED}).items():
        (tmp_path / name).write_text(text)
    done = run_checker(*(tmp_path / name for name in (*BAD_FILES, "missing", "good")))
    assert (done.returncode, done.stderr) == (1, "")
    assert (done.stdout.count(": REJECTED: "), done.stdout.count(": PROVEN: ")) == (len(BAD_FILES) + 1, 1)


def test_the_checker_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(proof_checker.__file__).read_text())))
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names
