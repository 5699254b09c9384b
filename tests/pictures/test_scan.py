import io
import re
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks import photographs, screens
from benchmarks.photographs import photograph, screenshot
from nonobatch import Puzzle
from nonobatch.errors import InputError
from nonobatch.formats import read_entries, read_one
from nonobatch.pages.images import on_white, open_upright
from nonobatch.pages.picture import scan, to_gray
from nonobatch.rendering.png import to_png
from nonobatch.service import create as service
from tests.conftest import ROOT

CASES = ROOT / "tests" / "pictures" / "cases"
KEY = read_one(ROOT / "datasets" / "magazine" / "key.non").puzzle


def picture_of(puzzle, grid=None, **options):
    return Image.open(io.BytesIO(to_png(puzzle, grid or puzzle.goal, **options))).convert("L")


def open_gray(path):
    return to_gray(on_white(open_upright(path)))


def scan_as(image, grid, **options):
    return scan(np.asarray(image), len(grid[0]), len(grid), **options)


@pytest.fixture
def smudged(tmp_path):
    """The key, with a half-grey cell in row 1, column 16."""
    image = picture_of(KEY, clues=False)
    ImageDraw.Draw(image).rectangle((2 + 15 * 24, 2, 2 + 16 * 24, 26), 150)
    image.save(tmp_path / "key.png")
    return tmp_path / "key.png"


@pytest.mark.parametrize(
    ("make", "seed"),
    [(photograph, seed) for seed in (5, 10, 24, 42, 47, 10019, 20029)]
    + [(screenshot, seed) for seed in (17, 34)],
)
def test_grid_is_found_and_read_without_corners(make, seed):
    image, grid, corners, _ = make(seed)
    result = scan_as(image, grid)
    assert result.grid == grid
    assert np.abs(result.corners - corners).max() < 6


@pytest.mark.parametrize(("cell", "clues"), [(8, True), (40, True), (13, False)])
def test_tightly_cropped_grid_is_read_at_any_scale(cell, clues):
    result = scan_as(picture_of(KEY, cell=cell, clues=clues), KEY.goal)
    assert (result.grid, result.unsure) == (KEY.goal, [])


def test_curled_page_is_read():
    image, grid, _, _ = photograph(100)
    y, x = np.indices(image.size[::-1], dtype="f4")
    curled = cv2.remap(np.asarray(image), x, y + 6 * np.sin(5 * x / image.width), cv2.INTER_LINEAR)
    assert scan_as(curled, grid).grid == grid


def test_rough_corners_are_taken_in_any_order():
    image, grid, corners, _ = photograph(1)
    rough = corners + np.array([(4, -3), (-4, 4), (3, 4), (4, -4)])
    assert scan_as(image, grid, corners=rough[[2, 0, 3, 1]]).grid == grid


@pytest.mark.parametrize("size", [(19, 10), (20, 9), (21, 10), (20, 11), (10, 20), (15, 5)])
def test_wrong_size_is_refused(size):
    with pytest.raises(InputError, match="check --size"):
        scan(np.asarray(picture_of(KEY)), *size)


@pytest.mark.parametrize(
    ("seed", "across", "down"),
    [(1, 1, 0), (1, 0, 1), (14, 2, 0), (17, 1, 0), (15, 0, 1), (107, 0, -1)],
    ids=[
        "loose row clues",
        "loose column clues",
        "two of clues",
        "ruled clues",
        "other pitch",
        "a row short",
    ],
)
def test_wrong_size_is_refused_in_a_photograph(seed, across, down):
    image, grid, _, _ = photograph(seed)
    with pytest.raises(InputError, match="check --size"):
        scan(np.asarray(image), len(grid[0]) + across, len(grid) + down)


@pytest.mark.parametrize("size", ["20x10", "21x10", "20x9", "10x5", "40x20"])
def test_wrong_size_with_given_corners_is_warned_of(command, smudged, tmp_path, size):
    done = command("scan", smudged, "--size", size, "--corners", "2,2 482,2 482,242 2,242", cwd=tmp_path)
    assert done.returncode == 0 and ("make about 20x10 cells" in done.stderr) == (size != "20x10")
    assert ("warning" in done.stderr) == (size != "20x10")


