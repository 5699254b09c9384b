"""`explain` and `hint`: the solution step by step, as a person would find it."""

from __future__ import annotations

import json
from typing import Annotated

import typer

from nonobatch.cli.console import say
from nonobatch.cli.groups import DEFAULTS, Layout
from nonobatch.cli.inputs import PuzzleFile, PuzzleNumber
from nonobatch.cli.options import DEFAULT_TIMEOUT, TimeoutInAll
from nonobatch.errors import InputError


def explain(
    file: PuzzleFile,
    every: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Draw the grid after every N steps.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a step.")] = False,
    timeout: TimeoutInAll = DEFAULT_TIMEOUT,
    number: PuzzleNumber = None,
    layout: Layout = DEFAULTS,
) -> None:
    """Solve a puzzle step by step, naming the simplest rule for each step.

    Example: nonobatch explain cat.non --every 10
    """
    from nonobatch.formats.reading import Reading
    from nonobatch.rendering.terminal import draw, show
    from nonobatch.service.explain import Walkthrough

    if as_json and every:
        raise InputError("--every draws grids, so it cannot go with --json")
    walkthrough = Walkthrough(file, Reading(number=number, **layout), timeout, say)
    for count, step in enumerate(walkthrough.steps(), 1):
        print(json.dumps(step.as_json()) if as_json else f"{count}. [{step.rule}] {step.message}")
        if every and count % every == 0:
            show(draw(walkthrough.puzzle, walkthrough.grid(), highlight=[cell[:2] for cell in step.cells]))
    if not as_json:
        show(draw(walkthrough.puzzle, walkthrough.grid()))
    _, ending = walkthrough.ending()
    (say if as_json else print)(ending)


def hint(
    file: PuzzleFile,
    state: Annotated[
        str | None,
        typer.Option(
            metavar="GRID",
            help="The grid so far (? unknown, . blank, # or a letter painted): a file, or rows joined by /.",
            show_default="an empty grid",
        ),
    ] = None,
    rows: Annotated[bool, typer.Option("--rows", help="Only a step on a row.")] = False,
    columns: Annotated[bool, typer.Option("--columns", help="Only a step on a column.")] = False,
    apply: Annotated[
        bool, typer.Option("--apply", help="Take the step: print the new grid, and rewrite the state's file.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the hint as JSON.")] = False,
    timeout: TimeoutInAll = DEFAULT_TIMEOUT,
    number: PuzzleNumber = None,
    layout: Layout = DEFAULTS,
) -> None:
    """Give the next step from a part-solved grid, or point out a wrong cell.

    Example: nonobatch hint cat.non --state so-far.txt --apply
    """
    from nonobatch.formats.reading import Reading
    from nonobatch.service.explain import Axis, hint_from_file

    if rows and columns:
        raise InputError("choose --rows or --columns, not both")
    axis: Axis | None = "row" if rows else "column" if columns else None
    reading = Reading(number=number, **layout)
    found = hint_from_file(file, reading, state, apply=apply, axis=axis, timeout=timeout, on_message=say)
    if as_json:
        print(json.dumps(found.as_json()))
        return
    for message in found.messages:
        (say if apply else print)(message)
    if apply:
        print("\n".join(found.grid))
