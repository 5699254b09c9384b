"""The puzzles of earlier issues, for any command that warns of repeats or leaves them out."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from nonobatch.causes import warning
from nonobatch.collection.view import Collection
from nonobatch.editorial.repeats import Clues, Likeness, RepeatIndex, clues_of, warm_up
from nonobatch.errors import InputError
from nonobatch.formats.entry import Entry
from nonobatch.formats.reading import Reading, read_entries
from nonobatch.kernels import COMPILING
from nonobatch.puzzle import Puzzle
from nonobatch.results.completion import warn_of_unfinished_runs
from nonobatch.results.manifest import holds_results
from nonobatch.results.rows import entry_of
from nonobatch.text import counted

PathName = str | os.PathLike[str]

_ANSWERS_KEPT = 1024


class _Origin(NamedTuple):
    folder: str  # the results folder that holds it, if one does
    source: str
    name: str

    def __str__(self) -> str:
        is_implied = self.name == os.path.splitext(os.path.basename(self.source))[0]
        name = f"puzzle {self.name}" if self.name.isdigit() else self.name
        place = self.source if is_implied else f"{self.source} ({name})" if self.source else name
        return f"{place} in {self.folder}" if self.folder else place


def with_likeness(words: str, likeness: Likeness) -> str:
    """The words, followed by how a repeat differs from its original."""
    changes = (
        likeness.turn,
        "with other blank borders" * likeness.has_other_borders,
        f"with about {counted(likeness.pixels, 'pixel')} changed" * bool(likeness.pixels),
    )
    return ", ".join([words, *filter(None, changes)])


class EarlierPuzzles:
    """Reads files, folders and results folders at once, and solves nothing.

    `own_results` is the results folder of the new puzzles, which are no repeats of themselves.
    """

    def __init__(
        self,
        paths: PathName | Iterable[PathName],
        on_message: Callable[[str], None] = lambda _: None,
        own_results: PathName | None = None,
        columns_first: bool = False,
    ) -> None:
        self._on_message, self._reading = on_message, Reading(columns_first=columns_first)
        self._own_results = own_results and os.path.realpath(own_results)
        names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        self._index = RepeatIndex(each for name in names for each in self._puzzles_in(name))
        self._real_path = cache(os.path.realpath)
        warm_up(partial(on_message, COMPILING))

    def repeat_finder(self, own_files: Container[str | None] = ()) -> Callable[[Puzzle], str | None]:
        """A function that gives a puzzle's warning, if any. It ignores `own_files`, which are real paths."""

        def is_new(origin: _Origin) -> bool:
            return not origin.folder and self._real_path(origin.source) in own_files

        # Without a cache, the time for many copies of one puzzle in `own_files` would grow quadratically.
        @lru_cache(_ANSWERS_KEPT)
        def repeat(clues: Clues) -> str | None:
            found = self._index.closest(clues, is_new)
            return found and with_likeness(f"repeats the earlier {found[0]}", found[1])

        return lambda puzzle: repeat(clues_of(puzzle))

    def repeats_in(self, collection: Collection) -> dict[str, str]:
        """The warning of each puzzle that has one, as `Findings.repeats` holds them.

        The new issue may lie inside the archive. Its files then count as earlier only for those after them.
        """
        real_path = cache(collection.file_of)
        unfinished = set(map(real_path, collection.table(["source"])["source"].unique().to_pylist()))
        last: str | None = ""
        repeats, repeat_of = {}, self.repeat_finder(unfinished)
        for row in collection.rows():
            if last != (file := real_path(row["source"])):
                unfinished.discard(last)
                unfinished.add(last := file)
                repeat_of = self.repeat_finder(unfinished)  # a new one, whose cache is empty
            if (puzzle := entry_of(row).puzzle) and (repeat := repeat_of(puzzle)):
                repeats[collection.repeat_key(row["position"])] = repeat
        return repeats

    def _puzzles_in(self, path: str) -> Iterator[tuple[_Origin, Puzzle]]:
        if os.path.realpath(path) == self._own_results:
            raise InputError(
                f"{path} is the new puzzles' results folder, so it cannot be the earlier puzzles too"
            )
        read, unreadable, cause = 0, 0, ""
        for folder, entry in self._entries(path):
            if entry.puzzle is None:
                unreadable, cause = unreadable + 1, cause or entry.message
            else:
                read += 1
                yield _Origin(folder, entry.source, entry.name), entry.puzzle
        if not read:
            raise InputError(f"no earlier puzzle could be read in {path}: {cause}")
        if unreadable:
            left_out = f"{counted(unreadable, 'earlier puzzle')} in {path} could not be read"
            self._on_message(warning(f"{left_out}, so a repeat may be missed. The first: {cause}"))

    def _entries(self, path: str) -> Iterator[tuple[str, Entry]]:
        """An archive of issues may hold their results folders, which reading a folder passes over."""
        skipped: list[str] = []
        unrecognized: list[str] = []

        def folders() -> list[str]:
            inside = filter(holds_results, skipped)
            return [folder for folder in inside if os.path.realpath(folder) != self._own_results]

        if holds_results(path):
            skipped.append(path)
        else:
            try:
                entries = read_entries(
                    [path],
                    self._reading,
                    on_skip=skipped.append,
                    on_unrecognized=lambda name, _: unrecognized.append(name),
                )
                yield from (("", entry) for entry in entries)
            except InputError:
                if not folders():
                    raise
        if others := [name for name in unrecognized if not holds_results(name)]:
            files = f"{counted(len(others), 'file')} in {path}"
            self._on_message(warning(f"skipped {files}, so a repeat may be missed. The first: {others[0]}"))
        warn_of_unfinished_runs(folders(), self._on_message)
        for folder in folders():
            yield from ((folder, entry_of(row)) for row in Collection(folder).rows())
