import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

import nonobatch
from benchmarks.drawings import IMAGES
from benchmarks.screens import unsolved
from nonobatch import pages
from tests.conftest import ROOT

CASES = ROOT / "tests" / "pictures" / "cases"


def only_entry(image, path, **options):
    image.save(path)
    (entry,) = nonobatch.read(path, **options)
    return entry


def flat(name):
    return IMAGES[name]().convert("L").convert("1", dither=Image.Dither.NONE)


def page_of_text():
    pen = ImageDraw.Draw(page := Image.new("1", (300, 200), 1))
    pen.multiline_text((5, 5), "Across 1 2 3, down 4 5 6, and so on to the end of the line\n" * 12, 0)
    return page


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.glob("*.png")))
def test_a_screenshot_gets_a_row_and_is_never_taken_for_pixel_art(name, tmp_path):
    shutil.copy(CASES / name, tmp_path)
    (entry,) = nonobatch.read(tmp_path)
    assert entry.puzzle is None or name.endswith(f"{entry.puzzle.width}x{entry.puzzle.height}.png")


@pytest.mark.parametrize("name", ["a.png", "a.gif", "a.bmp", "a.pbm"])
@pytest.mark.parametrize("scale", [1, 2])
def test_without_the_extra_a_ruled_grid_is_refused_in_every_format(name, scale, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "find_spec", lambda _: None)
    image = Image.open(CASES / "screenshot.png")
    image = image.resize((image.width * scale, image.height * scale))
    message = only_entry(image, tmp_path / name).message
    assert "it shows a ruled grid" in message and ("the extra `scan`" in message) == (name != "a.pbm")


def test_a_screenshot_in_two_colours_is_read_by_its_clues_or_refused(tmp_path):
    for seed in range(6):
        image, grid, *_ = unsolved(seed)
        puzzle = only_entry(
            image.convert("L").point(lambda tone: 255 * (tone > 170)), tmp_path / "a.png"
        ).puzzle
        assert puzzle is None or puzzle.id == nonobatch.Puzzle.from_grid(grid).id


@pytest.mark.parametrize("name", ["a.png", "a.pbm"])
@pytest.mark.parametrize(
    "image",
    [flat("cat"), flat("bicycle"), flat("word"), flat("fish").resize((200, 200)), page_of_text()],
    ids=["silhouette", "lines", "word", "small", "text"],
)
def test_a_large_drawing_is_sent_to_create_unless_the_format_is_given(image, name, tmp_path):
    entry = only_entry(image, tmp_path / name)
    assert entry.puzzle is None
    assert "nonobatch create" in entry.message
    forced = only_entry(image, tmp_path / name, format=entry.message.split()[-1])
    assert (forced.puzzle.width, forced.puzzle.height) == image.size


@pytest.mark.parametrize("name", ["a.png", "a.pbm"])
def test_dithered_art_of_512_a_side_is_read_with_a_warning(name, tmp_path):
    image = IMAGES["snowman"]().resize((512, 512)).convert("1")
    entry = only_entry(image, tmp_path / name)
    assert np.array_equal([[cell == "." for cell in row] for row in entry.puzzle.goal], image)
    assert "each pixel was read as a cell, which makes 512x512" in entry.message


@pytest.mark.parametrize("side", [16, 64, 128])
def test_pixel_art_is_read_silently_also_when_enlarged_to_512(side, tmp_path):
    small = flat("cat").resize((side, side))
    for image in (small, small.resize((512, 512))):
        entry = only_entry(image, tmp_path / "a.png")
        assert (entry.puzzle.width, entry.message) == (side, "")
