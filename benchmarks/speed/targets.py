"""Each section's figures against its targets."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.speed.figures import CADICAL, LALAFROG, OURS, PBNSOLVE, RELEASE, Figures, Measurement
from benchmarks.speed.sections import FIRST_COMPILE, HELP, LARGEST_DOMINO, SMALL_SOLVE


class Line(NamedTuple):
    work: str
    target: str
    measured: str
    met: bool | None  # None where there is no target, or no peer to compare with


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value < 10 else f"{value:.1f} s" if value < 100 else f"{value:,.0f} s"


def _all_decided(*measurements: Measurement) -> bool:
    return all(one.decided == len(one.verdicts) for one in measurements)


def _faster(work: str, ours: list[Measurement], theirs: list[Measurement], peer: str, times: float) -> Line:
    own, other = (sum(one.cpu_seconds for one in side) for side in (ours, theirs))
    work, target = f"{work} ({sum(len(one.verdicts) for one in ours):,})", f"{times} times {peer}"
    if not theirs:
        return Line(work, target, f"{seconds(own)}; {peer} was not given", None)
    measured = f"{other / own:.1f} times: {seconds(own)} against {seconds(other)}"
    return Line(work, target, measured, other >= times * own and _all_decided(*ours))


def _tournament(figures: Figures) -> Iterator[Line]:
    ours, theirs = figures.of(OURS), figures.of(CADICAL)
    yield _faster("Tournament sets, uniqueness", ours, theirs, CADICAL, 15)
    yield _faster(f"{ours[0].work}, uniqueness", ours[:1], theirs[:1], CADICAL, 4)


def _first(figures: Figures) -> Iterator[Line]:
    ours = figures.of(OURS)
    yield _faster(f"{ours[0].work}, first solutions", ours, figures.of(LALAFROG), LALAFROG, 80)


def _survey(figures: Figures) -> Iterator[Line]:
    for one in figures.of(OURS):
        most, spent = {"knotty": 1, "faase": 15}[one.work], sum(one.seconds)
        measured = seconds(spent) + ("" if _all_decided(one) else ", undecided")
        met = spent <= most and _all_decided(one)
        yield Line(f"{one.work.title()}, two solutions", f"{most} s of solver time", measured, met)


def _domino(figures: Figures) -> Iterator[Line]:
    for own, other in zip(figures.of(OURS), figures.of(CADICAL), strict=True):
        measured = (
            f"{seconds(own.cpu_seconds)} against {seconds(other.cpu_seconds)} "
            f"(solver time {seconds(sum(own.seconds))} against {seconds(sum(other.seconds))})"
        )
        met = own.cpu_seconds <= 1.2 * other.cpu_seconds + 0.2 and _all_decided(own)
        yield Line(own.work, f"at most 1.2 times {CADICAL}, plus 0.2 s", measured, met)


def _staircases(figures: Figures) -> Iterator[Line]:
    for one in figures.of(OURS):
        most, worst = 5 if one.work == LARGEST_DOMINO else 0.5, max(one.seconds)
        measured = f"at worst {seconds(worst)}" + ("" if _all_decided(one) else ", undecided")
        met = worst <= most and _all_decided(one)
        yield Line(
            f"Uniqueness of {one.work} ({len(one.verdicts)})", f"{most} s of solver time", measured, met
        )


def _pictures(figures: Figures) -> Iterator[Line]:
    yield _faster("Line-solvable files to Parquet", figures.of(OURS), figures.of(PBNSOLVE), PBNSOLVE, 8)


def _large(figures: Figures) -> Iterator[Line]:
    for one in figures.of(OURS):
        spent, peak = sum(one.seconds), one.peak_megabytes
        met = spent <= 0.5 and peak < 500 and _all_decided(one)
        measured = f"{seconds(spent)}, {peak:.0f} MB"
        yield Line(one.work.capitalize(), "0.5 s of solver time, under 500 MB", measured, met)


def _start_up(figures: Figures) -> Iterator[Line]:
    for one in figures.of(OURS):
        most = {HELP: 0.3, SMALL_SOLVE: 1.5, FIRST_COMPILE: 45}[one.work]
        yield Line(f"Start-up: {one.work}", f"{most} s", seconds(one.cpu_seconds), one.cpu_seconds <= most)


def _random(figures: Figures) -> Iterator[Line]:
    for one in figures.of(OURS):
        measured = f"{one.decided:,} decided within {one.limit:g} s each; {seconds(one.cpu_seconds)} in all"
        yield Line(f"{one.work.capitalize()} at half density ({len(one.verdicts):,})", "", measured, None)


def _release_first(figures: Figures) -> Iterator[Line]:
    yield _faster("Tournament sets, first solutions", figures.of(OURS), figures.of(RELEASE), RELEASE, 1.5)


def _release_unique(figures: Figures) -> Iterator[Line]:
    yield _faster("Tournament sets, uniqueness", figures.of(OURS), figures.of(RELEASE), RELEASE, 1.5)


def _release_others(figures: Figures) -> Iterator[Line]:
    for own in figures.of(OURS):
        theirs = [one for one in figures.of(RELEASE) if one.work == own.work]
        line = _faster(own.work.capitalize(), [own], theirs, RELEASE, 1)
        for other in theirs:  # a limit may stop both
            measured = f"{line.measured}; {own.decided} decided against {other.decided}"
            met = own.cpu_seconds <= other.cpu_seconds and own.decided >= other.decided
            line = line._replace(measured=measured, met=met)
        yield line


TARGETS: dict[str, Callable[[Figures], Iterator[Line]]] = {
    "tournament": _tournament,
    "first": _first,
    "survey": _survey,
    "domino": _domino,
    "staircases": _staircases,
    "pictures": _pictures,
    "large": _large,
    "start-up": _start_up,
    "random-30": _random,
    "random-50": _random,
    "release-first": _release_first,
    "release-unique": _release_unique,
    "release-others": _release_others,
}
