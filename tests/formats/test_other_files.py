"""A puzzle inside a kind of file that is not read is refused by that kind's name, and never skipped."""

import io
import json

import openpyxl
import pytest

from nonobatch.formats import read_entries

from .examples import P
from .test_sources import fill, zipped
from .test_unread import CLUES, NON, as_json

PROSE = "Dear Ann, the puzzles for issue 6 go on pages 8 and 9. Please look them over before Friday."
NOTES = [f"Note {word} about {word}s and {word}ing" for word in PROSE.split()]
LINES = NON.splitlines()
THUMBNAIL = "iVBORw0KGgo" * 7000


def ods(*sheets):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    tables = (
        "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        for rows in sheets
    )
    content = "".join(f'<table:table table:name="a">{rows}</table:table>' for rows in tables)
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def docx(lines):
    content = "".join(
        f'<w:p><w:r><w:rPr><w:sz w:val="24"/></w:rPr><w:t>{line}</w:t></w:r></w:p>' for line in lines
    )
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": content})


def rtf(lines):
    return (
        r"{\rtf1\ansi{\fonttbl\f0\fswiss Helvetica;}{\colortbl;\red1\green2\blue3;}\f0\fs24 "
        + "\\\n".join(lines)
        + "}"
    )


def page(body):
    return f"<!DOCTYPE html>\n<html><head><style>p {{ margin: 0 }}</style></head><body>{body}</body></html>"


def workbook(rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["rows", "columns"])
    book.active.append(["3 1|1 2|2", "3|1 1|1|1|2"])
    sheet = book.create_sheet("More")
    for row in rows:
        sheet.append(row)
    book.save(data)
    return data.getvalue()


REFUSED = {
    "table.ods": (
        ods([["Title", "Row clues", "Column clues"], ["P", "3 1|1 2|2", "3|1 1|1|1|2"]]),
        "as xlsx",
    ),
    "second.ods": (ods([[note] for note in NOTES], P.clues), "as xlsx"),
    "a.docx": (docx(NOTES + LINES), "office document"),
    "marked.zip": (zipped({"mimetype": "x", "a.non": NON}), "unpack it"),
    "a.rtf": (rtf(LINES), "RTF"),
    "rtf.non": (rtf(LINES), "RTF"),
    "a.html": (page(f"<p>{' '.join(NOTES)}</p><pre>{NON}</pre>"), "web page"),
    "html.xml": (page("<br>".join(LINES)), "web page"),
    "a.exe": (b"MZ" + bytes(70_000) + zipped({"a.non": NON}), "self-extracting"),
    "a.sh": (b'#!/bin/sh\nunzip "$0"\nexit\n' + zipped({"a.non": NON}), "self-extracting"),
    "little.txt": (f"猫\n{NON}".encode("utf-16-le"), "UTF-16"),
    "big.txt": (f"Кот\n{NON}".encode("utf-16-be"), "UTF-16"),
    "zero-first.non": (f"一\n{NON}".encode("utf-16-le"), "UTF-16"),
    "json-in.json": (json.dumps({"notes": NOTES, "data": as_json()}), "the text at 'rows"),
    "non-in.json": (json.dumps({"notes": NOTES, "data": NON}), "the text at 'rows"),
    "list.json": (json.dumps([*NOTES, NON]), "the text at 'rows"),
    "late.json": (
        json.dumps({"image": THUMBNAIL, "left": CLUES["rows"], "top": CLUES["columns"]}),
        "not read",
    ),
    "2x2.json": ('{"left": [[2], [1]], "top": [[1], [2]]}', "not read"),
    "2x2.py": ('PICTURE = ["##", ".#"]\n', "not read"),
}
ORDINARY = {
    "a.ods": ods([["Name", "Town"], ["Ann", "Leeds"]]),
    "a.docx": docx([PROSE]),
    "a.rtf": rtf([PROSE]),
    "a.html": page(f"<p>{PROSE}</p>"),
    "a.exe": b"MZ" + bytes(300),
    "a.txt": f"猫 {PROSE}".encode("utf-16-le"),
    "a.json": json.dumps({"image": THUMBNAIL, "day": "1/2/2024", "text": f"{PROSE}\n{PROSE}\n"}),
    "names.json": json.dumps(NOTES),
    "matrix.json": '{"scale": [[1, 0], [0, 1]], "up": ["..", ".."]}',
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_refusal_names_the_cause(tmp_path, name):
    content, cause = REFUSED[name]
    files = {"0.non": NON, name: content}
    for top in (fill(tmp_path / "folder", files), fill(tmp_path, {"x.zip": zipped(files)}) / "x.zip"):
        _, entry = read_entries([top])
        assert entry.puzzle is None
        assert cause in entry.message


def test_such_files_with_no_puzzle_are_skipped(tmp_path):
    assert [entry.name for entry in read_entries([fill(tmp_path, ORDINARY | {"0.non": NON})])] == ["0"]


@pytest.mark.parametrize(("name", "cause"), [("a.rtf", "RTF"), ("a.html", "web page"), ("a.exe", "not text")])
def test_given_by_name_they_are_called_what_they_are(tmp_path, name, cause):
    fill(tmp_path, ORDINARY | {"0.non": NON})
    assert cause in list(read_entries([tmp_path / "0.non", tmp_path / name]))[1].message


def test_clues_far_into_a_json_file_are_read(tmp_path):
    files = {"late.json": json.dumps({"image": THUMBNAIL} | CLUES)}
    read = read_entries([fill(tmp_path, files | {"x.zip": zipped(files)})])
    assert [entry.puzzle.id for entry in read] == [P.id] * 2


@pytest.mark.parametrize(
    "rows",
    [
        [[note] for note in NOTES] + list(P.clues),
        [[]] * 1500 + list(P.clues),
        [["Rows", "Columns"], [2, 2], [3, 3], [2, 2]],
        [["row 1", 2], ["row 2", 1], ["column 1", 1], ["column 2", 2]],
    ],
)
def test_a_sheet_of_small_numbers_gets_a_row(entries, rows):
    puzzle, sheet = entries(workbook(rows))
    assert (puzzle.puzzle.id, sheet.puzzle) == (P.id, None)
    assert "sheet 'More'" in sheet.message


def test_a_sheet_of_contents_gets_none(puzzle):
    assert puzzle(workbook([["Title", "Rows", "Columns"], ["Cat", 5, 5], ["Dog", 10, 15]])).id == P.id
