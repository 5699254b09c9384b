"""Split at every opportunity, encode everything, and deliver it in any order, some twice."""

import os
import random
from collections import Counter

import pytest

from nonobatch import solver
from nonobatch.batch import branches, encoding, solver_cache
from nonobatch.batch.execute import work_alone
from nonobatch.batch.failures import conclude
from nonobatch.batch.fold import fold
from nonobatch.batch.units import Branch, Conclusion, Instructions, Settings
from nonobatch.checker import is_solution
from nonobatch.generation import domino, random_puzzle
from nonobatch.puzzle import Puzzle
from tests.batch.support import ENDLESS, ListingAttempt, all_solutions, job_of
from tests.solver.forcing import by_automaton, hurry, owed, stalling_puzzle

ROUNDS = int(os.environ.get("NONOBATCH_TEST_ROUNDS", 300)) // 6


class EagerHost:
    name, checkpoint = "eager", 60

    def __init__(self, most_splits):
        self.outcomes, self.open, self.splits_left = [], [()], most_splits
        self.lemmas = []

    def check_in(self, cpu_seconds):
        return Instructions(split=self.splits_left > 0)

    def exchange(self, lemmas, cursor):
        news = self.lemmas[cursor:]
        self.lemmas += [lemmas] if lemmas else []
        return news, len(self.lemmas)

    def commit_split(self, outcome):
        self.splits_left -= 1
        self.outcomes.append(outcome)
        self.open.append((*outcome.path, outcome.split_on.opposite()))
        return True


@pytest.fixture(autouse=True)
def _no_patience(monkeypatch):
    monkeypatch.setattr(branches, "YOUNGEST_SPLIT", 0.0)
    monkeypatch.setattr(branches, "SLICE", 1e-5)


def fan_out(puzzle, settings, rng, most_splits=10_000):
    host = EagerHost(most_splits)
    while host.open:
        path = host.open.pop(rng.randrange(len(host.open)))
        found = {grid: None for outcome in host.outcomes for grid in outcome.solutions}
        known = tuple(grid for grid in found if rng.random() < 0.5)
        branch = Branch(job_of(puzzle), encoding.load_path(encoding.dump_path(path)), known)
        host.outcomes.append(branches.work_branch(branch, settings, host))
    return host.outcomes


def deliver(puzzle, outcomes, settings, rng):
    arrivals = [*outcomes, *rng.choices(outcomes, k=len(outcomes) // 2)]
    rng.shuffle(arrivals)
    stored = tuple(encoding.load_outcome(encoding.dump_outcome(one)) for one in arrivals)
    distinct = len({grid for outcome in outcomes for grid in outcome.solutions})  # as the ledger counts them
    conclusion = Conclusion(job_of(puzzle), stored, solution_count=distinct)
    return conclude(conclusion, settings)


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
        whole = work_alone(job_of(puzzle), settings)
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
    cold, warm_again = (branches.work_branch(branch, settings, EagerHost(0)) for _ in range(2))
    assert (cold.state, warm_again.state) == ("exhausted", "exhausted")
    assert warm_again.effort.conflicts < 10 < cold.effort.conflicts
    assert warm_again.solutions == cold.solutions

    other_side = branch._replace(path=(branch.path[0].opposite(),))
    assert branches.work_branch(other_side, settings, EagerHost(0)).effort.conflicts > 10


def test_a_search_of_the_whole_puzzle_outlives_its_branch(warm):
    attempt = solver.start(ENDLESS)
    while attempt.searcher is None:
        attempt.advance(0)
    searcher, other_side = attempt.searcher, attempt.split().opposite()
    attempt.advance(0)
    successor, before = attempt.hand_on((other_side,), ()), attempt.effort.line_solves
    successor.advance(0)
    assert successor.searcher is searcher and successor.effort.line_solves > before


class FickleHost(EagerHost):
    """Asks for splits at random, and now and then takes the branch away."""

    def __init__(self, rng):
        super().__init__(rng.choice((2, 6)))
        self._rng = rng

    def check_in(self, cpu_seconds):
        return Instructions(
            stop=self._rng.random() < 0.02,
            split=self.splits_left > 0 and self._rng.random() < 0.4,
            lemma_partners=self._rng.randrange(3),
        )

    def commit_split(self, outcome):
        return self._rng.random() < 0.8 and super().commit_split(outcome)

    def work_once(self, puzzle, settings):
        """A branch whose outcome is cancelled or lost opens again, as the last one that the host heard of."""
        path, heard = self.open.pop(self._rng.randrange(len(self.open))), len(self.outcomes)
        known = {grid: None for one in self.outcomes for grid in one.solutions if self._rng.random() < 0.3}
        outcome = branches.work_branch(Branch(job_of(puzzle), path, tuple(known)), settings, self)
        if outcome.state == "cancelled" or self._rng.random() < 0.2:
            self.open.append((*path, *[split.split_on for split in self.outcomes[heard:]]))
        else:
            self.outcomes.append(outcome)


@pytest.mark.parametrize("colors", [1, 3])
def test_what_is_handed_on_between_runs_and_from_lost_branches_changes_no_count(warm, monkeypatch, colors):
    rng, seen, take_attempt = random.Random(colors), Counter(), solver_cache.take_attempt

    def counting(*arguments):
        attempt = take_attempt(*arguments)
        seen["handed on"] += attempt is not None
        return attempt

    monkeypatch.setattr(solver_cache, "take_attempt", counting)
    for _ in range(ROUNDS):
        hurry(monkeypatch, rng)
        one, other = stalling_puzzle(rng, colors), stalling_puzzle(rng, colors)
        truths = {puzzle: by_automaton(puzzle) for puzzle in (one, other)}
        engine = rng.choice(("auto", "auto", "sat"))
        runs = [
            (puzzle, Settings(max_solutions=most, engine=engine), FickleHost(rng))
            for puzzle, most in ((one, 1000), (one, 1000), (one, 3), (other, 1000))
            if truths[puzzle] is not None
        ]
        while unfinished := [run for run in runs if run[2].open]:
            puzzle, settings, host = rng.choice(unfinished[: rng.choice((2, 2, 4))])
            host.work_once(puzzle, settings)
        for puzzle, settings, host in runs:
            seen["lemmas"] += len(host.lemmas)
            truth, finding = truths[puzzle], fold(host.outcomes, settings.max_solutions)
            assert set(finding.solutions) <= truth
            assert len(finding.solutions) == min(len(truth), settings.max_solutions), puzzle
            assert finding.exhausted or len(truth) >= settings.max_solutions
            for outcome in host.outcomes:
                assert min(outcome.effort) >= 0
                if outcome.state == "exhausted":
                    assert owed(puzzle, outcome.path, truth) <= set(outcome.solutions), (puzzle, outcome)
    assert seen["handed on"] and seen["lemmas"]
