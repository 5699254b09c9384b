"""The files in `tests/cases`, each in a form that other programs write, alone and in a folder."""

import shutil

import pytest
from openpyxl import Workbook

import nonobatch
from nonobatch.formats import read_entries, read_one
from nonobatch.puzzle import Puzzle

from .examples import CASES, FORMS_OF_P, HOOK, NON, XML, P
from .test_saved_by_people import SAVED

PUZZLES = {name: [P.id] for name in (*FORMS_OF_P, "freenono.nonopack")} | {
    "no-header-ones.txt": [Puzzle([[1]] * 3, [[1]] * 3).id],
    "two-links.txt": [HOOK.id, Puzzle([[1]] * 2, [[1]] * 2).id],
    "wrapped-link.txt": [HOOK.id],
    "dash-spacer.txt": [Puzzle.from_grid(["##..##.", "####.##", ".#..##."]).id],
    "nan.jsonl": [P.id],
    "size-line-and-cells.csv": [P.id],
    "transparent-16-bit.png": [Puzzle.from_grid(["#.....", *[".##..."] * 4, "......"]).id],
}
REFUSALS = {
    "short-link.txt": "the link is cut short",
    "unknown-facts.lp": "looks like puzzle data, in a form that is not read; docs/formats.md",
    "columns-first.txt": "--columns-first",
    "null-clue.json": "hidden clues (null) are unsupported",
    "typo-in-top-row.csv": "row 1, column 3 holds the letter 'l'",
    "small-solved-grid.png": "it shows a ruled grid",
    "same-shade.json": "colour 1 (#000000) and colour 2 (#000000) cannot be told apart",
    "facts-and-rules.lp": "looks like puzzle data, in a form that is not read",
    "glued-colours.json": "looks like puzzle data, in a form that is not read",
    "width-then-columns.txt": "no size or header says which are rows",
}


def beside_a_good_one(folder, name):
    (folder / "a.non").write_text(NON)
    shutil.copy(CASES / name, folder / f"b-{name}")
    good, *others = read_entries([folder])
    assert good.puzzle.id == HOOK.id
    return others


@pytest.mark.parametrize("name", PUZZLES)
def test_each_case_gives_its_puzzles(tmp_path, name):
    for read in (read_entries([CASES / name]), beside_a_good_one(tmp_path, name)):
        assert [(entry.message, entry.puzzle.id) for entry in read] == [("", id) for id in PUZZLES[name]]


@pytest.mark.parametrize("name", REFUSALS)
def test_each_refusal_names_its_cause(tmp_path, name):
    for (entry,) in (read_entries([CASES / name]), beside_a_good_one(tmp_path, name)):
        assert entry.puzzle is None
        assert REFUSALS[name] in entry.message


@pytest.mark.parametrize(("name", "counts"), [("no-header-ones.txt", [6]), ("two-links.txt", [1, 2])])
def test_what_was_passed_unread_has_several_solutions(name, counts):
    results = [nonobatch.solve(entry, max_solutions=10) for entry in read_entries([CASES / name])]
    assert [result.row["solution_count"] for result in results] == counts


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("name", FORMS_OF_P)
def test_each_form_reads_however_it_was_saved_or_named(puzzle, name, save):
    assert puzzle(save(FORMS_OF_P[name])).id == P.id


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", "  ", "\xa0"])
@pytest.mark.parametrize(
    "name",
    [
        "no-header.txt",
        "count-first.cfg",
        "headings.toml",
        "headings-ini.txt",
        "headings-brackets.txt",
        "letters.txt",
    ],
)
def test_blocks_may_be_divided_by_anything_usual(puzzle, name, separator):
    text = FORMS_OF_P[name]
    for left in "123AB":
        for right in "123AB":
            text = text.replace(f"{left} {right}", f"{left}{separator}{right}")
    assert puzzle(text).id == P.id


@pytest.mark.parametrize(
    "text",
    [
        "title: P\nwidth: 5\nrows:\n  - [3, 1]\n  - [1, 2]\n  - [2]\n"
        "columns:\n- [3]\n- [1, 1]\n- [1]\n- [1]\n- [2]\n",
        "rows:\n- - 3\n  - 1\n- - 1\n  - 2\n- - 2\ncols:\n- - 3\n- - 1\n  - 1\n- - 1\n- - 1\n- - 2\n",
        "ROW_CLUES = [(3, 1), (1, 2), (2,)]  # top down\nCOL_CLUES = [(3,), (1, 1), (1,), (1,), (2,)]\n",
        'rows = ["3 1", "1 2", "2"]\ncolumns = ["3", "1 1", "1", "1", "2"]\n',
        "```csv\n,3,1 1,1,1,2\n3 1,,,,,\n  \n1 2,,,,,\n2,,,,,\n```\n",
        "// small\n" + FORMS_OF_P["xy.json"],
        "Rows: 3 1, 1 2, 2\nColumns: 3, 1 1, 1, 1, 2\n",
        "# Columns\n3\n1 1\n1\n1\n2\n\n# Rows\n3 1\n1 2\n2\n",
        "rows\n3 1\n1 2\n2\ncolumns\n3\n1 1\n1\n1\n2\n",
        ",,,1,,,\n,,3,1,1,1,2\n3,1,,,,,\n1,2,,,,,\n,2,,,,,\n",
        "My puzzle;;;\n;3;1 1;1;1;2\n3 1;x;x;x;;x\n1 2;x;;;x;x\n2;x;x;;;\n;;;;;\n",
        ",,,1,,,\n,,3,1,1,1,2\n3,1,1,1,1,0,1\n1,2,1,0,0,1,1\n,2,1,1,0,0,0\n",
    ],
)
def test_other_punctuation_and_layouts_read_the_same(puzzle, text):
    assert puzzle(text).id == P.id


