import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from PIL import Image

import nonobatch
from nonobatch.errors import PuzzleError
from nonobatch.formats import write_puzzles
from nonobatch.puzzle import Puzzle
from nonobatch.rendering.answers import Answer, find_answer
from nonobatch.rendering.book.booklet import to_booklet
from nonobatch.rendering.book.plan import Item
from nonobatch.rendering.fonts import Typesetter
from nonobatch.rendering.layout import lay_out
from nonobatch.rendering.png import to_png
from nonobatch.rendering.svg import to_svg

HOOK = Puzzle.from_grid(["##.#", "....", ".###"], title="Hook")
FLAG = Puzzle.from_grid(["aab", "..b"], palette=("#cc0000", "#0000cc"), title="Flag")
AMBIGUOUS = Puzzle.from_grid(["##.", "...", ".##"], title="Steps")
IMPOSSIBLE = Puzzle([[2], []], [[1], [], [1]], goal=["##.", "..."], title="Gap")
SVG = "{http://www.w3.org/2000/svg}"
TONES = {(255, 255, 255): ".", (0, 0, 0): "#", (204, 0, 0): "a", (0, 0, 204): "b"}


def cells_in(png, puzzle, cell):
    """The colour near the corner of each cell, counting back from the picture's bottom right."""
    image = Image.open(io.BytesIO(png))
    left, top = image.width - puzzle.width * cell, image.height - puzzle.height * cell
    return tuple(
        "".join(TONES[image.getpixel((x + cell // 8, y + cell // 8))] for x in range(left, image.width, cell))
        for y in range(top, image.height, cell)
    )


def pages_of(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]


def booklet(*puzzles, **options):
    items = [Item(number, puzzle, puzzle.goal) for number, puzzle in enumerate(puzzles, 1)]
    return to_booklet(items, Typesetter(), **options)


@pytest.mark.parametrize("puzzle", [HOOK, FLAG], ids=["black", "colour"])
@pytest.mark.parametrize("cell", [1, 5, 24, 200])
def test_png_shows_the_grid_at_any_scale(puzzle, cell):
    assert cells_in(to_png(puzzle, puzzle.goal, cell=cell), puzzle, cell) == puzzle.goal


def test_blank_puzzle_shows_givens_and_keeps_the_goal_secret():
    puzzle = replace(HOOK, givens=["#???", "?.??", "????"])
    assert cells_in(to_png(puzzle), puzzle, 24) == ("#...", "....", "....")
    assert to_svg(puzzle).count("\N{MULTIPLICATION SIGN}") == 1


def test_every_number_of_a_long_clue_is_inside_the_picture():
    svg = ElementTree.fromstring(to_svg(Puzzle.from_grid(["#.", "..", "#.", "..", "##"])))
    texts = [(float(text.get("x")), float(text.get("y")), text.text) for text in svg.iter(f"{SVG}text")]
    assert [number for *_, number in sorted(texts)] == list("10102" + "111" + "1")
    assert all(0 < x < int(svg.get("width")) and 12 < y < int(svg.get("height")) for x, y, _ in texts)


@pytest.mark.parametrize("height", [12, 888, 1000])
def test_wide_numbers_stay_clear_of_the_grid_lines(height):
    image = Image.open(io.BytesIO(to_png(Puzzle.from_grid(["###"] * height), cell=40))).convert("L")
    inked = (np.asarray(image)[8:38, 3 + 81 : 3 + 120] < 128).any(axis=0)
    assert inked.any()
    assert not inked[:2].any() and not inked[-2:].any()


@pytest.mark.parametrize("puzzle", [HOOK, FLAG], ids=["black", "colour"])
def test_highlight_marks_its_cell_alone(puzzle):
    plain, marked = (
        lay_out(puzzle, puzzle.goal, clues=False, highlight=cells, cell=5) for cells in ([], [(1, 2)])
    )
    assert {(box.x // 5, box.y // 5) for box in set(marked.boxes) - set(plain.boxes)} == {(2, 1)}


def test_title_and_colours_cannot_become_markup():
    svg = ElementTree.fromstring(to_svg(replace(HOOK, title="<script>&\x00猫")))
    assert svg.find(f"{SVG}title").text == "<script>&\\x00猫"
    with pytest.raises(PuzzleError, match="#rrggbb"):
        to_svg(replace(HOOK, palette=['"/><script>']))


def test_answer_comes_from_the_clues_not_the_goal():
    assert find_answer(replace(HOOK, goal=["####"] * 3), 60) == Answer(HOOK.goal)
    assert find_answer(IMPOSSIBLE, 60) == Answer(None, "no solution")


@pytest.mark.parametrize("goal", [("##.", "...", ".##"), (".##", "...", "##.")])
def test_ambiguous_answer_is_the_authors_picture_with_a_warning(goal):
    assert find_answer(replace(AMBIGUOUS, goal=goal), 60) == Answer(goal, "more than one solution")


def test_answer_that_runs_out_of_time_is_never_passed_as_unique():
    cells = np.random.default_rng(0).random((70, 70)) < 0.3
    puzzle = Puzzle.from_grid(["".join(".#"[int(cell)] for cell in row) for row in cells])
    assert find_answer(puzzle, 0.001) == Answer(puzzle.goal, "not proven unique in the time allowed")
    assert find_answer(replace(puzzle, goal=None), 0.001) == Answer(None, "not solved in the time allowed")


def test_booklet_is_vector_and_only_small_puzzles_share_a_page():
    pdf, warnings = booklet(
        HOOK, FLAG, Puzzle.from_grid(["#" * 30] * 45, title="Slab"), *[HOOK] * 10, paper="letter"
    )
    pages, document = pages_of(pdf), pypdfium2.PdfDocument(pdf)
    assert warnings == []
    assert (
        "1. Hook" in pages[0] and "2. Flag" in pages[0] and "3. Slab" in pages[1] and "Hook" not in pages[1]
    )
    assert [page.startswith("Answers") for page in pages[-3:]] == [False, True, True]
    assert "13. Hook" in pages[-1]
    assert document[0].get_size() == (612, 792)
    assert not any(isinstance(part, pypdfium2.PdfImage) for page in document for part in page.get_objects())


def test_answer_page_shows_the_picture_the_right_way_up():
    page = np.asarray(pypdfium2.PdfDocument(booklet(FLAG, answers_only=True)[0])[0].render(4).to_pil())
    red, blue = (np.argwhere((page[..., :3] == tone).all(axis=2)) for tone in ((204, 0, 0), (0, 0, 204)))
    assert len(red) == pytest.approx(len(blue), rel=0.15)
    assert (red.mean(axis=0) < blue.mean(axis=0)).all()


@pytest.mark.parametrize("title", ["Café", "Кошка", "Γάτα", "猫", "\U00012000"])
def test_title_in_any_script_is_printed_or_spelt_out_with_a_warning(title):
    pdf, warnings = booklet(replace(HOOK, title=title))
    page = pages_of(pdf)[0]
    if warnings:
        assert "--font" in warnings[0] and f"[U+{ord(title[0]):04X}]" in page
    else:
        assert title in page


def test_long_title_is_cut_short_inside_the_margins():
    text = pypdfium2.PdfDocument(booklet(replace(HOOK, title="Long " * 500))[0])[0].get_textpage()
    assert "…" in text.get_text_range()
    assert max(text.get_charbox(index)[2] for index in range(text.count_chars())) < 551


def test_puzzle_too_large_to_read_on_the_page_is_warned_of():
    assert "cells are only" in booklet(Puzzle.from_grid(["#" * 100] * 3))[1][0]


@pytest.fixture
def folder(tmp_path):
    write_puzzles([HOOK, AMBIGUOUS, IMPOSSIBLE], tmp_path / "pack.nonpack")
    (tmp_path / "broken.non").write_text("width 2\nheight 2\nrows\nx y\n")
    (tmp_path / "taken.svg").write_text("mine")
    return tmp_path


def test_command_warns_of_each_flaw_in_a_booklet(command, folder):
    done = command("render", "pack.nonpack", "broken.non", "-o", "out/book.pdf", cwd=folder)
    assert (done.returncode, done.stdout) == (0, "")
    for warning in (
        "puzzle 2, Steps: more than one solution",
        "puzzle 3, Gap: no solution",
        "left out broken.non",
    ):
        assert warning in done.stderr
    answers = pages_of(folder / "out" / "book.pdf")[-1]
    assert answers.count("Warning") == 2


def test_command_draws_one_solution_from_a_pack(command, folder):
    done = command(
        "render", "pack.nonpack", "--puzzle", 1, "--solution", "--scale", 50, "-o", "a.PNG", cwd=folder
    )
    assert done.returncode == 0
    assert cells_in((folder / "a.PNG").read_bytes(), HOOK, 50) == HOOK.goal


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("pack.nonpack -o a.svg", "--puzzle"),
        ("pack.nonpack -o a.gif", ".svg or .png or .pdf"),
        ("pack.nonpack --puzzle 1 -o taken.svg", "--overwrite"),
        ("pack.nonpack --puzzle 1 -o taken.svg/a.svg", "cannot write"),
        ("pack.nonpack --puzzle 1 -o a.png --scale 100000", "--scale"),
        ("pack.nonpack --puzzle 3 -o a.png --solution", "no solution"),
        ("pack.nonpack -o a.pdf --font taken.svg", "not a TrueType font"),
        ("pack.nonpack --puzzle 1 -o a.png --scale 2", "--no-clues"),
        ("broken.non -o a.pdf", "none of the puzzles"),
        ("pack.nonpack -o out/ --to pdf", "a PDF is one file"),
    ],
)
def test_bad_request_is_named_and_changes_nothing(command, folder, arguments, cause):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = command("render", *arguments.split(), cwd=folder)
    assert done.returncode == 2
    assert cause in done.stderr.splitlines()[-1]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_booklet_without_titles_names_only_the_answers():
    pdf, _ = booklet(HOOK, FLAG, titles=False)
    puzzles, answers = pages_of(pdf)
    assert "Puzzle 2" in puzzles and "Hook" not in puzzles and "Flag" not in puzzles
    assert "1. Hook" in answers
    assert [mark.get_title() for mark in pypdfium2.PdfDocument(pdf).get_toc()] == ["Puzzle 1", "Puzzle 2"]


def test_folder_has_a_safely_named_picture_of_each_puzzle(tmp_path):
    puzzles = [replace(HOOK, title="../../a/b\n"), FLAG, FLAG]
    drawn = nonobatch.render(puzzles, f"{tmp_path}/out/")
    assert [path.name for path in drawn.files] == ["000001-a-b.svg", "000002-flag.svg", "000003-flag.svg"]
    assert sorted(path for path in tmp_path.rglob("[!.]*") if path.is_file()) == list(drawn.files)
    assert drawn.files[1].read_text() == to_svg(FLAG) + "\n"
    with pytest.raises(nonobatch.InputError, match="--overwrite"):
        nonobatch.render(puzzles, tmp_path / "out")


def test_folder_without_titles_has_none_in_a_name_or_a_picture(tmp_path):
    (file,) = nonobatch.render(HOOK, tmp_path, titles=False).files
    assert file.name == "000001.svg" and "Hook" not in file.read_text()


def test_command_writes_a_folder_of_solutions_and_names_those_left_out(command, folder):
    done = command(
        "render", *["broken.non", "pack.nonpack", "--solution", "--to", "png", "-o", "out/"], cwd=folder
    )
    assert done.returncode == 0
    assert "left out Gap: no solution" in done.stderr and "left out broken.non" in done.stderr
    assert sorted(path.name for path in folder.glob("out/[!.]*")) == ["000002-hook.png", "000003-steps.png"]
    assert cells_in((folder / "out" / "000002-hook.png").read_bytes(), HOOK, 24) == HOOK.goal
