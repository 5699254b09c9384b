"""From paths to entries: open, unwrap, recognise, parse, and put the file's name to what comes out."""

import os
import stat
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from nonobatch import folders
from nonobatch.causes import Cause, prefixed
from nonobatch.errors import InputError, PuzzleError, bad_option
from nonobatch.formats import archives
from nonobatch.formats.clues import open_with_counts
from nonobatch.formats.colors import alike_colors
from nonobatch.formats.document import Document
from nonobatch.formats.entry import Details, Entry, unreadable_entry
from nonobatch.formats.found import Found, NotAPuzzle, OwnOutput, UnknownForm, Unopened, excerpt, failure
from nonobatch.formats.leftovers import LEFTOVER, with_leftovers
from nonobatch.formats.limits import MAX_FIELD, MAX_NESTING
from nonobatch.formats.registry import OTHER_EXTENSIONS, PUZZLE_EXTENSIONS, input_format, reader
from nonobatch.formats.sniff import sniff
from nonobatch.goals import goal_warning
from nonobatch.pages.originals import Originals
from nonobatch.text import counted, encodable

STDIN = "-"

OnSkip = Callable[[str], None]
OnUnrecognized = Callable[[str, bool], None]

_CHOICES_LISTED = 12
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Reading(NamedTuple):
    """The options for reading an input, as they travel below the public functions."""

    format: str | None = None
    columns_first: bool = False
    number: int | None = None  # of the one puzzle that is wanted from a pack, from 1
    only: Collection[str] = ()  # the verdicts that are wanted from results
    ignore: Collection[str] = ()  # globs of the files and folders to skip unread
    excluded: Collection[str] = ()  # real paths that are no part of a folder: the command's earlier output
    originals: Originals | None = None  # that the input is a proof of
    is_original: bool = False  # the input is what a proof will be held to


def read_entries(
    paths: Iterable[str | os.PathLike[str]],
    reading: Reading = Reading(),
    *,
    on_skip: OnSkip | None = None,
    on_unrecognized: OnUnrecognized | None = None,
    reader: "type[Reader] | None" = None,
) -> Iterator[Entry]:
    """Stream every puzzle in these files, folders and archives; `-` is standard input.

    A missing path raises `InputError` at once, and an input with no puzzles raises it at the end.
    A puzzle that cannot be read is an entry like any other. `on_skip` is told of each file in a
    folder or an archive that is no puzzle, and `on_unrecognized` also of those among them that are no
    README, licence, hidden or ignored file or output of ours, and whether it is `Unopened`.
    """
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    for name in names:
        if name != STDIN and not archives.holding(name):
            try:
                os.stat(name)
            except (OSError, ValueError) as error:
                raise InputError(f"{encodable(name)}: {_cause(error)}") from None
    if names.count(STDIN) > 1:
        raise InputError("standard input (-) can be read only once")
    return (reader or Reader)(reading, on_skip, on_unrecognized).everything(names)


def read_one(path: str | os.PathLike[str], reading: Reading = Reading()) -> Entry:
    """The only puzzle at `path`, or the one with the reading's number. Its `puzzle` is never None."""
    return pick(read_entries([path], reading), reading.number, encodable(os.fspath(path)))


def entries_without_source(founds: Iterable[Found]) -> Iterator[Entry]:
    """For puzzles that come from no file."""
    for number, found in enumerate(map(_unless_misleading, founds), 1):
        entry = _entry(found, "", str(number))
        yield entry._replace(message=entry.message.removeprefix(": "))


def pick(entries: Iterator[Entry], number: int | None, name: str) -> Entry:
    if number is not None and number < 1:
        raise bad_option("--puzzle", f"counts from 1, so there is no puzzle {number}")
    count = 0
    for count, entry in enumerate(entries, 1):
        if number is None and (others := list(islice(entries, _CHOICES_LISTED))):
            if [other.name for other in others] == [LEFTOVER]:
                advice = "{leftover}; {--puzzle:1} takes the puzzle without it"
                raise PuzzleError(Cause("leftover", advice, leftover=others[0].message))
            advice = "{name} holds several puzzles: choose one with {--puzzle:N} ({choices})"
            raise InputError(Cause("several_puzzles", advice, name=name, choices=_choices([entry, *others])))
        if number in (None, count):
            if entry.puzzle is None:
                raise PuzzleError(entry.message)
            return entry
    raise InputError(f"{name} holds {counted(count, 'puzzle')}, so there is no puzzle {number}")


