"""No mark or word is silently taken for something else, and a refusal says only what is so."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from openpyxl import Workbook
from PIL import Image, ImageDraw, ImageOps

import nonobatch
from nonobatch.formats import read_entries, read_one
from nonobatch.pages.images import open_upright
from nonobatch.puzzle import Puzzle

from .examples import CASES, NON, P

WIDE = Puzzle.from_grid(["##..##.", "####.##", ".#..##."])
ROWS, COLUMNS = "2 2\n4 2\n1 2\n", "2\n3\n1\n1\n1 1\n-\n3\n1\n"
P_ROWS, P_COLUMNS = "3 1\n1 2\n2\n", "3\n1 1\n1\n1\n2\n"


def saved(thing, *args, **options):
    thing.save(file := io.BytesIO(), *args, **options)
    return file.getvalue()


def test_spacers_do_not_hide_a_second_solution():
    result = nonobatch.solve(CASES / "dash-spacer-ambiguous.txt", max_solutions=10)
    assert (result.row["width"], result.row["height"], result.row["solution_count"]) == (7, 3, 2)


@pytest.mark.parametrize(
    "layout",
    [
        "width {width}\nheight 3\nrows\n{rows}columns\n{columns}",
        "x = {width}\ny = 3\nrows:\n{rows}columns:\n{columns}",
        "{width} 3\n{rows}{columns}",
        "3 {width}\n{rows}#\n{columns}",
        "3\n{width}\n{rows}\n{columns}",
    ],
)
def test_a_stated_size_decides_what_a_dash_is(puzzle, layout):
    assert puzzle(layout.format(width=7, rows=ROWS, columns=COLUMNS)).id == WIDE.id
    assert puzzle(layout.format(width=8, rows=ROWS, columns=COLUMNS)).columns[5] == ()


@pytest.mark.parametrize("layout", ["rows\n{}columns\n{}", "{}\n{}", "{}=\n{}"])
def test_with_no_size_the_places_of_the_dashes_decide(puzzle, refusal, layout):
    assert puzzle(layout.format(ROWS, COLUMNS)).id == WIDE.id
    assert puzzle(layout.format(ROWS, "-\n" + COLUMNS.replace("-\n", ""))).columns == ((), *WIDE.columns)
    assert "may be spacing or an empty clue" in refusal(layout.format(ROWS, COLUMNS + "0\n" * 4))


def test_a_dash_may_open_a_list_in_yaml(puzzle):
    assert puzzle("rows:\n-\n  - 1\n  - 1\ncolumns:\n-\n  - 1\n-\n  - 0\n-\n  - 1\n").rows == ((1, 1),)


@pytest.mark.parametrize("divider", ["&", "#", "-", "*", "=====", "\n/\n"])
def test_any_symbol_may_divide_rows_from_columns(puzzle, divider):
    assert puzzle(f"{P_ROWS}{divider}\n{P_COLUMNS}").id == P.id


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",3,1 l,1,1,2\n3 1,,,,,\n1 2,,,,,\n2,,,,,\n", "row 1, column 3 holds '1 l'"),
        ("Gate\n,,q,,,\n,3,1,1,1,2\n3 1,,,,,\n1 2,,,,,\n2,,,,,\n", "row 2, column 3 holds the letter 'q'"),
        (",3,1 1,1,1,2\n3 1,,,,,\n1 2,,,,,\nZ,,,,,\n", "row 4, column 1 holds the letter 'Z'"),
        (",,n/a,,,\n,3,1,1,1,2\n3 1,,,,,\n1 2,,,,,\n2,,,,,\n", "row 1, column 3 holds 'n/a'"),
        (",,l,,,\n,-,-,-,-,-\n,3,1,1,1,2\n3 1,,,,,\n1 2,,,,,\n2,,,,,\n", "row 1, column 3 holds the letter"),
        (f"3 l\n1 2\n2\n\n{P_COLUMNS}", "line 1: 'l' is not a block length"),
        (f"rows\n{P_ROWS}O\ncolumns\n{P_COLUMNS}", "line 5: 'O' is not a block length"),
    ],
)
def test_a_mistyped_clue_is_no_title_or_key(refusal, text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize(
    "text",
    [
        f"{P_ROWS}&\n{P_COLUMNS}1\n",
        f"{P_ROWS}#\n{P_COLUMNS}1\n",
        P_ROWS + P_COLUMNS,
        P_COLUMNS + P_ROWS,
        "3,5,x,x,\n1,1,1,0,\n1,0,0,1,\n1,1,0,0,\n",
        "3,6,x,x,x\n1,1,1,0,1\n1,0,0,1,1\n1,1,0,0,0\n",
    ],
)
def test_a_refusal_invents_no_size_and_no_kind_of_clue(refusal, text):
    assert not any(words in refusal(text) for words in ("grid of", "height of", "blotted", "block length"))


@pytest.mark.parametrize("size", ["3 5", "5,3", "Gate\n3;5;;;"])
def test_a_picture_may_state_its_size(puzzle, size):
    assert puzzle(f"{size}\n###.#\n#..##\n##...\n").id == P.id


@pytest.mark.parametrize(
    "names", [("row runs", "col runs"), ("sideNumbers", "topNumbers"), ("Horizontal", "Vertical")]
)
def test_text_json_and_tables_know_the_same_words(puzzle, names):
    rows, columns = names
    assert puzzle(f"{rows}:\n{P_ROWS}{columns}:\n{P_COLUMNS}").id == P.id
    as_json = puzzle(json.dumps({"rows": 3, "columns": 5, rows: P.rows, columns: P.columns}))
    assert puzzle(f"```json\n{json.dumps({rows: P.rows, columns: P.columns})}\n```\n").id == P.id
    as_table = puzzle(f"{rows},{columns}\n3 1|1 2|2,3|1 1|1|1|2\n")
    beside_sizes = puzzle(f"rows,columns,{rows},{columns}\n3,5,3 1|1 2|2,3|1 1|1|1|2\n")
    assert [(each.id, each.metadata) for each in (as_json, as_table, beside_sizes)] == [(P.id, {})] * 3


def test_those_words_are_metadata_beside_other_clues(puzzle):
    own = {"horizontal": True, "vertical": False, "row_numbers": [1, 2, 3], "column_numbers": [1]}
    assert puzzle(json.dumps({"rows": P.rows, "columns": P.columns} | own)).metadata == own


def test_what_is_no_clue_is_kept_or_left_out():
    hook = read_one(CASES / "labelled.nonogram").puzzle
    assert hook.metadata == {"desc": "a hook", "difficulty": "3", "duration": "0", "level": "7"}
    assert read_one(CASES / "picmi.xml").puzzle.metadata == {"difficulty": "1"}
    assert read_one(CASES / "nan.jsonl").puzzle.metadata == {"id": "A-1", "fee": None}
    assert read_one(CASES / "sep-line.csv").name == "sep-line"


def test_notes_and_styles_with_a_width_are_skipped(tmp_path):
    (tmp_path / "a.non").write_text(NON)
    (tmp_path / "page.txt").write_text("width: 148\nheight: 210\n")
    (tmp_path / "survey.csv").write_text("Horizontal,Vertical\nyes,no\nno,no\n")
    for name in ("printer-notes.txt", "style.scss"):
        shutil.copy(CASES / name, tmp_path)
    skipped = []
    assert [entry.name for entry in read_entries([tmp_path], on_skip=skipped.append)] == ["a"]
    assert len(skipped) == 4


def test_a_row_of_uncalculated_formulas_is_invalid():
    plain, formulas, half = read_entries([CASES / "formulas.xlsx"])
    assert (plain.puzzle.rows, half.name) == (((1,), (1,)), "half")
    for line, entry in ((3, formulas), (4, half)):
        assert f"line {line}: the row has a formula that was never calculated" in entry.message


def test_a_calculated_formula_is_its_result_even_if_that_is_empty(entries):
    file = io.BytesIO()
    with zipfile.ZipFile(CASES / "formulas.xlsx") as source, zipfile.ZipFile(file, "w") as copy:
        for name in source.namelist():
            part = source.read(name).replace(b'"><f>', b'" t="str"><f>')
            for cell, result in ((b"Z2", b"2"), (b"Z3", b"1|1")):
                part = (cell + b"</f><v>" + result + b"</v>").join(part.rsplit(cell + b"</f><v />", 1))
            copy.writestr(name, part)
    assert [entry.puzzle.rows for entry in entries(file.getvalue())] == [((1,), (1,)), ((2,),)]


def test_an_uncalculated_clue_on_a_sheet_as_on_paper_is_not_an_empty_one(refusal):
    book = Workbook()
    for row in [[None, 3, "=Z1", 1, 1, 2], ["3 1"], ["1 2"], [2]]:
        book.active.append(row)
    assert "row 1, column 3 holds a formula that was never calculated" in refusal(saved(book))


def test_a_colour_must_differ_from_the_background_unless_no_clue_has_it(puzzle, refusal):
    clues = {"rows": [[1]], "columns": [[1]], "row_colors": [[1]], "column_colors": [[1]]}
    message = refusal(json.dumps(clues | {"palette": ["#fefefe"]}))
    assert "the background (#ffffff) and colour 1 (#fefefe) cannot be told apart" in message
    assert puzzle(json.dumps(clues | {"palette": ["#000000", "#000000"]})).colors == 2


def test_white_pixels_on_a_transparent_picture_get_a_background_to_show_on(puzzle):
    image = Image.new("RGBA", (2, 1))
    image.putpixel((0, 0), (255, 255, 255, 255))
    read = puzzle(saved(image, "PNG"))
    assert (read.goal, read.palette, read.background) == (("#.",), ("#ffffff",), "#c0c0c0")


def test_create_and_scan_see_the_transparency_of_16_bits_too():
    assert np.asarray(open_upright(CASES / "transparent-16-bit.png"))[0, :2, 3].tolist() == [255, 0]


@pytest.mark.parametrize(("pitch", "margin", "crosses"), [(8, 0, False), (11, 6, True), (20, 3, False)])
def test_a_drawn_grid_of_few_cells_is_not_pixel_art(refusal, pitch, margin, crosses):
    image = Image.new("L", (5 * pitch + 1, 3 * pitch + 1), 255)
    draw = ImageDraw.Draw(image)
    for row, cells in enumerate(P.goal):
        for column, cell in enumerate(cells):
            box = [column * pitch, row * pitch, (column + 1) * pitch, (row + 1) * pitch]
            draw.rectangle(box, fill=0 if cell == "#" else 255, outline=0)
            if crosses:
                draw.line(box, fill=0)
    assert "ruled grid" in refusal(saved(ImageOps.expand(image, margin, 255), "PNG"))


def test_a_photograph_with_odd_exif_is_turned():
    with Image.open(CASES / "odd-exif.jpg") as stored:
        assert open_upright(CASES / "odd-exif.jpg").tobytes() == stored.rotate(-90, expand=True).tobytes()
    created = nonobatch.create(CASES / "odd-exif.jpg", 10).puzzle
    assert created.height > created.width


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_as_pillow_turns_it(orientation):
    (exif := Image.Exif())[274] = orientation
    data = saved(Image.frombytes("RGB", (3, 2), bytes(range(18))), "PNG", exif=exif)
    assert open_upright(data).tobytes() == ImageOps.exif_transpose(Image.open(io.BytesIO(data))).tobytes()


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_name_in_a_zip_file_needs_no_flag_to_be_utf_8(entries, encoding):
    name = "Häuschen.non".encode(encoding)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("#" * len(name), NON)
    (entry,) = entries(file.getvalue().replace(b"#" * len(name), name))
    assert entry.name == "Häuschen"
