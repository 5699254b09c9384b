"""Who made each puzzle, on what terms it is printed, and whether it was changed."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from nonobatch.puzzle import Puzzle
from nonobatch.rendering.book.plan import Item
from nonobatch.rendering.book.prose import Block, Prose, stacked
from nonobatch.rendering.pages import QUIET

_DASH = "\N{EN DASH}"


def licence_of(puzzle: Puzzle) -> str:
    found = (value for key, value in puzzle.metadata.items() if key.lower() in ("license", "licence"))
    return ", ".join(dict.fromkeys(filter(None, map(_in_words, found))))


def credit_blocks(prose: Prose, items: Sequence[Item]) -> Iterator[Block]:
    credited: dict[str, dict[str, list[Item]]] = {}
    for item in items:
        if (notice := _notice(item)) or item.puzzle.author:
            credited.setdefault(item.puzzle.author, {}).setdefault(notice, []).append(item)
    for author in sorted(credited, key=lambda name: (not name, name.casefold())):
        lines = prose.lines(author or "Unnamed authors", bold=True)
        for notice, own in credited[author].items():
            lines += prose.lines(f"{numbered(own)}. {notice}")
        yield from (stacked(lines[:2]), *lines[2:], prose.space(0.9))
    yield prose.paragraph(
        "Every puzzle in this book was proven to have exactly one solution, and was graded and typeset, "
        "by nonobatch.",
        QUIET,
    )


def numbered(items: Sequence[Item]) -> str:
    """Such as `Puzzle 4`, or `Puzzles 1, 3-7` with a dash."""
    spans = []
    for _, pairs in groupby(enumerate(items), key=lambda pair: pair[1].number - pair[0]):
        first, *others = (item.number for _, item in pairs)
        spans.append(f"{first}{_DASH}{others[-1]}" if others else str(first))
    return f"Puzzle{'s' * (len(items) > 1)} {', '.join(spans)}"


def _notice(item: Item) -> str:
    licence = licence_of(item.puzzle)
    parts = (
        item.puzzle.copyright,
        licence and f"Licence: {licence}",
        "Changed from the original" * item.is_changed,
    )
    return " \N{MIDDLE DOT} ".join(filter(None, parts))


def _in_words(value: object) -> str:
    """In JSON a licence may be a list, or an object with a name and an address."""
    if isinstance(value, dict | list):
        return ", ".join(filter(None, map(_in_words, value.values() if isinstance(value, dict) else value)))
    return str(value or "").strip()
