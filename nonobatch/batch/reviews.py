"""The steps after a verdict: its cross-check, analysis, fix or proof. Only a disagreement changes a verdict.

Most take a millisecond, so a chunk tries them at once, briefly. One that needs longer becomes a unit
of its own, which waits while any puzzle waits for a process. It is done again from the start then,
so the brief try never decides what a row holds.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, cast

from nonobatch.batch import solver_cache
from nonobatch.batch.fold import describe
from nonobatch.batch.proving import ProofRow, add_proof
from nonobatch.batch.units import (
    SLICE,
    BranchRow,
    Host,
    Review,
    Row,
    SetAside,
    Settings,
    UnitResult,
    cpu_time,
)
from nonobatch.collection.rows import CurrentRow
from nonobatch.errors import BrokerError
from nonobatch.results.rows import puzzle_of, solutions_of
from nonobatch.text import encodable
from nonobatch.verdict import COUNTED, DECIDED, PROOFS, Verdict

BRIEF_TRY = 0.02  # CPU seconds, plus as long as the verdict took, so that verdicts are never delayed much

Step = Literal["cross-check", "analysis", "fix", "proof"]


def next_step(row: Row, settings: Settings) -> Step | None:
    if "fix_request" in row:  # such a row is stored already, and is here for nothing else
        return "fix" if cast("CurrentRow", row)["fix_request"] else None
    if "proof" in row:  # likewise
        return None if cast("ProofRow", row)["proof"] else "proof"
    if settings.cross_check and row["cross_check"] is None and row["verdict"] in PROOFS:
        return "cross-check"
    if settings.analyze and row["analysis_complete"] is None and row["verdict"] in DECIDED:
        return "analysis"
    return None


def row_or_review(
    row: Row, branch_rows: list[BranchRow], settings: Settings, seconds: float | None = None
) -> UnitResult:
    """The row as finished or, if it lacks something that the settings ask for, a unit that adds it."""
    if next_step(row, settings) is None:
        return UnitResult([row], branch_rows)
    left = settings.timeout - row["cpu_seconds"] if seconds is None else seconds
    return UnitResult(reviews=[Review(row, branch_rows, max(0.0, left))])


def review_briefly(row: Row, settings: Settings) -> UnitResult:
    result = row_or_review(row, [], settings)
    while result.reviews:
        (review,) = result.reviews
        began = cpu_time()
        try:
            result = _take_step(review, settings, _BriefTry(began + BRIEF_TRY + row["cpu_seconds"]))
        except SetAside:
            review.row["cpu_seconds"] += cpu_time() - began
            break
    return result


def work_review(review: Review, settings: Settings, host: Host) -> UnitResult:
    """Do the next step. The one after it is a new unit, so that its failure cannot undo this one."""
    return _take_step(review, settings, _CheckIns(host))


def seconds_for(review: Review, settings: Settings) -> float:
    """The limit of the next step."""
    if next_step(review.row, settings) == "analysis":
        return min(review.seconds, settings.analysis_timeout)
    return review.seconds


def skip_step(review: Review, settings: Settings, cause: str, *, has_failed: bool) -> UnitResult:
    """Record that the next step was stopped, or failed, with no result. The verdict stands."""
    row, step = review.row.copy(), next_step(review.row, settings)
    ending = f"{'failed' if has_failed else 'was stopped'}: {cause}"
    if step == "fix":
        _note_no_fix(cast("CurrentRow", row), ending, is_final=has_failed)
        return UnitResult([row])
    if step == "proof":
        cast("ProofRow", row)["proof"] = {"failure": f"the proof {ending}"}
        return UnitResult([row])
    if step == "cross-check":
        row["cross_check"] = "error" if has_failed else "timeout"
    else:
        row["analysis_complete"] = False
    _add_message(row, f"the {step} {ending}")
    return row_or_review(row, review.branch_rows, settings, review.seconds)


class _BriefTry:
    """The pace of a review inside a chunk, which gives up at a CPU time. `_CheckIns` is that of a unit."""

    slice = BRIEF_TRY
    is_resumable = False

    def __init__(self, until: float) -> None:
        self._until = until

    def add_earlier_time(self, seconds: float) -> None:
        self._until -= seconds

    def must_stop(self) -> bool:
        if cpu_time() > self._until:
            raise SetAside
        return False


class _CheckIns:
    """Asks the host what to do, however often it is called, at most once a slice."""

    slice = SLICE
    is_resumable = True

    def __init__(self, host: Host) -> None:
        self._host = host
        self._reported = cpu_time()
        self._is_stopped = False

    def add_earlier_time(self, seconds: float) -> None:
        self._reported -= seconds

    def must_stop(self) -> bool:
        if not self._is_stopped and (now := cpu_time()) - self._reported >= SLICE / 2:
            told = self._host.check_in(now - self._reported)
            self._reported, self._is_stopped = now, told.stop
            if told.make_way and not told.stop:
                raise SetAside
        return self._is_stopped


def _take_step(review: Review, settings: Settings, control: _BriefTry | _CheckIns) -> UnitResult:
    row, limit = review.row.copy(), seconds_for(review, settings)
    try:
        if (step := next_step(row, settings)) == "cross-check":
            spent = _cross_check(row, settings, limit, control)
        elif step == "fix":
            spent = _find_fix(cast("CurrentRow", row), limit, control.must_stop)
        elif step == "proof":
            spent = add_proof(cast("ProofRow", row), limit, control.must_stop)
        else:
            spent = _analyze(row, settings, limit, control.must_stop)
    except (SetAside, BrokerError):
        raise
    except Exception as error:
        return skip_step(review, settings, describe(error), has_failed=True)
    row["cpu_seconds"] += spent
    return row_or_review(row, review.branch_rows, settings, review.seconds - spent)


def _cross_check(row: Row, settings: Settings, limit: float, control: _BriefTry | _CheckIns) -> float:
    from nonobatch.solver.cross_check import CrossCheck

    began, puzzle, solutions = cpu_time(), puzzle_of(row), solutions_of(row)
    key = (puzzle, settings.engine, solutions)
    set_aside = solver_cache.take_set_aside(key)
    check, earlier = set_aside or (CrossCheck(puzzle, solutions, settings.engine, row["method"]), 0.0)
    began -= earlier
    control.add_earlier_time(earlier)
    try:
        while (opinion := check.advance(max(0.0, min(control.slice, began + limit - cpu_time())))) is None:
            if cpu_time() - began >= limit or control.must_stop():
                break
    except SetAside:
        if control.is_resumable or earlier:
            solver_cache.keep_set_aside(key, (check, cpu_time() - began))
        raise
    row["cross_check"] = opinion.status if opinion else "timeout"
    if opinion and opinion.status == "disagreed":
        claim = f"{settings.engine} found it {row['verdict']}"
        _add_message(row, f"{claim} but {opinion.engine} disagrees: {opinion.message}")
        row["verdict"], row["exhausted"] = Verdict.ERROR.value, False
    return cpu_time() - began


def _analyze(row: Row, settings: Settings, limit: float, must_stop: Callable[[], bool]) -> float:
    from nonobatch.editorial.analysis import analyze
    from nonobatch.editorial.clock import Clock

    began, clock = cpu_time(), Clock(limit, must_stop)
    analysis = analyze(puzzle_of(row), solutions_of(row), row["exhausted"], clock)
    row.update(cast("Row", analysis._asdict()))
    # A `solved` puzzle that needs search has no grade, however long the analysis may take.
    if not analysis.analysis_complete and not (row["verdict"] == Verdict.SOLVED and clock.left):
        _add_message(row, f"the analysis {'was stopped with its run' if must_stop() else 'ran out of time'}")
    return cpu_time() - began


def _find_fix(row: CurrentRow, limit: float, must_stop: Callable[[], bool]) -> float:
    from nonobatch.editorial.analysis import suggest_fix
    from nonobatch.editorial.clock import Clock
    from nonobatch.editorial.stall import stalled_picture

    began, clock, puzzle, require = cpu_time(), Clock(limit, must_stop), puzzle_of(row), row["require"]
    solutions = solutions_of(row) if row["verdict"] in COUNTED else None
    stalled = stalled_picture(puzzle, solutions[0], require, clock) if solutions and require else None
    assert row["fix_request"] is not None
    found = suggest_fix(puzzle, solutions, clock, require, **row["fix_request"])
    if not found.analysis_complete and must_stop():
        _note_no_fix(row, "was stopped: its run was cancelled, or its deadline passed", is_final=False)
        return cpu_time() - began
    row["fix"], row["fix_json"], row["stalled"] = found.fix, found.fix_json, "".join(stalled or ()) or None
    row["fix_request"], row["fix_sought"], row["fix_message"] = None, True, None
    if not found.analysis_complete:
        what = "a longer search may find another fix" if found.fix_json else "no fix was found"
        row["fix_message"] = f"time ran out, so {what}"
    return cpu_time() - began


def _note_no_fix(row: CurrentRow, ending: str, *, is_final: bool) -> None:
    """A search that was only stopped is not stored, so that the next command takes it up."""
    row["fix"] = row["fix_json"] = row["stalled"] = row["fix_request"] = None
    row["fix_sought"], row["fix_message"] = is_final, f"the search for a fix {ending}"


def _add_message(row: Row, message: str) -> None:
    """After the verdict's own cause, and before the reader's warning, which always comes last."""
    cause = (row["message"] or "").removesuffix(row["warning"] or "").rstrip("; ")
    row["message"] = "; ".join(filter(None, (cause, encodable(message), row["warning"])))
