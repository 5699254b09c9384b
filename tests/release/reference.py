"""docs/commands.md, written from the command line's own declarations."""

import re
from collections import Counter

from tests.release.command_line import commands
from tests.release.sources import ROOT

PAGE = ROOT / "docs/commands.md"
SHARED_BY = 3  # an option that is the same in this many commands is described once
EXAMPLE = "Example: "

INTRODUCTION = """\
# Commands

<!-- Generated from the help texts by `python -m tests.release.refresh`. -->

Data goes to standard output, and progress and messages to standard error. Every command takes `--help`.
`nonobatch --version` prints the version, and `--install-completion` sets up your shell.

| Exit status | Meaning |
|---|---|
| 0 | Done, whatever the verdicts |
| 1 | `verify` did not pass, or `repair`, `prove` or `create` could not do all of its input |
| 2 | The command could not run, and one line says why |
| 130, 143 | Stopped by Ctrl-C or SIGTERM |"""

TASKS = {
    "Solve and check": ["solve", "run", "verify", "prove"],
    "Repair and explain": ["repair", "explain", "hint"],
    "Make puzzles": ["create", "scan", "generate", "convert"],
    "Show puzzles and results": ["render", "book", "report", "query", "serve"],
    "Use a cluster": ["worker", "submit", "status", "collect", "cancel", "purge"],
}


def page():
    _, *everything = commands()
    assert sorted(name for names in TASKS.values() for name in names) == [each.name for each in everything]
    shared = _shared_options(everything)
    index = [f"| {task} | {', '.join(map(_link, names))} |" for task, names in TASKS.items()]
    blocks = [INTRODUCTION, "\n".join(["| To | Use |", "|---|---|", *index])]
    for command in everything:
        blocks += _section(command, shared)
    return "\n\n".join([*blocks, "## Shared options", _table(shared)]) + "\n"


def _link(name):
    return f"[`{name}`](#{name})"


def _shared_options(everything):
    """Of options with the same flags, only the commonest form, so that a flag names one row."""
    shared = {}
    for option, uses in Counter(option for each in everything for option in each.options).most_common():
        if uses >= SHARED_BY and not option.required:
            shared.setdefault(option.flags[-1], option)
    return [shared[flag] for flag in sorted(shared)]


def _section(command, shared):
    examples = [text.removeprefix(EXAMPLE) for text in command.paragraphs if text.startswith(EXAMPLE)]
    prose = " ".join(text for text in command.paragraphs if not text.startswith(EXAMPLE))
    blocks = [f"## {command.name}", _text(prose)]
    blocks.append("\n".join(["```sh", *examples, "```"]))
    if own := [*command.arguments, *(option for option in command.options if option not in shared)]:
        blocks.append(_table(own))
    if also := [f"`{option.flags[-1]}`" for option in shared if option in command.options]:
        blocks.append(f"[Shared options](#shared-options): {', '.join(also)}.")
    return blocks


def _table(parameters):
    rows = [f"| {_name(each)} | {_cell(each.help)} | {_default(each)} |" for each in parameters]
    return "\n".join(["| Takes | Meaning | Default |", "|---|---|---|", *rows])


def _name(parameter):
    spelling = " ".join(filter(None, [", ".join(parameter.flags + parameter.negations), parameter.metavar]))
    return f"`{spelling}`".replace("|", r"\|")


def _default(parameter):
    if parameter.required:
        return "required"
    if parameter.variable:
        return f"`${parameter.variable}`"
    if parameter.default_in_words:
        return _cell(parameter.default_in_words)
    if parameter.negations:
        return "on" if parameter.default else "off"
    return "" if parameter.default in (None, "") or not parameter.metavar else f"`{parameter.default}`"


def _text(text):
    """Help is plain text: nothing in it may turn into markup, and its flags become code."""
    return re.sub(r"(?<![\w-])--[a-z][a-z-]*", r"`\g<0>`", re.sub(r"[\\*<\[`]", r"\\\g<0>", text))


def _cell(text):
    return _text(text).replace("|", r"\|")
