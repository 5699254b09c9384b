"""A file that could hold a puzzle, and that nothing looked into, is never passed in silence."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import PatternFill

import nonobatch
from nonobatch.formats.reading import Reading, read_entries

GOOD = b"width 1\nheight 1\nrows\n1\ncolumns\n1\n"
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
LETTER = {"[Content_Types].xml": "", "word/document.xml": "<w:p>Dear editor</w:p>"}
PAINTED_ROW = "<w:tr>" + '<w:tc><w:tcPr><w:shd w:fill="000000"/></w:tcPr><w:p/></w:tc>' * 5 + "</w:tr>"


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def svg(body):
    return f'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg">{body}</svg>'.encode()


def workbook(painted=(), with_puzzle=False, **members):
    book = openpyxl.Workbook()
    if with_puzzle:
        table = book.create_sheet("Puzzles")
        table.append(["row_clues", "column_clues"])
        table.append(["1|0", "1|0"])
    book.active.append(["Fee", "Paid"])
    for cell in painted:
        book.active[cell].fill = PatternFill("solid", fgColor="000000")
    book.save(data := io.BytesIO())
    with zipfile.ZipFile(data, "a") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture(autouse=True)
def june(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("june/old").mkdir(parents=True)
    Path("june/good.non").write_bytes(GOOD)


def met(path="june", **reading):
    """How many puzzles were read, and the files that were not opened."""
    unopened = []
    entries = read_entries(
        [path], Reading(**reading), on_unrecognized=lambda name, fails: unopened.extend([name] * fails)
    )
    return len(list(entries)), unopened


FILES = {
    "clues.xls": (OLD_OFFICE, True),
    "clues.doc": (OLD_OFFICE, True),
    "clues.xlsb": (zipped({"[Content_Types].xml": "", "xl/workbook.bin": "\0"}), True),
    "pasted.docx": (zipped(LETTER | {"word/media/image1.png": ""}), True),
    "clues.svg": (svg("".join(f'<text x="{n}"><tspan>{n}</tspan></text>' for n in range(8))), True),
    "pasted.svg": (svg('<image href="data:image/png;base64,AAAA"/>'), True),
    "clues.eps": (b"%!PS-Adobe-3.0\nshowpage\n", True),
    "phone.heic": (b"\0\0\0\x18ftypheic" + bytes(range(256)), True),
    "puzzles.db": (b"SQLite format 3\0" + bytes(600), True),
    "pasted.xlsx": (workbook(**{"xl/media/image1.png": ""}), True),
    "painted.xlsx": (workbook(["A2", "B3", "A4", "C4"]), True),
    "painted.docx": (zipped(LETTER | {"word/document.xml": f"<w:tbl>{PAINTED_ROW * 5}</w:tbl>"}), True),
    "embedded.docx": (zipped(LETTER | {"word/embeddings/Sheet1.xlsx": ""}), True),
    "book.epub": (zipped({"mimetype": "", "a.xhtml": "<p>Hello</p>", "images/p.png": ""}), True),
    "pasted.rtf": (rb"{\rtf1 Dear editor {\pict\pngblip 89504e47}}", True),
    "pasted.fodt": (
        b"<office:document><office:binary-data>AAAA</office:binary-data></office:document>",
        True,
    ),
    "pasted.html": (b'<html><img src="data:image/png;base64,AAAA"></html>', True),
    "pasted.md": (b"![](data:image/png;base64,AAAA)", True),
    "drawn.html": (b"<html><svg>" + b'<text class="a clue">1</text>' * 8 + b"</svg></html>", True),
    "mail.eml": (b"From: Ann\nContent-Transfer-Encoding: base64\n\nd2lkdGgg\n", True),
    "photo.ppm": (b"P6\n2 2\n255\n" + b"\xff" * 12, True),
    "half-copied.pdf": (b"", True),
    ".cat.non.icloud": (b"bplist00" + bytes(60), True),
    "licence-plate.xls": (OLD_OFFICE, True),
    "broken-and-pasted.md": (b"width 1\nheight 1\nrows\n1\n![](data:image/png;base64,AAAA)", True),
    "fees.xlsx": (workbook(["A1", "B1", "C1"]), False),
    "letter.odt": (zipped({"mimetype": "", "content.xml": "<p>Hi</p>", "Thumbnails/a.png": ""}), False),
    "site.css": (b"a { background: url(data:image/png;base64,AAAA) }", False),
    "letter.docx": (zipped(LETTER), False),
    "logo.svg": (svg('<path d="M 1 2 3 4 5 6 7 8"/><text>2026</text>'), False),
    "notes.txt": (b"Ask Ann about the cover.\n", False),
    "font.otf": (b"OTTO" + bytes(600), False),
    "README.doc": (OLD_OFFICE, False),
    "Thumbs.db": (OLD_OFFICE, False),
}


@pytest.mark.parametrize("name", FILES)
def test_which_files_count(name):
    content, counts = FILES[name]
    Path("june", name).write_bytes(content)
    assert met() == (1, [f"june/{name}"] * counts)


PICTURE = "data:image/png;base64,AAAA"
WITH_A_PUZZLE = {
    "pasted.xlsx/xl/media/image1.png": workbook(with_puzzle=True, **{"xl/media/image1.png": ""}),
    "painted.xlsx/Sheet": workbook(["A2", "B3", "A4", "C4"], with_puzzle=True),
    "pasted.md/enclosed": f"See ![]({PICTURE})\n\n".encode() + GOOD,
    "pasted.html/enclosed": f'<html><img src="{PICTURE}"><puzzle><image>|X|</image></puzzle>'.encode(),
}


@pytest.mark.parametrize("part", WITH_A_PUZZLE)
def test_a_picture_beside_a_puzzle_counts_too_and_can_be_ignored_alone(part):
    name = part.partition("/")[0]
    Path("june", name).write_bytes(WITH_A_PUZZLE[part])
    assert [entry.source for entry in nonobatch.read("june") if not entry.puzzle] == [f"june/{part}"]
    assert all(entry.puzzle for entry in nonobatch.read("june", ignore=f"{name}/*"))
    assert met() == (2, [f"june/{part}"])
    assert met(f"june/{name}") == (1, [f"june/{part}"])
    assert met(ignore=[f"{name}/*"]) == (2, [])


def test_a_name_that_only_begins_like_a_readme_hides_no_puzzle():
    Path("june/README.txt").write_bytes(b"The files look like this:\n\n" + GOOD)
    Path("june/readme-first.txt").write_bytes(b"Ask Ann about the cover.\n")
    Path("june/readme-cat.txt").write_bytes(GOOD.replace(b"rows", b"rowz"))
    unrecognized = []
    good, mistyped = read_entries(["june"], on_unrecognized=lambda name, _: unrecognized.append(name))
    assert (good.name, mistyped.name, mistyped.puzzle, unrecognized) == ("good", "readme-cat", None, [])


def test_a_puzzle_far_down_in_a_text_gets_a_row():
    lines = "".join(f"<w:p>{line}</w:p>" for line in GOOD.decode().split("\n"))
    tables = "<w:tbl><w:p>Hello there</w:p></w:tbl>" * 60
    Path("june/long.docx").write_bytes(zipped(LETTER | {"word/document.xml": tables + lines}))
    Path("june/long.txt").write_bytes(b"Some words about nothing in particular.\n" * 2000 + GOOD)
    assert [entry.name for entry in nonobatch.read("june") if not entry.puzzle] == ["long", "long"]


TOO_LONG_TO_SEARCH = {
    "notes.txt": lambda: "Some words about nothing in particular.\n" * 4000 + GOOD.decode(),
    "export.json": lambda: json.dumps({"notes": "z" * 300_000, "rows": [[1]], "columns": [[1]]}),
    "notes.log": lambda: "Some words about nothing in particular.\n" * 4000 + GOOD.decode(),
    "notes.xml": lambda: "<notes>" + "<note>Some words about nothing</note>" * 4000 + "</notes>",
    "notes.csv": lambda: "Who,What\n" + "Ann,Some words about nothing\n" * 4000,
    "contents.csv": lambda: "Title,Rows,Columns\n" + "Cat,15,20\n" * 10_000 + "Hook,2 1|0|3,1|1 1|1|1 1\n",
}


@pytest.mark.parametrize("name", TOO_LONG_TO_SEARCH)
def test_a_file_that_was_searched_only_in_part_counts(name, monkeypatch):
    limits = {"document.MAX_TEXT": 200_000, "passages.MAX_SEARCHED": 99_000}
    for limit, size in limits.items():
        monkeypatch.setattr(f"nonobatch.formats.{limit}", size)  # megabytes take seconds to search
    Path("june", name).write_text(TOO_LONG_TO_SEARCH[name]())
    assert met() == (1, [f"june/{name}"])


def test_clues_far_down_a_sheet_get_a_row():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A10005"], book.active["A10006"] = "Notes", "2 1|0|3", "1|1 1|1|1 1"
    book.save("june/long.xlsx")
    assert [entry.name for entry in nonobatch.read("june") if not entry.puzzle] == ["long"]


@pytest.mark.parametrize("glob", ["*.xls", "old", "old/", "old/*", "a.xls"])
def test_a_glob_matches_a_name_or_the_end_of_a_path(glob):
    Path("june/old/a.xls").write_bytes(OLD_OFFICE)
    for path in ("june", shutil.make_archive("issue", "zip", "june")):
        assert met(path, ignore=[glob]) == (1, [])
        assert len(met(path, ignore=["", "*.doc", "ld", Path.cwd().name])[1]) == 1


def test_a_folder_that_is_named_inside_an_archive_has_its_own_files_counted():
    Path("issue.zip").write_bytes(zipped({"a/p.non": GOOD, "a/p.xls": OLD_OFFICE, "b/p.xls": OLD_OFFICE}))
    assert met("issue.zip/a") == (1, ["issue.zip/a/p.xls"])


def test_verify_fails_until_the_file_is_ignored_and_no_step_drops_it(command):
    Path("june/old/a.xls").write_bytes(OLD_OFFICE)
    done = command("verify", "june", "--json", "--jobs", 1)
    assert done.returncode == json.loads(done.stdout)["unopened"] == 1
    assert "1 file could hold a puzzle and was not looked into (june/old/a.xls)" in done.stderr
    done = command("convert", "june", "-o", "all.nonpack")
    assert done.returncode == 2 and "left out: june/old/a.xls" in done.stderr
    assert command("convert", "june", "--ignore", "*.xls").returncode == 0
    assert not nonobatch.verify(nonobatch.read("june"), jobs=1).passed
    assert nonobatch.run("june", "night", jobs=1).unopened == 1
    assert "a.xls" in nonobatch.verify("night", jobs=1).failure
    assert not nonobatch.verify(nonobatch.read("night"), jobs=1).passed
    done = command("convert", "night", "-o", "night.nonpack")
    assert done.returncode == 2 and "left out: june/old/a.xls" in done.stderr
    assert command("convert", "night", "--ignore", "old").returncode == 0
    made = nonobatch.book("night", jobs=1)
    assert made.unopened == 1 and "a.xls" in made.warnings[0]
    assert command("repair", "night", "-o", "fixed/", "--jobs", 1).returncode == 1
    assert "june/old/a.xls" in Path("fixed/unopened.txt").read_text()
    assert met("fixed") == (1, ["fixed/unopened.txt"])

    assert command("verify", "june", "--ignore", "*.xls", "--strict", "--jobs", 1).returncode == 0
    assert not nonobatch.repair_all("june", "fixed", ignore="*.xls", overwrite=True, jobs=1).unopened
    assert met("fixed") == (1, [])
