"""Stored figures as Markdown tables, and as a plot of puzzles solved against time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.speed.figures import CADICAL, CP_SAT, LALAFROG, OURS, PBNSOLVE, Figures, Measurement
from benchmarks.speed.targets import TARGETS, Line, seconds

_PANELS = {
    "tournament": "25x25: uniqueness",
    "first": "25x25: first solution",
    "random-30": "Random 30x30: uniqueness",
}
_COLORS = {OURS: "#0072b2", CADICAL: "#d55e00", CP_SAT: "#009e73", LALAFROG: "#cc79a7", PBNSOLVE: "#e69f00"}
_SHORTEST = 1e-4


def markdown(sections: list[Figures]) -> str:
    targets = (
        (*line[:3], _outcome(line, figures))
        for figures in sections
        for line in TARGETS[figures.section](figures)
    )
    details = (_details(figures.section, one) for figures in sections for one in figures.measurements)
    headings = ("Section", "Work", "Solver", "Decided", "Limit", "Command", "Solver time", "Median", "Worst")
    lines = [
        *_table(("Work", "Target", "Measured", "Outcome"), targets),
        *_table((*headings, "Largest process"), details),
        "Times are CPU time. Measured on: " + "; ".join(sorted({figures.machine for figures in sections})),
        *(f"\nMISMATCH: {mismatch}" for figures in sections for mismatch in figures.mismatches),
    ]
    return "\n".join(lines) + "\n"


def _outcome(line: Line, figures: Figures) -> str:
    if figures.mismatches:
        return "void: verdicts differ"
    if not figures.is_full:
        return "not judged: sample or stand-in"
    return {True: "met", False: "**missed**", None: "not judged" if line.target else ""}[line.met]


def _details(section: str, one: Measurement) -> Sequence[str]:
    times = ("", "", "")
    if one.seconds:
        times = (
            seconds(sum(one.seconds)),
            f"{1000 * median(one.seconds):,.1f} ms",
            seconds(max(one.seconds)),
        )
    decided = f"{one.decided:,} of {len(one.verdicts):,}" if one.verdicts else ""
    limit, peak = f"{one.limit:g} s" if one.limit else "", f"{one.peak_megabytes:.0f} MB"
    return (section, one.work, one.solver, decided, limit, seconds(one.cpu_seconds), *times, peak)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for row in (headings, ["---"] * len(headings), *rows):
        yield f"| {' | '.join(row)} |"
    yield ""


def plot(sections: list[Figures], files: Iterable[Path]) -> bool:
    """Shares, not counts, since the slow peers run on samples. False if there is nothing to draw."""
    from matplotlib.figure import Figure

    if not (shown := [figures for figures in sections if figures.section in _PANELS]):
        return False
    figure = Figure(figsize=(4.4 * len(shown), 3.8), layout="constrained")
    panels = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for panel, figures in zip(panels, shown, strict=True):
        for solver, color in _COLORS.items():
            if measurements := figures.of(solver):
                total, times = sum(len(one.verdicts) for one in measurements), _solved_times(measurements)
                shares = [100 * count / total for count in range(len(times) + 1)]
                label = f"{solver} ({len(times):,} of {total:,})"
                panel.step([*(times[:1] or [1.0]), *times], shares, where="post", color=color, label=label)
        panel.set(
            title=_PANELS[figures.section], xscale="log", xlabel="CPU seconds for a puzzle", ylim=(0, 102)
        )
        panel.tick_params(which="minor", labelbottom=False)
        panel.grid(alpha=0.3)
        panel.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2, fontsize=8, frameon=False)
    panels[0].set_ylabel("Puzzles solved within that time (%)")
    for file in files:
        figure.savefig(file, dpi=130, metadata={"Date": None} if file.suffix == ".svg" else None)
    return True


def _solved_times(measurements: list[Measurement]) -> list[float]:
    return sorted(
        max(spent, _SHORTEST)
        for one in measurements
        for spent, verdict in zip(one.seconds, one.verdicts, strict=True)
        if verdict != "timeout"
    )
