import json
from typing import TYPE_CHECKING, Annotated, cast

import typer

from nonobatch.cli import options
from nonobatch.cli.console import say
from nonobatch.cli.groups import DEFAULTS, Layout, Solving
from nonobatch.cli.inputs import PuzzleFile, PuzzleNumber
from nonobatch.text import printable

if TYPE_CHECKING:
    from nonobatch.results.schema import Row


def solve(
    file: PuzzleFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result row as JSON.")] = False,
    number: PuzzleNumber = None,
    solving: Solving = DEFAULTS,
    jobs: options.Jobs = None,
    layout: Layout = DEFAULTS,
) -> None:
    """Solve one puzzle and draw it, with its verdict.

    Example: nonobatch solve cat.non
    """
    from nonobatch.batch.units import Settings
    from nonobatch.formats.reading import Reading
    from nonobatch.service.inputs import one_entry
    from nonobatch.service.solve import solve_on_processes

    entry = one_entry(file, Reading(number=number, **layout))
    row = solve_on_processes(entry, Settings(**solving), jobs=jobs, on_message=say).row
    if as_json:
        print(json.dumps(row))
    else:
        _show(cast("Row", row))


def _show(row: "Row") -> None:
    from nonobatch.cli.flaws import lines_of_row
    from nonobatch.rendering.terminal import draw, show
    from nonobatch.results.flaws import ambiguous_cells
    from nonobatch.results.rows import puzzle_of

    puzzle = puzzle_of(row)
    picture = draw(puzzle, row["solution"], highlight=(ambiguous := ambiguous_cells(row)))
    if ambiguous:
        marks = "▒ (filled) and x (blank)" if puzzle.colors == 1 else "Cells marked * or x"
        picture.append((f"\n\n{marks} differ in another solution.", ""))
    show(picture)
    facts = [f"{puzzle.width}x{puzzle.height}", f"{row['cpu_seconds']:.4f} CPU seconds"]
    facts += [f"{column} {row[column]}" for column in ("method", "grade", "difficulty") if row[column]]
    if row["cross_check"] == "confirmed":
        facts.append("confirmed by a second engine")
    headline, *details = lines_of_row(row)
    lines = [f"{row['name']}: {headline}", *details, ", ".join(facts)]
    print("\n" + "\n    ".join(map(printable, lines)))
