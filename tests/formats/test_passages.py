"""A puzzle is never skipped for standing in prose, wherever it stands and however it is mistyped."""

import html
import json
import re
from random import Random

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nonobatch.formats import read_entries
from nonobatch.formats.writing import to_bytes
from nonobatch.generation import random_puzzle

from .examples import HOOKS, NON, XML
from .test_other_files import docx, rtf
from .test_sources import fill

DRAWN = random_puzzle(6, 6, 0.6, 1, Random(3))
ROWS, COLUMNS = ([" ".join(map(str, clue)) for clue in clues] for clues in (DRAWN.rows, DRAWN.columns))
SHADES = ("red", "blue", "green", "pink", "grey")
FORMS = {name: to_bytes([DRAWN], name).decode("utf-8-sig") for name in ("non", "nin", "xml", "json", "csv")}
FORMS |= {
    "quoted": re.sub("(?m)^", "> ", FORMS["non"]),
    "sentence": f"The rows are {', '.join(ROWS)} and the columns are {', '.join(COLUMNS)}.",
    "labelled": "".join(f"Line {number}: {clue}\n" for number, clue in enumerate(ROWS + COLUMNS, 1)),
    "table": "".join(f"| {row} | {column} |\n" for row, column in zip(ROWS, COLUMNS, strict=True)),
    "attributes": "".join(f'<line blocks="{clue}"/>' for clue in ROWS + COLUMNS),
    "dashes": f"Across: {', '.join(ROWS).replace(' ', '-')}\nDown: {', '.join(COLUMNS).replace(' ', '-')}",
    "dots": "\n".join(ROWS + COLUMNS).replace(" ", "."),
    "latex": " \\\\\n".join(ROWS + COLUMNS),
    "mail": "QUOTED-PRINTABLE\n\n" + "\n".join(ROWS + COLUMNS).replace(" ", "=C2=A0"),
    "lettered": "".join(f"{chr(65 + number)}: {clue}\n" for number, clue in enumerate(ROWS + COLUMNS)),
    "colour-words": re.sub("[0-9]", lambda n: f"{n[0]} {SHADES[n.start() % 5]}", "\n".join(ROWS + COLUMNS)),
    "colours": "\n".join(row.replace("#", "rgb"[number % 3]) for number, row in enumerate(DRAWN.goal)),
    "noughts": "\n".join(DRAWN.goal).replace(".", "O").replace("#", "X"),
    "ruled": "\n+-+-+-+-+-+-+\n".join(f"|{'|'.join(row)}|".replace(".", " ") for row in DRAWN.goal),
    "link": "https://puzz.link/p?nonogram/4/3/1g111g1112h3g",
    "picture": "\n".join(DRAWN.goal),
    "spaced": "\n".join(DRAWN.goal).replace(".", " "),
    "bits": "".join(DRAWN.goal).replace(".", "0").replace("#", "1"),
}
WRAPPERS = {
    "md": lambda text, prose: f"# Notes\n\n{prose}\n```\n{text}\n```\n{prose[:500]}",
    "txt": lambda text, prose: f"{prose}\n{text}\n\n{prose[:500]}",
    "html": lambda text, prose: f"<html><p>{prose}</p><pre>{html.escape(text)}</pre>",
    "xml": lambda text, prose: f"<notes><note>{prose}</note><note>\n{html.escape(text)}\n</note></notes>",
    "json": lambda text, prose: json.dumps({"notes": prose, "attached": text + "\n"}),
    "csv": lambda text, prose: 'What\n{}"\n{}\n"\n'.format(prose, text.replace('"', '""')),
    "docx": lambda text, prose: docx(html.escape(f"{prose}\n{text}").split("\n")),
}
LETTER = """Dear Ann,

Puzzles 3, 4 and 12 go on pages 8, 9 and 10 of issue 6, which closes on 2027-01-15 at 17:30.
Rows 2, 3 and 5 of the cat look thin, and columns 1, 2 and 4 too. Fees: 12.50, 14.00, 9.75 and 20.00.

1. Cat, 15x15, page 3
2. Boat, 20x15, page 4
3. Owl, 10x10, page 4
4. Fox, 25x20, page 7

Pages to check:
1
2
3
4
5
6
7
8
9

*******
*     *
*******

10 x 10: £15
15 x 15: £25
20 x 20: £40

and the deadlines are still as agreed:
Issue 41: 12/01/26
Issue 42: 10/02/26
Issue 43: 14/03/26

Clauses 3.1, 3.2, 3.3 and 3.4 of the contract apply to all of them. We grade them with stars:
*
**
***

Ring us on Mon 9-12, 14-17, Tue 9-12, 14-17 or Fri 9-13, at the usual numbers:
Tel. 01 42 68 53 00
Fax 01 42 68 53 01
"""


