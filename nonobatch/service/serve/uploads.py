"""Files that came with names but have no paths, as a request's do.

They lie end to end in one stream, beside a list of their names and sizes. So a name that a client chose
never becomes a path, and one sync makes any number of files durable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import IO, Any

from nonobatch.formats import Entry
from nonobatch.formats.archives import Read
from nonobatch.formats.reading import Reading, pick
from nonobatch.formats.uploads import NamedFile, read_named, relative_name


class Upload:
    def __init__(self, contents: IO[bytes], listing: Iterable[tuple[str, int]] = ()) -> None:
        self.contents = contents
        self.listing = list(listing)  # each file's name and size
        self.size = sum(size for _, size in self.listing)

    def end_file(self, name: str) -> None:
        """Give this name to what has been written to `contents` since the last file."""
        self.listing.append((relative_name(name), self.contents.tell() - self.size))
        self.size = self.contents.tell()

    def files(self) -> list[NamedFile]:
        """Input for a run. Each file can be read once."""
        files, start = [], 0
        for name, size in self.listing:
            files.append(NamedFile(name, self._reader(start, start + size)))
            start += size
        return files

    def entries(self, **reading: Any) -> Iterator[Entry]:
        return read_named(self.files(), Reading(**reading))

    def only_entry(self, number: int | None, **reading: Any) -> Entry:
        return pick(self.entries(**reading), number, "the body")

    def _reader(self, position: int, end: int) -> Read:
        def read(size: int) -> bytes:
            nonlocal position
            self.contents.seek(position)
            position += len(data := self.contents.read(min(size, end - position)))
            return data

        return read
