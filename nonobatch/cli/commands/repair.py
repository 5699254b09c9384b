"""`repair`: the smallest change that repairs a puzzle, or each puzzle of a collection."""

from __future__ import annotations

import json
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nonobatch.cli import options
from nonobatch.cli.batch_run import running, say_skipped
from nonobatch.cli.console import say
from nonobatch.cli.groups import DEFAULTS, Files
from nonobatch.cli.inputs import OverwriteFiles, Paths, PuzzleNumber
from nonobatch.cli.options import DEFAULT_TIMEOUT, Grade, Jobs
from nonobatch.errors import InputError
from nonobatch.text import counted, printable

if TYPE_CHECKING:
    from nonobatch.editorial.repair.result import Repair
    from nonobatch.rendering.repaired import Change
    from nonobatch.service.repair import RepairSummary


def repair(
    context: typer.Context,
    paths: Paths,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file for one puzzle, whose extension picks the format; or a folder/ for all, with a log.",
        ),
    ] = None,
    require: Annotated[
        Grade | None, typer.Option(help="Also repair puzzles that need stronger reasoning than this.")
    ] = None,
    max_edits: Annotated[
        int,
        typer.Option(min=1, metavar="N", help="Rewrite at most this many lines of clues with no solution."),
    ] = 5,
    pixels: Annotated[
        bool,
        typer.Option("--pixels", help="Change the picture, instead of giving cells away."),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the fix as JSON.")] = False,
    overwrite: OverwriteFiles = False,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="CPU seconds for each puzzle.")
    ] = DEFAULT_TIMEOUT,
    jobs: Jobs = None,
    broker: options.Broker = None,
    number: PuzzleNumber = None,
    files: Files = DEFAULTS,
) -> None:
    """Find the smallest fix for a puzzle with no solution, with several, or harder than --require.

    With -o DIR/ it writes every puzzle, repaired or not, and exits with status 1 if any is beyond repair.

    Example: nonobatch repair june/ --require line -o june-fixed/
    """
    remedy: Any = {"require": require, "max_edits": max_edits, "pixels": pixels, "timeout": timeout}
    if output is not None and _means_a_folder(output):
        if number is not None:
            raise InputError("--puzzle picks one puzzle, so -o needs the name of a file, such as fixed.non")
        broker = options.broker_to_use(context, broker, jobs)
        with running(None, overwrite=overwrite, broker=broker) as display:
            from nonobatch.service.repair import repair_all

            summary = repair_all(
                paths,
                output,
                **remedy,
                **files,
                broker=broker,
                jobs=jobs,
                overwrite=overwrite,
                progress=display.update,
                on_message=display.message,
            )
        _show_summary(summary, as_json)
        raise typer.Exit(1 if summary.failures or summary.unopened or summary.input_unfinished else 0)
    if len(paths) > 1:
        raise InputError("several puzzles are repaired into a folder; add -o DIR/")
    from nonobatch.formats.reading import Reading
    from nonobatch.service.execution import Execution
    from nonobatch.service.repair import Remedy, repair_to_file

    # One puzzle is quicker here than in a queue, so NONOBATCH_BROKER alone does not send it there.
    execution = Execution(None if options.is_from_environment(context, "broker") else broker, on_message=say)
    file, reading = None if output is None else Path(output), Reading(**files, number=number)
    found = repair_to_file(paths[0], file, overwrite, Remedy(**remedy), reading, execution)
    if as_json:
        print(json.dumps(found.as_json()))
    else:
        _show(found)
    if output:
        say(f"Wrote {Path(output)}")


def _means_a_folder(output: str) -> bool:
    """Without an extension, a name cannot pick the format of a file."""
    is_bare = output != "-" and not os.path.splitext(output)[1] and not os.path.exists(output)
    return is_bare or output.endswith(os.sep) or os.path.isdir(output)


def _show(found: Repair) -> None:
    from nonobatch.cli.flaws import stall_in_words
    from nonobatch.editorial.board import cells_of
    from nonobatch.editorial.wording import outcome_text
    from nonobatch.rendering.terminal import draw, show

    grade = f"graded {found.require} or easier"
    if found.kind == "none":
        print(f"The puzzle has one solution{f', is {grade},' if found.require else ''} and needs no repair.")
        return
    flaw = "The puzzle has several solutions."
    if found.kind == "lines":
        flaw = "The puzzle has no solution."
    elif found.require:
        flaw = f"With --require {found.require}, {stall_in_words(found.stalled)}."
    print(f"{flaw} {_size(found)} ({'proven' if found.proven_smallest else 'not proven'} smallest):")
    print("\n".join(f"  {change}" for change in found.changes))
    print(f"The result is proven unique, and {grade}." if found.require else outcome_text(found.unique))
    for line in _remarks(found):
        print(line)
    puzzle = found.puzzle
    rewritten = [divmod(cell, puzzle.width) for line in found.lines for cell in cells_of(puzzle, line)]
    show(draw(puzzle, found.solution, highlight=found.cells or rewritten))


def _size(found: Repair) -> str:
    gives = found.puzzle.givens != found.original.givens
    cells = (
        f"give away {counted(len(found.cells), 'cell')}"
        if gives
        else f"change {counted(len(found.cells), 'pixel')}"
    )
    if found.kind != "lines":
        return cells.capitalize()
    lines = f"Rewrite {counted(len(found.lines), 'line')}"
    if not found.cells:
        return lines
    return f"{lines}, and {cells}" if gives else f"{lines}, with {counted(len(found.cells), 'pixel')} changed"


def _remarks(found: Repair) -> list[str]:
    lines = ["Time ran out, so another try may find another fix."] * found.cut_short
    if found.alternatives:
        lines.append("Other fixes are equally small, so check the picture:")
    return lines + [f"  {other.instead_of(found)}" for other in found.alternatives]


def _show_summary(summary: RepairSummary, as_json: bool) -> None:
    from nonobatch.rendering.repaired import UNOPENED

    say_skipped(summary.skipped)
    if as_json:
        print(json.dumps(summary.as_json()), flush=True)
    for change in () if as_json else summary.changes:
        print("\n    ".join(map(printable, _lines_of_change(change))), flush=True)
    counts = Counter(change.outcome for change in summary.changes)
    parts = [
        f"{counts['mended']:,} mended",
        f"{summary.written - len(summary.changes) + counts['invalid']:,} needed no repair",
    ]
    parts += [f"{counts['beyond_repair']:,} beyond repair"] * bool(counts["beyond_repair"])
    written = counted(summary.written, "puzzle")
    say(f"Wrote {written} to {summary.folder}: {', '.join(parts)}. The changes are in {summary.log}")
    if counts["invalid"]:
        say(f"Left out: {counted(counts['invalid'], 'invalid input')}, to be corrected by hand.")
    if summary.unopened:
        say(f"Left out: {counted(summary.unopened, 'file')} not looked into. See {summary.folder / UNOPENED}")


def _lines_of_change(change: Change) -> list[str]:
    from nonobatch.cli.flaws import other_fixes
    from nonobatch.collection.verification import label

    place = label(change.source, change.name, None) + (f" -> {change.file}" if change.file else "")
    if (found := change.repair) is None:
        return [f"{place}: {change.outcome.replace('_', ' ')}: {change.message}"]
    return [
        f"{place}: mended ({'proven' if found.proven_smallest else 'not proven'} smallest)",
        f"fix: {change.message}",
        *other_fixes([other.instead_of(found) for other in found.alternatives], found.kind == "lines"),
        *["warning: time ran out, so another try may find another fix"] * found.cut_short,
    ]
