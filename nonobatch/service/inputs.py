"""What a service function is given: its puzzles, and the folder for its results.

The solver loads only when it is asked for, since writing a file or a query does not need it.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from nonobatch.batch.intake import open_entries, table_entries
from nonobatch.causes import Cause, warning
from nonobatch.collection.inheritance import CanStand, Inheritance
from nonobatch.errors import InputError, PuzzleError, ResultsError, bad_option
from nonobatch.folders import is_hidden, is_results_folder
from nonobatch.formats import Entry, read_entries, read_one
from nonobatch.formats.colors import alike_colors
from nonobatch.formats.entry import Details, unreadable_entry
from nonobatch.formats.reading import Reading
from nonobatch.formats.uploads import NamedFile, read_named
from nonobatch.kernels import COMPILING
from nonobatch.output import OutputFile, is_within
from nonobatch.puzzle import Puzzle
from nonobatch.results.completion import warn_of_unfinished_runs
from nonobatch.results.location import Location, is_object_url, locate
from nonobatch.results.manifest import VERSIONS, Unchecked, find_manifest, holds_results, read_manifest
from nonobatch.results.schema import TABLES
from nonobatch.tables.packed import AnyEntry
from nonobatch.text import counted

if TYPE_CHECKING:
    from nonobatch.editorial.clock import Clock

PathName = str | os.PathLike[str]
OnMessage = Callable[[str], None]


class Table(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Inputs = PathName | Puzzle | Entry | Table | Iterable[PathName] | Iterable[Puzzle | Entry] | list[NamedFile]

OnePuzzle = Puzzle | Entry | PathName

SERVED_MARK = ".server/request.json"  # in a results folder that belongs to a server
_URL = re.compile(r"[a-z][a-z0-9+.-]+:(/|$)", re.IGNORECASE)  # a `Path` has made one slash of the two


class OpenInput(NamedTuple):
    entries: Iterator[AnyEntry]
    skipped: list[str]  # files that are not puzzles; it grows as the entries are read
    is_unfinished: bool  # whether it has a results folder that holds only a part of its run
    unchecked: Unchecked  # it grows too
    inheritance: Inheritance


def open_input(
    inputs: Inputs,
    reading: Reading,
    on_message: OnMessage,
    output: Location | None = None,
    can_stand: CanStand | None = None,
) -> OpenInput:
    """Missing or empty input fails here. Puzzles are streamed, so there may be millions."""
    skips, inheritance = _Skips(output), Inheritance(can_stand)

    def opened(entries: Iterator[Entry], is_unfinished: bool = False) -> OpenInput:
        return OpenInput(entries, skips.paths, is_unfinished, skips.unchecked, inheritance)

    given: Any = inputs
    if _is_table(inputs):
        return opened(table_entries(inputs, reading.only))
    if isinstance(inputs, list) and inputs and isinstance(inputs[0], NamedFile):
        return opened(read_named(given, reading, on_skip=skips.add, on_unrecognized=skips.add_unrecognized))
    items = iter([inputs] if isinstance(inputs, str | os.PathLike | Puzzle | Entry) else given)
    if (first := next(items, None)) is None:
        raise InputError("no puzzles were given")
    if not isinstance(first, str | os.PathLike):
        if reading.only:
            raise InputError("`only` picks rows from a results folder, and puzzles were given instead")
        return opened(as_entry(item, number) for number, item in enumerate(chain([first], items), 1))

    from nonobatch.tables.reader import PackingReader  # it loads NumPy

    paths = [os.fspath(path) for path in (first, *items)]
    if output is not None:
        check_apart(paths, output)
    is_unfinished = warn_of_unfinished_runs(paths, on_message)
    entries = open_entries(
        paths,
        reading,
        on_skip=skips.add,
        on_unrecognized=skips.add_unrecognized,
        on_row=inheritance.expect,
        reader=PackingReader,
    )
    if folders := list(filter(holds_results, paths)):
        entries = inheritance.following(entries)
    for folder in folders:
        on_message(f"{folder} is a results folder: the puzzles come from its rows, not from their files.")
        skips.unchecked.add(Unchecked.from_json(manifest := read_manifest(folder)))
        inheritance.folders[folder] = manifest
    return opened(entries, is_unfinished)


class _Skips:
    """The files that reading passes over. The command's own output does not count."""

    def __init__(self, output: Location | None) -> None:
        self.paths: list[str] = []
        self.unchecked = Unchecked()
        self._output = output and os.path.abspath(output)

    def add(self, path: str) -> None:
        if os.path.abspath(path) != self._output:
            self.paths.append(path)
            self.unchecked.add(Unchecked(1, 0, paths=[path]))

    def add_unrecognized(self, path: str, is_unopened: bool) -> None:
        self.unchecked.add(Unchecked(0, 1, int(is_unopened), [path] * is_unopened))


