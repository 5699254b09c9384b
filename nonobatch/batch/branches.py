"""Working on one branch of a hard puzzle, in slices, and splitting it as the transport asks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from nonobatch import solver
from nonobatch.batch import solver_cache
from nonobatch.batch.encoding import dump_lemmas, load_lemmas
from nonobatch.batch.fold import describe
from nonobatch.batch.sharing import LITERALS_A_CHECK_IN, LITERALS_AT_A_SPLIT
from nonobatch.batch.units import SLICE, Branch, Host, Outcome, SetAside, Settings, State, cpu_time
from nonobatch.checker import is_solution
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver.attempt import Attempt, Decision, Effort, Progress

YOUNGEST_SPLIT = 0.5  # CPU seconds; a younger branch may well end before a cold start could help it

STATES: dict[Progress, State] = {
    Progress.EXHAUSTED: "exhausted",
    Progress.ENOUGH: "enough",
    Progress.UNDECIDED: "timeout",
}


def work_branch(branch: Branch, settings: Settings, host: Host) -> Outcome:
    """The outcome that closes the last branch held. The splits on the way go to the host."""
    work = _BranchWork(branch, settings, host)
    try:
        outcome = work.run()
    except _SolverFailure as failure:
        return work.outcome("error", message=str(failure))
    work.keep_for_a_sibling()
    return outcome


def known_at_the_start(puzzle: Puzzle, settings: Settings) -> tuple[Grid, ...]:
    """The stored goal, if it meets the clues. It spares a search, and `solution` is then the picture."""
    from nonobatch.solver.logic import deduce

    if puzzle.goal is None or not is_solution(puzzle, puzzle.goal):
        return ()
    # The goal would end such a search at once, as `solved`. Line logic finds it too, and proves it unique.
    if settings.max_solutions == 1 and deduce(puzzle).solved:
        return ()
    return (puzzle.goal,)


def out_of_time(settings: Settings) -> str:
    return f"not decided within {settings.timeout:g} CPU seconds"


class _SolverFailure(Exception):
    """The solver raised. A fault of the host, such as a lost connection, is not the puzzle's."""


@contextmanager
def _solver_at_work() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise _SolverFailure(describe(error)) from error


class _BranchWork:
    """One attempt, and the branch that it holds at present."""

    def __init__(self, branch: Branch, settings: Settings, host: Host) -> None:
        job = branch.job
        assert job.entry.puzzle is not None
        self._puzzle = job.entry.puzzle
        self._settings = settings
        self._host = host
        self._path = branch.path
        self._known = (*(job.first_try.solutions if job.first_try else ()), *branch.known)
        self._allowed = settings.timeout - (job.first_try.cpu_seconds if job.first_try else 0.0)
        self._attempt: Attempt | None
        # `age` is the CPU time spent on the branch, and `_effort_before` what the attempt did on others.
        if progress := solver_cache.take_set_aside((self._puzzle, settings, self._path)):
            self._attempt, self._effort_before, age = progress
        else:
            self._attempt = solver_cache.take_attempt(self._puzzle, settings, self._path, self._known)
            self._effort_before, age = self._attempt.effort if self._attempt else Effort(), 0.0
        self._began: float = cpu_time() - age
        self._reported = self._began

    def run(self) -> Outcome:
        while True:
            now = cpu_time()
            told = self._host.check_in(now - self._reported)
            self._reported = now
            left, age = self._allowed - told.puzzle_seconds, now - self._began
            if left <= 0:
                return self.outcome("timeout", message=out_of_time(self._settings))
            if told.stop:
                return self.outcome("cancelled")
            is_new = self._attempt is None
            attempt = self._attempt = self._attempt or self._start()
            if told.lemma_partners or (is_new and self._path):
                self._exchange_lemmas(attempt, LITERALS_A_CHECK_IN // max(1, told.lemma_partners))
            if not is_new and age >= (YOUNGEST_SPLIT if told.split else self._host.checkpoint):
                with _solver_at_work():
                    decision = attempt.split()
                if decision:
                    if told.split and not told.make_way:  # an idle process is about to join
                        self._exchange_lemmas(attempt, LITERALS_AT_A_SPLIT)
                    if not self._commit_split(attempt, decision):
                        return self.outcome("cancelled")
                elif told.make_way:
                    progress = (attempt, self._effort_before, age)
                    solver_cache.keep_set_aside((self._puzzle, self._settings, self._path), progress)
                    raise SetAside
            with _solver_at_work():
                result = attempt.advance(min(SLICE, left))
            if result is not Progress.UNDECIDED:
                return self.outcome(STATES[result])

    def outcome(self, state: State, split_on: Decision | None = None, message: str = "") -> Outcome:
        """With the time and effort of the present branch alone."""
        attempt, spent = self._attempt, cpu_time() - self._began
        outcome = Outcome(self._path, state, split_on, (), "", Effort(), spent, self._host.name, message)
        if attempt is None:
            return outcome
        *counts, depth = attempt.effort
        own = [count - before for count, before in zip(counts, self._effort_before, strict=False)]
        return outcome._replace(
            solutions=tuple(attempt.solutions),
            method=attempt.method,
            effort=Effort._make([*own, depth]),
            message=message or attempt.reason,
        )

    def keep_for_a_sibling(self) -> None:
        if self._attempt is not None and self._path:
            solver_cache.keep_branch(self._attempt, self._settings)

    def _start(self) -> Attempt:
        with _solver_at_work():
            return solver.start(
                self._puzzle,
                engine=self._settings.engine,
                max_solutions=self._settings.max_solutions,
                decisions=self._path,
                known=self._known or known_at_the_start(self._puzzle, self._settings),
            )

    def _exchange_lemmas(self, attempt: Attempt, most_literals: int) -> None:
        with _solver_at_work():
            own = attempt.take_lemmas(most_literals)
        news, attempt.lemma_cursor = self._host.exchange(own and dump_lemmas(own), attempt.lemma_cursor)
        with _solver_at_work():
            for lemmas in news:
                attempt.give_lemmas(load_lemmas(lemmas))

    def _commit_split(self, attempt: Attempt, decision: Decision) -> bool:
        """Offer the other half to other processes. False if the host says to stop."""
        outcome = self.outcome("split", decision)
        self._path = (*self._path, decision)
        self._began = self._reported = cpu_time()  # the outcome reports all the time so far
        self._effort_before = attempt.effort
        return self._host.commit_split(outcome)
