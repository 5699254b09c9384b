"""No change to a file's data goes unnoticed: the result is invalid, or it accounts for the change."""

import re
from random import Random

import pytest

from nonobatch.errors import InputError
from nonobatch.formats import tournament
from nonobatch.formats.clues import are_plausible
from nonobatch.formats.writing import to_bytes
from nonobatch.generation import random_puzzle

from .examples import FORMS_OF_P, HOOK, HOOKS, P
from .test_sources import tarred, zipped

EXAMPLES = {name: (text, HOOK) for name, text in HOOKS.items()}
EXAMPLES |= {name: (text.rstrip("\n") + "\n", P) for name, text in FORMS_OF_P.items()}
for seed, format in enumerate(["non", "nin", "riscos", "xml", "json", "csv", "tournament"] * 2):
    drawn = random_puzzle(7, 7 if format == "tournament" else 6, 0.6, 1, Random(seed))
    EXAMPLES[f"{format}-{seed}"] = to_bytes([drawn], format).decode("utf-8-sig").replace("\r", ""), drawn

# What holds no part of a puzzle, so that changing it rightly changes nothing.
INERT = re.compile(
    r"version|savefile|states|statepos|params|_len =|maxlen|array2d|^game|"
    r"difficulty|<color|#000000|^2020|^\$|^[XY] =|^(rows|cols|columns)( =|:) \d",
    re.I,
)
# With no stated size and no totals, a picture that lost a row is a smaller picture. See docs/formats.md.
SIZELESS_PICTURES = ("grid", "picmi.xml")
NEED_NO_FIRST_LINE = ("riscos-picture", "mk", "pbm")  # without it, they are the same puzzle in another form
NUMBER = re.compile(r"(?<![\w#])[0-9]+\b")


def changes(name, text, random):
    lines = text.splitlines(keepends=True)
    for place, line in enumerate(lines):
        is_data = re.search("[0-9]|[#.X-]{3}|x [x_]|^[A-C ]+$", line) and not INERT.search(line)
        if not is_data or (name == "headings.gno" and place < 5):
            continue
        before, after = "".join(lines[:place]), "".join(lines[place + 1 :])
        # Sizes may be said twice, a picture needs none, and a goal is optional.
        if not re.match(r"width|height|goal", line) and not (place == 0 and name in NEED_NO_FIRST_LINE):
            yield before + after
            yield before + line * 2 + after
        numbers = [number for number in NUMBER.finditer(line) if int(number[0])]
        for number in random.sample(numbers, min(2, len(numbers))):
            start, end = line[: number.start()], line[number.end() :]
            yield before + start + end + after
            yield before + f"{start}{number[0]} {number[0]}{end}" + after
    for line in ("2\n", f"{random.randint(1, 3)} 1\n", "\n1 2\n"):
        yield text + line
        yield line + text


def clean_puzzles(entries, content):
    """The puzzles, unless something is invalid, has a warning, or plainly has no solution."""
    try:
        read = entries(content)
    except InputError:
        return None
    is_clean = all(not e.message and are_plausible(e.puzzle.rows, e.puzzle.columns) for e in read)
    return [entry.puzzle for entry in read] if is_clean else None


def cells(puzzles):
    return sum(sum(map(sum, puzzle.rows)) for puzzle in puzzles)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_changed_file_is_never_the_original_or_a_part_of_it(entries, name):
    text, original = EXAMPLES[name]
    assert [puzzle.id for puzzle in clean_puzzles(entries, text)] == [original.id]
    missed = []
    for changed in changes(name, text, Random(name)):
        if (puzzles := clean_puzzles(entries, changed)) is None:
            continue
        is_a_part = cells(puzzles) < cells([original]) and name not in SIZELESS_PICTURES
        if is_a_part or [puzzle.id for puzzle in puzzles] == [original.id]:
            missed.append(changed)
    assert missed == []


@pytest.mark.parametrize("name", EXAMPLES)
def test_two_joined_files_are_both_read_or_one_is_invalid(entries, name):
    text, first = EXAMPLES[name]
    missed = []
    for more, second in EXAMPLES.values():
        for gap in ("", "\n") if first.id != second.id else ():
            try:
                read = entries(text + gap + more)
            except InputError:
                continue
            puzzles = [entry.puzzle for entry in read]
            fails = not all(puzzle and are_plausible(puzzle.rows, puzzle.columns) for puzzle in puzzles)
            if not fails and cells(puzzles) < cells([first, second]):
                missed.append(text + gap + more)
    assert missed == []


def test_joined_archives_lose_no_member(entries):
    first, second = HOOKS["non"].encode(), FORMS_OF_P["xy.json"].encode()
    assert [entry.puzzle.id for entry in entries(tarred(first) + tarred(second))] == [HOOK.id, P.id]
    assert "another zip file" in entries(zipped({"a": first}) + zipped({"b": second}))[-1].message


def test_two_tournament_puzzles_are_not_one_for_want_of_a_number(entries):
    clues = tournament.dumps(random_puzzle(25, 25, 0.5, 1, Random(1)))
    assert [entry.puzzle for entry in entries(f"$1\n{clues}{clues}")] == [None]
