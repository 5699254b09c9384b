"""Text for messages: users' own, made safe to show, and counts of things."""

from collections.abc import Sequence


def printable(text: str) -> str:
    """The text on one line, with control characters spelt out so that a terminal does not obey them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def encodable(text: str) -> str:
    """The text with whatever UTF-8 cannot hold spelt out, as in a file name that is not UTF-8."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as `1 puzzle` or `2,000 puzzles`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str]) -> str:
    """Such as `1, 2 and 3`."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)
