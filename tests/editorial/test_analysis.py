import json
import random
from collections import Counter
from dataclasses import replace

import pytest

from nonobatch.editorial.analysis import Analysis, analyze
from nonobatch.editorial.clock import Clock
from nonobatch.editorial.grading import GRADES
from nonobatch.formats import read_one
from nonobatch.generation import domino
from nonobatch.puzzle import Puzzle
from nonobatch.solver import solve
from tests.editorial import brute
from tests.editorial.test_explain import explain


def analysed(puzzle, seconds=600):
    found = brute.solutions(puzzle)
    return analyze(puzzle, found[:2], len(found) < 2, Clock(seconds))


def unique_puzzles(seed, count):
    puzzles = brute.assorted(seed, count, sides=(5, 7), density=(0.25, 0.5))
    return [puzzle for puzzle in puzzles if len(brute.solutions(puzzle)) == 1] + brute.NEED_LINE_LOGIC


def grade_by_brute_force(puzzle):
    """Line logic, lookahead or search."""
    known, grade = brute.line_logic(puzzle, brute.start_of(puzzle)), "line"
    while not brute.is_full(known):
        trials = (
            (place, symbol) for place, symbols in known.items() for symbol in symbols if len(symbols) > 1
        )
        failed = next((t for t in trials if brute.line_logic(puzzle, known | {t[0]: {t[1]}}) is None), None)
        if failed is None:
            return "search"
        known, grade = (
            brute.line_logic(puzzle, known | {failed[0]: known[failed[0]] - {failed[1]}}),
            "lookahead",
        )
    return grade


def test_the_map_marks_exactly_the_cells_that_differ_between_solutions():
    beyond_two = 0
    for puzzle in brute.assorted(1, 400, density=(0.2, 0.4)):
        if len(found := brute.solutions(puzzle)) > 1:
            cells = [set(cell) for cell in zip(*map("".join, found), strict=True)]
            analysis = analyze(puzzle, found[:2], False, Clock(600))
            assert "".join(analysis.ambiguity_map) == "".join("?" if len(c) > 1 else min(c) for c in cells)
            assert (analysis.ambiguity_partial, analysis.analysis_complete, analysis.grade) == (
                False,
                True,
                None,
            )
            beyond_two += len(found) > 2
    assert beyond_two > 30


def test_an_ambiguity_is_located():
    analysis = analysed(brute.parse("1 1/1 1/1", "1/1/0/3"))
    assert analysis.ambiguity_map == ("??.#", "??.#", "...#")
    assert len(json.loads(analysis.fix_json)["cells"]) == 1


def test_the_stored_picture_does_not_hide_an_ambiguity_but_guides_the_fix():
    for goal in (("##.", "...", ".##"), (".##", "...", "##.")):
        analysis = analysed(brute.parse("2/0/2", "1/1 1/1", goal=goal))
        assert analysis.ambiguity_map == ("?#?", "...", "?#?")
        assert tuple(json.loads(analysis.fix_json)["solution"]) == goal


def test_a_map_needs_no_list_of_solutions():
    puzzle = Puzzle([(1,)] * 20, [(1,)] * 20 + [()])  # 20! solutions
    analysis = analyze(puzzle, solve(puzzle).solutions, False, Clock(600))
    assert (analysis.ambiguity_map, analysis.ambiguity_partial) == (("?" * 20 + ".",) * 20, False)


def test_without_time_the_map_is_partial_and_nothing_else_is_claimed():
    analysis = analysed(brute.parse("1/1/1", "1/1/1/0"), seconds=0)
    assert "".join(analysis.ambiguity_map).count("?") == 4
    assert analysis._replace(ambiguity_map=None) == Analysis(ambiguity_partial=True)
    assert (
        analysed(brute.parse("2/2", "1/1/1"), seconds=0)
        == analysed(brute.parse("1", "1"), seconds=0)
        == Analysis()
    )


def test_one_solution_of_an_unfinished_search_gets_no_grade_unless_logic_finds_it():
    assert analyze(brute.parse("1/1", "1/1"), [("#.", ".#")], False, Clock(600)) == Analysis()
    assert analyze(brute.parse("2/1", "2/1"), [("##", "#.")], False, Clock(600)).grade == "simple"


