"""`book`, and the editor's four commands from start to end."""

import re
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.units import mm

import nonobatch
from nonobatch import Entry, InputError, Puzzle
from nonobatch.formats.colors import BLACK
from nonobatch.rendering.book import plan, rules
from nonobatch.rendering.pages import Pages, extent
from tests.conftest import ROOT
from tests.report.support import solved_row, stored

MAGAZINE = ROOT / "datasets" / "magazine"
HOOK = Puzzle.from_grid(["##.#", "....", ".###"], title="Hook")
STEPS = Puzzle.from_grid(["##.", "...", ".##"], title="Steps")


def texts(pdf):
    """By page number, from 1."""
    pages = (page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf))
    return {number: " ".join(text.split()) for number, text in enumerate(pages, 1)}


def slab(width, height):
    return Puzzle.from_grid(["#" * width] * height, title=f"Slab {width}")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book") / "results"
    nonobatch.run([MAGAZINE, ROOT / "datasets" / "colour"], folder, analyze=True, jobs=1)
    return folder


@pytest.fixture(scope="module")
def whole(results):
    return nonobatch.book(results, title="Winter", links=True)


def test_flawed_and_repeated_puzzles_are_left_out_with_the_reason(whole):
    assert {each.name: each.reason for each in whole.left_out} == {
        **dict.fromkeys(["Apple", "Sun", "Teapot", "Whale"], "flawed"),
        "Duck facing right": "repeat",
    }
    assert whole.left_out[0].message == "multiple: at least 2 solutions"
    assert whole.left_out[1].message.endswith("duck.non (Duck), mirrored")
    assert len(whole.puzzles) == 46


def test_required_grade_leaves_out_what_verify_fails(results):
    failed = {flaw.name for flaw in nonobatch.verify(results, require="line", jobs=1).flaws}
    made = nonobatch.book(results, require="line")
    assert {each.name for each in made.left_out if each.reason == "flawed"} == failed
    assert len(failed) > 4
    assert rules.TRIAL_NOTE not in " ".join(texts(made.data).values())


def test_what_verify_failed_or_found_repeated_stays_out_of_its_folders_book(tmp_path):
    sent = [MAGAZINE / f"{name}.non" for name in ("anchor", "heart", "house")]
    (earlier := tmp_path / "may.non").write_bytes(sent[1].read_bytes())
    nonobatch.verify(sent, tmp_path / "checked", require="line", against=earlier, jobs=1)
    made = nonobatch.book(tmp_path / "checked", against=tmp_path)
    assert [(each.name, each.reason) for each in made.left_out] == [("Anchor", "flawed"), ("Heart", "repeat")]
    made = nonobatch.book(tmp_path / "checked", require="lookahead")
    assert [each.name for each in made.puzzles] == ["House", "Anchor"]


def test_undecided_puzzles_stay_out(tmp_path):
    verdicts = ["timeout", "error", "cancelled", "unique"]
    rows = [
        solved_row(n, ["#" * (n + 1)]) | {"verdict": each, "work": 1.0} for n, each in enumerate(verdicts)
    ]
    made = nonobatch.book(stored(tmp_path / "run", rows))
    assert [each.message for each in made.left_out] == verdicts[:3] and len(made.puzzles) == 1


@pytest.mark.parametrize(
    ("grid", "palette", "layers"),
    [
        (["##", "#."], ("#ffffff",), [BLACK]),
        (["ab", "a."], ("#ffff00", "#fff000"), ["#ffff00", BLACK, "#ffff00"]),
    ],
)
def test_a_grid_is_printed_on_white_and_its_givens_show(monkeypatch, grid, palette, layers):
    figures, paint = [], Pages.paint
    monkeypatch.setattr(
        Pages, "paint", lambda *given, **options: figures.append(given[1]) or paint(*given, **options)
    )
    givens = [grid[0][0] + "?", "?."]
    made = nonobatch.book(
        Puzzle.from_grid(grid, palette=palette, background="#000080", givens=givens), jobs=1
    )
    blank, answer = [figure for figure in figures if figure.labels][-1], figures[-1]
    assert "#000080" not in {box.color for box in blank.boxes} and "#000080" in {
        box.color for box in answer.boxes
    }
    (cross,) = (label for label in blank.labels if not label.text.isdigit())
    x, y = cross.x - cross.size, cross.y - 1.3 * cross.size  # the middle of the cell above and to the left
    inside = (box for box in blank.boxes if 0 <= x - box.x < box.width and 0 <= y - box.y < box.height)
    assert [box.color for box in inside if box.width <= cross.size and not box.is_triangle] == layers
    assert ("hard to tell apart" in "".join(made.warnings)) == (len(palette) > 1)


