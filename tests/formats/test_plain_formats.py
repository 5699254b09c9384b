"""The formats made of bare numbers or characters."""

import pytest

from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import read_one, tournament
from nonobatch.puzzle import Puzzle

from .examples import FLAG, HOOK, HOOKS, NIN

SQUARE = Puzzle.from_grid(["##.", "...", ".##"])
EDGES = Puzzle.from_grid([".##", ".#.", "..."])
LARGE = Puzzle.from_grid(["#" * (row + 1) + "." * (24 - row) for row in range(25)])
OLSAK_FLAG = (
    "#d\n a:R #cc0000 red\n A:  #0000cc blue\n: rows\n2a 1A\n1A\n: columns\n1a\n1a\n2A\n: end\nprose\n"
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NIN[:-4], "line 1: a grid of 4x3 needs 7 clue lines but has 6"),
        (NIN.replace("\n3\n", "\n3\n3\n"), "line 9: a grid of 4x3 needs 7 clue lines but has 8"),
        ("2 3\n1\n0\n1\n2\n", "needs 5 clue lines but has 4"),
        (HOOKS["cwd"].replace("\n0\n", "\n"), "no blank line follows row 3"),
        ("1\n" * 10, "no size or header says which are rows"),
        ("$1\n", "needs 50 clue lines but this has 0"),
        ("$1\n1\n3\n3\n1\n", "the clues fit no other square"),
        ("##.#\n....\n\n.###\n#..#\n", "one picture or several"),
        ("5 3\n2 3 1\n2 1 2\n1 3\n1 3\n2 1 1\n1 1\n1 1\n1 2\n", "opening with its number of blocks"),
        ("3 3\n1 1\n0\n1 1\n1 1\n0\n1 1\n", "different puzzles"),
        ("3 1 1\n2\n\n1\n1\n1\n1\n", "total 7 and 4"),
        ("rows\n1\n1\n\n1\ncolumns\n1\n1\n1\n", "spacing or an empty clue"),
        (NIN.replace("2 1", "2 x"), "line 2: 'x' is not a block length"),
        (NIN.replace("4 3", "3 4"), "only with the sizes swapped"),
        (NIN.replace("4 3", "4000 3"), "each side must be 1 to 1000"),
        (HOOKS["mk"].replace("\n3\n", "\n"), "a height of 3 needs 3 clue lines but has 2"),
        (HOOKS["cwd"].replace("\n3\n", "\n"), "needs 7 clue lines but has 6"),
        (HOOKS["riscos-picture"].replace("----", "---"), "line 4: expected 4 cells"),
        (HOOKS["riscos-picture"].replace("----\n", ""), "needs 3 rows but has 2"),
        ("#t\n" + ":\n1\n" * 6, "triddlers"),
        (OLSAK_FLAG.replace("red", "> cap"), "trianograms"),
        (OLSAK_FLAG.replace("2a", "2z"), "line 5: 'z' in '2z 1A' is not a colour of the palette"),
        ("4x3:1/1.1/1/1.1/2.1/3", "needs 7 clues but has 6"),
        ("4x3#123456", "random seed"),
        ("3x2:1//1/1/1,A", "cover 1 of the grid's 6"),
        ("3x2:1//1/1/1,Ag", "past the end"),
        ("https://puzz.link/p?nonogram/4/3/.g111g1112h3g", "blotted"),
        ("https://puzz.link/p?nonogram/4/3/1g111g1112h3g1", "more clues than"),
        ("##.#\n...\n.###\n", "line 2: this row has 3 cells"),
        ("#o.#\n....\n.###\n", "line 1: 'o' is neither blank"),
        ("P1\n4 3\n1101\n0000\n", "needs 12 pixels but has 8"),
        (b"P4\n4 3\n\xd0\x00", "cut short"),
        (b"P4\r\n4 3\r\n\xd0\x00\x70", "more bytes than"),
        ("1 2 3\n4 5 6\n7 8 9\n", "no size or header"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(refusal, text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize("rest", [NIN, NIN[4:] * 2, "Drawn in May\n"])
def test_prose_or_an_exact_repeat_after_a_whole_puzzle_is_a_warning(entries, rest):
    (entry,) = entries(NIN + rest)
    assert entry.puzzle.id == HOOK.id
    assert "line 9" in entry.message
    assert "ignored" in entry.message


@pytest.mark.parametrize("rest", ["2 1\n0\n", NIN[:-2] + "2\n", "2 2\n1\n1\n1\n1\n"])
def test_other_data_after_a_whole_puzzle_gets_a_row(entries, tmp_path, rest):
    whole, left = entries(NIN + rest)
    assert (whole.name, whole.puzzle.id, whole.message) == ("puzzle", HOOK.id, "")
    assert (left.name, left.puzzle) == ("leftover data", None)
    with pytest.raises(PuzzleError, match=r"line 9: .* belongs to no puzzle"):
        read_one(tmp_path / "puzzle")


@pytest.mark.parametrize(
    "text",
    [
        "1101\n0000\n0111\n",
        "1 1 0 1\n0 0 0 0\n0 1 1 1\n",
        "1,1,0,1\n0,0,0,0\n0,1,1,1\n",
        "x;x;;x\n;;;\n;x;x;x\n",
        "## #\n\n ###\n",
        "■■□■\n□□□□\n□■■■\n",
        "P1 # a note\n4 3 1 1 0 1 0 0 0 0 0 1 1 1",
        b"P4\n# a note\n4 3\n\xdf\x0f\x7f",
        "https://example.org/pattern.html#4x3%3A1/1.1/1/1.1/2.1//3",
        "http://pzv.jp/p.html?nonogram/4/3/1g111g1112h3g",
        "https://puzz.link/p?nonogram_play/4/3/1g111g1112h3g",
        "https://puzz.link/p?nonogram/v:/4/3/1g111g1112h3g",
        "#1: [Hook](https://puzz.link/p?nonogram/4/3/1g111g1112h3g).",
        "https://puzz.link/p?nonogram/4/\n3/1g111g\n1112h3g",
        "2 1\n0\n3\n\n1\n1 1\n1\n1 1\n",
        ":\n2 1\n\n  3\n:\n1\n1 1\n1\n1 1\n\n",
    ],
)
def test_other_spellings_read_the_same(puzzle, text):
    assert puzzle(text).id == HOOK.id


@pytest.mark.parametrize(
    "text", [OLSAK_FLAG, "aab\n..b\n", OLSAK_FLAG.replace("a:R", "1:R").replace("1a", "1").replace("2a", "2")]
)
def test_colours_are_read(puzzle, text):
    assert puzzle(text).id == FLAG.id


def test_a_raw_bitmap_may_start_with_a_byte_that_looks_like_a_space(entries):
    first, second = entries(b"P4\n8 1\n\x20P4 8 1\n\x0a")
    assert (first.puzzle.goal, second.puzzle.goal) == (("..#.....",), ("....#.#.",))


def test_a_pattern_id_keeps_its_given_cells(puzzle):
    assert puzzle("3x2:1//1/1/1,Af").givens == ("#??", "???")
    assert puzzle("30x1:" + "/" * 30 + ",zbC").givens == ("?" * 26 + ".??#",)


def test_a_puzzlink_block_may_take_two_digits(puzzle):
    assert puzzle("https://puzz.link/p?nonogram/17/1/" + "1" * 17 + "-11n").rows == ((17,),)


def test_a_list_of_links_loses_only_its_bad_line(entries):
    read = entries("My puzzles\n" + HOOKS["pattern"] + "4x3:1/2\n\n" + HOOKS["puzzlink"])
    assert [entry.puzzle and entry.puzzle.id for entry in read] == [HOOK.id, None, HOOK.id]
    assert "line 3" in read[1].message


def test_tournament_columns_come_first_and_blank_lines_are_empty_clues(entries):
    read = entries("$1\n1\n1\t1\n1\n2\n\n2\n$7\n\n2\n1\n2\n1\n\n")
    assert [(entry.name, entry.puzzle.id) for entry in read] == [("1", SQUARE.id), ("7", EDGES.id)]


@pytest.mark.parametrize("lost", [1, 2, 20])
def test_a_tournament_puzzle_that_lost_lines_is_not_read_as_a_smaller_one(entries, lost):
    whole = tournament.dumps(LARGE)
    short = "".join(whole.splitlines(keepends=True)[:-lost])
    read = entries(f"Round one\n$1\n{short}$2\n{whole}\n$3\n{short}")
    assert [entry.puzzle and entry.puzzle.id for entry in read] == [None, LARGE.id, None]
    assert f"line 2: a 25x25 puzzle needs 50 clue lines but this has {50 - lost}" in read[0].message


def test_a_tournament_puzzle_needs_no_number(puzzle):
    checks = Puzzle.from_grid([("#." * 13)[row % 2 :][:25] for row in range(25)])
    assert puzzle(tournament.dumps(checks)).id == checks.id


def test_tournament_answers_are_not_taken_for_clues(entries):
    with pytest.raises(InputError, match="answers, not puzzles"):
        entries(tournament.dumps_answer(LARGE.goal, 1))
