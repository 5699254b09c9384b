import shlex
import sys
from collections.abc import Iterable
from heapq import merge
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from nonobatch.cli import options
from nonobatch.cli.console import say
from nonobatch.cli.groups import DEFAULTS, Batch
from nonobatch.cli.inputs import Paths
from nonobatch.cli.options import Grade
from nonobatch.text import printable

if TYPE_CHECKING:
    from nonobatch.collection.verification import Verification


def verify(
    context: typer.Context,
    paths: Paths,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            help="Optional: keep the results in this folder, for report and query.",
        ),
    ] = None,
    require: Annotated[
        Grade | None, typer.Option(help="Also fail puzzles that need stronger reasoning than this.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="Warn of repeats of the puzzles in this file, folder or results folder. May be repeated.",
        ),
    ] = None,
    original: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH",
            help="Fail printed puzzles and answers that differ from the puzzles here. May be repeated.",
        ),
    ] = None,
    strict: Annotated[
        bool,
        typer.Option(
            "--strict",
            help="Also fail if a file was skipped, except READMEs, licences, hidden files and our output.",
        ),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the flaws and warnings as JSON.")] = False,
    batch: Batch = DEFAULTS | {"analyze": True},
) -> None:
    """Check that every puzzle has exactly one solution.

    Lists each flawed puzzle, why, and a fix, and then exits with status 1. Without -o it keeps nothing.

    Example: nonobatch verify june-issue/ --require line --cross-check
    """
    from nonobatch.cli.batch_run import running, say_skipped
    from nonobatch.cli.summary import say_summary
    from nonobatch.results.manifest import unchecked_in_words

    broker = batch["broker"] = options.broker_to_use(context, batch.get("broker"), batch.get("jobs"))
    with running(output, overwrite=batch["overwrite"], broker=broker) as display:
        from nonobatch.collection import verification
        from nonobatch.service import verify as service

        result = service.verify(
            paths,
            output,
            require=require,
            against=against or (),
            original=original or (),
            strict=strict,
            **batch,
            progress=display.update,
            on_message=display.message,
        )
    say_skipped(result.skipped)
    if as_json:
        sys.stdout.writelines(verification.json_pieces(result))
        print()
    else:
        _print_list(result)
    sys.stdout.flush()  # before the summary, should both streams go to one file
    say_summary(result.counts, output, seconds=result.seconds, resumed=result.resumed, command="verify")
    if first := next((flaw for flaw in result.flaws if flaw.repairable), None):
        options_given = f" --format {batch['format']}" if "format" in batch else ""
        options_given += " --columns-first" * batch["columns_first"]
        arguments = verification.arguments(first.source, first.number) + options_given
        arguments += f" --require {first.require}" if first.require else ""
        options_given += f" --require {require}" if require else ""
        options_given += "".join(f" --ignore {shlex.quote(glob)}" for glob in batch.get("ignore", ()))
        say(f"To repair the first: nonobatch repair {arguments} -o fixed.json")
        if len(result.flaws) > 1 and (output or "-" not in paths):
            everything = shlex.join([str(output)] if output else paths)
            say(f"To repair them all: nonobatch repair {everything}{options_given} -o fixed/")
    conclusion = _conclusion(result, require, batch["cross_check"])
    if result.flaws and result.failure:
        conclusion += f" Also, {result.failure}."
    say(f"{conclusion} {unchecked_in_words(result.unchecked)}".rstrip())
    if not result.passed:
        raise typer.Exit(1)


def _print_list(result: "Verification") -> None:
    """Every flaw and warning, in the order of the input."""
    from nonobatch.cli.flaws import as_warnings, lines_of_flaw
    from nonobatch.collection.verification import Flaw, Notice, label

    position = attrgetter("position")
    listed: Iterable[Flaw | Notice] = merge(result.flaws, result.warnings, key=position)
    for _, (first, *others) in groupby(listed, position):
        if isinstance(first, Flaw):
            lines = lines_of_flaw(first)
        else:
            lines = as_warnings(notice.message for notice in (first, *others))
        name = label(first.source, first.name, first.number)
        print(f"{printable(name)}: " + "\n    ".join(map(printable, lines)))


def _conclusion(result: "Verification", require: Grade | None, cross_check: bool) -> str:
    total = sum(result.counts.values())
    if result.flaws:
        return f"Failed: {len(result.flaws):,} of {total:,} did not pass."
    if not result.passed:
        return f"Failed: these puzzles pass, but {result.failure}."
    passed = f"every puzzle is proven unique{f' and graded {require} or easier' if require else ''}"
    if result.unconfirmed:
        return f"Passed, but {result.unconfirmed:,} of {total:,} could not be cross-checked: {passed}."
    return f"Passed: {passed}{', and a second engine confirms each proof' if cross_check else ''}."