def test_analysed_results_are_not_solved_again(results):
    calls = []
    nonobatch.book([results], count=1, progress=calls.append)
    assert calls == []


def test_results_without_grades_are_graded_first(tmp_path):
    nonobatch.run([slab(9, 9), HOOK], tmp_path / "plain", jobs=1)
    made = nonobatch.book(tmp_path / "plain", jobs=1)
    assert [each.name for each in made.puzzles] == ["Hook", "Slab 9"]


def test_puzzles_go_from_easy_to_hard_in_sections(whole):
    works = [each.work for each in whole.puzzles]
    assert works == sorted(works)
    sections = list(dict.fromkeys(each.section for each in whole.puzzles))
    assert sections == ["Warm-up", "Easy", "Medium", "Hard", "Hardest"]
    pages = texts(whole.data)
    for name in sections:
        first, *_, last = (each for each in whole.puzzles if each.section == name)
        assert f"{name} Puzzles {first.number}\N{EN DASH}{last.number} {first.page} " in pages[2]
    assert whole.puzzles[0].page == whole.puzzles[3].page


def test_count_is_spread_over_the_whole_range(results, whole):
    made = nonobatch.book(results, count=4)
    assert [each.name for each in made.puzzles] == [whole.puzzles[place].name for place in (0, 15, 30, 45)]
    assert made.spare == 42


def test_titles_are_only_with_the_answers_and_references_lead_both_ways(whole):
    pages = texts(whole.data)
    answer_pages = {each.answer_page for each in whole.puzzles}
    elsewhere = [text for number, text in pages.items() if number not in answer_pages]
    elsewhere += [mark.get_title() for mark in pypdfium2.PdfDocument(whole.data).get_toc()]
    for each in whole.puzzles:
        assert not any(each.name in text for text in elsewhere)
        assert f"{each.number} {each.name} Puzzle on page {each.page} " in pages[each.answer_page] + " "
        assert f"{each.number} Answer on page {each.answer_page} " in pages[each.page]
    assert min(answer_pages) // 2 > whole.puzzles[-1].page // 2  # on a later spread
    assert whole.pages == len(pages) and whole.pages % 2 == 0


def test_each_number_has_the_clues_and_the_answer_of_one_puzzle(results):
    made = nonobatch.book(results, count=12)
    rows = {row["position"]: row for row in nonobatch.load_results(results).to_pylist()}
    pages, paper, page = texts(made.data), plan.PAPERS["a4"], made.puzzles[0].answer_page
    image = np.asarray(pypdfium2.PdfDocument(made.data)[page - 1].render(scale=3).to_pil().convert("L"))
    slots = paper.area(page).below(plan.HEADING).divide(3, 4, 2.1 * paper.type_size)
    for each, slot in zip(made.puzzles, slots, strict=True):
        row = rows[each.position]
        clues = " ".join(str(n) for clue in row["row_clues"] + row["column_clues"] for n in clue or [0])
        size = f"{row['width']} . {row['height']}"
        caption = rf"\b{each.number} Answer on page \d+ {size}\D*(?:\d colours\D*)?"
        printed = re.split(caption, pages[each.page])[1].replace(" ", "")
        assert printed.startswith(clues.replace(" ", "")), each.name
        top, left = round(3 * (paper.size[1] - slot.top + 23)), round(3 * slot.x)
        part = image[top : top + round(3 * (slot.height - 20)), left - 3 : left + round(3 * slot.width) + 3]
        answer = Image.fromarray(part).crop(Image.fromarray(part < 255).getbbox())
        cells = np.asarray(answer.resize((row["width"], row["height"]), Image.Resampling.NEAREST))
        drawn = set(zip("".join(row["solution"]), cells.ravel().tolist(), strict=True))
        symbols, tones = map(set, zip(*drawn, strict=True))
        assert len(drawn) == len(symbols) == len(tones), each.name  # each symbol has a tone of its own