def test_postscript_is_refused_whatever_its_name(tmp_path):
    picture_of(KEY).save(tmp_path / "key.png", "EPS")
    with pytest.raises(InputError, match="not an image that can be read"):
        open_gray(tmp_path / "key.png")


def test_a_pixel_that_is_not_a_number_spoils_no_other(tmp_path):
    Image.fromarray(np.array([[np.nan, np.inf, 0.2, 1]], "f4")).save(tmp_path / "deep.tiff")
    assert open_gray(tmp_path / "deep.tiff").tolist() == [[0, 0, 51, 255]]


@pytest.mark.parametrize(
    "gray",
    [np.full((300, 300), 255), np.zeros((1, 1)), np.random.default_rng(0).integers(0, 255, (300, 300))],
    ids=["paper", "pixel", "noise"],
)
def test_picture_with_no_grid_is_refused(gray):
    with pytest.raises(InputError, match="no 10x10 grid found"):
        scan(gray.astype("u1"), 10, 10)


@pytest.mark.parametrize("kind", ["turned by EXIF", "16 bits", "transparent"])
def test_image_is_opened_as_a_viewer_shows_it(tmp_path, kind):
    image, path = picture_of(KEY), tmp_path / "key.png"
    if kind == "turned by EXIF":
        exif = Image.Exif()
        exif[0x0112] = 6
        image.rotate(90, expand=True).save(path, exif=exif)
    elif kind == "16 bits":
        Image.fromarray(np.asarray(image).astype("u2") * 257).save(path)
    else:
        Image.merge("LA", (Image.new("L", image.size), image.point(lambda tone: 255 - tone))).save(path)
    assert np.abs(open_gray(path).astype(int) - np.asarray(image)).max() <= 1


def test_command_writes_puzzle_and_overlay_and_lists_unsure_cells(command, smudged, tmp_path):
    done = command("scan", smudged, "--size", "20x10", "-o", tmp_path / "new" / "key.non")
    assert (done.returncode, done.stdout) == (0, "row 1, column 16: unsure, read as blank\n")
    assert read_one(tmp_path / "new" / "key.non").puzzle.goal == KEY.goal
    overlay = Image.open(tmp_path / "new" / "key.overlay.png")
    assert overlay.getpixel((48 + 15 * 24 + 1, 60)) == (255, 106, 0)
    assert overlay.getpixel((60, 60 + 4 * 24)) == (0, 210, 106)


