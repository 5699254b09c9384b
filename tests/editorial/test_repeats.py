import random
from itertools import groupby, product
from pathlib import Path

import pytest

import nonobatch
from benchmarks.repeats import ellipses
from nonobatch import InputError, Puzzle
from nonobatch.collection.earlier import EarlierPuzzles
from nonobatch.editorial.repeats import RepeatIndex, pixels_allowed
from nonobatch.editorial.repeats.likeness import _edits, _packed, clues_of, compare, shared_pairs
from nonobatch.puzzle import columns_of

MAGAZINE = Path(__file__).parents[2] / "datasets/magazine"
PALETTE = ("#cc0000", "#0000cc", "#00cc00")


def picture(rng, width, height, symbols=".#"):
    return ["".join(rng.choices(symbols, k=width)) for _ in range(height)]


def clues_only(grid):
    drawn = Puzzle.from_grid(grid, **({"palette": PALETTE} if set("".join(grid)) - set(".#") else {}))
    return Puzzle(drawn.rows, drawn.columns, drawn.row_colors, drawn.column_colors, drawn.palette)


def turned(grid, turn):
    grid = list(columns_of(grid)) if turn & 4 else grid
    return [row[:: -1 if turn & 1 else 1] for row in grid[:: -1 if turn & 2 else 1]]


def bordered(grid, left=2, below=3):
    return ["." * left + row for row in grid] + ["." * (left + len(grid[0]))] * below


def redrawn(rng, grid, pixels, symbols=".#"):
    cells = [list(row) for row in grid]
    for cell in rng.sample(range(len(grid) * len(grid[0])), pixels):
        row, column = divmod(cell, len(grid[0]))
        cells[row][column] = rng.choice(symbols.replace(cells[row][column], ""))
    return list(map("".join, cells))


@pytest.mark.parametrize("symbols", [".#", "..#", ".abc"])
def test_every_disguised_copy_is_found_from_clues_alone(symbols):
    rng = random.Random(1)
    grids = [picture(rng, rng.randint(10, 24), rng.randint(10, 24), symbols) for _ in range(100)]
    index = RepeatIndex(enumerate(map(clues_only, grids)))
    for number, grid in enumerate(grids):
        pixels = rng.randint(0, pixels_allowed(*clues_of(clues_only(grid))[:2]) - 1)
        copy = redrawn(rng, bordered(turned(grid, number % 8)), pixels, symbols)
        name, likeness = index.find(clues_only([row.translate({97: "b", 98: "a"}) for row in copy]))
        assert name == number and likeness.has_other_borders
        assert bool(pixels) <= likeness.pixels <= pixels
        assert likeness.turn == (
            "" if not number % 8 else "mirrored" if (number % 8).bit_count() % 2 else "turned"
        )


def closest_of_all_pairs(puzzle, earlier, ignore):
    clues, limit = clues_of(puzzle), pixels_allowed(puzzle.rows, puzzle.columns)
    matches = [
        (likeness.pixels, -shared_pairs(clues, clues_of(other)), number, turn, likeness)
        for number, other in enumerate(earlier)
        for turn in range(8)
        if not ignore(number) and (likeness := compare(clues, clues_of(other), turn, limit))
    ]
    return (min(matches)[2], min(matches)[4]) if matches else None


def family(rng, grid, symbols, count):
    """Copies in all disguises, some too far redrawn, and some with a stray pixel far from the rest."""
    for _ in range(count):
        copy = bordered(turned(grid, rng.randrange(8)), rng.choice([0, 0, 9]), rng.choice([0, 0, 9]))
        yield clues_only(redrawn(rng, copy, rng.randrange(4), symbols))


@pytest.mark.parametrize("symbols", [".#", ".ab"])
def test_the_index_finds_what_comparing_all_pairs_finds(symbols):
    rng = random.Random(4)
    grids = [[row.replace("#", rng.choice(symbols[1:])) for row in ellipses(rng, 12)] for _ in range(5)]
    grids += [picture(rng, 9, 11, symbols), picture(rng, 2, 2, symbols), ["...", "..."]]
    earlier, new = ([each for grid in grids for each in family(rng, grid, symbols, 5)] for _ in range(2))
    index, found = RepeatIndex(enumerate(earlier := earlier + earlier[::4])), []
    for puzzle in new:
        ignore = set(rng.sample(range(len(earlier)), 10)).__contains__
        found.append(index.find(puzzle, ignore))
        assert found[-1] == closest_of_all_pairs(puzzle, earlier, ignore)
    assert None in found and len({each[1].pixels for each in found if each}) > 2


def test_copies_after_the_one_that_is_named_are_not_looked_at():
    copy, asked = clues_only(picture(random.Random(5), 12, 12)), []
    index = RepeatIndex(enumerate([copy] * 100))
    assert index.find(copy, lambda number: asked.append(number) or number < 2) == (2, (0, "", False))
    assert asked == [0, 1, 2]


def test_one_changed_cell_is_at_most_one_edit():
    def packed(cells):
        blocks = [(len(list(run)), color) for color, run in groupby(cells) if color]
        return _packed(tuple(zip(*blocks, strict=True)) or ((), ()))

    for cells in product(range(3), repeat=6):
        for place, value in product(range(6), range(3)):
            changed = (*cells[:place], value, *cells[place + 1 :])
            assert _edits(packed(cells), packed(changed), 3) == (packed(cells) != packed(changed)), changed