@pytest.mark.parametrize(
    ("paper", "size", "inner", "outer"),
    [
        ("a4", (210, 297), 22, 14),
        ("a5", (148, 210), 18, 11),
        ("letter", (215.9, 279.4), 22, 14),
        ("6x9", (152.4, 228.6), 19, 12),
    ],
)
def test_ink_stays_within_mirrored_margins(results, paper, size, inner, outer):
    made = nonobatch.book(results, paper=paper, count=14, title="A very long title " * 11)
    for number, page in enumerate(pypdfium2.PdfDocument(made.data), 1):
        assert page.get_size() == pytest.approx((size[0] * mm, size[1] * mm), abs=0.01)
        rows, columns = np.nonzero(np.asarray(page.render(scale=2 / mm).to_pil().convert("L")) < 250)
        if len(rows):
            left, right = columns.min() / 2, size[0] - columns.max() / 2
            spine, edge = (left, right) if number % 2 else (right, left)
            assert spine > inner - 1 and min(edge, rows.min() / 2, size[1] - rows.max() / 2) > outer - 1.5
            if number in {each.page for each in made.puzzles}:
                assert (spine, edge) == pytest.approx((inner, outer), abs=1.1)


@pytest.mark.parametrize("paper", plan.PAPERS.values(), ids=plan.PAPERS)
def test_puzzles_never_overlap_or_get_small_cells(paper):
    sizes = np.random.default_rng(0).choice([1, 5, 10, 10, 15, 15, 20, 37, 54, 75], (300, 2))
    puzzles = [puzzle for size in sizes if plan.fits(puzzle := slab(*size), paper)]
    puzzles.insert(0, slab(37, int((paper.area().height - plan.CAPTION) / plan.SMALLEST_CELL) - 2))
    items = [plan.Item(number, puzzle, puzzle.goal, False) for number, puzzle in enumerate(puzzles, 1)]
    pages = list(plan.puzzle_pages(items, paper, 1))
    assert [placed.item for page in pages for placed in page] == items
    for number, page in enumerate(pages, 1):
        whole = paper.area(number)
        for item, area, cell, is_sideways, *_ in page:
            across, down = extent(item.puzzle)[:: -1 if is_sideways else 1]
            assert cell >= (4 if len(page) > 1 else 3) * mm
            assert across * cell <= area.width + 1e-6 and down * cell <= area.height - plan.CAPTION + 1e-6
            assert area.top - area.height >= whole.top - whole.height - 1e-6
        for one, later in combinations([placed.area for placed in page], 2):
            assert later.x >= one.x + one.width or later.top <= one.top - one.height


def test_puzzle_too_large_for_the_paper_is_listed_and_a_wide_one_turned():
    made = nonobatch.book([slab(50, 20), slab(45, 45), slab(90, 90)], paper="a5", jobs=1)
    assert [each.name for each in made.puzzles] == ["Slab 50"]
    assert [each.reason for each in made.left_out] == ["too_large"] * 2
    assert "fits on a4, letter" in made.left_out[0].message and "SVG" in made.left_out[1].message


def test_near_repeats_go_but_a_flawed_twin_does_not_displace_a_good_puzzle():
    (cat,) = (entry.puzzle for entry in nonobatch.read(MAGAZINE / "cat.non"))
    framed = Puzzle.from_grid([f".{row}." for row in cat.goal], title="Framed")
    given = replace(STEPS, givens=["#??", "???", "???"], title="Given")
    broken = Entry("broken.non", "broken", None, "line 4: not a number")
    puzzles = [cat, framed, STEPS, given, broken, next(nonobatch.read(MAGAZINE / "heart.non")).puzzle]
    made = nonobatch.book(puzzles, count=5, against=MAGAZINE / "heart.non", jobs=1)
    assert [each.name for each in made.puzzles] == ["Given", "Cat"]
    assert [each.reason for each in made.left_out] == ["repeat", "flawed", "invalid", "repeat"]
    assert made.warnings == ("5 puzzles were asked for, but the book has only 2",)
    assert "Given cells" in texts(made.data)[3] and "in colour" not in texts(made.data)[3]