def _choices(entries: list[Entry]) -> str:
    listed = [f"{number} {excerpt(entry.name)}" for number, entry in enumerate(entries, 1)]
    return ", ".join(listed[:_CHOICES_LISTED] + ["..."] * (len(listed) > _CHOICES_LISTED))


class Reader:
    def __init__(
        self, reading: Reading, on_skip: OnSkip | None = None, on_unrecognized: OnUnrecognized | None = None
    ) -> None:
        self._reading = reading
        self._on_unrecognized = on_unrecognized
        self._format = input_format(reading.format) if reading.format else None
        self._on_skip = on_skip
        self._skipped = 0
        self._not_puzzles: list[Entry] = []  # named files, whose rows wait until a real puzzle is met

    def everything(self, names: list[str]) -> Iterator[Entry]:
        has_puzzles = False
        for name in names:
            for entry in self._path(name):
                if not has_puzzles and self._not_puzzles and entry is self._not_puzzles[-1]:
                    continue
                if not has_puzzles:
                    has_puzzles = True
                    yield from self._not_puzzles
                yield entry
        if not has_puzzles:
            raise InputError(self._nothing_in(names))

    def _nothing_in(self, names: list[str]) -> str:
        if self._not_puzzles:
            return prefixed("no puzzles found: ", self._not_puzzles[0].message)
        shown = ", ".join("standard input" if name == STDIN else encodable(name) for name in names[:3])
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        skipped = f" ({counted(self._skipped, 'other file')} skipped)" if self._skipped else ""
        return f"no puzzles found in {shown or 'an empty list of paths'}{more}{skipped}"

    def _skip(self, path: str, is_expected: bool, is_unopened: bool = False) -> None:
        if os.path.basename(path).startswith(".nonobatch"):  # our record of a folder, or a draft
            return
        self._skipped += 1
        if self._on_skip is not None:
            self._on_skip(encodable(path))
        if self._on_unrecognized is not None and not is_expected:
            self._on_unrecognized(encodable(path), is_unopened)

    def _path(self, path: str) -> Iterator[Entry]:
        if path == STDIN:
            if sys.stdin is None:
                raise InputError("standard input is closed")
            yield from self._stream(STDIN, sys.stdin.buffer.read, None, by_name=True)
        elif folders.is_ignored(path, self._reading.ignore):
            self._skip(path, True)
        elif os.path.isdir(path):
            if folders.is_results_folder(path):
                self._skip(path, True)
                return
            for file, error in folders.walk(path, self._skip, self._reading.ignore):
                if not (self._reading.excluded and os.path.realpath(file) in self._reading.excluded):
                    yield from [_unreadable(file, error)] if error else self._file(file, by_name=False)
        elif archive := archives.holding(path):
            yield from self._inside(archive, encodable(path))
        else:
            yield from self._file(path, by_name=True)

    def _inside(self, archive: str, member: str) -> Iterator[Entry]:
        """A member is named as messages name it: `june.zip/cat.non`."""
        found, prefix = False, member.rstrip("/") + "/"

        def on_unrecognized(path: str, is_unopened: bool) -> None:
            if path.startswith(prefix):
                self._skip(path, False, is_unopened)

        for entry in Reader(self._reading, None, on_unrecognized)._file(archive, by_name=True):
            is_damage = entry.puzzle is None and entry.source == encodable(archive)
            if is_damage or f"{entry.source}/".startswith(prefix):
                found = True
                yield entry
        if not found:
            raise InputError(f"{member}: the archive holds no puzzle of this name")

    def _file(self, path: str, by_name: bool) -> Iterator[Entry]:
        try:
            descriptor = os.open(path, _READ_FLAGS)
        except OSError as error:
            yield _unreadable(path, error)
            return
        try:
            is_regular = not by_name or stat.S_ISREG(os.fstat(descriptor).st_mode)
            read = partial(os.read, descriptor)
            yield from self._stream(encodable(path), read, path if is_regular else None, by_name)
        finally:
            os.close(descriptor)

    def _stream(
        self, source: str, read: archives.Read, path: str | None, by_name: bool, depth: int = 0
    ) -> Iterator[Entry]:
        stem, extension = _split_name(source)
        head, unopened = b"", list[str]()
        try:
            document = Document(read, path, by_name, self._reading.columns_first, bool(self._format))
            head, unopened = document.head, document.unopened
            wrapping = archives.wrapping_of(document.head)
            if wrapping is None:
                yield from _entries(self._founds(document, extension), source, stem)
            elif depth >= MAX_NESTING:
                raise PuzzleError(f"archives are nested deeper than the limit of {MAX_NESTING}")
            elif wrapping == "compressed":
                yield from self._stream(source, archives.decompressed(document), None, by_name, depth + 1)
            elif wrapping == "tar":
                yield from self._members(source, archives.tar_members(document), depth)
            else:
                yield from self._zip(source, stem, document, depth)
            for part in unopened:
                is_ignored = folders.is_ignored(f"{source}/{part}", self._reading.ignore, part.count("/") + 1)
                self._skip(f"{source}/{part}", is_ignored, True)
        except NotAPuzzle as error:
            if extension in PUZZLE_EXTENSIONS:
                yield _entry(failure(error), source, stem)
            elif by_name:
                self._not_puzzles.append(_entry(failure(error), source, stem))
                yield self._not_puzzles[-1]
            else:
                is_ours = isinstance(error, OwnOutput) or folders.is_own_output(head)
                is_unopened = isinstance(error, Unopened) or bool(unopened)
                is_expected = not is_unopened and folders.is_expected(os.path.basename(source))
                self._skip(source, is_ours or is_expected, is_unopened)
        except PuzzleError as error:
            yield _entry(failure(error), source, stem)
        except OSError as error:
            yield _unreadable(source, error)

    def _founds(self, document: Document, extension: str) -> Iterator[Found]:
        document.named_format = self._format or extension
        document.originals, document.is_original = self._reading.originals, self._reading.is_original
        if not document.by_name and extension in ("html", "json") and folders.is_own_output(document.head):
            raise OwnOutput("nonobatch wrote the file")
        document.is_unclaimed = True
        try:
            founds = reader(self._format or sniff(document, extension))(document)
            may_be_prose = extension in OTHER_EXTENSIONS and not document.by_name
            for found in _if_readable(founds, document) if may_be_prose else founds:
                document.is_unclaimed = False
                yield found
        except UnknownForm:
            from nonobatch.formats.other_files import check_unknown_text

            check_unknown_text(document, extension)
            raise

    def _zip(self, source: str, stem: str, document: Document, depth: int) -> Iterator[Entry]:
        import zipfile

        with document.seekable() as file:
            with archives.damage_as_error("zip file"):
                archive = zipfile.ZipFile(file)
            names = archive.namelist()
            if "xl/workbook.xml" in names:
                from nonobatch.formats.table_files import read_workbook

                yield from _entries(read_workbook(file, document), source, stem)
            elif "[Content_Types].xml" in names or "mimetype" in names:
                from nonobatch.formats.other_files import refuse_zipped_document

                refuse_zipped_document(archive)
            else:
                yield from self._members(source, archives.zip_members(archive), depth)
                if min((member.header_offset for member in archive.infolist()), default=0) > 0:
                    raise PuzzleError("another zip file stands before this one's members, and was not read")
                archives.check_zip_end(file)

    def _members(
        self, source: str, members: Iterator[tuple[str, archives.Read]], depth: int
    ) -> Iterator[Entry]:
        for name, read in members:
            parts = archives.parts_of(encodable(name))
            yield from self._member("/".join([source, *parts]), parts, read, depth + 1)

    def _member(self, source: str, parts: list[str], read: archives.Read, depth: int) -> Iterator[Entry]:
        """A file that is met as in a folder. `parts` are the steps of its path there."""
        if folders.is_ignored(source, self._reading.ignore, len(parts)):
            self._skip(source, True)
        elif any(folders.is_clutter(part, place < len(parts)) for place, part in enumerate(parts, 1)):
            self._skip(source, any(map(folders.is_hidden, parts)) or folders.is_expected(parts[-1]))
        else:
            yield from self._stream(source, read, None, False, depth)


