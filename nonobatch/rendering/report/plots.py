"""Histograms of time and difficulty, over every row."""

from typing import NamedTuple

from nonobatch.editorial.grading import GRADES
from nonobatch.rendering.report.survey import Survey
from nonobatch.rendering.report.words import duration
from nonobatch.verdict import Verdict

_STEPS = (1, 2, 5)  # where a decade's bars begin
_BARS_A_GRADE = 5

_TIME_BARS = f"""
    SELECT (3 * decade + (seconds >= 2 * 10 ** decade)::INT + (seconds >= 5 * 10 ** decade)::INT)::INT,
        count(*)
    FROM (
        SELECT greatest(cpu_seconds, 1e-4) AS seconds, floor(log10(seconds)) AS decade
        FROM surveyed WHERE verdict <> '{Verdict.INVALID}'
    ) GROUP BY ALL"""
_DIFFICULTY_BARS = f"""
    SELECT floor(difficulty * {_BARS_A_GRADE} + 1e-9)::INT, count(*)
    FROM surveyed WHERE difficulty IS NOT NULL GROUP BY ALL"""


class Bar(NamedTuple):
    span: str
    puzzles: int


Plot = dict[str, list[Bar]]  # bars in groups, by the label under each group


def plot_time(survey: Survey) -> Plot:
    counts = dict(survey.pairs(_TIME_BARS))
    if not counts:
        return {}
    return {
        _edge(3 * decade): [
            Bar(f"{_edge(bar)} to {_edge(bar + 1)}", counts.get(bar, 0))
            for bar in range(3 * decade, 3 * decade + 3)
        ]
        for decade in range(min(counts) // 3, max(counts) // 3 + 1)
    }


def plot_difficulty(survey: Survey) -> Plot:
    counts = dict(survey.pairs(_DIFFICULTY_BARS))
    if not counts:
        return {}
    return {
        grade: [
            Bar(f"{bar / _BARS_A_GRADE:.1f} to {(bar + 1) / _BARS_A_GRADE:.1f}", counts.get(bar, 0))
            for bar in range(number * _BARS_A_GRADE, (number + 1) * _BARS_A_GRADE)
        ]
        for number, grade in enumerate(GRADES, 1)
    }


def _edge(bar: int) -> str:
    seconds = _STEPS[bar % 3] * 10.0 ** (bar // 3)
    if bar == -12:
        return "0"  # the first bar takes everything quicker
    return duration(seconds) if seconds < 1 else f"{seconds:,.0f} s"
