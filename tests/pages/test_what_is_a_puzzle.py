"""Odd puzzles make a row, and other grids make none."""

from calendar import monthcalendar
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image

import nonobatch
from nonobatch import Puzzle
from nonobatch.pages.reading import read_file
from tests.pages.support import (
    CELL,
    LEFT,
    TOP,
    fill,
    ids,
    pdf_of,
    puzzle_page,
    rule,
    write,
)


def drawn(picture):
    return Puzzle.from_grid(picture.split("/"))


TRIANGLE = drawn("....#/...##/..###/.####/#####")
DOT = drawn("....../....../...#../....../....../......")
CONVEX = drawn("..##../.####./######/######/.###..")
ODD = {
    "1x1": drawn("#"),
    "1x8": drawn("#/#/./#/./#/#/#"),
    "10x1": drawn("##.###..#."),
    "2x2": drawn("#./##"),
    "2x8": drawn("#./##/.#/##/#./../##/.#"),
    "14x2": drawn("###.#..####.#./.##.###.#..###"),
    "counting up": TRIANGLE,
    "counting down": drawn("#####/####./###../##.../#...."),
    "counting both ways": drawn("#..../##.../###../####./#####"),
    "misprinted triangle": replace(TRIANGLE, rows=(*TRIANGLE.rows[:4], (4,)), goal=None),
    "bare lines": DOT,
    "bare rows": drawn("....../######/....../....../....../......"),
}


@pytest.mark.parametrize("name", ODD)
def test_odd_puzzles_are_read_exactly(read, name):
    assert ids(read(pdf_of(partial(puzzle_page, puzzle=ODD[name])))) == [ODD[name].id]


def test_ruled_clues_among_bare_lines(read):
    def page(canvas):
        puzzle_page(canvas, DOT)
        rule(canvas, 1, 6, left=LEFT - CELL)
        rule(canvas, 6, 1, top=TOP + CELL)

    assert ids(read(pdf_of(page))) == [DOT.id]


@pytest.mark.parametrize(
    ("puzzle", "rows", "cause"),
    [
        (TRIANGLE, ((), *TRIANGLE.rows[1:]), "row 1 has no clue"),
        (DOT, ((), (), (2,), (), (), ()), "the rows have too few clues"),
        (CONVEX, ((),) * 5, "the rows have too few clues"),
    ],
)
def test_odd_puzzles_that_lack_a_clue_are_reported(read, puzzle, rows, cause):
    (entry,) = read(pdf_of(partial(puzzle_page, puzzle=replace(puzzle, rows=rows, goal=None))))
    assert entry.puzzle is None and cause in entry.message


def test_clues_below_the_grid_are_reported(read):
    def page(canvas):
        puzzle_page(canvas, replace(CONVEX, columns=((),) * 6, goal=None))
        for column, (length,) in enumerate(CONVEX.columns):
            write(canvas, 5, column, length)

    assert "the columns have too few clues above them" in read(pdf_of(page))[0].message


def test_our_own_narrow_puzzles_read_back_exactly():
    colored = Puzzle.from_grid(["ab.baab"], palette=("#c00000", "#2060ff"))
    puzzles = [*list(ODD.values())[:6], colored]
    rows = read_file(nonobatch.render(puzzles, to="pdf").data)
    assert sorted(row.doubt or row.puzzle.id for row in rows) == sorted(puzzle.id for puzzle in puzzles)


def sudoku(canvas, seed):
    random = np.random.default_rng(seed)
    rule(canvas, 9, 9)
    for row, column in np.argwhere(random.random((9, 9)) < 0.32):
        write(canvas, row, column, random.integers(1, 10))


