"""Numbers and users' text as the page shows them."""

from nonobatch.collection.rows import CurrentRow
from nonobatch.results.schema import Row
from nonobatch.text import printable

LONGEST_TEXT = 600


def shown(text: str | None) -> str:
    text = text or ""
    return printable(text[:LONGEST_TEXT]) + ("\N{HORIZONTAL ELLIPSIS}" if len(text) > LONGEST_TEXT else "")


def brief(number: int) -> str:
    """Short enough to stand on a bar, such as `17k`."""
    if number < 1000:
        return str(number)
    size, suffix = (1e3, "k") if number < 995_000 else (1e6, "M")
    return f"{float(f'{number / size:.2g}'):g}{suffix}"


def duration(seconds: float) -> str:
    for unit, size, below in (("ms", 1e-3, 999.5), ("s", 1, 120), ("min", 60, 120)):
        if seconds / size < below:
            return f"{float(f'{seconds / size:.3g}'):g} {unit}" if seconds >= 1e-5 else "0 ms"
    return f"{seconds / 3600:,.1f} h"


def size_of(row: Row) -> str:
    if row["width"] is None:
        return ""
    colors = f", {row['colors']}\N{NO-BREAK SPACE}colours" if row["colors"] != 1 else ""
    return f"{row['width']}\N{MULTIPLICATION SIGN}{row['height']}{colors}"


def missed_grade(row: CurrentRow) -> str:
    """For a badge beside `unique`, which alone would read as a pass. Empty unless the puzzle fails so."""
    if not row["missed_grade"]:
        return ""
    return "too hard" if row["grade"] else "not graded"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
