"""Attempts that share what they learn, on puzzles small enough to know every solution of."""

import os
import random
from collections import Counter
from dataclasses import replace

import pytest

from nonobatch import solver
from nonobatch.generation import domino
from nonobatch.solver import cadical, learning, stages, strategy, symmetry
from nonobatch.solver.attempt import Decision, Lemmas, Progress
from tests.hard_puzzles import staircase
from tests.solver.forcing import by_automaton, holds, hurry, owed, stalling_puzzle
from tests.solver.stalling import stalling_puzzles

ROUNDS = int(os.environ.get("NONOBATCH_TEST_ROUNDS", 300)) // 6


def is_true(fact, puzzle, grid):
    """The numbering that Redis stores, spelt out again."""
    cells = [mark == symbol for mark in "".join(grid) for symbol in puzzle.symbols]
    if abs(fact) <= len(cells):
        return cells[abs(fact) - 1] == (fact > 0)
    block, position = divmod(abs(fact) - len(cells) - 1, max(puzzle.width, puzzle.height))
    blocks = [(line, item) for line, clue in enumerate(puzzle.clues) for item in range(len(clue))]
    return holds(Decision("start", *blocks[block], position, fact > 0), grid)


def first_among_images(puzzle, solutions):
    facts, transforms = symmetry.sort_key(puzzle), symmetry.symmetries(puzzle)
    key = {grid: [holds(fact, grid) for fact in facts] for grid in solutions}
    return [grid for grid in solutions if all(key[grid] <= key[each.of_grid(grid)] for each in transforms)]


def check_promise(lemmas, puzzle, leading):
    for grid in leading:
        if grid not in lemmas.solutions and all(holds(decision, grid) for decision in lemmas.path):
            for clause in lemmas.clauses:
                assert any(is_true(fact, puzzle, grid) for fact in clause), (puzzle, lemmas, grid)


def by_sharing_branches(puzzle, truth, rng, seen):
    """Branches take turns, split, are lost with all they found, and get any lemmas from any other."""
    leading, found, log, splits, losses = first_among_images(puzzle, truth), set(), [], 6, 3

    def start(path):
        """The engines build different formulas. Given a solution, `auto` builds one for its branch alone."""
        engine, known = rng.choice(("auto", "sat")) if path else "sat", sorted(truth)[: rng.choice((0, 1, 1))]
        return solver.start(puzzle, engine=engine, max_solutions=10**6, decisions=path, known=known)

    running = [start(())]
    while running:
        attempt = running.pop(rng.randrange(len(running)))
        for lemmas in rng.sample(log, min(len(log), 3)):
            attempt.give_lemmas(lemmas)
        progress = attempt.advance(0)
        if lemmas := attempt.take_lemmas(rng.choice((5, 1000))):
            check_promise(lemmas, puzzle, leading)
            log.append(lemmas)
            seen["under decisions"] += bool(lemmas.path)
            seen["with solutions"] += bool(lemmas.solutions)
        if progress is Progress.EXHAUSTED:
            assert owed(puzzle, attempt.decisions, truth) <= set(attempt.solutions), puzzle
            found.update(attempt.solutions)
            seen["used"] += bool(attempt.learner and attempt.learner.lemmas_received)
        elif losses and log and rng.random() < 0.15:
            losses -= 1
            running.append(start(attempt.decisions[: rng.choice((0, 9, 9))]))
        else:
            running.append(attempt)
            if splits and rng.random() < 0.3 and (decision := attempt.split()):
                splits -= 1
                running.append(start((*attempt.decisions[:-1], decision.opposite())))
    return found


def hard_for_its_size(rng):
    """A staircase, which is unique, or unsolvable once one of its filled cells is given as blank."""
    puzzle = staircase(rng.choices((3, 3, 4), k=rng.randint(5, 7)))
    if rng.random() < 0.4:
        return puzzle
    (grid,), row = by_automaton(puzzle), rng.randrange(puzzle.height)
    givens = ["?" * puzzle.width] * puzzle.height
    givens[row] = grid[row].replace(".", "?").replace("#", ".", 1).replace("#", "?")
    return replace(puzzle, givens=givens)


