"""The command line as plain data, taken from the declarations rather than from Typer's help text."""

import enum
import inspect
import math
from typing import Literal, NamedTuple, get_args, get_origin, get_type_hints

import typer

from nonobatch.cli import build_app


class Parameter(NamedTuple):
    flags: tuple[str, ...]  # none for an argument
    negations: tuple[str, ...]
    metavar: str  # empty for a switch
    help: str
    required: bool
    repeats: bool
    default: object
    default_in_words: str
    variable: str | None
    choices: tuple[str, ...]
    bounds: tuple[float, float] | None  # of a number, as declared


class Command(NamedTuple):
    name: str
    paragraphs: list[str]
    arguments: list[Parameter]
    options: list[Parameter]


def commands():
    """The root, whose name is empty, and then each command in alphabetical order."""
    root = typer.main.get_command(build_app())
    return [_command(name, command) for name, command in [("", root), *sorted(root.commands.items())]]


def _command(name, command):
    function = inspect.unwrap(command.callback)
    declared = inspect.signature(function).parameters
    hints = get_type_hints(function, include_extras=True)
    parameters = [
        _parameter(each, declared[each.name].default, *get_args(hints[each.name]))
        for each in command.params
        if each.name in declared and not each.hidden
    ]
    paragraphs = [" ".join(text.split()) for text in command.help.replace("\b", "").split("\n\n")]
    arguments = [each for each in parameters if not each.flags]
    return Command(name, paragraphs, arguments, [each for each in parameters if each.flags])


def _parameter(parameter, default, kind, declaration):
    kinds = (kind, *get_args(kind))
    choices = tuple(member.value for each in kinds if isinstance(each, enum.EnumType) for member in each)
    choices += tuple(word for each in kinds if get_origin(each) is Literal for word in get_args(each))
    required = default is inspect.Parameter.empty
    return Parameter(
        flags=tuple(sorted((flag for flag in parameter.opts if flag.startswith("-")), key=len)),
        negations=tuple(parameter.secondary_opts),
        metavar="" if bool in kinds else declaration.metavar or "|".join(choices) or parameter.name.upper(),
        help=declaration.help or "",
        required=required,
        repeats=parameter.multiple or parameter.nargs != 1,
        default=None if required else _plain(default),
        default_in_words=declaration.show_default if isinstance(declaration.show_default, str) else "",
        variable=declaration.envvar,
        choices=choices,
        bounds=_bounds(declaration) if {int, float} & {*kinds} and not declaration.parser else None,
    )


def _bounds(declaration):
    least, most = declaration.min, declaration.max
    return -math.inf if least is None else least, math.inf if most is None else most


def _plain(value):
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int | float | None) else str(value)