def _if_readable(founds: Iterator[Found], document: Document) -> Iterator[Found]:
    """Code and prose can look like a broken puzzle, so a reader's word for that is not taken."""
    from nonobatch.formats.lookalikes import looks_like_a_puzzle  # slow to load

    try:
        first = next(founds, Found(None))
    except PuzzleError as error:
        first = failure(error)
    if first.puzzle is None and not (first.message and looks_like_a_puzzle(document.start)):
        raise UnknownForm(first.message)
    return chain([first], founds)


def _entries(founds: Iterator[Found], source: str, stem: str) -> Iterator[Entry]:
    """Each is held until the next is known, since only a pack numbers its puzzles."""
    held, number = None, 0
    try:
        for found in with_leftovers(map(_unless_misleading, founds)):
            if held is not None:
                is_alone = number == 1 and found.label == LEFTOVER
                yield _entry(held, source, stem if is_alone else str(number))
            held, number = found, number + 1
    except Exception as error:
        if held is None and isinstance(error, PuzzleError):
            raise
        if held is not None:
            yield _entry(held, source, str(number))
        held, number = _interruption(error), number + 1
    if held is None:
        raise NotAPuzzle("the file holds no puzzles")
    yield _entry(held, source, stem if number == 1 else str(number))


def _unless_misleading(found: Found) -> Found:
    """Refuse a puzzle that a person would read as another one than the solver does."""
    if (puzzle := found.puzzle) is None:
        return found
    if open_with_counts(puzzle.rows, puzzle.columns):
        message = "each clue seems to open with its number of blocks, which this format has no place for"
    elif not (message := alike_colors(puzzle)):
        return found
    return Found(None, message, found.line, found.label, Details.of(puzzle))