def input_paths(inputs: Any) -> tuple[Inputs, list[str]]:
    """The inputs, fit to be read again, and those of them that are paths."""
    if isinstance(inputs, str | os.PathLike):
        return inputs, [os.fspath(inputs)]
    if isinstance(inputs, Entry) or hasattr(inputs, "columns") or not isinstance(inputs, Iterable):
        return inputs, []
    items = list(inputs)
    return items, [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]


def with_sources(paths: Iterable[str], output: PathName) -> set[str]:
    """The paths that `output` must not replace. A results folder stands for the files that it was made of."""
    found = set(paths)
    for folder in filter(holds_results, list(found)) if os.path.isfile(output) else ():
        from nonobatch.collection.view import Collection

        collection = Collection(folder)
        sources = collection.table(["source"])["source"].unique().to_pylist()
        found.update(collection.file_of(source) or source for source in sources if source)
    return found


def refuse_to_drop_edits(folder: Location) -> None:
    """Call this before a results folder is overwritten. A puzzle that was edited in it has no other copy."""
    from nonobatch.results.parts import list_parts

    if not (list_parts(folder, VERSIONS) and list_parts(folder, "results")):
        return
    from nonobatch.collection.history import History  # slow to load

    stacks = History(folder).stacks.values()
    if edited := sum(any(version.change == "edit" for version in stack) for stack in stacks):
        template = (
            "{folder} holds {puzzles} edited by hand, which even {--overwrite} leaves alone; choose another "
            "folder, or save them with `nonobatch convert {name} -o edited/` and delete its {versions}/"
        )
        values = {"folder": str(folder), "name": shlex.quote(str(folder)), "versions": VERSIONS}
        raise ResultsError(Cause("has_edits", template, puzzles=counted(edited, "puzzle"), **values))


def _is_table(inputs: object) -> bool:
    """A single column is an Arrow stream too, but may be an iterable of paths."""
    return hasattr(inputs, "__arrow_c_stream__") and (hasattr(inputs, "columns") or hasattr(inputs, "schema"))


def as_entry(item: object, number: int) -> Entry:
    """As a file's would be, the entry is unreadable if its colours cannot be told apart."""
    entry = Entry("", item.title or str(number), item) if isinstance(item, Puzzle) else item
    if not isinstance(entry, Entry):
        raise TypeError(f"expected a Puzzle or an Entry, not {type(item).__name__}")
    if entry.puzzle and (problem := alike_colors(entry.puzzle)):
        return unreadable_entry(entry.source, entry.name, problem, Details.of(entry.puzzle))
    return entry


def output_folder(output: PathName) -> Location:
    """Refuses what would only become a local folder with a misleading name."""
    name = os.fspath(output)
    if name == "-":
        raise InputError("results go to a folder, so - cannot be the output; `nonobatch query` prints them")
    if (url := _URL.match(name)) and not is_object_url(name):
        raise InputError(
            "results go to a folder on this machine or to s3://BUCKET/PREFIX, "
            f"so another URL ({url[0].rstrip('/')}//) cannot be the output"
        )
    if os.path.isfile(os.path.join(name, SERVED_MARK)):
        raise ResultsError(
            f"{name} is a run of `nonobatch serve`, whose record of it would no longer be true; "
            "choose another folder"
        )
    return locate(name)