def crossword(canvas, seed):
    black = np.pad(np.random.default_rng(seed).random((9, 11)) < 0.2, ((1, 0), (1, 0)), constant_values=True)
    rule(canvas, 11, 9)
    for number, (row, column) in enumerate(np.ndindex(9, 11)):
        if black[row + 1, column + 1]:
            fill(canvas, row, column)
        elif black[row, column + 1] or black[row + 1, column]:
            write(canvas, row - 0.25, column - 0.2, number // 3 + 1, size=4)


def kakuro(canvas, seed):
    """Its sums are on grey, or on black."""
    random = np.random.default_rng(seed)
    ground, ink = (("lightgrey", "black"), ("black", "white"))[seed % 2]
    canvas.translate(-110, -25)
    canvas.scale(1.8, 1.8)
    for row, column in np.argwhere(np.pad(random.random((6, 6)) < 0.15, (1, 0), constant_values=True)):
        fill(canvas, row, column, ground)
        canvas.setFillColor(ink)
        canvas.setStrokeColor(ink)
        canvas.setLineWidth(0.3)
        x, y = LEFT + CELL * column, TOP - CELL * row
        canvas.line(x, y, x + CELL, y - CELL)
        aside = 0.22 if column else -0.22
        write(canvas, row + aside, column - aside, random.integers(3, 40), size=4)
    canvas.setStrokeColor("black")
    rule(canvas, 7, 7)


def table(canvas, seed):
    """Full of numbers, or with only its headings."""
    rule(canvas, 9, 8)
    for row, column in np.ndindex(8, 9):
        write(canvas, row, column, (row + 1) * (column + 1) if seed or not row * column else "", size=7)


def game_board(canvas, _):
    rule(canvas, 8, 8)
    for line in range(8):
        write(canvas, line, -1, line + 1)
        write(canvas, -1, line, "ABCDEFGH"[line])


def calendar(canvas, month):
    weeks = monthcalendar(2027, month + 1)
    rule(canvas, 7, len(weeks))
    for column, day in enumerate("MTWTFSS"):
        write(canvas, -1, column, day)
    for row, week in enumerate(weeks):
        for column, day in enumerate([row + 1, *week], -1):
            write(canvas, row, column, day or "", size=7)


def score_sheet(canvas, players):
    rule(canvas, players + 1, 9)
    for place in [*((row, 0) for row in range(1, 9)), *((0, column + 1) for column in range(players))]:
        write(canvas, *place, max(place))


def numbered_in_fives(canvas, _):
    rule(canvas, 10, 10)
    for line in (5, 10):
        write(canvas, line - 1, -1, line)
        write(canvas, -1, line - 1, line)


def boxes_to_tick(canvas, _):
    write(canvas, -1, 0, "Answers 1 to 4")
    for number in range(4):
        write(canvas, 2 * number, -1, number + 1)
        rule(canvas, 1, 1, top=TOP - 2 * number * CELL)


def test_other_grids_make_no_row(read):
    kinds = {
        sudoku: (0, 1, 2, 3, 18, 22, 50),
        crossword: (0, 1, 10, 15),
        kakuro: (0, 1, 2, 3),
        table: (0, 1),
        calendar: (0, 4),
        score_sheet: (1, 2),
        game_board: (0,),
        numbered_in_fives: (0,),
        boxes_to_tick: (0,),
    }
    drawn = [
        partial(lambda kind, seed, canvas: kind(canvas, seed), kind, seed)
        for kind in kinds
        for seed in kinds[kind]
    ]
    assert [(entry.name, entry.message) for entry in read(pdf_of(*drawn))] == []


def test_a_texture_makes_no_row(read):
    grain = np.random.default_rng(0).integers(0, 255, (300, 300), "u1")
    assert read(Image.fromarray(grain), "a.jpg") == []


def test_a_doubt_is_kept_in_a_grid_whose_blanks_are_slashed(read):
    def page(canvas):
        puzzle_page(canvas, CONVEX)
        for row, column in np.argwhere(np.array([list(cells) for cells in CONVEX.goal]) == "."):
            x, y = LEFT + CELL * column, TOP - CELL * row
            canvas.line(x, y, x + CELL, y - CELL)

    assert len(read(pdf_of(page))) == 1


@pytest.mark.parametrize("font", ["Times-Roman", "Helvetica"])
def test_distant_numerals_do_not_run_a_clue_together(read, font):
    puzzle = drawn("#.##/####/####/#..#/####/####")

    def page(canvas):
        puzzle_page(canvas, replace(puzzle, rows=((),) * 6, goal=None), font)
        for row, clue in enumerate(puzzle.rows):
            canvas.drawRightString(LEFT - 2, TOP - CELL * (row + 0.75), " ".join(map(str, clue)))
        write(canvas, 1, -6, 7, font)

    assert ids(read(pdf_of(page))) == [puzzle.id]
