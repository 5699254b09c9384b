import csv
from collections import Counter
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from nonobatch.checker import is_solution
from nonobatch.errors import InputError
from nonobatch.formats import read_entries, write_puzzles
from nonobatch.formats.json_form import parse, to_json
from nonobatch.formats.writing import WRITERS
from nonobatch.generation import random_puzzle
from nonobatch.goals import goal_warning
from nonobatch.puzzle import Puzzle

from .examples import SAMPLES

TITLES = [
    "",
    "Café ☕",
    '"quoted" & <b>&amp;</b>',
    "two\nrows\n====\nlines",
    "=1+1",
    "'=x",
    "a,b;c",
    "{[",
    "$1",
    "007",
]
SAMPLE_FILES = sorted(path for path in SAMPLES.iterdir() if path.name != "README.md")


def any_puzzle(rng, format):
    """Sparse small grids have many empty lines. The palette holds only colours that are used."""
    writer = WRITERS[format]
    width = rng.choice([1, 2, 3, 5, 10, 11, 25])
    height = width if format == "tournament" else rng.choice([1, 2, 4, 10, 11, 25])
    colors = rng.choice([1, 1, 2, 5, 27, 32]) if writer.holds_colors else 1
    puzzle = random_puzzle(width, height, rng.choice([0, 0.05, 0.3, 0.6, 1]), colors, rng)
    if writer.holds_colors and len(set("".join(puzzle.goal)) - {"."}) < colors:
        return any_puzzle(rng, format)
    if not writer.holds_colors:
        return puzzle if format == "riscos-picture" else replace(puzzle, goal=None)
    givens = ["".join(rng.choice([cell, "?"]) for cell in row) for row in puzzle.goal]
    return replace(
        puzzle,
        palette=rng.choice([puzzle.palette, tuple(f"#{rng.randrange(1 << 24):06x}" for _ in range(colors))]),
        background=rng.choice(["#ffffff", "#ffffff", "#102030"]),
        goal=rng.choice([puzzle.goal, None]),
        givens=rng.choice([givens, None]) if writer.holds_givens else None,
        **{field: rng.choice(TITLES) for field in ("title", "author", "copyright")},
    )


@pytest.mark.parametrize("format", WRITERS)
def test_what_is_written_reads_back_the_same_by_content_alone(tmp_path, format):
    rng = Random(format)
    for _ in range(80):
        puzzles = [
            any_puzzle(rng, format) for _ in range(rng.randint(1, 3) if WRITERS[format].holds_many else 1)
        ]
        write_puzzles(puzzles, tmp_path / "x", format=format)
        read = list(read_entries([tmp_path / "x"]))
        assert [(entry.puzzle, entry.message) for entry in read] == [(puzzle, "") for puzzle in puzzles]


def test_the_json_form_holds_everything():
    rng = Random(1)
    unused_color = Puzzle.from_grid(["b."], palette=("#111111", "#222222"))
    for puzzle in [unused_color, *(any_puzzle(rng, "json") for _ in range(100))]:
        assert parse(to_json(puzzle)).puzzle == puzzle


def test_a_goal_gets_a_warning_exactly_when_the_checker_rejects_it():
    grids = [("".join(cells[:3]), "".join(cells[3:])) for cells in product(".#", repeat=6)]
    for puzzle, goal in product(map(Puzzle.from_grid, grids), grids):
        assert bool(goal_warning(replace(puzzle, goal=goal))) != is_solution(puzzle, goal)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 4, 30, len(data)])
        pieces = [b"", rng.randbytes(1), data[start:end] * 2, data[rng.randrange(len(data) + 1) :][:20]]
        pieces += [
            rng.choice(
                [
                    b"\n",
                    b"0",
                    b"-1",
                    b"9" * 30,
                    b'"',
                    b"[",
                    b"{",
                    b"<",
                    b"&",
                    b"#",
                    b",",
                    b"\0",
                    b"\xc2\xb2",
                    b"null",
                ]
            )
        ] * 2
        data[start:end] = rng.choice(pieces)
    return bytes(data)


@pytest.mark.parametrize("sample", SAMPLE_FILES, ids=lambda path: path.name)
def test_a_damaged_file_gives_a_puzzle_or_a_named_error(entries, sample):
    rng, outcomes = Random(sample.name), Counter()
    for _ in range(150):
        try:
            read = entries(mutated(sample.read_bytes(), rng), sample.name)
        except InputError as error:
            assert sample.name in str(error)
            continue
        for entry in read:
            assert entry.puzzle is not None or sample.name in entry.message
            assert b"this is a bug" not in (entry.name + entry.message).encode()
            outcomes[entry.puzzle is None] += 1
    assert outcomes[True]


@pytest.mark.parametrize("sample", SAMPLE_FILES, ids=lambda path: path.name)
def test_every_sample_holds_what_its_name_says(entries, sample):
    ids = {entry.name.lower(): entry.puzzle.id for entry in read_entries([SAMPLES / "three.nonpack"])}
    name = sample.name.split(".")[0].split("-")[0]
    expected = list(ids.values()) if name == "three" else [ids[name]]
    assert [(entry.puzzle.id, entry.message) for entry in entries(sample.read_bytes())] == [
        (id, "") for id in expected
    ]


def test_every_reference_puzzle_has_its_expected_size_and_colours(reference_puzzles):
    with open(reference_puzzles / "expected.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            (entry,) = read_entries([reference_puzzles / row["file"]])
            if row["verdict"] == "invalid":
                assert "unsupported" in entry.message
                continue
            assert [entry.puzzle.width, entry.puzzle.height, entry.puzzle.colors] == [
                int(row[key]) for key in ("width", "height", "colors")
            ]
            assert bool(entry.message) == row["file"].endswith("data142.nin")


def test_all_the_tournament_puzzles_are_read(reference_puzzles):
    puzzles = [entry.puzzle for entry in read_entries([reference_puzzles / "tournament"])]
    assert [(puzzle.width, puzzle.height) for puzzle in puzzles] == [(25, 25)] * 3000
    assert all(sum(map(sum, puzzle.rows)) == sum(map(sum, puzzle.columns)) for puzzle in puzzles)
    assert sum(() in puzzle.clues for puzzle in puzzles) == 1