def _interruption(error: Exception) -> Found:
    """Even a fault in a reader costs only the rest of its file, and not a night's run."""
    if isinstance(error, PuzzleError):
        return failure(error)
    if isinstance(error, OSError):
        return Found(None, _cause(error))
    return Found(None, f"reading stopped with {error!r}; this is a bug in nonobatch")


def _entry(found: Found, source: str, name: str) -> Entry:
    puzzle, message, line, label, details, _ = _unless_too_long(found)
    if puzzle is not None and (warning := goal_warning(puzzle)):
        message = f"{message}; {warning}" if message else warning
    if message:
        place = "standard input" if source == STDIN else source
        message = prefixed(encodable(f"{place}, line {line}: " if line else f"{place}: "), encodable(message))
    if puzzle is None:
        return unreadable_entry(source, encodable(details.title or label) or name, message, details)
    return Entry(source, puzzle.title or encodable(label) or name, puzzle, message)


def _unless_too_long(found: Found) -> Found:
    """Rows are held by the thousand, so one long text that they all repeat could fill any memory."""
    about = found.puzzle or found.details
    if max(map(len, (found.label, found.message, about.title, about.author, about.copyright))) <= MAX_FIELD:
        return found
    message = f"a title, a credit or another field is longer than the limit of {MAX_FIELD:,} characters"
    return Found(None, message, found.line)


def _split_name(source: str) -> tuple[str, str]:
    """The stem and the extension, looking through `.gz`."""
    if source == STDIN:
        return "stdin", ""
    name = source.rpartition(os.sep)[2].rpartition("/")[2].removesuffix(".gz")
    stem, _, extension = name.rpartition(".")
    return (stem, extension.lower()) if stem else (name, "")


def _unreadable(path: str, error: OSError) -> Entry:
    source = encodable(path)
    return _entry(Found(None, _cause(error)), source, _split_name(source)[0])


def _cause(error: Exception) -> str:
    return error.strerror.lower() if isinstance(error, OSError) and error.strerror else str(error)
