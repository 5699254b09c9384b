import datetime
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from .examples import CSV, FLAG, HOOK

INKS = {".": (255, 255, 255, 255), "#": (0, 0, 0, 255), "a": (204, 0, 0, 255), "b": (0, 0, 204, 255)}


def picture(grid, scale=1, format="PNG", mode="RGBA", inks=INKS):
    image = Image.new("RGBA", (len(grid[0]), len(grid)))
    image.putdata([inks[cell] for cell in "".join(grid)])
    return saved(
        image.resize((image.width * scale, image.height * scale), Image.NEAREST).convert(mode), format
    )


def saved(image, format="PNG"):
    image.save(data := io.BytesIO(), format)
    return data.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace(",", ";"),
        CSV.replace(",", "\t"),
        "sep=;\n" + CSV.replace(",", ";"),
        'Notes,Columns,Rows,Name\nx,"1|1,1|1|1,1","2,1|0|3",Hook\n,,,\n',
        'title,rows,cols\nHook,"[[2,1],[],[3]]","[[1],[1,1],[1],[1,1]]"\n',
        'title,rows,columns\nHook,"2 1\n0\n3","1\n1 1\n1\n1 1"\n',
        'title,rows,columns\nHook,"2,1;;3","1;1,1;1;1,1"\n',
        'title, rows, columns\nHook, "2 1, 0, 3", "1, 1 1, 1, 1 1"\n',
    ],
)
def test_a_table_reads_however_its_cells_are_divided(puzzle, text):
    assert (puzzle(text).id, puzzle(text).title) == (HOOK.id, "Hook")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Bad,2 x/3,1/1", "row 1: 'x' is not a block length"),
        ("Bad,,1/1", "the row clues are missing"),
        ("Bad,2,1/0/3,1/1,1/1/1,1", "more cells than the header"),
        ("Bad,1 1,1 1", "nothing divides"),
    ],
)
def test_a_bad_row_costs_only_its_own_entry(entries, row, cause):
    read = entries(f"{CSV}{row}\n{CSV}")
    assert [(entry.name, entry.puzzle is None) for entry in read] == [
        ("Hook", False),
        ("Bad", True),
        ("Hook", False),
    ]
    assert "line 3: " in read[1].message
    assert cause in read[1].message


def test_an_unclosed_quote_is_named(entries):
    assert "line 3: a quote is never closed" in entries(f'{CSV}"Bad,1,1\n{CSV}')[1].message


def test_a_misspelt_header_is_a_broken_table(refusal):
    assert "no header that names" in refusal(CSV.replace("column", "colum"))


def test_every_sheet_with_a_header_is_read(entries):
    header = ["Title", "Row clues", "Column clues"]
    first = [["Spring issue"], [], header, [1984, "2 1/0/3", "1/1 1/1/1 1"], ["Dot", 1, 1.0]]
    read = entries(workbook(first, [["notes"]], [header, ["Date", datetime.date(2024, 1, 1), "1/1"]]))
    assert [entry.name for entry in read] == ["1984", "Dot", "Date"]
    assert (read[0].puzzle.id, read[1].puzzle.rows) == (HOOK.id, ((1,),))
    assert "line 2: sheet 'Sheet3': the spreadsheet made a date of the row clues" in read[2].message


def test_parquet_may_hold_lists(entries):
    table = pa.table({"row_clues": [HOOK.rows, None], "column_clues": [HOOK.columns] * 2, "other": [1, 2]})
    pq.write_table(table, data := io.BytesIO())
    good, bad = entries(data.getvalue())
    assert good.puzzle.id == HOOK.id
    assert "table row 2: the row clues are missing" in bad.message


@pytest.mark.parametrize("scale", [1, 17])
@pytest.mark.parametrize(("format", "mode"), [("PNG", "RGBA"), ("PNG", "P"), ("GIF", "RGB"), ("BMP", "RGB")])
@pytest.mark.parametrize("expected", [HOOK, FLAG], ids=["hook", "flag"])
def test_pixel_art_gives_its_own_clues(puzzle, expected, format, mode, scale):
    assert puzzle(picture(expected.goal, scale, format, mode)) == expected


def test_transparent_is_blank_and_then_white_is_a_colour(puzzle):
    read = puzzle(picture(FLAG.goal, inks=INKS | {".": (9, 9, 9, 0), "a": INKS["."]}))
    assert (read.id, read.palette) == (FLAG.id, ("#ffffff", "#0000cc"))


def test_sixteen_bit_grey_is_not_clipped(puzzle):
    image = Image.new("I;16", (4, 3))
    image.putdata([5000 if cell == "#" else 65535 for cell in "".join(HOOK.goal)])
    assert puzzle(saved(image)).id == HOOK.id


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (picture(HOOK.goal, 2), "read as 4x3 cells of 2 pixels"),
        (picture(["###", "ab#"]), "#000000 was taken as the background"),
        (
            saved(Image.open(io.BytesIO(picture(HOOK.goal))).resize((67, 50), Image.NEAREST)),
            "no whole factor",
        ),
    ],
    ids=["scale", "background", "stretched"],
)
def test_a_guess_about_an_image_is_stated(entries, data, warning):
    (entry,) = entries(data)
    assert entry.puzzle is not None
    assert warning in entry.message


def test_a_smooth_image_is_sent_to_scan(refusal):
    assert "256 colours, but the limit is 32; for a photograph" in refusal(saved(Image.linear_gradient("L")))


def test_a_damaged_image_is_refused(refusal):
    assert "cannot be read" in refusal(picture(HOOK.goal, 50)[:-60])
