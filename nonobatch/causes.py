"""Messages that a program can act on, and that the command, Python and HTTP each word in their own way.

A plain `str` will do for a message that names no option and that nothing needs to recognise.
"""

from collections.abc import Callable, Iterable, Iterator
from string import Formatter
from typing import Any, Self


class Cause(str):
    """The line that the command prints, which also knows its code, its values and the options it names.

    The template is always our own text. In it `{path}` is a value, which may be another cause, `{--font}`
    is an option, and `{--require:{grade}}` is an option with its argument. Values are never reworded,
    so a title or a file name that looks like a flag stays as it is.
    """

    code: str
    template: str
    values: dict[str, Any]

    def __new__(cls, code: str, template: str, /, **values: object) -> Self:
        cause = super().__new__(cls, "".join(_pieces(template, values, _as_flag)))
        cause.code, cause.template, cause.values = code, template, values
        return cause

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.code, self.template), self.values


Spelling = Callable[[str, str], str]  # of a flag and its argument, which may be empty


def worded(message: str, spell: Spelling) -> str:
    """The message with each option spelt by `spell`, in place of its flag."""
    if isinstance(message, Cause):
        return "".join(_pieces(message.template, message.values, spell))
    return message


def with_parameter_names(message: str) -> str:
    """For HTTP, where what the command calls a flag is a query parameter."""
    return worded(message, _as_parameter)


def flags_of(message: str) -> list[str]:
    flags: dict[str, str] = {}
    worded(message, flags.setdefault)
    return list(flags)


def keyword(flag: str) -> str:
    """The option's name in Python and over HTTP."""
    return "number" if flag == "--puzzle" else flag.removeprefix("--no-").removeprefix("--").replace("-", "_")


def cause_of(error: BaseException) -> str:
    """The error's message. Unlike `str(error)`, this keeps a `Cause` with its code and values."""
    return error.args[0] if error.args and isinstance(error.args[0], Cause) else str(error)


def prefixed(prefix: str, message: str) -> str:
    """As `prefix + message`, but a cause stays one."""
    if isinstance(message, Cause):
        return Cause(message.code, "{prefix}{message}", prefix=prefix, message=message)
    return prefix + message


def warning(message: str) -> Cause:
    return Cause("warning", "warning: {message}", message=message)


def warnings_among(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(
        line.values["message"] for line in lines if isinstance(line, Cause) and line.code == "warning"
    )


def _pieces(template: str, values: dict[str, Any], spell: Spelling) -> Iterator[str]:
    for text, field, spec, _ in Formatter().parse(template):
        yield text
        if field and field.startswith("--"):
            yield spell(field, (spec or "").format(**values))
        elif field:
            value = values[field]
            yield worded(value, spell) if isinstance(value, Cause) else format(value, spec or "")


def _as_flag(flag: str, argument: str) -> str:
    return f"{flag} {argument}" if argument else flag


def _as_parameter(flag: str, argument: str) -> str:
    value = "false" if flag.startswith("--no-") else argument
    return f"{keyword(flag)}={value}" if value else keyword(flag)
