"""The replay accepts the solver's proofs by weighing, and no proof makes it say what is false."""

import math
from collections import Counter
from random import Random

import pytest

import nonobatch
from nonobatch import solver
from nonobatch.generation import domino
from nonobatch.puzzle import Puzzle
from nonobatch.solver import weighing
from nonobatch.solver.cross_check import CrossCheck, replay
from nonobatch.solver.logic import deduce
from nonobatch.solver.weighing import find_proof
from tests.solver.oracle import small_puzzle
from tests.solver.stalling import stalling_puzzles

TAMPERINGS = {
    "negated": lambda weights, rng: [-weight for weight in weights],
    "shuffled": lambda weights, rng: rng.sample(weights, len(weights)),
    "zeroed": lambda weights, rng: [0] * len(weights),
    "huge noise": lambda weights, rng: [weight + rng.randint(-(2**70), 2**70) for weight in weights],
    "cut short": lambda weights, rng: weights[:-1],
    "too long": lambda weights, rng: [*weights, 0],
    "floats": lambda weights, rng: [float(weight) for weight in weights],
    "not a number": lambda weights, rng: [math.nan, *weights[1:]],
}


def finish(steps):
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def test_every_proof_that_the_solver_finds_is_accepted_and_true():
    seen = set()
    for puzzle, solutions in stalling_puzzles():
        if (proof := finish(find_proof(puzzle))) is not None:
            assert finish(replay(puzzle, proof)) == list(solutions), puzzle
            assert finish(replay(puzzle, [])) is None, puzzle
            seen.add(len(solutions))
    assert seen == {0, 1}


@pytest.mark.parametrize("inks", ["ab", "ba"])
def test_a_proof_in_colour_is_accepted(inks):
    (grid,) = solver.solve(domino(7)).solutions
    framed = tuple(row.replace("#", inks[0]) + inks[1] for row in grid)  # the two colours touch
    puzzle = Puzzle.from_grid(framed, palette=("#000000", "#ff0000"))
    assert finish(replay(puzzle, [])) is None
    assert finish(replay(puzzle, finish(find_proof(puzzle)))) == [framed]


def test_with_no_weights_the_replay_is_line_logic():
    rng = Random(1)
    for _ in range(300):
        deduced = deduce(puzzle := small_puzzle(rng))
        expected = [deduced.grid] if deduced.solved else None if deduced.grid else []
        assert finish(replay(puzzle, [])) == expected, puzzle


def test_no_weights_make_the_replay_say_what_is_false():
    rng, seen = Random(2), Counter()
    for puzzle, solutions in stalling_puzzles():
        size = rng.choice((1, 5, 2**80))
        noise = [rng.randint(-size, size) for _ in range(puzzle.colors * puzzle.width * puzzle.height)]
        proof = [list(weights) for weights in finish(find_proof(puzzle)) or [noise]]
        nudged = [[weight + rng.randint(-999, 999) for weight in weights] for weights in proof]
        tamper = rng.choice(list(TAMPERINGS.values()))
        for changed in ([noise], nudged, [tamper(weights, rng) for weights in proof]):
            answer = finish(replay(puzzle, changed))
            assert answer in (None, list(solutions)), puzzle
            seen[answer is None] += 1
    assert len(seen) == 2


@pytest.mark.parametrize("how", TAMPERINGS)
def test_a_tampered_proof_proves_nothing(how):
    puzzle, rng = domino(9), Random(3)
    proof = [list(weights) for weights in finish(find_proof(puzzle))]
    assert finish(replay(puzzle, proof)) == solver.solve(puzzle).solutions
    assert finish(replay(puzzle, [TAMPERINGS[how](weights, rng) for weights in proof])) is None


def test_the_cross_check_replays_in_slices_and_catches_false_claims():
    puzzle = domino(16)
    (grid,) = solver.solve(puzzle).solutions
    check, slices = CrossCheck(puzzle, [grid], "auto", "weigh"), 1
    while (opinion := check.advance(0)) is None:
        slices += 1
    assert opinion == ("confirmed", "replay", "") and slices > 100
    for claim in ([], [grid[::-1]]):
        assert CrossCheck(puzzle, claim, "auto", "weigh").advance(60)[:2] == ("disagreed", "replay")


@pytest.mark.parametrize("lie", [False, True])
def test_the_second_engine_takes_over_from_a_proof_that_falls_short(monkeypatch, lie):
    def planted(puzzle):
        yield
        return [[7, -7, 0, 1]]

    if lie:
        monkeypatch.setattr(weighing, "find_proof", planted)
    two_ways = Puzzle([(1,), (1,)], [(1,), (1,)])
    opinion = CrossCheck(two_ways, [("#.", ".#")], "auto", "weigh").advance(60)
    assert opinion == ("disagreed", "automaton", "it found another solution, .#/#.")


def test_a_run_confirms_a_proof_that_is_beyond_the_second_engine(tmp_path):
    nonobatch.run(domino(25), tmp_path, cross_check=True, timeout=60, jobs=1)
    (row,) = nonobatch.load_results(tmp_path).to_pylist()
    assert (row["verdict"], row["method"], row["cross_check"]) == ("unique", "weigh", "confirmed")