def check_apart(paths: Iterable[PathName], output: Location) -> None:
    """A results folder is read as its rows, and `overwrite` removes its parts, so neither can be input."""
    if not isinstance(output, Path):
        if output in map(locate, paths):
            raise _both_input_and_output(output)
        return
    if not os.path.isdir(output):
        return
    own = output.resolve()
    tables = {(own / table).resolve() for table in TABLES} if find_manifest(own) else set()
    for path in paths:
        place = Path(os.path.realpath(path))
        if place == own or place in tables or (place.parent in tables and place.suffix == ".parquet"):
            raise _both_input_and_output(output)


def check_not_input(output: PathName, paths: Iterable[str]) -> None:
    """Puzzles that are written into the folder that they came from would be there twice."""
    if os.path.isdir(output) and any(
        os.path.isdir(path) and os.path.samefile(path, output) for path in paths
    ):
        raise InputError(f"{output} is both input and output; give the new files a folder of their own")


def new_folder(output: PathName, paths: list[str], overwrite: bool, what: str) -> Path:
    """The folder that `what` will be written to. A bad one is refused before any work is done."""
    if not isinstance(folder := output_folder(output), Path):
        raise InputError(f"{what} go to a folder on this machine, so a URL cannot be the output")
    if not folder.is_dir():
        if folder.exists():
            raise InputError(f"{folder} is a file, but {what} need a folder")
    elif is_results_folder(str(folder)):
        raise InputError(f"{folder} holds results; give the {what} a folder of their own")
    elif any(is_within(path, folder) for path in paths):
        raise InputError(f"{folder} is both input and output; give the {what} a folder of their own")
    elif not (overwrite or all(map(is_hidden, os.listdir(folder)))):
        template = "{folder} is not empty; choose another folder, or pass {--overwrite}"
        raise InputError(Cause("exists", template, folder=str(folder)))
    return folder


def _both_input_and_output(output: Location) -> InputError:
    return InputError(f"{output} is both input and output; give the results a folder of their own")


def globs(ignore: str | Iterable[str]) -> list[str]:
    return [ignore] if isinstance(ignore, str) else list(ignore)


def tell(on_message: OnMessage | None, message: str) -> None:
    if on_message is not None:
        on_message(message)


def warner(on_message: OnMessage | None) -> OnMessage:
    return lambda text: tell(on_message, warning(text))


def check_timeout(seconds: float) -> None:
    if not seconds > 0:
        raise bad_option("--timeout", "must be more than 0 seconds")


def one_entry(source: OnePuzzle, reading: Reading) -> Entry:
    if isinstance(source, str | os.PathLike):
        return read_one(source, reading)
    if reading.number is not None:
        raise InputError("`number` picks a puzzle from a file, and a puzzle was given instead")
    return as_entry(source, 1)


def one_puzzle(source: OnePuzzle, reading: Reading, on_message: OnMessage | None) -> Puzzle:
    entry = one_entry(source, reading)
    if entry.puzzle is None:
        raise PuzzleError(entry.message)
    if entry.message:
        tell(on_message, warning(entry.message))
    return entry.puzzle


def load_solver(on_message: OnMessage | None) -> None:
    from nonobatch import solver

    solver.warm_up(lambda: tell(on_message, COMPILING))


def start_clock(timeout: float, on_message: OnMessage | None) -> Clock:
    """A clock that starts once the kernels are loaded, so that no puzzle pays for that."""
    from nonobatch.editorial.board import warm_up
    from nonobatch.editorial.clock import Clock

    check_timeout(timeout)
    load_solver(on_message)
    warm_up(lambda: tell(on_message, COMPILING))
    return Clock(timeout)


def puzzle_file(path: Path, overwrite: bool, inputs: set[str], is_named: bool = True) -> OutputFile:
    """The file for one puzzle. Even with `overwrite`, that does not take the place of several."""
    from nonobatch.formats.writing import output_format  # here, since it loads every writer

    file = OutputFile(path, overwrite, inputs, is_named=is_named)
    output_format(file.path, None)
    try:
        holds_several = path.is_file() and len(list(islice(read_entries([path]), 2))) > 1
    except InputError:
        return file
    if holds_several:
        raise InputError(
            f"{path} holds several puzzles, which one puzzle must not replace; "
            f"give each a file of its own first: nonobatch convert {shlex.quote(str(path))} -o DIR/"
        )
    return file
