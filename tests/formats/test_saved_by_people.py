"""However a file was typed or saved, it reads the same as a clean one."""

import codecs

import pytest

from .examples import FORMS_OF_P, HOOK, HOOKS, NON, P

SAVED = {
    "clean": str.encode,
    "utf-8 bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "crlf twice": lambda text: text.replace("\n", "\r\r\n"),
    "no last newline": str.rstrip,
    "upper case": str.upper,
    "lower case": str.lower,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank lines around": lambda text: f"\n\n{text}\n\n",
    "dos end mark": lambda text: text + "\x1a",
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("text", HOOKS.values(), ids=HOOKS)
def test_every_text_format_reads_however_it_was_saved(puzzle, text, save):
    assert puzzle(save(text)).id == HOOK.id


@pytest.mark.parametrize("name", ["x.non", "x.xml", "x.txt", "x.json", "x.png", "x.zip", "x.csv"])
@pytest.mark.parametrize("text", HOOKS.values(), ids=HOOKS)
def test_a_wrong_extension_does_not_matter(puzzle, text, name):
    assert puzzle(text, name).id == HOOK.id


@pytest.mark.parametrize("format", HOOKS)
def test_each_format_can_be_named(puzzle, format):
    assert puzzle(HOOKS[format], format=format).id == HOOK.id


@pytest.mark.parametrize("separator", [",", ", ", ";", " ; ", "\t", "  ", "\xa0"])
@pytest.mark.parametrize("format", ["non", "nin", "mk", "cwd", "g", "riscos"])
def test_blocks_may_be_divided_by_anything_usual(puzzle, format, separator):
    text = HOOKS[format].replace(",1", " 1").replace(" 1", separator + "1")
    assert puzzle(text).id == HOOK.id


@pytest.mark.parametrize("format", ["non", "nin", "mk", "cwd", "riscos"])
def test_nothing_stands_for_an_empty_line(puzzle, format):
    assert puzzle(HOOKS[format].replace("\n0\n", "\n\n")).id == HOOK.id


@pytest.mark.parametrize(
    ("format", "old", "new"), [("g", "\n\n", "\n0\n"), ("pattern", "//", "/0/"), ("csv", "/0/", "//")]
)
def test_zero_and_nothing_are_the_same_empty_line(puzzle, format, old, new):
    assert puzzle(HOOKS[format].replace(old, new)).id == HOOK.id


@pytest.mark.parametrize("format", HOOKS)
def test_blank_lines_between_all_lines_are_spacing(puzzle, format):
    text = HOOKS[format].replace("\n\n3", "\n0\n3")
    assert puzzle(text.replace("\n", "\n\n")).id == HOOK.id


@pytest.mark.parametrize(
    "title", ["Puzzles for May 2024\n", "My puzzle\n=========\n\n", "# Hook\n", "Rows of trees\n"]
)
@pytest.mark.parametrize("format", sorted(set(HOOKS) - {"xml", "pbm"}))
def test_a_title_may_stand_above_the_header(puzzle, format, title):
    assert puzzle(title + HOOKS[format]).id == HOOK.id


@pytest.mark.parametrize("format", ["non", "json", "csv"])
def test_text_pasted_with_its_code_fence_is_read(puzzle, format):
    assert puzzle(f"```{format}\n{HOOKS[format]}```\n").id == HOOK.id


def test_a_code_fence_is_no_title_of_a_sheet(puzzle):
    read = puzzle(f"```csv\n{FORMS_OF_P['as-on-paper.csv']}```\n")
    assert (read.id, read.title) == (P.id, "")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_accents_survive_each_encoding(puzzle, encoding):
    assert puzzle(f'title "Café € ©"\n{NON}'.encode(encoding)).title == "Café € ©"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_file_is_decoded_across_its_chunks(entries, encoding):
    pack = "====\n".join(f'title "é€{number}"\n{NON}' for number in range(3000)).replace("\n", "\r\n")
    read = entries(pack.encode(encoding))
    assert [entry.name for entry in read] == [f"é€{number}" for number in range(3000)]
    assert {entry.puzzle.id for entry in read} == {HOOK.id}
