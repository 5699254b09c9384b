"""A puzzle that cannot be read still says whose it is."""

import json

import pytest

import nonobatch
from nonobatch.formats.entry import details_of

from .examples import HOOK, NON, XML

CREDITS = 'title "Owl"\nby "Ann"\nid "7"\n'
ELEMENTS = "<title>Owl</title><author>Ann</author><id>7</id>"
KEYS = '"title": "Owl", "author": "Ann", "id": "7"'
TYPOS = {
    "clue.non": CREDITS + NON.replace("2,1", "2,l"),
    "credits-last.non": NON.replace("width 4", "width 4x") + CREDITS,
    "count.xml": XML.replace("<count>3", "<count>x").replace("</puzzle>", ELEMENTS + "</puzzle>"),
    "malformed.xml": XML.replace("</count>", "</cuont>", 1).replace("</puzzle>", ELEMENTS + "</puzzle>"),
    "author-of-the-set.xml": "<puzzleset><author>Ann</author><puzzle><title>Owl</title><id>7</id></puzzle>"
    "</puzzleset>",
    "clue.json": f'{{{KEYS}, "rows": [["l"]], "columns": [[1]]}}',
    "malformed.json": f'{{"rows": [[1] [1]], "columns": [[2]], {KEYS}}}',
    "same-shade.json": f'{{{KEYS}, "rows": [[1]], "columns": [[1]], "palette": ["#ffffff"]}}',
    "clue.csv": "title,rows,columns,author,id\nOwl,1|l,2,Ann,7\n",
    "comma.csv": "title,rows,columns,author,id\nOwl,1,1|0,1|0|1,Ann,7\n",
    "cell.nonogram": '<FreeNono><Nonogram name="Owl" author="Ann" id="7"><line>x y</line></Nonogram>'
    "</FreeNono>",
}


@pytest.mark.parametrize("name", TYPOS)
def test_the_title_the_author_and_the_metadata_are_kept(entries, name):
    (entry,) = entries(TYPOS[name], name)
    assert (entry.puzzle, entry.name) == (None, "Owl")
    assert details_of(entry) == ("Owl", "Ann", "", {"id": "7"})


@pytest.mark.parametrize(
    "text",
    [
        "Owl\n4 3\n2 l\n0\n3\n1\n1 1\n1\n1 1\n",
        "Owl\n3 1\n1 2\n2\n\n3\n1 1\n1\n1\n",
        "Owl\n##.#\n...\n.###\n",
        "title: Owl\nrows: [[1], [l]]\ncolumns: [[2]]\n",
    ],
)
def test_a_format_that_has_only_a_title_keeps_that(entries, text):
    (entry,) = entries(text)
    assert (entry.puzzle, entry.name, details_of(entry).title) == (None, "Owl", "Owl")


def test_malformed_json_of_two_authors_is_credited_to_neither(entries):
    (entry,) = entries('{"all": [{"author": "Ann", "rows": [[1] [1]]}, {"author": "Bo"}]}')
    assert details_of(entry).author == ""


def test_leftover_data_is_its_authors(entries):
    read = entries(f'by "Bo"\n{NON}====\n{CREDITS}{NON}goal "110100000111"\n1 2 3\n')
    assert [details_of(entry).author for entry in read] == ["Bo", "Ann", "Ann"]
    assert read[2].name == "leftover data"


def test_the_typo_is_on_its_authors_page_and_an_edit_keeps_the_credit(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.non").write_text('by "Ann"\n' + NON)
    (tmp_path / "in/b.non").write_text(TYPOS["clue.non"])
    (tmp_path / "in/c.json").write_text(TYPOS["malformed.json"].replace("Ann", "Bo"))
    nonobatch.run(tmp_path / "in", tmp_path / "first", jobs=1)
    nonobatch.run(tmp_path / "first", tmp_path / "out", jobs=1)
    pages = nonobatch.report(tmp_path / "out", by_author=True).pages
    assert list(pages) == ["Ann", "Bo"]
    assert "b.non" in (page := pages["Ann"].read_text())
    assert "c.json" not in page
    assert "all proven unique" not in page
    row = nonobatch.edit(tmp_path / "out", 1, HOOK, jobs=1)
    assert (row["verdict"], row["title"], row["author"]) == ("unique", "Owl", "Ann")
    assert json.loads(row["metadata"]) == {"id": "7"}
