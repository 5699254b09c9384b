"""What each section runs. Without the reference folder, each runs on a small generated stand-in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.speed import solvers, works
from benchmarks.speed.figures import CADICAL, CP_SAT, OURS, Measurement
from benchmarks.speed.works import Work
from nonobatch.generation import Recipe, domino
from tests.hard_puzzles import orientations, staircase

TOURNAMENTS = ("taai2014", "icga2017", "tcga2019")
DOMINOES = (9, 12, 14, 16, 18, 20)
STAIRCASES, LARGEST_DOMINO = ("n-Dom up to 50", "staircases of 22 to 30 mixed steps"), "100-Dom"
EXPECTED = {
    **dict.fromkeys((*STAIRCASES, LARGEST_DOMINO), "unique"),
    **dict.fromkeys(("knotty", "faase"), "multiple"),
    **dict.fromkeys(("pictures", "cauldron", "generated 512x512", *(f"{n}-Dom" for n in DOMINOES)), "unique"),
}
HELP, SMALL_SOLVE, FIRST_COMPILE = "--help", "a small solve", "first compile"

_SLOW_PEER_SAMPLE = 20  # puzzles of each set, for the peers that would take hours on all
_SLOW_PEER_LIMIT = 5
_REPEATS = 5


class Setup(NamedTuple):
    out: Path
    reference: Path | None
    sample: int | None
    lalafrog: Path | None
    pbnsolve: Path | None
    release: Path | None = None

    def size(self, full: int, stand_in: int) -> int:
        return min(full, self.sample or (full if self.reference else stand_in))

    def tournament(self, name: str) -> Work:
        if self.reference is None:
            return works.random_work("generated 25x25", works.TOURNAMENT_LIKE, self.size(1000, 100))
        return works.read(self.reference / "tournament" / f"{name}.txt").sample(self.sample)


def _median_run(work: Work, max_solutions: int = 2) -> Measurement:
    """A run of a few seconds is at the mercy of the machine, where the peer's long one evens that out."""
    runs = [solvers.ours(work, max_solutions=max_solutions) for _ in range(_REPEATS)]
    return sorted(runs, key=lambda run: run.cpu_seconds)[_REPEATS // 2]


def tournament(setup: Setup) -> Iterator[Measurement]:
    for name in TOURNAMENTS if setup.reference else TOURNAMENTS[:1]:
        work = setup.tournament(name)
        yield solvers.ours(work)
        yield solvers.plain(CADICAL, work)
        few = work.sample(_SLOW_PEER_SAMPLE if setup.reference else 5)
        yield solvers.plain(CP_SAT, few, _SLOW_PEER_LIMIT)
        if setup.pbnsolve:
            yield solvers.pbnsolve_each(setup.pbnsolve, few, _SLOW_PEER_LIMIT)


def first_solutions(setup: Setup) -> Iterator[Measurement]:
    work = setup.tournament(TOURNAMENTS[0])
    yield _median_run(work, max_solutions=1)
    if setup.lalafrog:
        yield solvers.lalafrog(setup.lalafrog, work)


def survey(setup: Setup) -> Iterator[Measurement]:
    if setup.reference:
        for name in ("knotty", "faase")[: setup.sample]:
            yield solvers.ours(works.read(setup.reference / "survey" / f"{name}.nin"), limit=120)


def dominoes(setup: Setup) -> Iterator[Measurement]:
    for n in DOMINOES[: setup.size(len(DOMINOES), 3)]:
        work = works.made(f"{n}-Dom", [domino(n)])
        yield solvers.ours_alone(work)
        yield solvers.plain(CADICAL, work)


def staircases(setup: Setup) -> Iterator[Measurement]:
    """Each in all eight orientations. A mixed staircase has bars of 3 to 7 cells."""
    rng = Random(2718)
    mixed = [staircase([rng.randint(3, 7) for _ in range(steps)]) for steps in (22, 24, 26, 28, 30)]
    families = (map(domino, (10, 20, 30, 40, 50)), mixed, [domino(100)])
    for name, family in zip((*STAIRCASES, LARGEST_DOMINO), families, strict=True):
        turned = dict.fromkeys(each for puzzle in family for each in orientations(puzzle))
        yield solvers.ours(works.made(name, turned).sample(setup.sample), limit=20)


def pictures(setup: Setup) -> Iterator[Measurement]:
    work = works.picture_files(setup.out, setup.size(10_000, 1000))
    yield _median_run(work)
    if setup.pbnsolve:
        yield solvers.pbnsolve_loop(setup.pbnsolve, work)


def large(setup: Setup) -> Iterator[Measurement]:
    if setup.reference:
        work = works.read(setup.reference / "large" / "cauldron.non")
    else:
        work = works.made("generated 512x512", [works.line_solvable_picture(Random(0), 64, 64, scale=8)])
    yield solvers.ours(work)
    if setup.pbnsolve:
        yield solvers.pbnsolve_each(setup.pbnsolve, work, 60)


def start_up(setup: Setup) -> Iterator[Measurement]:
    """The median of a few commands, then one with an empty cache of kernels."""
    with solvers.scratch_folder() as scratch:
        solve = ("solve", works.made("", [works.line_solvable_picture(Random(0), 15, 15)]).on_disk(scratch))
        for name, arguments in ((HELP, ("--help",)), (SMALL_SOLVE, solve)):
            costs = sorted(solvers.timed(*solvers.NONOBATCH, *arguments)[0] for _ in range(_REPEATS))
            yield Measurement(name, OURS, *costs[_REPEATS // 2])
        cost, _ = solvers.timed(*solvers.NONOBATCH, *solve, NUMBA_CACHE_DIR=str(scratch / "cache"))
        yield Measurement(FIRST_COMPILE, OURS, *cost)


def random_30(setup: Setup) -> Iterator[Measurement]:
    work = works.random_work("random 30x30", Recipe(30, 30), setup.size(1000, 20))
    yield solvers.ours(work, limit=10)
    yield solvers.plain(CADICAL, work.sample(_SLOW_PEER_SAMPLE if setup.reference else 3), 10)


def random_50(setup: Setup) -> Iterator[Measurement]:
    work = works.random_work("random 50x50", Recipe(50, 50), setup.size(20, 2))
    yield solvers.ours(work, limit=20 if setup.reference else 10)


def _beside_release(setup: Setup, work: Work, limit: float, max_solutions: int = 2) -> Iterator[Measurement]:
    yield solvers.ours(work, limit, max_solutions)
    if setup.release:
        yield solvers.release(setup.release, work, limit, max_solutions)


def _tournaments_beside_release(setup: Setup, max_solutions: int) -> Iterator[Measurement]:
    for name in TOURNAMENTS if setup.reference else TOURNAMENTS[:1]:
        yield from _beside_release(setup, setup.tournament(name), 600, max_solutions)


def others_beside_release(setup: Setup) -> Iterator[Measurement]:
    """Kinds of puzzle that a change to the solver might slow down."""
    if setup.reference:
        folders = [setup.reference / name for name in ("nonogram-db", "jwilk", "number-loom", "nonny")]
        drawn = [one for folder in folders for one in works.read(folder).puzzles.values()]
        yield from _beside_release(setup, works.made("drawn pictures", drawn).sample(setup.sample), 120)
        for name in ("knotty", "faase")[: setup.sample]:
            yield from _beside_release(setup, works.read(setup.reference / "survey" / f"{name}.nin"), 120)
    for name, recipe, count in (
        ("random 40x40 at 0.45", Recipe(40, 40, (0.45, 0.45)), 30),
        ("random 30x30 at 0.15", Recipe(30, 30, (0.15, 0.15)), 100),
        ("random 25x25 in 3 colours at 0.3", Recipe(25, 25, (0.3, 0.3), colors=3), 100),
    ):
        yield from _beside_release(setup, works.random_work(name, recipe, setup.size(count, 2)), 0.5)


SECTIONS: dict[str, Callable[[Setup], Iterator[Measurement]]] = {
    "tournament": tournament,
    "first": first_solutions,
    "survey": survey,
    "domino": dominoes,
    "staircases": staircases,
    "pictures": pictures,
    "large": large,
    "start-up": start_up,
    "random-30": random_30,
    "random-50": random_50,
    "release-first": partial(_tournaments_beside_release, max_solutions=1),
    "release-unique": partial(_tournaments_beside_release, max_solutions=2),
    "release-others": others_beside_release,
}
