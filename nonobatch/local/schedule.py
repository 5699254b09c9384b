"""The local queue: which unit goes next, and when a hard puzzle is finished. It knows no processes.

Chunks and conclusions go first, so that no easy puzzle waits for a hard one. Then come hard puzzles
not yet begun, the branches that splits have left open, and last the reviews.
"""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING

from nonobatch.batch.failures import Failure, after_failure, after_stop, conclude
from nonobatch.batch.intake import chunks
from nonobatch.batch.sharing import LOG_BYTES, charge_for, has_room
from nonobatch.batch.spool import Spool
from nonobatch.batch.units import (
    Branch,
    Chunk,
    Conclusion,
    Instructions,
    Job,
    Outcome,
    Path,
    Review,
    Settings,
    Stop,
    UnitResult,
    in_pieces,
)
from nonobatch.puzzle import Grid

if TYPE_CHECKING:  # it loads Arrow, which `solve` does not need
    from nonobatch.local.saved_verdicts import SavedVerdicts

TURN = 60.0  # CPU seconds after which a branch makes way for a hard puzzle that has had none
MOST_WAITING_BRANCHES = 512
READ_AHEAD = 256 << 20  # bytes: about 400,000 puzzles of 25x25


@dataclass(eq=False)
class Tree:
    """A hard puzzle in progress."""

    job: Job
    outcomes: list[Outcome] = field(default_factory=list)
    solutions: dict[Grid, None] = field(default_factory=dict)
    open_branches: int = 1
    processes: int = 0  # that hold one of them
    charged: float = 0.0  # seconds of its timeout
    stop: Stop | None = None
    lemmas: deque[bytes] = field(default_factory=deque)  # the latest entries of its log
    lemma_entries: int = 0  # ever made


@dataclass(eq=False)
class Task:
    """A unit, pickled, and what the queue must know when it comes back."""

    unit: bytes
    failure: Failure = field(default_factory=Failure)
    is_review: bool = False
    tree: Tree | None = None  # of a branch
    path: Path | None = None  # the branch held at present; None once it has been handed back
    seconds: float = 0.0  # in all
    seconds_at_stake: float = 0.0  # since the last split
    charged: float = 0.0  # to its puzzle's timeout since the last split


