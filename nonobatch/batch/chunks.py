"""Working on a chunk: line logic for all its puzzles together, then a short first try for each other one."""

from __future__ import annotations

from nonobatch import solver
from nonobatch.batch import solver_cache
from nonobatch.batch.branches import STATES, known_at_the_start, out_of_time
from nonobatch.batch.fold import describe, fold, invalid_row, result_row
from nonobatch.batch.reviews import review_briefly, row_or_review
from nonobatch.batch.units import Chunk, Job, Outcome, Row, Settings, UnitResult, cpu_time
from nonobatch.puzzle import Puzzle

# Both in CPU seconds.
FIRST_TRY = 0.5  # a puzzle that needs more is hard, and becomes a unit of its own
CHUNK_SECONDS = 0.4  # a chunk starts no puzzle after this long


def work_chunk(chunk: Chunk, settings: Settings) -> UnitResult:
    """Finish the easy puzzles, and hand on the hard ones and those that there was no time for."""
    has_reviews = settings.cross_check or settings.analyze
    result, jobs = finish_table(chunk, settings)
    finished: list[tuple[Job, Outcome]] = []  # making their rows in one go suits the processor's caches
    until = cpu_time() + CHUNK_SECONDS
    for index, job in enumerate(jobs):
        if index and cpu_time() > until:
            result.rest += jobs[index:]
            break
        if job.row is not None:
            result.add(_reviewed(job.row, chunk, settings))
            continue
        if (puzzle := job.entry.puzzle) is None:
            result.rows.append(invalid_row(job))
            continue
        outcome, is_hard = _first_try(puzzle, settings)
        if is_hard:
            result.hard.append(job._replace(first_try=outcome))
        elif not has_reviews:
            finished.append((job, outcome))
        else:
            result.add(_reviewed(_row(job, outcome, settings), chunk, settings))
    result.rows += [_row(job, outcome, settings) for job, outcome in finished]
    return result


def _reviewed(row: Row, chunk: Chunk, settings: Settings) -> UnitResult:
    # A chunk that has crashed is cut down to single puzzles. These leave their review to a unit of its own,
    # so that a review which crashes cannot take the verdict with it.
    return row_or_review(row, [], settings) if chunk.size == 1 else review_briefly(row, settings)


def finish_table(chunk: Chunk, settings: Settings) -> tuple[UnitResult, tuple[Job, ...]]:
    """The rows of the table's puzzles that line logic alone solves, and all other jobs."""
    # A lone puzzle, as of `solve`, is not worth loading NumPy for.
    if not chunk.table or chunk.size == 1 or settings.engine != "auto" or settings.cross_check:
        return UnitResult(), chunk.jobs
    from nonobatch.batch.line_tables import finish_line_solvable

    rows, others = finish_line_solvable(chunk.table, settings)
    return UnitResult(tables=[rows] if rows["position"] else []), Chunk(chunk.single, others).jobs


def _first_try(puzzle: Puzzle, settings: Settings) -> tuple[Outcome, bool]:
    """How it ended, and whether the puzzle is hard and has time left."""
    began = cpu_time()
    try:
        known = known_at_the_start(puzzle, settings)
        attempt = solver.start(
            puzzle, engine=settings.engine, max_solutions=settings.max_solutions, known=known
        )
        state = STATES[attempt.advance(min(FIRST_TRY, settings.timeout))]
        solutions, spent = tuple(attempt.solutions), cpu_time() - began
        message = out_of_time(settings) if state == "timeout" else attempt.reason
        outcome = Outcome((), state, None, solutions, attempt.method, attempt.effort, spent, "", message)
    except Exception as error:
        outcome = Outcome((), "error", cpu_seconds=cpu_time() - began, message=describe(error))
    if is_hard := outcome.state == "timeout" and outcome.cpu_seconds < settings.timeout:
        solver_cache.keep_first_try(attempt, settings)
    return outcome, is_hard


def _row(job: Job, outcome: Outcome, settings: Settings) -> Row:
    return result_row(job, fold([outcome], settings.max_solutions))
