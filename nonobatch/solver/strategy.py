"""The strategy: each engine's stages in order. At every step, the first stage that is due does the work."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from nonobatch.kernels import call
from nonobatch.puzzle import Grid, Puzzle
from nonobatch.solver import stages
from nonobatch.solver.attempt import Attempt, Decision, Effort, Lemmas, Progress
from nonobatch.solver.board import Board
from nonobatch.solver.learning import Learner
from nonobatch.solver.propagation import propagate
from nonobatch.solver.search import Searcher
from nonobatch.solver.splitting import choose_split, impose
from nonobatch.solver.symmetry import Transform, symmetries

_SOLUTIONS_TO_LOOK_NEAR = 8
_MOST_CELLS_WITH_LEMMAS = 100_000  # in all the solutions that must travel with them
_MOST_OFFERED = 64  # sets of lemmas that wait for clause learning's turn

_STAGES: dict[str, tuple[type[stages.Stage], ...]] = {
    "auto": (
        stages.LineLogic,
        stages.Sweeps,
        stages.NearbyFirst,
        stages.Weighing,
        stages.SearchAlone,
        stages.Nearby,
        stages.SearchByTurns,
        stages.ClauseLearning,
    ),
    "search": (
        stages.LineLogic,
        stages.Sweeps,
        stages.NearbyFirst,
        stages.SearchAlone,
        stages.Nearby,
        stages.Search,
    ),
    "sat": (stages.LineLogic, stages.ClauseLearning),
}


class Strategy(Attempt):
    """The engines `auto`, `search` (no clause learning) and `sat` (nothing else but line logic).

    Its public attributes are the state that its stages share.
    """

    def __init__(
        self,
        puzzle: Puzzle,
        max_solutions: int,
        known: Iterable[Grid] = (),
        decisions: Iterable[Decision] = (),
        engine: str = "auto",
    ) -> None:
        super().__init__(puzzle, max_solutions, known)
        self.engine = engine
        self._stages = [stage() for stage in _STAGES[engine]]
        self.method = "line" if engine == "auto" else engine
        self.decisions = list(decisions)
        self.board: Board | None = None  # as line logic left it, until search takes it over
        self.undecided = 0  # cells, after line logic
        self.unexplored: list[Grid] = []  # solutions whose neighbourhood has not been tried
        self.searcher: Searcher | None = None
        self.narrowed = 0  # how many of the decisions `board`, and then the searcher, keeps to
        self.search_until = 0  # search runs alone until this many line solves
        self.search_credit = 0.0  # CPU seconds that search may use before clause learning goes on
        self.learner: Learner | None = None
        self.offered: list[Lemmas] = []  # by other attempts, and not yet used
        self.may_learn = engine != "search"
        for grid in self.solutions:  # blocking a known grid may hide its mirror images, so record them
            self.keep(grid)
        if not self.decisions:  # a stored goal; those that a branch is told of have been explored already
            self.unexplored = self.solutions[:1]

    @property
    def found(self) -> Collection[Grid]:
        """`solutions`, without the copy."""
        return self._found

    @cached_property
    def symmetries(self) -> list[Transform]:
        return symmetries(self.puzzle)

    def keep(self, grid: Grid) -> bool:
        """Record a solution and its mirror images. True if it is new."""
        is_new = self._record(grid)
        for transform in self.symmetries:
            self._record(transform.of_grid(grid))
        if is_new and len(self._found) <= _SOLUTIONS_TO_LOOK_NEAR:
            self.unexplored.append(grid)
        return is_new

    def keep_last(self, grid: Grid) -> None:
        """Record the branch's only solution. At the root it is its own mirror image, which saves work."""
        (self.keep if self.decisions else self._record)(grid)

    def take_lemmas(self, most_literals: int) -> Lemmas | None:
        cells = len(self._found) * self.puzzle.width * self.puzzle.height
        if self.learner is None or cells > _MOST_CELLS_WITH_LEMMAS:
            return None
        return self.learner.take_lemmas(self.found, most_literals)

    def give_lemmas(self, lemmas: Lemmas) -> None:
        if self.may_learn and tuple(self.decisions[: len(lemmas.path)]) == lemmas.path:
            for grid in lemmas.solutions:
                self.keep(grid)
            self.offered = [*self.offered[1 - _MOST_OFFERED :], lemmas]

    def root(self, decisions: Sequence[Decision]) -> Board | None:
        """A new board with these decisions and all that search has deduced. None on a contradiction."""
        board = Board.of(self.puzzle)
        if self.searcher:
            self.searcher.copy_root_to(board)
        if not (all(impose(board, one) for one in decisions) and call(propagate, board)):
            return None
        board.prepare_for_trials()
        return board

    @property
    def effort(self) -> Effort:
        conflicts = self.learner.conflicts if self.learner else 0
        if self.searcher is None:
            return Effort(line_solves=self.board.line_solves if self.board else 0, conflicts=conflicts)
        board, probes, tree = self.searcher.board, self.searcher.probes, self.searcher.tree
        return Effort(
            board.line_solves, probes.trials, tree.guesses, tree.failures + conflicts, tree.max_depth
        )

    def _work(self, until: float) -> bool:
        while not self._has_enough():
            for stage in self._stages:
                if stage.is_due(self):
                    break
            if stage.step(self, until):
                return True
            # Even the shortest slice gets past line logic, which most puzzles need little more than.
            if type(stage) is not stages.LineLogic and time.process_time() >= until:
                break
        return False

    def split(self) -> Decision | None:
        if self.board is None or self.progress is not Progress.UNDECIDED:
            return None
        if (board := self.root(self.decisions)) is None or (decision := choose_split(board)) is None:
            return None
        self.decisions.append(decision)
        return decision

    def hand_on(self, decisions: Sequence[Decision], known: Iterable[Grid]) -> Attempt | None:
        has_learner = self.learner is not None and self.learner.covers(decisions)
        has_searcher = self.searcher is not None and not self.narrowed  # it has kept to no branch
        if not (has_learner or has_searcher):
            return None
        # Both have ruled out this attempt's solutions, and the learner counts on them coming first.
        successor = Strategy(self.puzzle, self.max_solutions, (*self.found, *known), decisions, self.engine)
        if has_learner:
            successor.learner, self.learner = self.learner, None
            successor.offered, successor.lemma_cursor = self.offered, self.lemma_cursor
        if has_searcher:
            successor.board, successor.undecided, successor.method = self.board, self.undecided, self.method
            successor.searcher, self.searcher = self.searcher, None
            successor.search_until = self.search_until
        return successor
