"""Explanations for the page to replay. They are worked out here, since the results do not store them."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from nonobatch.editorial.board import warm_up
from nonobatch.editorial.clock import Clock, OutOfTimeError
from nonobatch.editorial.explain import Explainer
from nonobatch.rendering.report.pictures import LARGEST_WHOLE, packed
from nonobatch.rendering.report.survey import Survey
from nonobatch.rendering.report.words import sentence, shown, size_of
from nonobatch.results.rows import puzzle_of
from nonobatch.results.schema import Row
from nonobatch.verdict import DECIDED, Verdict

MOST_REPLAYS = 200

_SECONDS_FOR_ALL = 30.0  # of CPU time
_SECONDS_EACH = 10.0
_SECONDS_A_TURN = 0.5
_LONG_ONES_AT_A_TIME = 5
_EXPLAINABLE = f"""verdict IN {tuple(map(str, DECIDED))}
    AND greatest(width, height) <= {LARGEST_WHOLE}"""
_ENDINGS: dict[str, str] = {
    Verdict.UNIQUE: "The grid is complete, and this is the only solution.",
    Verdict.MULTIPLE: "The grid is complete, but other guesses lead to other solutions.",
    Verdict.SOLVED: "The grid is complete.",
}
_UNFINISHED = "The report's time for this replay ran out here; nonobatch explain goes further."


class Replay(NamedTuple):
    position: int
    label: str
    script: str  # packed


def make_replays(survey: Survey, run_size: int, announce: Callable[[], None] | None) -> list[Replay]:
    """The flawed and the hardest come first.

    For up to half of the time each puzzle gets one turn, which is enough for most. Then the first few that
    are unfinished take turns, so that some long replays reach their end, where all would stop early.
    """
    positions = survey.of_each_verdict(MOST_REPLAYS, _EXPLAINABLE, f"{survey.flawed} DESC, difficulty DESC")
    if not positions:
        return []
    warm_up(announce)
    # An author's page gets a share of a large run's time by its number of puzzles, and one turn at least.
    share = 1.0 if run_size <= MOST_REPLAYS else survey.total / run_size
    clock = Clock(seconds := max(_SECONDS_A_TURN, _SECONDS_FOR_ALL * share))
    recordings = [_Recording(row, clock) for row in survey.rows(positions)]
    for recording in recordings:
        recording.take_turn()
        if clock.left < seconds / 2:
            break
    while clock.left and (unfinished := [each for each in recordings if each.can_go_on]):
        for recording in unfinished[:_LONG_ONES_AT_A_TIME]:
            recording.take_turn()
    return sorted(recording.replay() for recording in recordings if recording.has_begun)


class _Recording:
    def __init__(self, row: Row, clock: Clock) -> None:
        self._row, self._puzzle = row, puzzle_of(row)
        self._explainer = Explainer(self._puzzle, clock, row["solution"] and tuple(row["solution"]))
        self._coming = self._explainer.steps()
        self._steps: list[dict[str, Any]] = []
        self._seconds = 0.0
        self._is_finished = False

    @property
    def has_begun(self) -> bool:
        return self._is_finished or bool(self._steps)

    @property
    def can_go_on(self) -> bool:
        return not self._is_finished and self._seconds < _SECONDS_EACH

    def take_turn(self) -> None:
        began = time.process_time()
        with suppress(OutOfTimeError):  # all replays share the clock, so this was the last turn
            for step in self._coming:
                self._steps.append(step._asdict())
                if time.process_time() - began > _SECONDS_A_TURN:
                    break
            else:
                self._is_finished = True
        self._seconds += time.process_time() - began

    def replay(self) -> Replay:
        row, line = self._row, self._explainer.board.broken_line
        if not self._is_finished:
            ending = _UNFINISHED
        elif line is not None:
            ending = f"{sentence(self._puzzle.line_name(line))} cannot be met, so there is no solution."
        else:
            ending = _ENDINGS.get(row["verdict"], "No way of filling the other cells meets the clues.")
        label = f"{shown(row['name'])} ({size_of(row)}, {row['grade'] or row['verdict']})"
        return Replay(
            row["position"], label, packed({"steps": self._steps, "ending": ending, "brokenLine": line})
        )