def test_extra_rules_appear_only_when_needed(whole):
    page = texts(whole.data)[3]
    assert "Puzzles in colour" in page and "Looking ahead" in page and "Given cells" not in page


def test_each_step_of_the_example_marks_just_what_its_lines_force():
    known = np.full((5, 5), "?")
    for step in rules.STEPS:
        lines = [(known[row], rules.EXAMPLE.rows[row]) for row in step.rows]
        lines += [(known[:, column], rules.EXAMPLE.columns[column]) for column in step.columns]
        for cells, clue in lines:
            ways = [
                way
                for way in map("".join, product("#.", repeat=5))
                if tuple(map(len, re.findall("#+", way))) == clue
                and all(cell in ("?", value) for cell, value in zip(cells, way, strict=True))
            ]
            cells[:] = [values[0] if len(set(values)) == 1 else "?" for values in zip(*ways, strict=True)]
        assert " ".join(map("".join, known)) == step.grid
    assert tuple(rules.STEPS[-1].grid.split()) == rules.EXAMPLE.goal


def test_credits_list_each_authors_puzzles_in_full():
    notice = "Used by permission " * 40 + "of the estate"
    puzzles = [replace(slab(side, side), author="Zoë", copyright=notice) for side in (2, 3, 6)]
    made = nonobatch.book([*puzzles, replace(slab(5, 5), author="<Al>")], paper="a5", jobs=1)
    credits = texts(made.data)[made.puzzles[-1].answer_page + 1]
    assert f"<Al> Puzzle 3. Zoë Puzzles 1\N{EN DASH}2, 4. {notice}" in credits


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.svg", {}, r"\.pdf"),
        ("taken.pdf", {}, "--overwrite"),
        ("a.pdf", {"paper": "a3"}, "6x9"),
        ("a.pdf", {"count": 0}, "--count"),
        ("a.pdf", {"title": " "}, "--title"),
        ("a.pdf", {"require": "easy"}, "lookahead"),
        ("a.pdf", {}, "no puzzle is fit .* Steps: multiple"),
    ],
)
def test_bad_request_is_named_and_writes_nothing(tmp_path, name, options, cause):
    (tmp_path / "taken.pdf").write_text("mine")
    with pytest.raises(InputError, match=cause):
        nonobatch.book(STEPS, tmp_path / name, jobs=1, **options)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"taken.pdf": "mine"}


def test_four_commands_lead_from_drawings_and_submissions_to_a_book(command, tmp_path):
    def run(*words, status=0):
        done = command(*words, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return done

    run("create", *sorted(ROOT.glob("datasets/drawings/*.png")), "--size", 20, "-o", "drawn/")
    sent = [MAGAZINE / f"{name}.non" for name in ("apple", "duck", "mirrored-duck", "penguin", "teapot")]
    checked = run("verify", "drawn", *sent, "--require", "line", "-o", "checked", status=1)
    assert "Failed: 3 of 8" in checked.stderr
    run("repair", "checked", "-o", "fixed/")
    made = run("book", "fixed", "--require", "line", "--title", "Winter", "--paper", "6x9", "-o", "a.pdf")
    assert re.fullmatch(r"left out .*\(Duck facing right\): repeats .*\(Duck\), mirrored\n", made.stdout)
    pages = texts(tmp_path / "a.pdf")
    assert pages[1].startswith("Winter 7 picture puzzles")
    (answers,) = (text.lower() for text in pages.values() if "Puzzle on page" in text)
    for name in ("hedgehog", "kettle", "moon", "apple", "duck", "penguin", "teapot"):
        assert name in answers
    assert "Given cells" in pages[3] + pages[4]


def test_the_command_lists_the_puzzles_that_count_picks(command, results, whole, tmp_path):
    done = command("book", results, "--count", 2, "-o", tmp_path / "a.pdf")
    assert done.stdout.splitlines()[-2:] == [
        f"puzzle 1: {whole.puzzles[0]}",
        f"puzzle 2: {whole.puzzles[-1]}",
    ]
