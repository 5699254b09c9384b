import random
from dataclasses import replace

import pytest

from nonobatch import solver
from nonobatch.generation import domino
from nonobatch.puzzle import Puzzle
from nonobatch.solver import strategy
from nonobatch.solver.attempt import Progress
from nonobatch.solver.symmetry import sort_key, symmetries
from tests.solver.forcing import holds
from tests.solver.oracle import all_solutions, random_picture


def test_symmetry_needs_givens_and_colours_to_agree_too():
    plain = Puzzle.from_grid(["#.", ".#"])
    assert len(symmetries(plain)) == 7
    assert symmetries(replace(plain, givens=("#?", "??"))) == [(True, False, False)]
    assert symmetries(Puzzle.from_grid(["ab"], palette=("#ff0000", "#0000ff"))) == [(False, False, True)]


@pytest.mark.parametrize("engine", ["auto", "search", "sat"])
@pytest.mark.parametrize("known", [("#.", ".#"), (".#", "#.")])
def test_known_solution_does_not_hide_its_mirror_image(engine, known):
    attempt = solver.start(Puzzle.from_grid(known), engine=engine, max_solutions=3, known=[known])
    assert (attempt.advance(60), len(attempt.solutions)) == (Progress.EXHAUSTED, 2)


def test_a_fact_holds_of_an_image_exactly_when_its_source_holds_of_the_grid():
    rng, telling = random.Random(3), set()
    puzzles = [Puzzle([[1]] * 4, [[1]] * 4), Puzzle([[1, 1]] * 3, [[1]] * 6)]
    puzzles += [random_picture(rng, 5, rng.choice((4, 5)), rng.choice((1, 2)), 0.3, True) for _ in range(60)]
    for puzzle in puzzles:
        for grid in sorted(all_solutions(puzzle))[:20]:
            for transform in symmetries(puzzle):
                image = transform.of_grid(grid)
                facts = sort_key(puzzle)
                sources = [transform.source(fact, puzzle) for fact in facts]
                assert [holds(fact, image) for fact in facts] == [holds(fact, grid) for fact in sources]
                if image != grid:
                    telling.add(transform)
    assert len(telling) == 7


def test_pruning_mirror_images_shortens_a_proof(monkeypatch):
    def conflicts():
        return sum(solver.solve(domino(n), engine="sat").effort.conflicts for n in (9, 10, 11, 12))

    pruned = conflicts()
    monkeypatch.setattr(strategy, "symmetries", lambda puzzle: [])
    assert pruned < conflicts()
