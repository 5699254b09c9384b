"""The stages: when each technique runs, and for how long. `strategy` lists them in order."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from nonobatch.errors import EngineError
from nonobatch.kernels import call
from nonobatch.puzzle import Grid
from nonobatch.solver.attempt import Decision
from nonobatch.solver.board import Board, count_undecided, totals_agree
from nonobatch.solver.encoding import Formula
from nonobatch.solver.learning import Learner
from nonobatch.solver.propagation import propagate
from nonobatch.solver.reasons import plain_fault
from nonobatch.solver.search import EXHAUSTED, SOLVED, SWEPT, Searcher
from nonobatch.solver.splitting import impose
from nonobatch.solver.sweeps import first_solution, suits_sweeps
from nonobatch.solver.weighing import ROUND, Weigher, can_weigh, step_work
from nonobatch.solver.windows import neighbour

if TYPE_CHECKING:
    from nonobatch.solver.strategy import Strategy

# Sweeps come first where line logic leaves this many cells, and this share. Elsewhere probing is quicker.
_FEWEST_TO_SWEEP, _LEAST_SHARE_TO_SWEEP = 200, 0.6
_FEWEST_FOR_WINDOWS = 100  # undecided cells; likewise
_FIRST_SWEEPS = 500
# Search runs alone for this many line solves an undecided cell: at the start, and after each solution.
_FIRST_BUDGET = 8000
_BUDGET_AFTER_SOLUTION = 300
# Then it gets this multiple of the time that clause learning takes. It is good at finding, poor at proving.
_SHARE_TO_FIND = 1.0
_SHARE_TO_PROVE = 0.03
_LONGEST_TURN = 1.0  # CPU seconds of clause learning
_STEP = 100_000  # line solves between readings of the clock
_LARGEST_FORMULA = 2_000_000  # variables; about 2 GB in CaDiCaL

# The other stages earn weighing this much work, which comes to about 4% of their time.
_WEIGHING_PER_LINE_SOLVE = 0.12
_WEIGHING_PER_CONFLICT = 60
_WEIGHING_STEP = 500_000  # work between readings of the clock
_ROUNDS_FOR_ALL_CELLS = 100  # it earns these itself, in proportion to the cells that it decides
_HEAD_START = 4  # rounds, on a thin puzzle
_LINE_SOLVES_BEFORE_WEIGHING = 20_000
_GAIN_WORTH_A_RESTART = 0.05  # of the undecided cells


class Stage(ABC):
    """One technique, with its budget. Every attempt makes its own, so it should allocate only in `step`.

    It must keep no reference to the attempt: a cycle would hold a finished attempt's memory.
    """

    @abstractmethod
    def is_due(self, attempt: Strategy) -> bool:
        """Whether it has work to do, and budget left for it."""

    @abstractmethod
    def step(self, attempt: Strategy, until: float) -> bool:
        """Work briefly, or at most until this CPU time. True if the branch holds no further solution.

        Between steps the attempt may be split, which adds to its `decisions`.
        """


class LineLogic(Stage):
    """Once, to a fixpoint."""

    def is_due(self, attempt: Strategy) -> bool:
        return attempt.board is None

    def step(self, attempt: Strategy, until: float) -> bool:
        board = attempt.board = Board.of(attempt.puzzle)
        attempt.narrowed = len(attempt.decisions)
        if all(impose(board, one) for one in attempt.decisions) and call(propagate, board):
            attempt.undecided = call(count_undecided, board)
            if not attempt.undecided:
                attempt.keep_last(board.grid())
                return True
            if call(totals_agree, board):
                return False
        attempt.reason = plain_fault(attempt.puzzle)
        return True


class Sweeps(Stage):
    """Noisy belief propagation, once, for a first solution."""

    _is_done = False

    def is_due(self, attempt: Strategy) -> bool:
        board = attempt.board
        if self._is_done or attempt.found or attempt.decisions or board is None:
            return False
        fewest = max(_FEWEST_TO_SWEEP, _LEAST_SHARE_TO_SWEEP * board.height * board.width)
        return attempt.undecided >= fewest and suits_sweeps(board)

    def step(self, attempt: Strategy, until: float) -> bool:
        board, self._is_done = attempt.board, True
        assert board is not None
        board.prepare_for_trials(few=True)
        if solution := first_solution(board, _FIRST_SWEEPS):
            _keep_guessed(attempt, solution)
        return False


class Search(Stage):
    """Probing and search, without end. The two stages below give the same search a budget."""

    def is_due(self, attempt: Strategy) -> bool:
        return True

    def step(self, attempt: Strategy, until: float) -> bool:
        began, searcher = time.process_time(), attempt.searcher or self._start(attempt)
        while attempt.narrowed < len(attempt.decisions) and not self._covers_whole_puzzle(attempt):
            searcher.narrow(attempt.decisions[attempt.narrowed])
            attempt.narrowed += 1
        outcome = searcher.advance(_STEP // searcher.board.words**2)
        if attempt.learner:
            attempt.search_credit -= time.process_time() - began
        if attempt.method in ("line", "probe"):
            attempt.method = "search" if searcher.tree.guesses else "probe"
        if outcome in (SOLVED, SWEPT) and attempt.keep(searcher.solution(outcome)):
            attempt.search_until = searcher.board.line_solves + _BUDGET_AFTER_SOLUTION * attempt.undecided
        # With no guess open there is nothing to go back to.
        return outcome == EXHAUSTED or (outcome == SOLVED and searcher.tree.depth == 0)

    def _start(self, attempt: Strategy) -> Searcher:
        board, decisions = attempt.board, attempt.decisions
        assert board is not None
        if decisions and self._covers_whole_puzzle(attempt) and (whole := attempt.root(())):
            board, attempt.narrowed = whole, 0
        attempt.searcher = Searcher(board, seed=hash(tuple(one[1:] for one in decisions)))
        # Search covers the whole puzzle in every branch, so a split does not shorten it; halve its budget
        # instead. Otherwise every branch would last long enough to be split again, without end.
        budget = _BUDGET_AFTER_SOLUTION if attempt.found else _FIRST_BUDGET >> len(decisions)
        attempt.search_until = budget * attempt.undecided
        return attempt.searcher

    @staticmethod
    def _covers_whole_puzzle(attempt: Strategy) -> bool:
        """Whether search ignores the decisions, and leaves covering the branch to clause learning.

        A branch may well hold no solution, so until one is found and its neighbourhood tried, each branch
        searches the whole puzzle, with a random seed of its own.
        """
        found = len(attempt.found)
        return attempt.may_learn and (not found or (found == 1 and bool(attempt.unexplored)))


class SearchAlone(Search):
    """For a budget of line solves: at the start, and after each solution."""

    def is_due(self, attempt: Strategy) -> bool:
        return attempt.searcher is None or attempt.searcher.board.line_solves < attempt.search_until


class SearchByTurns(Search):
    """For its share of the time that clause learning takes."""

    def is_due(self, attempt: Strategy) -> bool:
        return attempt.search_credit > 0 or not attempt.may_learn


class Weighing(Stage):
    """A small share of the work of the others, and more as it decides cells. Most puzzles never get here.

    A *thin* puzzle has at most two blocks a line on average, and line logic leaves nine tenths of it open.
    Search is at its worst there and weighing at its best, so it gets a head start.
    """

    _weigher: Weigher | None = None
    _round = 0  # the work of one, once that is known
    _narrowed = 0  # how many of the decisions the weigher keeps to
    _undecided_at_first = _undecided_when_shared = 0

    def is_due(self, attempt: Strategy) -> bool:
        if attempt.searcher is None or attempt.searcher.board.line_solves < _LINE_SOLVES_BEFORE_WEIGHING:
            return False
        if weigher := self._weigher:
            has_news = self._narrowed < len(attempt.decisions)
            return (has_news or not weigher.is_stalled) and weigher.work < self._budget(attempt)
        self._round = self._round or ROUND * step_work(attempt.puzzle)
        return self._budget(attempt) >= self._round and can_weigh(attempt.puzzle, attempt.undecided)

    def step(self, attempt: Strategy, until: float) -> bool:
        if self._weigher is None:
            if (board := attempt.root(attempt.decisions)) is None:
                return True
            self._weigher, self._narrowed = Weigher(board), len(attempt.decisions)
            self._undecided_at_first = self._undecided_when_shared = self._weigher.undecided
        weigher = self._weigher
        for decision in attempt.decisions[self._narrowed :]:
            self._undecided_at_first -= weigher.undecided  # what a decision settles earns nothing
            weigher.narrow(decision)
            self._undecided_at_first += weigher.undecided
        self._narrowed = len(attempt.decisions)
        weigher.advance(min(self._budget(attempt) - weigher.work, _WEIGHING_STEP))
        if weigher.is_finished:
            attempt.method = "weigh"
            if not weigher.is_unsolvable:
                attempt.keep(weigher.board.grid())
        elif not self.is_due(attempt):
            self._share(attempt, weigher)
        return weigher.is_finished

    def _budget(self, attempt: Strategy) -> int:
        assert attempt.searcher is not None
        board, rounds = attempt.searcher.board, 0.0
        is_open = attempt.undecided >= 0.9 * board.height * board.width
        if is_open and len(board.length) <= 2 * (board.height + board.width):
            rounds += _HEAD_START >> len(attempt.decisions)
        if self._weigher:
            decided = self._undecided_at_first - self._weigher.undecided
            rounds += _ROUNDS_FOR_ALL_CELLS * decided / attempt.undecided
        conflicts = attempt.learner.conflicts if attempt.learner else 0
        earned = _WEIGHING_PER_LINE_SOLVE * board.line_solves + _WEIGHING_PER_CONFLICT * conflicts
        return int(earned + rounds * self._round)

    def _share(self, attempt: Strategy, weigher: Weigher) -> None:
        """Tell search what is ruled out. That holds in this branch only, so search must keep to it."""
        is_worth_it = weigher.undecided <= (1 - _GAIN_WORTH_A_RESTART) * self._undecided_when_shared
        if attempt.searcher and attempt.narrowed >= self._narrowed and is_worth_it:
            self._undecided_when_shared = weigher.undecided
            for deduction in weigher.take_deductions():
                attempt.searcher.narrow(deduction)


class Nearby(Stage):
    """One look for another solution next to each of the first few."""

    def is_due(self, attempt: Strategy) -> bool:
        return bool(attempt.unexplored)

    def step(self, attempt: Strategy, until: float) -> bool:
        board = attempt.board
        if board is None or attempt.searcher or attempt.narrowed:  # it may no longer allow the solution
            board = Board.of(attempt.puzzle)
            call(propagate, board)
        board.prepare_for_trials(few=True)
        if other := neighbour(board, attempt.unexplored.pop()):
            _keep_guessed(attempt, other)
        return False


class NearbyFirst(Nearby):
    """Before search begins, next to a stored goal or to the solution that sweeps have found."""

    def is_due(self, attempt: Strategy) -> bool:
        is_early = attempt.searcher is None and not attempt.decisions
        return is_early and attempt.undecided >= _FEWEST_FOR_WINDOWS and super().is_due(attempt)


class ClauseLearning(Stage):
    """Whatever time is left, unless the formula is too large."""

    def is_due(self, attempt: Strategy) -> bool:
        return attempt.may_learn

    def step(self, attempt: Strategy, until: float) -> bool:
        began = time.process_time()
        if attempt.learner is None:
            # The fewer decisions a formula is built for, the more branches can use what it teaches.
            path = attempt.decisions[: attempt.narrowed] if attempt.searcher else []
            if (board := attempt.root(path)) is None:
                return True
            attempt.learner = self._new_learner(attempt, board, path)
        if attempt.learner is None:
            attempt.may_learn = False
            return False
        attempt.method = "sat"
        until = min(until, began + _LONGEST_TURN)
        answer = attempt.learner.solve(attempt.decisions, attempt.found, attempt.offered, until)
        if answer:
            attempt.keep(attempt.learner.solution())
        share = _SHARE_TO_PROVE if attempt.found else _SHARE_TO_FIND
        attempt.search_credit += (time.process_time() - began) * share
        return answer is False

    @staticmethod
    def _new_learner(attempt: Strategy, board: Board, path: list[Decision]) -> Learner | None:
        formula = Formula(board)
        if formula.size <= _LARGEST_FORMULA:
            return Learner(formula, path, attempt.symmetries)
        if attempt.engine == "sat":
            raise EngineError(f"the sat engine would need {formula.size:,} variables; use --engine auto")
        return None


def _keep_guessed(attempt: Strategy, solution: Grid) -> None:
    attempt.keep(solution)
    # Until there are enough solutions, probing may yet be all that is needed.
    if len(attempt.found) >= attempt.max_solutions and attempt.method in ("line", "probe"):
        attempt.method = "search"
