"""Hold a proof to the originals that it was typeset from."""

from collections.abc import Iterable, Iterator

from nonobatch.causes import prefixed, warning
from nonobatch.collection.verification import label
from nonobatch.collection.view import Collection
from nonobatch.errors import bad_option
from nonobatch.formats.entry import Details, Entry, unreadable_entry
from nonobatch.pages.originals import Original, Originals
from nonobatch.results.rows import entry_of, solutions_of
from nonobatch.service.inputs import OnMessage
from nonobatch.verdict import Verdict


def originals_in(collection: Collection, say: OnMessage) -> Originals:
    found = []
    for row in collection.rows():
        if (entry := entry_of(row)).puzzle is None:
            say(warning(prefixed("an original cannot be read, so nothing can equal it: ", entry.message)))
        else:
            solution = solutions_of(row)[0] if row["verdict"] == Verdict.UNIQUE else None
            found.append(Original(label(entry.source, entry.name, None), entry.puzzle, solution))
    if not found:
        raise bad_option("--original", "holds no puzzle that can be read")
    return Originals(found)


def proofread(entries: Iterable[Entry], originals: Originals, say: OnMessage) -> Iterator[Entry]:
    """A puzzle that equals no original becomes an `invalid` row, which says how it differs."""
    for entry in entries:
        if entry.puzzle and (misprint := originals.misprint(entry.puzzle)):
            message = f"{entry.source}: {misprint}" if entry.source else misprint
            details = Details(*(getattr(entry.puzzle, field) for field in Details._fields))
            yield unreadable_entry(entry.source, entry.name, message, details)
        else:
            yield entry
    for message in originals.warnings():
        say(warning(message))
    if not originals.answered:
        say("No printed answer was recognised, so none was checked.")