def cases(rng):
    """Small puzzles with their solutions by brute force, and larger ones with those of another engine."""
    yield from [case for case in stalling_puzzles() if len(case[1]) <= 12]
    for _ in range(ROUNDS // 4):
        for puzzle in (stalling_puzzle(rng, 1), stalling_puzzle(rng, 3), hard_for_its_size(rng)):
            if (truth := by_automaton(puzzle)) is not None:
                yield puzzle, truth


def test_lemmas_hold_and_change_no_solution_set_under_forced_splits(monkeypatch):
    rng, seen = random.Random(5), Counter()
    monkeypatch.setattr(cadical, "_FIRST_BUDGET", 10)
    for puzzle, truth in cases(rng):
        hurry(monkeypatch, rng)
        monkeypatch.setattr(stages, "_WEIGHING_PER_LINE_SOLVE", 0.12)  # more would leave little to learn
        monkeypatch.setattr(stages, "_SHARE_TO_PROVE", 0.03)
        used = seen["used"]
        assert by_sharing_branches(puzzle, truth, rng, seen) == truth, puzzle
        if seen["used"] > used:
            seen[min(len(truth), 2)] += 1
            seen["colour"] += puzzle.colors > 1
            seen["givens"] += puzzle.givens is not None
            seen["symmetric"] += bool(symmetry.symmetries(puzzle))
    kinds = (0, 1, 2, "colour", "givens", "symmetric", "under decisions", "with solutions")
    assert all(seen[kind] for kind in kinds), seen


def proved(puzzle, *lemmas):
    attempt = solver.start(puzzle, engine="sat")
    for each in lemmas:
        attempt.give_lemmas(each)
    assert attempt.advance(600) is Progress.EXHAUSTED
    return attempt


@pytest.fixture(scope="module")
def taught():
    teacher = proved(domino(10))
    return teacher, teacher.take_lemmas(30_000)


def test_lemmas_shorten_a_proof_and_are_taken_once(taught):
    teacher, lemmas = taught
    assert 0 < sum(map(len, lemmas.clauses)) <= 30_000 and teacher.take_lemmas(30_000) is None
    pupil = proved(teacher.puzzle, lemmas)
    assert pupil.solutions == teacher.solutions
    assert 2 * pupil.effort.conflicts < teacher.effort.conflicts


def test_a_receiver_takes_only_so_many(taught, monkeypatch):
    monkeypatch.setattr(learning, "_FIRST_LEMMAS", 50)
    monkeypatch.setattr(learning, "_LEMMAS_BY_CONFLICTS", 0)
    assert 0 < proved(taught[0].puzzle, taught[1], taught[1]).learner.lemmas_received <= 50


def test_lemmas_stay_home_when_their_solutions_are_too_many_to_send(monkeypatch):
    monkeypatch.setattr(strategy, "_MOST_CELLS_WITH_LEMMAS", 100)
    assert proved(domino(6)).take_lemmas(1000) is None


def test_lemmas_of_a_branch_do_not_outlast_it_in_a_solver_that_is_handed_on():
    puzzle = domino(6)
    (grid,) = solver.solve(puzzle).solutions
    barren = Decision("cell", 0, 0, 1, grid[0][0] != "#")
    attempt = solver.start(puzzle, engine="sat", decisions=[barren])
    attempt.give_lemmas(Lemmas([[3], [-3]], (barren,), ()))
    assert (attempt.advance(60), attempt.solutions) == (Progress.EXHAUSTED, [])
    successor = attempt.hand_on([barren.opposite()], ())
    assert (successor.advance(60), successor.solutions) == (Progress.EXHAUSTED, [grid])