class Backlog:
    """The chunks still to do, pickled. Reading ahead in idle moments tells a run its length early."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._chunks = chunks(jobs)
        self._ahead: Spool[tuple[int, bytes]] = Spool()
        self._is_read = False
        self.waiting = 0  # jobs read ahead

    def read_ahead(self) -> bool:
        """Read one more chunk, if there is one and there is room for it."""
        if self._is_read or self._ahead.size > READ_AHEAD:
            return False
        if (chunk := next(self._chunks, None)) is None:
            self._is_read = True
            return False
        self._ahead.push((chunk.size, pickle.dumps(chunk, pickle.HIGHEST_PROTOCOL)))
        self.waiting += chunk.size
        return True

    def take(self) -> bytes | None:
        if not self._ahead and not self.read_ahead():
            return None
        jobs, chunk = self._ahead.pop()
        self.waiting -= jobs
        return chunk

    def drain(self) -> Iterator[Chunk]:
        for _, chunk in self._ahead.drain():
            yield pickle.loads(chunk)
        yield from self._chunks

    def close(self) -> None:
        self._ahead.close()


class Schedule:
    def __init__(
        self, jobs: Iterable[Job], settings: Settings, processes: int, saved: SavedVerdicts | None = None
    ) -> None:
        self.is_past_deadline = False
        self._settings = settings
        self._processes = processes
        self._saved = saved
        self._results = UnitResult()
        self._chunks: deque[Task] = deque()  # handed back unfinished, and so ahead of the backlog
        self._backlog = Backlog(jobs if saved is None else self._without_saved(jobs, saved))
        self._hard: Spool[Job] = Spool()
        self._branches: deque[tuple[Tree, Path, Failure]] = deque()
        self._trees: set[Tree] = set()
        self._reviews: Spool[Task] = Spool()

    @property
    def waiting(self) -> int:
        """About how many puzzles have been read, and wait for a process."""
        return self._backlog.waiting + len(self._reviews)

    def read_ahead(self) -> bool:
        return self._backlog.read_ahead()

    def take_results(self) -> UnitResult:
        """All that has been committed since the last call."""
        results, self._results = self._results, UnitResult()
        return results

    def next_task(self) -> Task | None:
        if self.is_past_deadline:
            return None
        if self._chunks:
            return self._chunks.popleft()
        if (chunk := self._backlog.take()) is not None:
            return Task(chunk)
        if self._hard:
            tree = Tree(self._hard.pop())
            self._trees.add(tree)
            self._branches.appendleft((tree, (), Failure()))
        if (index := self._first_ready_branch()) is not None:
            tree, path, failure = self._branches[index]
            del self._branches[index]
            tree.processes += 1
            branch = Branch(tree.job, path, tuple(tree.solutions))
            return Task(pickle.dumps(branch), failure, tree=tree, path=path)
        return self._reviews.pop() if self._reviews else None

    def check_in(self, task: Task, seconds: float, is_process_idle: bool) -> Instructions:
        if task.tree is None:  # a review, which began only once the backlog was empty
            is_verdict_waiting = bool(self._chunks or self._hard) or self._first_ready_branch() is not None
            return Instructions(self.is_past_deadline, make_way=is_verdict_waiting and not is_process_idle)
        task.seconds += seconds
        self._charge(task, task.tree, seconds)
        can_share = has_room(task.tree.open_branches, self._settings) and self._first_ready_branch() is None
        return Instructions(
            stop=self._is_over(task.tree),
            split=(is_process_idle and can_share) or self._has_had_its_turn(task),
            puzzle_seconds=task.tree.charged,
            lemma_partners=task.tree.processes - 1,
        )

    def exchange(self, task: Task, lemmas: bytes | None, cursor: int) -> tuple[list[bytes], int]:
        assert task.tree is not None
        tree, log = task.tree, task.tree.lemmas
        unread = tree.lemma_entries - cursor  # negative if the cursor is from a copy of the puzzle
        news = list(log)[-unread:] if unread > 0 else []
        if lemmas:
            log.append(lemmas)
            tree.lemma_entries += 1
            while sum(map(len, log)) > LOG_BYTES:
                log.popleft()
        return news, tree.lemma_entries

    def split(self, task: Task, outcome: Outcome) -> bool:
        """Open both children. True if the task carries on with the first."""
        assert task.tree is not None and outcome.split_on is not None
        tree, makes_way = task.tree, self._has_had_its_turn(task)
        self._charge(task, tree, max(0.0, outcome.cpu_seconds - task.seconds_at_stake))
        task.path, task.failure = (*outcome.path, outcome.split_on), Failure()
        task.seconds_at_stake = task.charged = 0.0
        self._branches.append((tree, (*outcome.path, outcome.split_on.opposite()), Failure()))
        if makes_way:
            self._branches.append((tree, task.path, Failure()))
            task.path = None
            tree.processes -= 1
            while len(tree.lemmas) > 1 and not tree.processes:  # hundreds of puzzles may come to wait
                tree.lemmas.popleft()
        tree.open_branches += 2
        self._close_branch(tree, outcome)
        return task.path is not None

    def finish(self, task: Task, result: UnitResult | Outcome | None) -> None:
        """Commit what came of a task. None means that it was set aside."""
        if result is None:
            self._hand_back(task)
        elif isinstance(result, UnitResult):
            self._commit(result)
        elif task.tree is not None and task.path is not None:
            self._charge(task, task.tree, max(0.0, result.cpu_seconds - task.seconds_at_stake))
            task.tree.processes -= 1
            self._close_branch(task.tree, result)

    def fail(self, task: Task, failure: Failure) -> None:
        """The task's process died."""
        task.failure = task.failure.then(failure)
        unit = pickle.loads(task.unit)
        if task.path is not None:
            unit = unit._replace(path=task.path)
        self.finish(task, after_failure(unit, self._settings, task.failure))

    def abandon(self, running: list[Task], stop: Stop = "timeout") -> Iterator[UnitResult]:
        """A row for every puzzle that has none, because the deadline has come or the run is cancelled."""
        units: Iterable[Chunk | Conclusion | Review] = chain(
            [Conclusion(tree.job, tuple(tree.outcomes)) for tree in self._trees],
            chunks(self._hard.drain()),
            self._backlog.drain(),
            (
                pickle.loads(task.unit)
                for task in chain(running, self._chunks, self._reviews.drain())
                if task.tree is None
            ),
        )
        for unit in units:
            yield after_stop(unit, self._settings, stop)
        yield self.take_results()

    def close(self) -> None:
        for queue in (self._backlog, self._hard, self._reviews):
            queue.close()

    def _without_saved(self, jobs: Iterable[Job], saved: SavedVerdicts) -> Iterator[Job]:
        for job in jobs:
            if conclusion := saved.find(job):
                self._commit(conclude(conclusion, self._settings))
            else:
                yield job

    def _first_ready_branch(self) -> int | None:
        """The place of the first waiting branch whose puzzle may have another process."""
        trees = enumerate(tree for tree, _, _ in self._branches)
        return next((index for index, tree in trees if has_room(tree.processes, self._settings)), None)

    @staticmethod
    def _charge(task: Task, tree: Tree, cpu_seconds: float) -> None:
        charge = charge_for(cpu_seconds, tree.processes)
        task.seconds_at_stake += cpu_seconds
        task.charged += charge
        tree.charged += charge

    def _commit(self, result: UnitResult) -> None:
        for job in result.hard:
            self._hard.push(job)
        for chunk in in_pieces(result.rest, max(result.pieces, min(self._processes, 16))):
            self._chunks.append(Task(pickle.dumps(chunk)))
        for review in result.reviews:
            self._reviews.push(Task(pickle.dumps(review), is_review=True))
        self._results.add(result)

    def _hand_back(self, task: Task) -> None:
        """Put a unit back as it was. Its puzzle is refunded the time whose work is lost."""
        if task.tree is None:
            (self._reviews.push if task.is_review else self._chunks.append)(task)
        elif task.path is not None:
            task.tree.charged -= task.charged
            task.tree.processes -= 1
            self._branches.appendleft((task.tree, task.path, task.failure))
            self._conclude_if_done(task.tree)

    def _close_branch(self, tree: Tree, outcome: Outcome) -> None:
        tree.outcomes.append(outcome)
        tree.solutions.update(dict.fromkeys(outcome.solutions))
        tree.open_branches -= 1
        if outcome.state == "timeout":
            tree.stop = "timeout"
        self._conclude_if_done(tree)

    def _conclude_if_done(self, tree: Tree) -> None:
        """Conclude a puzzle once its last running branch is back, so that all effort is counted."""
        if self._is_over(tree):
            others = deque(branch for branch in self._branches if branch[0] is not tree)
            tree.open_branches -= len(self._branches) - len(others)
            self._branches = others
        if tree.open_branches == 0 and not self.is_past_deadline:
            self._trees.remove(tree)
            conclusion = Conclusion(tree.job, tuple(tree.outcomes), tree.stop, charged=tree.charged)
            self._commit(result := conclude(conclusion, self._settings))
            if self._saved and result.reviews:
                self._saved.add(conclusion, len(tree.solutions))

    def _is_over(self, tree: Tree) -> bool:
        return bool(self.is_past_deadline or tree.stop) or len(tree.solutions) >= self._settings.max_solutions

    def _has_had_its_turn(self, task: Task) -> bool:
        return task.seconds > TURN and len(self._hard) > 0 and len(self._branches) < MOST_WAITING_BRANCHES
