"""The lines that close a run: what came of it, where the results are, and what to do next."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import asdict

from nonobatch.batch.units import Settings
from nonobatch.cli.console import say
from nonobatch.cli.progress import describe_seconds
from nonobatch.results.location import Location, locate
from nonobatch.results.manifest import read_manifest
from nonobatch.text import counted
from nonobatch.verdict import UNDECIDED, Verdict

RETRY_FACTOR = 10


def say_summary(
    counts: Mapping[str, int],
    folder: str | None,
    *,
    seconds: float | None = None,
    resumed: int = 0,
    command: str = "run",
    is_over: bool = True,
) -> None:
    total = sum(counts.values())
    took = f" in {describe_seconds(seconds)}" if seconds is not None else ""
    earlier = f" ({resumed:,} already done)" if resumed else ""
    say(f"{counted(total, 'puzzle')}{took}{earlier}")
    for verdict in Verdict:
        if counts.get(verdict):
            say(f"  {counts[verdict]:>{len(f'{total:,}')},} {verdict}")
    if folder is None:
        return
    place = locate(folder)
    quoted = shlex.quote(str(place))
    say(f"Results are in {place}. To see them: nonobatch report {quoted}")
    if counts.get(Verdict.INVALID) and command == "run":
        sql = "SELECT message FROM results WHERE verdict = 'invalid'"
        say(f'To see what could not be read: nonobatch query {quoted} "{sql}"')
    if is_over and (left := [verdict for verdict in UNDECIDED if counts.get(verdict)]):
        say(f"To retry the undecided: {shlex.join(_retry_command(command, place, left))}")


def _retry_command(command: str, folder: Location, verdicts: list[Verdict]) -> list[str]:
    """The run's own settings, with more time if time was short."""
    settings = asdict(Settings()) | read_manifest(folder)["settings"]  # an older folder lacks the newer ones
    timeout = settings.pop("timeout") * (RETRY_FACTOR if Verdict.TIMEOUT in verdicts else 1)
    words = ["nonobatch", command, str(folder), "--only", ",".join(verdicts), "--timeout", f"{timeout:g}"]
    for name, default in asdict(Settings(analyze=command == "verify")).items():
        flag, value = name.replace("_", "-"), settings.get(name, default)
        if value != default and isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value != default:
            words += [f"--{flag}", f"{value:g}" if isinstance(value, float) else str(value)]
    return [*words, "-o", f"{folder}-retry" if folder.name and folder.parent != folder else "retry"]
