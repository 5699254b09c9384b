"""A required grade: the fixes that `verify --require` finds after its run, and its hold on later commands."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, partial

from nonobatch.kernels import COMPILING
from nonobatch.local.calls import Failed, call_each
from nonobatch.results import flaws
from nonobatch.results.manifest import holds_results
from nonobatch.results.reader import read_rows
from nonobatch.results.required import RequiredFix, read_fixes, required_grade, requiring
from nonobatch.results.rows import puzzle_of, solutions_of
from nonobatch.results.schema import Row
from nonobatch.service.inputs import Inputs, OnMessage, PathName, tell

_QUIET_SECONDS = 5.0  # before the first word of progress; each later one waits half as long again


def sole_results_folder(inputs: Inputs) -> str | None:
    """The input, if it is one results folder and nothing else. Its verdicts then need no second solving."""
    only = inputs[0] if isinstance(inputs, list | tuple) and len(inputs) == 1 else inputs
    return name if isinstance(only, str | os.PathLike) and holds_results(name := os.fspath(only)) else None


def grade_to_require(require: str | None, results: str | None, on_message: OnMessage | None) -> str | None:
    """Unless another grade is given, a results folder is held to the one that `verify` required of it."""
    if require is None and results and (require := required_grade(results)):
        tell(on_message, f"{results} was verified with --require {require}, so that applies here too.")
    return require


def now_and_then(on_message: OnMessage | None) -> Callable[[Callable[[], str]], None]:
    """For word of progress: a function that makes and tells a message only when one is due."""
    began, quiet = time.monotonic(), _QUIET_SECONDS

    def tell_if_due(message: Callable[[], str]) -> None:
        nonlocal quiet
        if time.monotonic() - began > quiet:
            quiet = 1.5 * quiet + _QUIET_SECONDS
            tell(on_message, message())

    return tell_if_due


def record_requirement(
    folder: PathName,
    require: str | None,
    *,
    seconds: float,
    deadline: float | None,
    jobs: int | None,
    memory_limit: int | str | None,
    on_message: OnMessage | None,
) -> None:
    """Record the grade in the folder, and the fixes that it lacks. Each puzzle gets `seconds` of CPU time."""
    if require is None and required_grade(folder) is None:
        return
    with requiring(folder, require) as store:
        if require is None:
            return
        known = {fix.position for fix in read_fixes(folder)}

        def rows() -> Iterator[Row]:
            return read_rows(
                folder, where=lambda row: flaws.needs_fix(row, require) and row["position"] not in known
            )

        found, total, progress = 0, cache(lambda: sum(1 for _ in rows())), now_and_then(on_message)

        def go_on() -> bool:
            progress(lambda: f"Finding fixes for --require {require}: {found:,} of {total():,}")
            return deadline is None or time.time() < deadline

        answers = call_each(
            partial(find_required_fix, require, seconds),
            ((row["position"], row) for row in rows()),
            seconds=seconds,
            processes=jobs,
            memory_limit=memory_limit,
            on_compile=lambda: tell(on_message, COMPILING),
            go_on=go_on,
        )
        with closing(answers):
            for position, answer in answers:
                if isinstance(answer, Failed):
                    answer = RequiredFix(position, message=f"the search for a fix failed: {answer.cause}")
                assert answer is not None
                store(answer)
                found += 1


def find_required_fix(require: str, seconds: float, row: Row) -> RequiredFix:
    from nonobatch.editorial.analysis import suggest_fix
    from nonobatch.editorial.clock import Clock
    from nonobatch.editorial.stall import stalled_picture

    puzzle, solutions, clock = puzzle_of(row), solutions_of(row), Clock(seconds)
    stalled = stalled_picture(puzzle, solutions[0], require, clock) if solutions else None
    found = suggest_fix(puzzle, solutions, clock, require)
    message = None
    if not found.analysis_complete:
        what = "`repair` may find another fix" if found.fix_json else "no fix was found; `repair` has longer"
        message = f"time ran out, so {what}"
    fix = found.fix or (found.fix_json and "none is needed: with time to grade it, it passes")
    return RequiredFix(row["position"], fix, found.fix_json, "".join(stalled or ()) or None, message)
