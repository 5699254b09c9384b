import io
from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

import nonobatch
from benchmarks.drawings import IMAGES, encoded
from nonobatch import InputError, create
from nonobatch.creation import palette
from nonobatch.creation.adjusting import adjust
from nonobatch.creation.framing import Rendering
from nonobatch.editorial.clock import Clock
from nonobatch.pages import images
from nonobatch.puzzle import columns_of


def as_bytes(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def letter_l(ink="black", ground="white", mode="RGB"):
    image = Image.new(mode, (400, 300), ground)
    pen = ImageDraw.Draw(image)
    pen.rectangle((80, 48, 111, 207), ink)
    pen.rectangle((80, 176, 175, 207), ink)
    return image


L = ("#..", "#..", "#..", "#..", "###")


def noise(seed, side=14, density=0.42):
    return np.random.default_rng(seed).random((side, side)) < density


def test_every_kind_of_image_passes_verify():
    made = [create(encoded(name), 16, colors=1 + 3 * (place % 2)) for place, name in enumerate(IMAGES)]
    assert nonobatch.verify([each.puzzle for each in made], require="line", jobs=1).passed
    for each in made:
        assert nonobatch.solve(each.puzzle).solution == each.puzzle.goal
        assert max(each.puzzle.width, each.puzzle.height) == 16


@pytest.mark.parametrize("require", ["simple", "line", "lookahead"])
def test_a_hard_picture_is_adjusted_to_the_grade_that_verify_gives(require):
    changes = 0  # of pictures drawn as they are, in which each change can be checked
    for seed in range(4):
        cells = np.pad(noise(seed), 2)
        made = create(as_bytes(Image.fromarray(~cells)), 18, require=require)
        result = nonobatch.solve(made.puzzle, analyze=True, cross_check=True)
        assert (result.verdict, result.row["grade"]) == ("unique", made.grade)
        assert (
            made.grade
            in ("simple", "line", "lookahead")[: ("simple", "line", "lookahead").index(require) + 1]
        )
        if not made.warnings:
            changes += len(made.changed)
            filled = np.array([[cell == "#" for cell in row] for row in made.puzzle.goal])
            assert list(map(list, made.changed)) == np.argwhere(filled != cells).tolist()
    assert changes


def test_the_least_certain_pixel_is_the_one_changed():
    filled = np.zeros((8, 8))
    filled[2, 2] = filled[5, 5] = 1  # the other diagonal would fit too
    filled[2, 5] = 0.49
    scores = np.dstack([1 - filled, filled])
    rendering, picture = adjust([Rendering(scores, ["#ffffff", "#000000"])], "line", Clock(60))
    assert np.argwhere(picture != rendering.picture).tolist() == [[2, 5]]


@pytest.mark.parametrize(
    "data",
    [
        as_bytes(letter_l()),
        as_bytes(letter_l(), "JPEG"),
        as_bytes(letter_l().convert("CMYK"), "JPEG"),
        as_bytes(letter_l(), "WEBP"),
        as_bytes(letter_l().convert("P"), "GIF"),
        as_bytes(letter_l("#ffe14d", "#14337a")),
        as_bytes(letter_l("black", (0, 0, 0, 0), "RGBA")),
        as_bytes(letter_l("white", (255, 255, 255, 0), "RGBA"), "WEBP"),
        as_bytes(letter_l(1, 0, "P"), transparency=0),
        as_bytes(Image.fromarray(np.asarray(letter_l().convert("L")).astype(np.uint16) * 200 + 3000)),
    ],
    ids=range(10),
)
def test_the_subject_is_cropped_and_filled_however_it_was_saved(data):
    assert create(data, 5).puzzle.goal == L


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    made = create(as_bytes(letter_l(), "JPEG", exif=exif), 5)
    assert made.puzzle.goal == columns_of(L[::-1])


def test_a_fixed_shape_adds_margins_and_stretches_nothing():
    assert create(as_bytes(letter_l()), (7, 5)).puzzle.goal == tuple(f"..{row}.." for row in L)
    assert create(as_bytes(letter_l()), "3x8").puzzle.goal == ("...", *L, "...", "...")
    photograph = create(encoded("mountains"), (12, 20)).puzzle
    assert (photograph.width, photograph.height) == (12, 20)
    assert photograph.rows[-1] == (12,)


def test_a_hairline_survives():
    image = Image.new("L", (2000, 2000), 255)
    ImageDraw.Draw(image).rectangle((100, 100, 1899, 1899), None, 0, 2)
    assert create(as_bytes(image), 12).puzzle.goal == ("#" * 12, *["#" + "." * 10 + "#"] * 10, "#" * 12)


@pytest.mark.parametrize("name", ["house", "portrait", "mountains"])
def test_colours_stand_apart(name):
    puzzle = create(encoded(name), 20, colors=8).puzzle
    shades = palette._seen(np.array([ImageColor.getrgb(s) for s in (puzzle.background, *puzzle.palette)]))
    assert 3 <= puzzle.colors <= 8
    assert min(np.linalg.norm(a - b) for a, b in combinations(shades, 2)) >= palette.LEAST_DISTANCE


def test_fewer_colours_than_asked_for_are_said():
    said = []
    made = create(as_bytes(letter_l("#c0281e")), 5, colors=3, on_message=said.append)
    assert made.puzzle.palette == ("#c0281e",)
    assert said == ["warning: it has 1 colour, not 3: no more stand apart at this size"]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (as_bytes(Image.new("RGB", (50, 50), "red")), {}, "all of one colour"),
        (as_bytes(Image.new("RGBA", (50, 50))), {}, "wholly transparent"),
        (as_bytes(Image.new("RGB", (1, 1))), {}, "all of one colour"),
        (b"<svg/>", {}, "not an image"),
        (b"", {}, "not an image"),
        (encoded("cat")[:3000], {}, "truncated"),
        (encoded("cat"), {"size": 101}, "2 to 100"),
        (encoded("cat"), {"size": (0, 5)}, "2 to 100"),
        (encoded("cat"), {"size": "big"}, "must be like"),
        (encoded("cat"), {"colors": 0}, "1 to 12"),
        (encoded("cat"), {"require": "search"}, "simple, line, lookahead"),
        (encoded("bicycle"), {"size": 60, "timeout": 0.001}, "time ran out"),
    ],
    ids=range(12),
)
def test_what_cannot_be_done_is_refused(data, options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        create(data, **{"size": 10, "output": tmp_path / "out"} | options)
    assert not list(tmp_path.iterdir())


def test_an_image_past_the_limit_is_refused_before_it_is_decoded():
    header = b"P5 10000 %d 255\n" % (images.MAX_PIXELS // 10000 + 1)
    with pytest.raises(InputError, match="limit of 80 million"):
        create(header, 10)


def test_the_command_writes_a_folder_that_passes_and_goes_on_past_a_bad_image(command, tmp_path):
    (house := tmp_path / "my_house.jpg").write_bytes(encoded("house"))
    (bad := tmp_path / "notes.png").write_text("hello")
    (star := tmp_path / "star.jpg").write_bytes(encoded("star"))
    result = command("create", house, bad, star, "--size", 15, "--colors", 3, "-o", out := tmp_path / "out")
    assert result.returncode == 1
    assert "notes.png: not an image" in result.stderr
    assert [entry.puzzle for entry in nonobatch.read(out)] == [
        create(p, 15, colors=3).puzzle for p in (house, star)
    ]
    assert next(nonobatch.read(out)).puzzle.title == "My house"
    assert Image.open(out / "star.preview.png").width > 1000


def test_nothing_is_written_over_unless_asked(command, tmp_path):
    (image := tmp_path / "l.png").write_bytes(as_bytes(letter_l()))
    for name in ("l.non", "l.preview.png"):
        (mine := tmp_path / name).write_text("mine")
        result = command("create", image, "--size", 5, "-o", tmp_path)
        assert (result.returncode, mine.read_text()) == (2, "mine")
        assert "--overwrite" in result.stderr
        assert len(list(tmp_path.iterdir())) == 2
        mine.unlink()
    (tmp_path / "l.non").write_text("mine")
    for status in (2, 0, 0):  # the user's own files stay, and then ours are replaced
        assert command("create", image, "--size", 5, "-o", tmp_path, "--overwrite").returncode == status
        for name in ("l.non", "l.preview.png") if status else ():
            (tmp_path / name).unlink(missing_ok=True)
    with pytest.raises(InputError, match="is also an input"):
        create(tmp_path / "l.preview.png", 5, tmp_path / "l.xml", overwrite=True)
    (pack := tmp_path / "pack.jsonl").write_text(both := '{"rows": [[1]], "columns": [[1]]}\n' * 2)
    with pytest.raises(InputError, match="holds several puzzles"):
        create(image, 5, pack, overwrite=True)
    assert pack.read_text() == both


def test_two_images_of_one_name_are_refused_before_any_work(command, tmp_path):
    result = command("create", "a/cat.png", "b/Cat.jpg", "--size", 5, "-o", tmp_path, "--overwrite")
    assert "would both be written" in result.stderr


def test_a_folder_stands_for_its_images_but_not_for_their_previews(command, tmp_path):
    (tmp_path / "sent").mkdir()
    (tmp_path / "sent/l.PNG").write_bytes(as_bytes(letter_l()))
    for name in ("letter.txt", "._l.png"):
        (tmp_path / name).write_text("Dear editor")
    for flags in ([], ["--overwrite"]):
        done = command("create", tmp_path, "--size", 5, "-o", tmp_path / "out", *flags)
        assert done.returncode == 0, done.stderr
        assert [entry.puzzle.goal for entry in nonobatch.read(tmp_path / "out")] == [L]
    (tmp_path / "sent/l.PNG").unlink()
    assert "holds no image" in command("create", tmp_path, "--size", 5, "-o", tmp_path / "out").stderr
