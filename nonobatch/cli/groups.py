"""Options that go together. A command takes a group as one parameter, and passes it on with `**`.

The keys are the keywords of the service functions, so the type checker compares the two.
"""

import inspect
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, TypedDict, get_type_hints, is_typeddict

from typer import Option

from nonobatch.batch.units import Settings
from nonobatch.cli import inputs, options

# An option that has no default here is not passed on unless the user gives it.
DEFAULTS: Any = asdict(Settings()) | {"columns_first": False, "overwrite": False}


class Layout(TypedDict, total=False):
    format: inputs.FormatOption
    columns_first: inputs.ColumnsFirst


class Files(Layout, total=False):
    ignore: inputs.Ignore


class Solving(TypedDict, total=False):
    timeout: options.Timeout
    max_solutions: Annotated[
        int, Option(min=1, metavar="N", help="Stop at this many solutions; 2 decides uniqueness.")
    ]
    engine: Annotated[
        str,
        Option(metavar="NAME", help="The solver: auto, search, sat, patterns, table, regular or first-fail."),
    ]
    cross_check: Annotated[
        bool, Option("--cross-check", help="Have an independent engine confirm each unique and unsolvable.")
    ]
    analyze: Annotated[bool, Option(help="Grade, map ambiguous cells, suggest fixes and find duplicates.")]
    analysis_timeout: Annotated[
        float, Option(metavar="SECONDS", help="CPU seconds for a puzzle's analysis, within --timeout.")
    ]
    fan_out: Annotated[int, Option(min=1, metavar="N", help="At most this many processes on one puzzle.")]


class Processes(TypedDict, total=False):
    jobs: options.Jobs
    memory_limit: options.MemoryLimit
    broker: options.Broker


class Scope(TypedDict, total=False):
    deadline: Annotated[
        datetime | None,
        Option(
            parser=options.parse_deadline,
            metavar="WHEN",
            help="End the run by then, with a row for every puzzle: 8h, 07:00 or an ISO time.",
        ),
    ]
    only: Annotated[
        list[str],
        Option(
            metavar="VERDICT", help="From a results folder, take just these verdicts, such as timeout,error."
        ),
    ]


class Batch(Solving, Processes, Scope, Files, total=False):
    overwrite: options.Overwrite


def with_groups_spelt_out(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each option."""
    groups: dict[str, dict[str, Any]] = {}
    parameters = []
    for each in inspect.signature(command, eval_str=True).parameters.values():
        if is_typeddict(each.annotation):
            groups[each.name] = get_type_hints(each.annotation, include_extras=True)
            for name, kind in groups[each.name].items():
                parameters.append(each.replace(name=name, annotation=kind, default=each.default.get(name)))
        else:
            parameters.append(each)

    def call(**values: Any) -> None:
        for group, names in groups.items():
            values[group] = {name: value for name in names if (value := values.pop(name)) is not None}
        command(**values)

    call.__doc__, call.__annotations__ = command.__doc__, {each.name: each.annotation for each in parameters}
    vars(call)["__signature__"] = inspect.Signature(parameters)
    return call
