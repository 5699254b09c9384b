"""`repair`, `explain` and `hint` from Python."""

import json

import pytest

import nonobatch
from nonobatch import Entry, InputError, NonobatchError, Puzzle, PuzzleError
from nonobatch.checker import is_solution

HOOK = Puzzle.from_grid(["##.#", "....", ".###"])
DIAGONAL = Puzzle.from_grid(["#.", ".#"])
MISTYPED = Puzzle([[2, 1], [], [2]], HOOK.columns)
FUNCTIONS = [nonobatch.repair, nonobatch.explain, nonobatch.hint]


@pytest.fixture
def pack(tmp_path):
    nonobatch.write([HOOK, DIAGONAL], path := tmp_path / "two.nonpack")
    return path


@pytest.mark.parametrize(
    ("puzzle", "pixels", "kind"),
    [
        (HOOK, False, "none"),
        (DIAGONAL, False, "givens"),
        (DIAGONAL, True, "pixels"),
        (MISTYPED, False, "lines"),
    ],
)
def test_a_repaired_puzzle_has_one_solution(puzzle, pixels, kind, capfd):
    found = nonobatch.repair(puzzle, pixels=pixels)
    result = nonobatch.solve(found.puzzle)
    assert (found.kind, found.original, found.unique) == (kind, puzzle, True)
    assert (result.verdict, result.solution) == ("unique", found.solution)
    assert bool(found.changes) == (kind != "none")
    assert capfd.readouterr() == ("", "")


def test_a_repairs_cells_index_its_grids():
    found = nonobatch.repair(Puzzle.from_grid(["....", "..#.", "...#"]))
    ((row, column),) = found.cells
    assert found.puzzle.givens[row][column] == found.solution[row][column]
    assert found.as_json()["cells"][0].items() >= {"row": row + 1, "column": column + 1}.items()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_puzzle_an_entry_and_a_path_give_what_the_command_prints(function, pack, command):
    printed = command(function.__name__, pack, "--puzzle", 2, "--json").stdout.splitlines()
    objects = list(map(json.loads, printed))
    expected = objects if function is nonobatch.explain else objects[0]
    assert function(pack, number=2).as_json() == expected
    assert function(list(nonobatch.read(pack))[1]).as_json() == function(DIAGONAL).as_json() == expected


@pytest.mark.parametrize("function", FUNCTIONS)
def test_bad_input_is_named(function, pack):
    with pytest.raises(InputError, match="several puzzles") as caught:
        function(pack)
    assert caught.value.__notes__ == ["In Python, --puzzle is number="]
    with pytest.raises(PuzzleError, match="torn"):
        function(Entry("a.non", "a", None, "torn"))
    with pytest.raises(InputError, match="from a file"):
        function(HOOK, number=2)
    with pytest.raises(InputError, match="more than 0"):
        function(HOOK, timeout=0)
    with pytest.raises(NonobatchError, match="time ran out"):
        function(HOOK, timeout=1e-9)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_an_entrys_warning_reaches_the_callback(function):
    messages = []
    function(Entry("a.non", "a", HOOK, "odd"), on_message=messages.append)
    assert messages[0] == "warning: odd"


@pytest.mark.parametrize(
    ("puzzle", "verdict"), [(HOOK, "unique"), (DIAGONAL, "multiple"), (MISTYPED, "unsolvable")]
)
def test_an_explanation_ends_in_the_verdict(puzzle, verdict):
    found = nonobatch.explain(puzzle)
    assert found.verdict == verdict
    assert verdict == "unsolvable" or is_solution(puzzle, found.grid)
    for step in found.steps:
        for row, column, values in step.cells:
            assert found.grid[row][column] == values
            assert step.index == {"row": row, "column": column}[step.axis]


def test_following_hints_solves_the_puzzle():
    found = nonobatch.hint(HOOK)
    while found.steps:
        found = nonobatch.hint(HOOK, found.grid)
    assert (found.grid, found.messages) == (HOOK.goal, ("The puzzle is solved.",))


def test_a_hint_finds_a_wrong_cell_and_keeps_to_its_axis():
    assert nonobatch.hint(HOOK, "????/??#?/????").wrong_cells == ((1, 2),)
    assert [step.axis for step in nonobatch.hint(HOOK, axis="column").steps] == ["column"]
    with pytest.raises(InputError, match="axis"):
        nonobatch.hint(HOOK, axis="rows")
    with pytest.raises(InputError, match="has 1 rows"):
        nonobatch.hint(HOOK, ["????"])


def test_solve_picks_from_a_pack_as_the_other_functions_do(pack):
    assert [nonobatch.solve(pack, number=number).verdict for number in (1, 2)] == ["unique", "multiple"]
    with pytest.raises(InputError, match="holds several puzzles"):
        nonobatch.solve(pack)
