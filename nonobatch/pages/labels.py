"""Tell clues from other marks beside a grid: a table's headings, a game board's names, a stray number."""

from itertools import pairwise

from nonobatch.pages.numerals import Clues, Line, total_of


def are_labels(clues: Clues, has_both: bool) -> bool:
    """Whether the marks only name or number the lines. `has_both` if most lines, each way, have one."""
    rows, columns = clues.rows, clues.columns
    # A triangle's clues count as headings do, but they add up. A misprint among them spoils the counting.
    if total_of(rows) == total_of(columns) and all(
        line.numbers and not line.doubt for line in rows + columns
    ):
        return False
    are_names = _are_names(rows, len(columns)) and _are_names(columns, len(rows))
    return are_names and (not has_both or _is_counting(rows) or _is_counting(columns))


def could_be_clues(clues: Clues, has_digits: bool) -> bool:
    """For a grid that shows little else: there are numbers each way, and they fit but for one misprint.

    Most must be legible, unless it `has_digits` next to most lines each way, and is more than a lone box.
    """
    rows, columns = _marked(clues.rows), _marked(clues.columns)
    is_legible = 2 * sum(bool(line.doubt) for line in rows + columns) < len(rows + columns)
    too_long = _too_long(rows, len(clues.columns)) + _too_long(columns, len(clues.rows))
    is_legible |= has_digits and len(clues.rows + clues.columns) > 2
    return bool(rows and columns) and is_legible and too_long <= 1


def _marked(lines: list[Line]) -> list[Line]:
    return [line for line in lines if line.numbers]


def _too_long(lines: list[Line], room: int) -> int:
    return sum(total_of([line]) > room and not line.doubt for line in lines)


def _are_names(lines: list[Line], room: int) -> bool:
    if sum(len(line.numbers) > 1 for line in lines) > 0.1 * len(lines):
        return False
    marked = _marked(lines)
    no_clues = sum(bool(line.doubt) for line in marked) + _too_long(marked, room)
    return no_clues >= 0.6 * len(marked) or _is_counting(lines)


def _is_counting(lines: list[Line]) -> bool:
    """Up or down, from end to end, at every line or at every few."""
    places = [place for place, line in enumerate(lines) if line.numbers]
    if len(lines) < 3 or len(places) < 2:
        return False
    every = places[1] - places[0]
    steps = {lines[b].numbers[-1].value - lines[a].numbers[-1].value for a, b in pairwise(places)}
    return steps in ({every}, {-every}) and places == list(range(places[0] % every, len(lines), every))