@pytest.mark.parametrize(
    "name",
    [
        "headings-brackets.txt",
        "headings.toml",
        "headings.gno",
        "minizinc-blocks.dzn",
        "letters.txt",
        "pattern.sgtp",
    ],
)
def test_a_file_may_hold_several(entries, name):
    read = entries("\n".join([FORMS_OF_P[name]] * 3))
    assert [(entry.message, entry.puzzle.id) for entry in read] == [("", P.id)] * 3


def test_a_workbook_may_be_laid_out_as_on_paper_and_no_sheet_of_numbers_is_passed_over(tmp_path):
    book = Workbook()
    for row in [[None, 3, "1 1", 1, 1, 2], ["3 1"], ["1 2"], [2]]:
        book.active.append(row)
    other = book.create_sheet("More")
    for row in [[3, 1], [1, 2], [2], [3], [1, 1], [1], [1], [2]]:
        other.append(row)
    book.save(tmp_path / "a.xlsx")
    first, second = read_entries([tmp_path])
    assert first.puzzle.id == P.id
    assert "sheet 'More': the file looks like puzzle data" in second.message


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "columns-first.txt").read_text(),
        "3 5\n3\n1 1\n1\n1\n2\n3 1\n1 2\n2\n",
        "3 5\n3\n1 1\n1\n1\n2\n#\n3 1\n1 2\n2\n",
        "3\n1 1\n1\n1\n2\n\n3 1\n1 2\n2\n",
        "C AA A A B\nCA AB B\n",
        FORMS_OF_P["headings.toml"],
    ],
)
def test_columns_first_turns_only_files_without_labels(puzzle, text):
    assert puzzle(text, columns_first=True).id == P.id


def test_the_command_takes_columns_first(command):
    done = command("convert", CASES / "columns-first.txt", "--columns-first", "--to", "nin")
    assert done.stdout == "5 3\n3 1\n1 2\n2\n3\n1 1\n1\n1\n2\n"


@pytest.mark.parametrize(
    ("name", "is_read"),
    [("a.xpm", True), ("in/a.xpm", True), ("b.xpm", False), ("../a.xpm", False), ("out/a.xpm", False)],
)
def test_a_picmi_board_may_name_a_picture_in_or_below_its_folder(tmp_path, name, is_read):
    (tmp_path / "set/in").mkdir(parents=True)
    (tmp_path / "set/out").symlink_to(tmp_path)
    for folder in (tmp_path, tmp_path / "set", tmp_path / "set/in"):
        shutil.copy(CASES / "picmi.xpm", folder / "a.xpm")
    (tmp_path / "set/set.xml").write_text(f'<picmi><board name="A"><xpm>{name}</xpm></board></picmi>')
    (entry,) = read_entries([tmp_path / "set/set.xml"])
    assert entry.puzzle.id == P.id if is_read else "not a file in the same folder" in entry.message


@pytest.mark.parametrize(
    ("name", "shade"), [("gray50", "#7f7f7f"), ("DarkOrange2", "#ee8300"), ("red4", "#8b0000")]
)
def test_olsak_colours_may_have_x11_names(puzzle, name, shade):
    assert puzzle(f"#d\n a:A {name}\n: rows\n1a\n: columns\n1a\n: end\n").palette == (shade,)


@pytest.mark.parametrize(
    ("encoding", "title"), [("ISO-8859-7", "Γάτα"), ("Shift_JIS", "猫"), ("cp437", "Ñu")]
)
def test_xml_may_declare_any_encoding(tmp_path, encoding, title):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + XML.replace(
        "<puzzle>", f"<puzzle><title>{title}</title>"
    )
    (tmp_path / "a.xml").write_bytes(text.encode(encoding))
    assert read_one(tmp_path / "a.xml").name == title


@pytest.mark.parametrize(
    "text", [",3,1 1,n/a,1,2\n3 1,,,,,\n1 2,,,,,\n2,,,,,\n", ",0,1,2\n0,1,0,1\n1,0,1,1\n2,1,1,0\n"]
)
def test_a_sheet_that_only_resembles_the_paper_layout_gets_no_verdict(refusal, text):
    assert "along the top and the left" in refusal(text)
