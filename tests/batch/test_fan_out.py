"""Split at every opportunity, send everything through the wire, and deliver it in any order, some twice."""

import random

import pytest

from nonobatch import solver
from nonobatch.batch import wire, work
from nonobatch.batch.units import Advice, Branch, Conclusion, Settings
from nonobatch.checker import is_solution
from nonobatch.generate import domino, random_puzzle
from nonobatch.puzzle import Puzzle
from tests.batch.support import ListingAttempt, all_solutions, job_of


class EagerHost:
    name = "eager"

    def __init__(self, most_splits):
        self.outcomes, self.open, self.splits_left = [], [()], most_splits

    def check_in(self, cpu_seconds):
        return Advice(split=self.splits_left > 0)

    def commit_split(self, outcome):
        self.splits_left -= 1
        self.outcomes.append(outcome)
        self.open.append((*outcome.path, outcome.split_on.opposite()))
        return True


@pytest.fixture(autouse=True)
def _no_patience(monkeypatch):
    monkeypatch.setattr(work, "YOUNGEST_SPLIT", 0.0)
    monkeypatch.setattr(work, "SLICE", 1e-5)


def fan_out(puzzle, settings, rng, most_splits=10_000):
    host = EagerHost(most_splits)
    while host.open:
        path = host.open.pop(rng.randrange(len(host.open)))
        found = {grid: None for outcome in host.outcomes for grid in outcome.solutions}
        branch = Branch(job_of(puzzle), path, tuple(grid for grid in found if rng.random() < 0.5))
        host.outcomes.append(work.work_branch(wire.load_branch(wire.dumps(branch)), settings, host))
    return host.outcomes


def deliver(puzzle, outcomes, settings, rng):
    arrivals = [*outcomes, *rng.choices(outcomes, k=len(outcomes) // 2)]
    rng.shuffle(arrivals)
    conclusion = wire.load_conclusion(wire.dumps(Conclusion(job_of(puzzle), tuple(arrivals))))
    return work.conclude(conclusion, settings, EagerHost(0))


def small_puzzle(rng):
    puzzle = random_puzzle(rng.randint(3, 5), rng.randint(2, 4), rng.uniform(0.25, 0.55), 1, rng)
    shuffled = rng.sample(
        puzzle.columns, puzzle.width
    )  # the totals still agree, but a solution may not exist
    return Puzzle(puzzle.rows, shuffled if rng.random() < 0.5 else puzzle.columns)


def test_verdicts_and_counts_match_brute_force(monkeypatch):
    monkeypatch.setattr(solver, "start", ListingAttempt)
    rng, seen, fanned_out = random.Random(1), set(), 0
    for _ in range(150):
        puzzle, settings = small_puzzle(rng), Settings(max_solutions=rng.choice([2, 3, 1000]))
        truth, outcomes = all_solutions(puzzle), fan_out(puzzle, settings, rng)
        result = deliver(puzzle, outcomes, settings, rng)
        (row,) = result.rows
        assert row["verdict"] == {0: "unsolvable", 1: "unique"}.get(len(truth), "multiple")
        assert row["solution_count"] == min(len(truth), settings.max_solutions)
        assert row["exhausted"] or len(truth) >= settings.max_solutions
        assert not row["exhausted"] or row["solution_count"] == len(truth)
        assert {row["solution"], row["second_solution"]} - {None} <= truth
        assert row["branches"] == len(outcomes) == (len(result.branch_rows) or 1)
        assert result == deliver(puzzle, outcomes, settings, rng)
        seen.add(row["verdict"])
        fanned_out += len(outcomes) > 1
    assert seen == {"unique", "multiple", "unsolvable"} and fanned_out > 100


@pytest.mark.parametrize("fate", ["lost", "error", "timeout", "cancelled"])
def test_no_proof_survives_a_branch_that_did_not_finish(monkeypatch, fate):
    monkeypatch.setattr(solver, "start", ListingAttempt)
    rng, settings = random.Random(2), Settings()
    for _ in range(40):
        puzzle = small_puzzle(rng)
        outcomes = fan_out(puzzle, settings, rng)
        victim = outcomes.pop(rng.randrange(len(outcomes)))
        outcomes += [] if fate == "lost" else [victim._replace(state=fate, split_on=None)]
        (row,) = deliver(puzzle, outcomes, settings, rng).rows
        assert row["verdict"] in ("multiple", "error" if fate == "lost" else fate) and not row["exhausted"]


@pytest.mark.parametrize("engine", ["auto", "search", "sat"])
def test_the_real_solver_gives_the_same_answer_however_it_is_split(warm, engine):
    rng, fanned_out = random.Random(3), 0
    rooks = Puzzle([[1]] * 5, [[1]] * 5)
    others = [random_puzzle(14, 14, 0.4, colors, rng) for colors in (1, 1, 1, 1, 2, 2)]
    for puzzle in [rooks, domino(7), domino(9), *others]:
        settings = Settings(max_solutions=150, engine=engine)
        whole = work.work_alone(job_of(puzzle), settings)
        outcomes = fan_out(puzzle, settings, rng, most_splits=12)
        (row,) = deliver(puzzle, outcomes, settings, rng).rows
        assert (row["verdict"], row["solution_count"]) == (whole["verdict"], whole["solution_count"])
        assert is_solution(puzzle, row["solution"])
        assert puzzle is not rooks or (row["solution_count"], row["exhausted"]) == (120, True)
        fanned_out += len(outcomes) > 1
    assert fanned_out


def test_a_process_takes_what_it_has_learnt_from_one_branch_to_the_next(warm):
    puzzle, settings = domino(11), Settings(engine="sat")
    attempt = solver.start(puzzle, engine="sat")
    attempt.advance(0)
    branch = Branch(job_of(puzzle), (attempt.split(),))
    cold, warm_again = (work.work_branch(branch, settings, EagerHost(0)) for _ in range(2))
    assert (cold.state, warm_again.state) == ("exhausted", "exhausted")
    assert warm_again.effort.conflicts < 10 < cold.effort.conflicts
    assert warm_again.solutions == cold.solutions

    other_side = branch._replace(path=(branch.path[0].opposite(),))
    assert work.work_branch(other_side, settings, EagerHost(0)).effort.conflicts > 10
