"""The formats that can be read, by name. A reader's module is imported when it is first needed."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from nonobatch.errors import InputError

if TYPE_CHECKING:
    from nonobatch.formats.document import Document
    from nonobatch.formats.found import Found

READERS = {
    "non": "non.read",
    "nonpack": "non.read",
    "nin": "sized.read_nin",
    "mk": "sized.read_mk",
    "cwd": "sized.read_cwd",
    "riscos": "sized.read_riscos",
    "plain": "unlabelled.read",
    "headings": "headings.read",
    "letters": "unlabelled.read_letters",
    "sgriddler": "sized.read_sgriddler",
    "sgtp": "links.read_save_file",
    "xpm": "drawn.read_xpm",
    "tournament": "tournament.read",
    "xml": "webpbn.read",
    "g": "olsak.read",
    "pattern": "links.read",
    "puzzlink": "links.read",
    "json": "json_text.read",
    "jsonl": "json_text.read_lines",
    "grid": "grid.read",
    "pbm": "pbm.read",
    "image": "printed.read_image",
    "printed": "printed.read",
    "csv": "table_files.read_csv",
    "xlsx": "table_files.read_xlsx",
    "parquet": "table_files.read_parquet",
}

_ALIASES = {"pbn": "xml", "webpbn": "xml", "olsak": "g", "taai": "tournament", "puzz.link": "puzzlink"}
_ALIASES |= {"riscos-picture": "riscos", "tsv": "csv", "png": "image", "gif": "image", "bmp": "image"}

# A file with one of these is meant as a puzzle, so it is never skipped, however broken.
PUZZLE_EXTENSIONS = {name: name for name in ("non", "nonpack", "nin", "mk", "cwd", "g", "pbm", "riscos")}
PUZZLE_EXTENSIONS |= {"nonopack": "nonpack", "pbn": "xml", "nonogram": "xml", "gno": "headings"}
PUZZLE_EXTENSIONS |= {"sgriddler": "sgriddler", "sgtp": "sgtp"}
# Code, settings and prose. In a folder, such a file gets a row only if it holds a puzzle or looks like one.
OTHER_EXTENSIONS = {"md", "rst", "html", "htm", "css", "js", "py", "ipynb", "sh", "log"}
OTHER_EXTENSIONS |= {"yml", "yaml", "toml", "ini"}


def input_format(name: str) -> str:
    """The reader's name for what the user typed."""
    tidy = name.lower().lstrip(".")
    if (format := _ALIASES.get(tidy, tidy)) not in READERS:
        raise InputError(f"{name!r} is not an input format; choose from {', '.join(READERS)}")
    return format


@cache
def reader(format: str) -> Callable[["Document"], Iterator["Found"]]:
    module, function = READERS[format].split(".")
    read: Callable[[Document], Iterator[Found]] = getattr(import_module(f"{__package__}.{module}"), function)
    return read
