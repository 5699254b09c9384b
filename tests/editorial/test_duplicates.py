import random

from nonobatch.editorial.duplicates import DuplicateIndex
from nonobatch.formats import read_entries
from nonobatch.puzzle import Puzzle
from tests.editorial import brute


def firsts(puzzles):
    with DuplicateIndex() as index:
        return [index.first_equal(puzzle, position) for position, puzzle in enumerate(puzzles)]


def copies(puzzle):
    givens = puzzle.givens or ["?" * puzzle.width] * puzzle.height
    for recolor in ({}, str.maketrans("ab", "ba")):
        for grid, given in zip(brute.turns(puzzle.goal), brute.turns(givens), strict=True):
            grid, given = ([row.translate(recolor) for row in rows] for rows in (grid, given))
            yield Puzzle.from_grid(grid, palette=puzzle.palette, givens=given)


def test_puzzles_are_equal_exactly_if_one_is_a_turned_or_recoloured_copy():
    rng = random.Random(1)
    puzzles = [
        brute.random_puzzle(
            rng, rng.randint(1, 3), rng.randint(1, 3), rng.randint(1, 2), 0.5, rng.choice((0, 0.2))
        )
        for _ in range(1500)
    ]
    seen, expected = {}, []
    for position, puzzle in enumerate(puzzles):
        first = seen.setdefault(min(copy.id for copy in copies(puzzle)), position)
        expected.append(None if first == position else first)
    assert 300 < expected.count(None) < 1200
    assert firsts(puzzles) == expected


def test_blocks_longer_than_a_byte_are_compared_too():
    puzzle = Puzzle.from_grid(["#" * 300 + ".#", "." * 301 + "#"])
    other = Puzzle.from_grid(["#" * 299 + ".##", "." * 301 + "#"])
    assert firsts([*copies(puzzle), other]) == [None, *[0] * 15, None]


def test_both_spellings_of_an_empty_line_are_duplicates(tmp_path):
    path = tmp_path / "two.jsonl"
    path.write_text("".join(f'{{"rows":[{empty},[3]],"columns":[[1],[1],[1]]}}\n' for empty in ("[0]", "[]")))
    assert firsts(entry.puzzle for entry in read_entries([path])) == [None, 0]


def test_a_puzzle_is_not_its_own_duplicate_when_read_again():
    with DuplicateIndex() as index:
        puzzle = brute.parse("1", "1")
        assert [index.first_equal(puzzle, position) for position in (4, 4, 5)] == [None, None, 4]


def test_the_two_known_pairs_in_jwilk_are_found(reference_puzzles):
    entries = list(read_entries(sorted((reference_puzzles / "jwilk").glob("*.nin"))))
    found = zip(entries, firsts(entry.puzzle for entry in entries), strict=True)
    pairs = {
        (entries[first].source[-7:-4], entry.source[-7:-4]) for entry, first in found if first is not None
    }
    assert pairs == {("070", "131"), ("092", "143")}