def test_distinct_puzzles_are_no_repeats():
    rng = random.Random(2)
    for side in (6, 8, 10):
        index = RepeatIndex((n, clues_only(picture(rng, side, side))) for n in range(500))
        assert not any(index.find(clues_only(picture(rng, side, side))) for _ in range(100))
    grid = picture(rng, 15, 15)
    assert RepeatIndex([(0, clues_only(grid))]).find(clues_only(redrawn(rng, grid, 15))) is None


def test_a_small_picture_is_a_repeat_only_if_exact():
    e = ["####", "#...", "###.", "#...", "####"]
    index = RepeatIndex([("E", clues_only(e)), ("blank", clues_only([".."]))])
    assert index.find(clues_only(["####", "#...", "####", "#...", "####"])) is None
    assert index.find(clues_only(bordered(turned(e, 1), 9, 9))) == ("E", (0, "mirrored", True))
    assert index.find(clues_only([".", "."]))[0] == "blank"
    assert RepeatIndex([]).find(clues_only(e)) is None


def test_the_same_lengths_in_other_patterns_of_colour_are_no_repeat():
    assert (
        RepeatIndex([(0, clues_only(["a.b", "...", "a.b"]))]).find(clues_only(["a.b", "...", "b.a"])) is None
    )


def test_the_closest_is_named():
    rng = random.Random(3)
    grid = picture(rng, 20, 20)
    index = RepeatIndex([("near", clues_only(redrawn(rng, grid, 3))), ("same", clues_only(grid))])
    assert index.find(clues_only(grid)) == ("same", (0, "", False))


def test_the_magazine_repeats_no_reference_puzzle(reference_puzzles):
    earlier = EarlierPuzzles(
        [reference_puzzles / name for name in ("jwilk", "nonny", "nonogram-db", "survey")]
    )
    assert [entry.name for entry in nonobatch.read(MAGAZINE) if earlier.repeat_finder()(entry.puzzle)] == []


@pytest.fixture
def issues(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cat, owl = (nonobatch.solve(MAGAZINE / name).solution for name in ("cat.non", "duck.non"))
    nonobatch.write(clues_only(cat), "may/cat.non")
    nonobatch.write(clues_only(bordered(turned(list(cat), 1))), "june/a.non")
    nonobatch.write(clues_only(owl), "june/b.non")


def test_verify_warns_and_still_passes(issues, command):
    done = command("verify", "june", "--against", "may", "--against", "june", "--jobs", 1)
    assert done.returncode == 0, done.stderr
    assert (
        done.stdout
        == "june/a.non: warning: repeats the earlier may/cat.non, mirrored, with other blank borders\n"
    )


def test_results_folders_count_even_inside_an_archive(issues):
    nonobatch.run("may", "archive/may", jobs=1)
    for against in ("archive/may", [Path("archive")]):
        (notice,) = nonobatch.verify("june", "archive/june", against=against, analyze=False, jobs=1).warnings
        assert notice.name == "a" and "may/cat.non in archive/may, mirrored" in notice.message
    with pytest.raises(InputError, match="new puzzles' results"):
        nonobatch.verify("june", "archive/june", against="archive/june")


def test_earlier_puzzles_that_cannot_be_read_are_told_of(issues):
    with pytest.raises(InputError, match="april"):
        nonobatch.verify("june", "out", against="april")
    assert not Path("out").exists()
    Path("may/torn.non").write_text("width 2\nheight 2\nrows\n1\n")
    Path("may/owl.doc").write_bytes(bytes(range(256)))
    said = []
    EarlierPuzzles("may", said.append)
    skipped, unreadable = said
    assert "skipped 1 file in may" in skipped and "1 earlier puzzle in may could not be read" in unreadable
    with pytest.raises(InputError, match=r"torn\.non"):
        EarlierPuzzles("may/torn.non")


def test_of_twins_in_an_issue_inside_the_archive_only_the_second_is_a_repeat(issues):
    Path("june/c.non").write_bytes(Path("june/b.non").read_bytes())
    warnings = nonobatch.verify("june", against="june", analyze=False, jobs=1).warnings
    assert [(each.name, each.message) for each in warnings] == [("c", "repeats the earlier june/b.non")]
    made = nonobatch.book("june", against="june", jobs=1)
    assert {each.name for each in made.puzzles} == {"a", "b"}


def test_earlier_puzzles_are_read_columns_first_too(tmp_path):
    for name in ("may.txt", "june.txt"):
        (tmp_path / name).write_text("3 2\n2\n1\n1\n3\n1\n")
    options = {"against": tmp_path / "may.txt", "columns_first": True, "jobs": 1}
    (notice,) = nonobatch.verify(tmp_path / "june.txt", **options).warnings
    assert notice.message == f"repeats the earlier {tmp_path / 'may.txt'}"
    with pytest.raises(InputError, match=r"may\.txt$"):
        nonobatch.book(tmp_path / "june.txt", **options)