def test_a_grade_is_the_weakest_reasoning_that_solves_the_puzzle():
    grades = Counter()
    for puzzle in unique_puzzles(2, 600):
        analysis, rules = analysed(puzzle), {step.rule for step in explain(puzzle)}
        expected = grade_by_brute_force(puzzle)
        assert analysis.grade == ("simple" if expected == "line" and "line" not in rules else expected)
        assert ("trial" in rules) == (expected == "lookahead")
        assert int(analysis.difficulty) == GRADES.index(analysis.grade) + 1
        grades[analysis.grade] += 1
    assert min(grades[grade] for grade in GRADES[:3]) >= 3


def test_turning_a_puzzle_changes_neither_grade_nor_difficulty():
    for puzzle in unique_puzzles(3, 120):
        if puzzle.givens is None:
            turned = [Puzzle.from_grid(grid, palette=puzzle.palette) for grid in brute.turns(puzzle.goal)]
            assert len({analyze(each, [each.goal], True, Clock(600)) for each in turned}) == 1


def test_a_puzzle_on_which_line_logic_stalls_is_not_graded_as_line_solvable():
    assert analysed(brute.parse("2/2 1/1 1", "1/2/1/1/2")).grade == "lookahead"


def test_a_puzzle_that_resists_lookahead_is_graded_search():
    puzzle = domino(9)
    attempt = solve(puzzle)
    assert len(attempt.solutions) == 1
    assert analyze(puzzle, attempt.solutions, True, Clock(600)).grade == "search"
    assert "guess" in {step.rule for step in explain(puzzle)}


def test_a_given_cell_counts_towards_the_grade():
    puzzle = brute.parse("2/2 1/1 1", "1/2/1/1/2")
    assert analysed(replace(puzzle, givens=("??#??", "#????", "?????"))).grade == "simple"


def test_clues_with_no_solution_get_a_fix_for_people_and_for_programs():
    analysis = analysed(brute.parse("3/1 2/3", "3/1 1/3"))
    assert (analysis.fix, analysis.analysis_complete) == ("row 2: 1 2 -> 1 1", True)
    assert json.loads(analysis.fix_json) == {
        "kind": "lines",
        "message": "row 2: 1 2 -> 1 1",
        "lines_changed": 1,
        "lines": [
            {
                "axis": "row",
                "number": 2,
                "old_clue": [1, 2],
                "old_colors": [1, 1],
                "new_clue": [1, 1],
                "new_colors": [1, 1],
            }
        ],
        "cells": [],
        "solution": ["###", "#.#", "###"],
        "unique": True,
        "proven_smallest": True,
        "require": None,
        "stalled": [],
        "alternatives": [],
        "cut_short": False,
    }


def test_a_wrong_given_is_pointed_out():
    analysis = analysed(brute.parse("3/1 1/3", "3/1 1/3", givens=("#??", "?#?", "???")))
    assert analysis.fix.endswith("withdraw what is given at row 2, column 2")


def test_hopeless_clues_are_called_so():
    analysis = analyze(Puzzle([(9,)] * 8, [(1,)] * 8), [], True, Clock(600))
    assert analysis == Analysis(fix="more than 5 lines must be rewritten", analysis_complete=True)


def test_a_grid_too_large_to_encode_is_given_up_on():
    puzzle = brute.random_puzzle(random.Random(4), 400, 400, density=0.3)
    assert analyze(replace(puzzle, rows=((1,), *puzzle.rows[1:])), [], True, Clock(600)) == Analysis()


@pytest.mark.parametrize("folder", ["jwilk", "number-loom", "nonny"])
def test_grades_agree_with_the_reference_on_line_logic(reference_puzzles, folder):
    table = [line.split("\t") for line in (reference_puzzles / "expected.tsv").read_text().splitlines()]
    expected = {row[0]: row[5] == "yes" for row in table if row[0].startswith(folder) and row[4] == "unique"}
    assert expected
    for name, by_lines in expected.items():
        puzzle = read_one(reference_puzzles / name).puzzle
        assert (analyze(puzzle, solve(puzzle).solutions, True, Clock(600)).grade in GRADES[:2]) == by_lines, (
            name
        )
