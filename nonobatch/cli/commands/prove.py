"""`prove`: certificates that anyone can check."""

import shlex
from collections import Counter
from typing import Annotated

import typer

from nonobatch.cli import options
from nonobatch.cli.batch_run import running, say_skipped
from nonobatch.cli.console import say
from nonobatch.cli.groups import DEFAULTS, Files, Processes
from nonobatch.cli.inputs import OverwriteFiles, Paths
from nonobatch.text import counted, printable
from nonobatch.verdict import COUNTED


def prove(
    context: typer.Context,
    paths: Paths,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The folder for certificates and check.py.")
    ],
    timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="CPU seconds for each verdict, and again for its certificate."),
    ] = options.DEFAULT_TIMEOUT,
    processes: Processes = DEFAULTS,
    files: Files = DEFAULTS,
    overwrite: OverwriteFiles = False,
) -> None:
    """Write a certificate of each verdict, and a short program that checks them without nonobatch.

    Exits with status 1 if any puzzle gets no certificate.

    Example: nonobatch prove june/ -o proofs/
    """
    processes["broker"] = options.broker_to_use(context, processes.get("broker"), processes.get("jobs"))
    with running(None, broker=processes["broker"]) as display:
        from nonobatch.collection.verification import label
        from nonobatch.service import prove as service

        summary = service.prove(
            paths,
            output,
            timeout=timeout,
            **processes,
            **files,
            overwrite=overwrite,
            progress=display.update,
            on_message=display.message,
        )
    say_skipped(summary.skipped)
    for proof in summary.unproven:
        place = label(proof.source, proof.name, None)
        print(printable(f"{place}: {proof.verdict}, with no certificate: {proof.message}"), flush=True)
    counts = Counter(proof.verdict for proof in summary.proofs if proof.file)
    kinds = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in COUNTED if counts[verdict])
    say(f"Wrote {counted(counts.total(), 'certificate')} to {summary.folder}{f': {kinds}' if kinds else ''}.")
    if summary.unproven:
        say(f"No certificate for {counted(len(summary.unproven), 'puzzle')}.")
    if summary.unopened:
        say(f"Left out: {counted(summary.unopened, 'file')} not looked into, which could hold puzzles.")
    if counts:
        folder = shlex.quote(str(summary.folder))
        say(f"To check them: python {folder}/{summary.checker.name} {folder}/*.json")
    raise typer.Exit(1 if summary.unproven or summary.unopened or summary.input_unfinished else 0)
