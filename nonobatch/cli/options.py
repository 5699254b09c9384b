"""Options that several commands share. `groups` has those that go together."""

import re
import time
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

import typer

from nonobatch.batch.units import Settings
from nonobatch.cli.console import say

DEFAULT_TIMEOUT = Settings.timeout

_UNIT_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LONGEST_DURATION = 1e11  # seconds; a datetime ends with the year 9999
_AMOUNT = r"(\d+(?:\.\d+)?)\s*([dhms])\s*"


Grade = Literal["simple", "line", "lookahead"]


def parse_deadline(text: str) -> datetime:
    """From a duration, the next time that a clock shows, or an ISO time."""
    text = text.strip()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        text += "s"
    if re.fullmatch(f"(?:{_AMOUNT})+", text):
        seconds = sum(float(size) * _UNIT_SECONDS[unit] for size, unit in re.findall(_AMOUNT, text))
        return datetime.now(UTC) + timedelta(seconds=min(seconds, _LONGEST_DURATION))
    try:
        if clock := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))?", text):
            now, (hour, minute, second) = datetime.now(), map(int, clock.groups("0"))
            today = now.replace(hour=hour, minute=minute, second=second, microsecond=0)
            return today if today > now else today + timedelta(days=1)
        moment = datetime.fromisoformat(text)
        has_passed = moment.timestamp() <= time.time()
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"{text!r} is not like 8h, 1h30m, 07:00 or 2030-01-31T07:00") from None
    if has_passed:
        raise typer.BadParameter(f"{text} has already passed")
    return moment


def is_from_environment(context: typer.Context, option: str) -> bool:
    return (source := context.get_parameter_source(option)) is not None and source.name == "ENVIRONMENT"


def broker_to_use(context: typer.Context, broker: str | None, jobs: int | None) -> str | None:
    """`--jobs` asks for local processes. As a flag it outranks NONOBATCH_BROKER, but not `--broker`."""
    if not broker or jobs is None:
        return broker
    if is_from_environment(context, "broker"):
        say("Running on this machine, as --jobs asks, although NONOBATCH_BROKER is set.")
        return None
    say("--jobs has no effect with --broker: the cluster's workers do the solving.")
    return broker


Output = Annotated[
    str, typer.Option("--output", "-o", metavar="DIR", help="The results folder, or s3://BUCKET/PREFIX.")
]
Broker = Annotated[
    str | None,
    typer.Option(
        "--broker",
        envvar="NONOBATCH_BROKER",
        metavar="URL",
        show_default=False,
        help="The cluster's Redis, such as redis://host:6379/0.",
    ),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the results that the folder holds.")]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, metavar="N", show_default="all cores", help="Processes on this machine."
    ),
]
MemoryLimit = Annotated[
    str | None,
    typer.Option(
        "--memory-limit",
        metavar="SIZE",
        show_default="a share of the container's limit",
        help="Memory for each solver process, such as 2G, or 0 for no limit.",
    ),
]
Timeout = Annotated[
    float,
    typer.Option(
        "--timeout", metavar="SECONDS", help="CPU seconds for a puzzle; processes that share it count as one."
    ),
]
TimeoutInAll = Annotated[float, typer.Option("--timeout", metavar="SECONDS", help="CPU seconds in all.")]
