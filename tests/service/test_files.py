"""`generate`, `write`, `render`, `query` and `report` from Python."""

import json

import pytest

import nonobatch
from nonobatch import Entry, InputError, Puzzle, PuzzleError, ResultsError
from nonobatch.formats.writing import WRITERS

HOOK = Puzzle.from_grid(["##.#", "....", ".###"], title="Hook")
DIAGONAL = Puzzle.from_grid(["#.", ".#"], title="Diagonal")
TORN = Entry("a.non", "a", None, "a.non: torn")


def test_generate_gives_the_commands_puzzles(command):
    printed = command("generate", "--count", 3, "--size", "7x5", "--density", "0.6-0.4", "--seed", 9)
    puzzles = nonobatch.generate(3, size=(7, 5), density=(0.6, 0.4), seed=9)
    assert nonobatch.write(puzzles) == printed.stdout.encode()
    assert [each.title for each in nonobatch.generate(domino=(2, 3))] == ["2-Dom", "3-Dom"]
    assert [(each.width, each.height) for each in nonobatch.generate(size=4)] == [(4, 4)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"count": 0}, "count"),
        ({"size": 0}, "size"),
        ({"size": 2.5}, "size"),
        ({"size": (1, 2, 3)}, "size"),
        ({"density": 2}, "density"),
        ({"domino": (1, 9999)}, "n-Dom"),
        ({"domino": 3, "size": 9}, "cannot go with"),
    ],
)
def test_generate_refuses_at_the_call(options, cause):
    with pytest.raises(InputError, match=cause):
        nonobatch.generate(**options)


@pytest.mark.parametrize("format", WRITERS)
def test_the_bytes_are_those_of_the_file(format, tmp_path):
    nonobatch.write(DIAGONAL, path := tmp_path / "out.data", format=format)
    assert nonobatch.write(DIAGONAL, format=format) == path.read_bytes()
    assert [entry.puzzle.id for entry in nonobatch.read(path, format=format)] == [DIAGONAL.id]


def test_write_loses_nothing(tmp_path):
    nonobatch.write(HOOK, path := tmp_path / "pack.xml")
    before = path.read_bytes()
    with pytest.raises(InputError, match="exists"):
        nonobatch.write(DIAGONAL, path)
    with pytest.raises(PuzzleError, match="torn"):
        nonobatch.write([DIAGONAL, DIAGONAL, TORN], path, overwrite=True)
    with pytest.raises(PuzzleError, match="given cells"):
        nonobatch.write(nonobatch.repair(DIAGONAL).puzzle, path, overwrite=True)
    assert path.read_bytes() == before
    nonobatch.write([HOOK, DIAGONAL], f"{tmp_path}/each/")
    assert sorted(file.name for file in tmp_path.glob("each/[!.]*")) == [
        "000001-hook.non",
        "000002-diagonal.non",
    ]


@pytest.mark.parametrize(("to", "mark"), [(None, b"<svg"), ("png", b"PNG"), ("PDF", b"%PDF")])
def test_render_gives_bytes_and_touches_no_file(to, mark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture = nonobatch.render(HOOK, to=to, solution=True)
    assert mark in picture.data[:100] and picture.warnings == ()
    assert not list(tmp_path.iterdir())


def test_render_writes_what_it_returns_from_a_puzzle_or_a_path(tmp_path):
    nonobatch.write([DIAGONAL, HOOK], pack := tmp_path / "two.nonpack")
    picture = nonobatch.render(pack, tmp_path / "hook.png", number=2)
    assert picture.data == (tmp_path / "hook.png").read_bytes() == nonobatch.render(HOOK, to="png").data


def test_a_booklet_says_what_should_not_go_to_print():
    assert nonobatch.render([HOOK, TORN, DIAGONAL], to="pdf").warnings == (
        "left out a.non: torn",
        "puzzle 2, Diagonal: more than one solution",
    )


@pytest.mark.parametrize(
    ("puzzles", "options", "cause"),
    [
        ([], {}, "no puzzles"),
        ([HOOK, HOOK], {}, "several"),
        (HOOK, {"to": "gif"}, "gif"),
        (HOOK, {"to": "pdf", "paper": "a9"}, "paper"),
        (HOOK, {"scale": 0, "clues": False}, "scale"),
    ],
)
def test_render_names_what_it_cannot_do(puzzles, options, cause):
    with pytest.raises(InputError, match=cause):
        nonobatch.render(puzzles, **options)


@pytest.fixture
def night(tmp_path):
    return nonobatch.run([HOOK, DIAGONAL], tmp_path / "night", jobs=1).folder


def test_query_gives_the_commands_rows_as_a_table(night, command):
    flawed = nonobatch.query(night, "flawed").to_pylist()
    assert [row["name"] for row in flawed] == ["Diagonal"]
    assert flawed == json.loads(command("query", night, "flawed", "--json").stdout)
    twice = "CREATE TABLE t AS FROM results; INSERT INTO t FROM results; SELECT count(*) AS n FROM t"
    assert nonobatch.query(night, twice).to_pylist() == [{"n": 4}]
    assert nonobatch.query(night, "SELECT name FROM results WHERE false").column_names == ["name"]
    assert nonobatch.query(night, "CREATE TABLE t (a INT)").num_rows == 0
    with pytest.raises(InputError, match="neither SQL"):
        nonobatch.query(night, "flaws")
    for sql in ("SELECT nothing FROM results", "SELECT name::INT FROM results"):
        with pytest.raises(ResultsError, match="cannot query"):
            nonobatch.query(night, sql)


def test_query_and_report_say_that_a_run_is_unfinished(night):
    assert nonobatch.report(night).warnings == ()
    for part in night.glob("results/*"):
        part.unlink()
    messages = []
    nonobatch.query(night, "flawed", on_message=messages.append)
    assert list(nonobatch.report(night).warnings) == messages and "unfinished" in messages[0]


def test_report_replaces_only_a_report(night, tmp_path):
    assert "Diagonal" in nonobatch.report(str(night)).path.read_text()
    (mine := tmp_path / "mine.html").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        nonobatch.report(night, mine)
    assert mine.read_text() == "mine"