def test_level_and_corners_can_be_given(command, smudged, tmp_path):
    options = "--size", "20x10", "--level", 220, "--corners", "2,2 482,2 482,242 2,242"
    assert command("scan", smudged, *options, "-o", tmp_path / "key.non").returncode == 0
    assert read_one(tmp_path / "key.non").puzzle.goal == ("." * 15 + "#....", *KEY.goal[1:])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.png --size 20x10", "No such file"),
        ("taken.non --size 20x10 -o a.non", "not an image"),
        ("key.png --size 20", "like 20x15"),
        ("key.png --size 0x10", "1 to 200"),
        ("key.png --size 20x10 --corners 1,2,3", "four points"),
        ("key.png --size 20x10 --corners 0,0,9,9,20,20,30,30", "convex"),
        ("key.png --size 20x10 --corners 0,0,9000,0,9000,200,0,200", "lie in the image"),
        ("key.png --size 20x10 -o taken.non", "--overwrite"),
        ("key.png --size 20x10 -o key.png --overwrite", "is also an input"),
    ],
)
def test_bad_request_gets_one_line_and_changes_nothing(command, smudged, tmp_path, arguments, cause):
    (tmp_path / "taken.non").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = command("scan", *arguments.split(), cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert cause in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_missing_opencv_names_the_install_command():
    program = "import sys; sys.modules['cv2'] = None; from nonobatch.cli import main; main()"
    command = [sys.executable, "-c", program, "scan", "a.png", "--size", "5x5"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180)
    assert done.returncode == 2
    assert 'pip install ".[scan]"' in done.stderr


def test_our_own_pictures_are_not_read_as_puzzles(command, tmp_path):
    (tmp_path / "a.txt").write_text("##.#\n....\n.###\n")
    command(
        "render", tmp_path / "a.txt", "--solution", "--no-clues", "--scale", "2", "-o", tmp_path / "a.png"
    )
    command("render", tmp_path / "a.txt", "--solution", "-o", tmp_path / "b.png")
    command("scan", tmp_path / "b.png", "--size", "4x3", "-o", tmp_path / "b.non")
    assert read_one(tmp_path / "b.non").puzzle.goal == ("##.#", "....", ".###")
    skipped = []
    assert [entry.name for entry in read_entries([tmp_path], on_skip=skipped.append)] == ["a", "b"]
    assert len(skipped) == 3
    with pytest.raises(InputError, match="nonobatch drew"):
        read_one(tmp_path / "a.png")
    assert read_one(tmp_path / "b.png").puzzle.goal == ("##.#", "....", ".###")  # by its printed clues


def answer(name):
    return tuple((CASES / f"{name}.answer").read_text().split())


@pytest.mark.parametrize("name", ["red-black-25x24", "mostly-black-24x20"])
def test_coloured_and_mostly_black_grids_are_read_from_bytes(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grid = answer(name)
    found = service.scan((CASES / f"{name}.png").read_bytes(), (len(grid[0]), len(grid)))
    assert (found.puzzle.goal, found.unsure, found.path) == (grid, (), None)
    assert 0 < found.level < 255
    assert ("several colours" in "".join(found.warnings)) == name.startswith("red")
    assert Image.open(io.BytesIO(found.overlay)).format == "PNG"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("size", [(23, 20), (24, 21), (25, 20), (12, 10)])
def test_wrong_size_is_refused_in_a_mostly_black_grid(size):
    with pytest.raises(InputError, match="check --size"):
        service.scan(CASES / "mostly-black-24x20.png", size)


@pytest.mark.parametrize("corners", [None, [(164, 188), (524, 188), (524, 548), (164, 548)]])
def test_an_unsolved_puzzle_is_read_from_its_clues(corners):
    found = service.scan(CASES / "unsolved-15x15.png", (15, 15), corners=corners)
    assert found.puzzle.rows[:3] == ((6, 6), (2, 4, 1), (1, 4, 2, 4)) and found.puzzle.goal is None


def test_a_misprinted_clue_is_refused_or_kept_but_never_corrected():
    path = ROOT / "tests" / "pages" / "cases" / "solved-with-misprint.png"
    with pytest.raises(InputError, match="row 2 is printed 1 8 beside blocks of 1 3"):
        service.scan(path, (10, 10))
    assert service.scan(path, (10, 10), level=128).puzzle.rows[1] == (1, 8)


def test_among_illegible_clues_a_misprint_counts_unless_it_is_a_6_for_a_5():
    puzzle = Puzzle.from_grid(["#####...", "##..##.#", "#.##..##", ".####.#.", "##.#.###", "#..###.#"])

    def scanned(misprint):
        image = picture_of(replace(puzzle, rows=((misprint,), *puzzle.rows[1:]), goal=None), puzzle.goal)
        left, top = image.width - 2 - 24 * puzzle.width, image.height - 2 - 24 * puzzle.height
        for column in range(2):
            ImageDraw.Draw(image).text((left + 24 * column + 6, top - 20), "W", 0, ImageFont.load_default(14))
        return scan_as(image, puzzle.goal, level=128)

    assert scanned(7).puzzle.rows[0] == (7,)
    assert "of 3 lines could not be read" in scanned(6).warnings[0]


@pytest.mark.parametrize("seed", range(6))
def test_corners_that_are_a_little_off_misread_no_cell_in_silence(seed):
    cat = read_one(ROOT / "datasets" / "magazine" / "cat.non").puzzle
    image = ImageOps.expand(picture_of(cat, clues=False, cell=9), 20, 255)
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * 180 + 21
    found = scan_as(
        image, cat.goal, corners=corners + np.random.default_rng(seed).choice([-4, -3, 3, 4], (4, 2))
    )
    assert {(r, c) for r, c in np.ndindex(20, 20) if found.grid[r][c] != cat.goal[r][c]} <= set(found.unsure)


@pytest.mark.parametrize(
    ("make", "seed"), [(screens.coloured, 5), (screens.coloured, 8), (screens.mostly_black, 11)]
)
def test_hard_screenshots_are_read(make, seed):
    image, grid, _, _ = make(seed)
    assert scan_as(image, grid).grid == grid


@pytest.mark.parametrize("seed", [9, 23])
def test_an_unfinished_grid_is_refused_or_with_corners_warned_of(seed):
    image, grid, corners, _ = screens.unfinished(seed)
    with pytest.raises(InputError, match="does not look solved"):
        scan_as(image, grid)
    assert "does not look solved" in scan_as(image, grid, corners=corners).warnings[-1]


@pytest.mark.parametrize("seed", range(4))
def test_a_grid_that_lacks_a_few_cells_is_refused(seed):
    image, grid, corners, _ = screens.nearly_finished(seed)
    assert "does not look solved" in scan_as(image, grid, corners=corners).warnings[-1]


def test_the_one_cell_that_a_grid_lacks_is_named():
    row = KEY.goal[4].replace("#", ".", 1)
    image = Image.open(io.BytesIO(to_png(KEY, (*KEY.goal[:4], row, *KEY.goal[5:]))))
    with pytest.raises(
        InputError, match=f"row 5 is printed .*; column {KEY.goal[4].index('#') + 1} is printed"
    ):
        scan_as(image, KEY.goal)


def test_clues_set_closer_than_the_cells_are_no_reason_to_refuse(monkeypatch):
    def write_clues(pen, puzzle, left, top):
        font = ImageFont.load_default(19)
        for row, clue in enumerate(puzzle.rows):
            pen.text((left - 8, top + 32 * row + 16), " ".join(map(str, clue or [0])), 20, font, "rm")
        for column, clue in enumerate(puzzle.columns):
            for place, length in enumerate(reversed(clue or [0])):
                pen.text((left + 32 * column + 16, top - 15 - 22 * place), str(length), 20, font, "mm")

    monkeypatch.setattr(photographs, "_write_clues", write_clues)
    image, grid, corners, _ = screenshot(10)
    assert scan_as(image, grid, corners=corners).warnings == []


def test_clues_on_coloured_cells_are_not_taken_for_a_dark_theme():
    tulip = read_one(ROOT / "datasets" / "colour" / "tulip.non").puzzle
    found = service.scan(to_png(tulip, tulip.goal), (tulip.width, tulip.height))
    assert found.grid == tuple(re.sub("[a-z]", "#", row) for row in tulip.goal)


def test_a_dark_theme_is_not_read_as_its_negative():
    image, grid, corners, _ = screens.dark_theme(0)
    with pytest.raises(InputError, match="light cells may be the filled ones"):
        scan_as(image, grid, corners=corners)


def test_grey_cells_among_black_ones_are_flagged():
    image = picture_of(KEY, clues=False)
    ImageDraw.Draw(image).rectangle((2 + 15 * 24, 2, 2 + 18 * 24, 26), 205)
    result = scan_as(image, KEY.goal, corners=[(2, 2), (482, 2), (482, 242), (2, 242)])
    assert result.unsure == [(0, 15), (0, 16), (0, 17)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"corners": [(100, 60), (380, 60), (380, 180), (100, 180)]}, "every cell looks filled"),
        ({"level": 955}, "1 to 254"),
        ({"corners": [(1, 2)]}, "four points"),
    ],
)
def test_a_reading_that_cannot_be_right_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        service.scan(CASES / "mostly-black-24x20.png", (10, 5), **options)