def prose(words):
    random = Random(words)
    made_up = ("".join(random.choices("acdehilmnrstu", k=6)) for _ in range(words))
    return "".join(word + (" " if number % 12 else ".\n") for number, word in enumerate(made_up, 1)) + "\n"


SHORT, LONG = prose(400), prose(10_000)  # the long one fills what is read to tell a file's format


def mistyped(text, random):
    """One letter for a digit, or one wrong letter in a word."""
    if not (places := list(re.finditer(r"\b[0-9]\b|[a-z]\b(?<=[a-z]{4})", text))) or "puzz.link" in text:
        return text
    place = random.choice(places).start()
    return f"{text[:place]}l{text[place + 1 :]}"


def skipped(folder, files):
    with_rows = {entry.source for entry in read_entries([fill(folder, files | {"0.non": NON})])}
    return [name for name in files if str(folder / name) not in with_rows]


@pytest.mark.parametrize("extension", WRAPPERS)
def test_a_puzzle_among_prose_gets_a_row(tmp_path, extension):
    wrap, random = WRAPPERS[extension], Random(extension)
    files = {f"{name}.{extension}": wrap(text, SHORT) for name, text in FORMS.items()}
    files |= {f"{name}-typo.{extension}": wrap(mistyped(text, random), SHORT) for name, text in FORMS.items()}
    files |= {f"{name}-far.{extension}": wrap(FORMS[name], LONG) for name in ("labelled", "picture")}
    assert skipped(tmp_path, files) == []


def test_the_same_files_with_only_an_editors_numbers_are_skipped(tmp_path):
    files = {f"letter.{extension}": wrap(LETTER, SHORT) for extension, wrap in WRAPPERS.items()}
    fees = pa.table({"fee": range(200), "who": SHORT.split()[:200]})
    pq.write_table(fees, data := pa.BufferOutputStream(), compression="none")
    files["fees.parquet"] = data.getvalue().to_pybytes()
    assert skipped(tmp_path, files) == list(files)


@pytest.mark.parametrize(
    "sound", [NON, HOOKS["pattern"], "rows = [[1]]\ncolumns = [[1]]\n"], ids=["non", "pattern", "headings"]
)
def test_a_sound_puzzle_does_not_hide_another_beside_it(entries, sound):
    others = [FORMS[name] for name in ("labelled", "dashes", "colours", "noughts", "ruled")]
    for other in (*others, f"rows = {list(map(list, DRAWN.rows))}"):
        for text in (f"{sound}\nAnd another:\n\n{other}\n", f"{other}\n\nAnd another:\n\n{sound}"):
            assert None in [entry.puzzle for entry in entries(text, "two.txt")], text


def test_a_note_in_a_set_is_searched(entries):
    text = f"<puzzleset>{XML}<note>{SHORT}{FORMS['labelled']}</note></puzzleset>"
    assert [entry.puzzle is None for entry in entries(text)] == [False, True]


def test_a_picture_is_seen_through_a_files_own_escapes(tmp_path):
    squares = [row.replace("#", "\\u11035?").replace(".", "\\u11036?") for row in DRAWN.goal]
    notebook = {"source": f"{SHORT}{FORMS['ruled']}\n".splitlines(True)}
    files = {"a.rtf": rtf([*SHORT.splitlines(), *squares]), "a.ipynb": json.dumps(notebook, indent=1)}
    mail = "\n".join(DRAWN.goal).replace("#", "=E2=AC=9B").replace(".", "=E2=AC=9C")
    files["a.eml"] = f"Content-Transfer-Encoding: quoted-printable\n\n{SHORT}{mail}\n"
    assert skipped(tmp_path, files) == []


def test_a_5x5_in_code_gets_a_row(tmp_path):
    code = f'"""{SHORT}"""\nACROSS = [[1], [3], [5], [3], [1]]\nDOWN = [[1], [3], [5], [3], [1]]\n'
    assert skipped(tmp_path, {"a.py": code}) == []


def test_the_row_quotes_the_place(tmp_path):
    notes = WRAPPERS["md"](NON.replace("rows", "rowz"), SHORT)
    _, entry = read_entries([fill(tmp_path, {"0.non": NON, "notes.md": notes})])
    assert "the text at '4 height 3 rowz 2,1 0 3 columns" in entry.message


def test_a_cell_far_down_a_table_of_notes_is_searched(tmp_path):
    notes = [*SHORT.split(), FORMS["non"]]
    pq.write_table(pa.table({"note": notes}), tmp_path / "notes.parquet")
    book = openpyxl.Workbook()
    for note in notes:
        book.active.append([note])
    book.save(tmp_path / "notes.xlsx")
    assert [entry.puzzle for entry in read_entries([tmp_path])] == [None, None]
