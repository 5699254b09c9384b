"""What follows when a unit's process dies, or its run is stopped. Pure, and the same on both transports.

A death puts the unit back in its queue with *strikes* against it, and any progress clears them. A crash
is nearly always the puzzle's doing. A kill or a silent worker nearly never is, but a puzzle that
exhausts memory looks just the same, so those count too, a little.
"""

from __future__ import annotations

import signal
from typing import NamedTuple

from nonobatch.batch.fold import branch_rows, fold, invalid_row, result_row
from nonobatch.batch.memory import OUT_OF_MEMORY_STATUS
from nonobatch.batch.reviews import row_or_review, skip_step
from nonobatch.batch.units import Branch, Chunk, Conclusion, Outcome, Review, Settings, Stop, Unit, UnitResult

KILL_STRIKES = 1
CRASH_STRIKES = 10
STRIKE_LIMIT = 30
MEMORY_STRIKES = 15  # one more try, in case other puzzles had used up the process's memory
OVERRUN_STRIKES = 1000  # a solver that ran past its time limit would only do so again

DEADLINE_MESSAGE = "the run's deadline passed"

# Celery's processes turn the last two into exit statuses.
_KILLS = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP, 256 - signal.SIGTERM, 256 - signal.SIGHUP)


class Failure(NamedTuple):
    strikes: int = 0
    cause: str = ""  # of the last death

    def then(self, later: Failure) -> Failure:
        return Failure(self.strikes + later.strikes, later.cause)


SILENT_WORKER = Failure(KILL_STRIKES, "its worker went silent")


def failure_of(exit_code: int | None) -> Failure:
    """What a process's death counts against its unit. The code is negative for a signal, None if unknown."""
    if exit_code == -signal.SIGPROF:
        return Failure(OVERRUN_STRIKES, "its process ran well past its time limit")
    if exit_code == OUT_OF_MEMORY_STATUS:
        return Failure(
            MEMORY_STRIKES, "its process ran out of memory, of which --memory-limit allows no more"
        )
    if exit_code == -signal.SIGALRM:
        cause = "hung without using the processor"
    elif exit_code is None:
        cause = "died"
    elif exit_code >= 0:
        cause = f"exited with status {exit_code}"
    else:
        hint = ", perhaps for want of memory" if exit_code == -signal.SIGKILL else ""
        cause = f"was ended by signal {-exit_code} ({signal.strsignal(-exit_code)}){hint}"
    return Failure(KILL_STRIKES if exit_code in _KILLS else CRASH_STRIKES, f"its process {cause}")


def after_failure(unit: Unit, settings: Settings, failure: Failure) -> UnitResult | Outcome | None:
    """What to commit in place of working on a unit that has strikes. None means to try it again."""
    if failure.strikes and isinstance(unit, Chunk) and unit.size > 1:
        # A crash is traced to its puzzle in one step. Halving is enough for what may be bad luck.
        pieces = unit.size if failure.strikes >= CRASH_STRIKES else 2
        return UnitResult(rest=list(unit.jobs), pieces=pieces)
    if failure.strikes < STRIKE_LIMIT:
        return None
    stop: Stop
    if failure.strikes >= OVERRUN_STRIKES:
        stop, message = "timeout", f"stopped by force: {failure.cause}"
    else:
        stop, message = "error", f"every attempt died, the last because {failure.cause}"
    if isinstance(unit, Branch):
        return Outcome(unit.path, stop, message=message)
    if isinstance(unit, Review):
        return skip_step(unit, settings, message, has_failed=stop == "error")
    return _rows_without_work(unit, settings, stop, message)


def after_stop(unit: Chunk | Conclusion | Review, settings: Settings, stop: Stop) -> UnitResult:
    """The final rows of a unit whose run is cancelled or past its deadline. What is proven stays so."""
    cause = DEADLINE_MESSAGE if stop == "timeout" else "the run was cancelled"
    if isinstance(unit, Review):
        result = UnitResult(reviews=[unit])
    elif isinstance(unit, Conclusion) and unit.stop not in (None, stop):
        result = conclude(unit, settings)  # its search had ended for a reason of its own
    else:
        result = _rows_without_work(unit, settings, stop, cause)
    while result.reviews:
        result.add(skip_step(result.reviews.pop(), settings, cause, has_failed=False))
    return result


def conclude(conclusion: Conclusion, settings: Settings, message: str = "") -> UnitResult:
    """Fold a puzzle's outcomes into its rows. `message` explains the verdict if the stop decides it."""
    job, outcomes, stop, solution_count, charged = conclusion
    if job.row is not None:
        return row_or_review(job.row, [], settings)
    if job.entry.puzzle is None:
        return UnitResult([invalid_row(job)])
    finding = fold(outcomes, settings.max_solutions, stop, job.first_try, solution_count)
    if message and stop == finding.verdict:
        finding = finding._replace(message=message)
    row = result_row(job, finding)
    first_try = job.first_try.cpu_seconds if job.first_try else 0.0
    left = None if charged is None else settings.timeout - first_try - charged
    return row_or_review(row, branch_rows(row, finding), settings, left)


def _rows_without_work(unit: Chunk | Conclusion, settings: Settings, stop: Stop, message: str) -> UnitResult:
    result = UnitResult()
    for conclusion in [unit] if isinstance(unit, Conclusion) else [Conclusion(job, ()) for job in unit.jobs]:
        result.add(conclude(conclusion._replace(stop=stop), settings, message))
    for row in result.rows:
        if settings.analyze and row["puzzle_id"] and row["analysis_complete"] is None:
            row["analysis_complete"] = False
    return result
