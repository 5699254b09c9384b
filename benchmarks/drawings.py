"""Twenty images of the kinds that people make puzzles from, and what `create` makes of them.

python -m benchmarks.drawings [--size 30] [--colors 1] [--require line] [--sheet sheet.png]
"""

import argparse
import io
import statistics
import time
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import nonobatch
from nonobatch.creation.framing import Array

SIDE = 600
CLEAR = (0, 0, 0, 0)
IMAGES: dict[str, Callable[[], Image.Image]] = {}

Pen = ImageDraw.ImageDraw


def image(make: Callable[[], Image.Image]) -> Callable[[], Image.Image]:
    IMAGES[make.__name__] = make
    return make


def drawn(ground: str | tuple[int, ...]) -> Callable[[Callable[[Pen], None]], None]:
    def register(draw: Callable[[Pen], None]) -> None:
        def make() -> Image.Image:
            sheet = Image.new("RGBA", (SIDE, SIDE), ground)
            draw(ImageDraw.Draw(sheet))
            return sheet.resize((500, 500), Image.Resampling.LANCZOS)

        IMAGES[draw.__name__] = make

    return register


def encoded(name: str) -> bytes:
    """As PNG if it has transparency, and otherwise as JPEG."""
    made, file = IMAGES[name]().convert("RGBA"), io.BytesIO()
    if np.asarray(made)[..., 3].min() < 255:
        made.save(file, "PNG")
    else:
        made.convert("RGB").save(file, "JPEG", quality=85)
    return file.getvalue()


@drawn("white")
def cat(pen: Pen) -> None:
    pen.ellipse((170, 250, 410, 560), "black")
    pen.ellipse((170, 110, 370, 290), "black")
    pen.polygon([(175, 180), (180, 50), (260, 120), (280, 120), (360, 50), (365, 180)], "black")
    pen.arc((330, 300, 540, 550), 290, 110, "black", 26)
    for x in (215, 290):
        pen.ellipse((x, 175, x + 38, 205), "white")


@drawn("white")
def bicycle(pen: Pen) -> None:
    for x in (30, 370):
        pen.ellipse((x, 270, x + 200, 470), None, "black", 5)
    pen.line([(130, 370), (230, 220), (420, 220), (290, 370), (130, 370)], "black", 5)
    pen.line([(290, 370), (215, 180), (180, 180), (260, 180)], "black", 5)
    pen.line([(470, 370), (405, 160), (460, 150)], "black", 5)


@drawn(CLEAR)
def smiley(pen: Pen) -> None:
    pen.ellipse((50, 50, 550, 550), "#ffd42a")
    for x in (190, 350):
        pen.ellipse((x, 170, x + 60, 270), "#402000")
    pen.arc((150, 190, 450, 460), 20, 160, "#402000", 16)


@drawn("white")
def house(pen: Pen) -> None:
    pen.rectangle((390, 90, 440, 220), "#555555")
    pen.rectangle((120, 280, 480, 540), "#f5deb3")
    pen.polygon([(60, 280), (300, 70), (540, 280)], "#c0281e")
    pen.rectangle((170, 380, 260, 540), "#5a3414")
    pen.rectangle((330, 340, 430, 440), "#2a62c9")


@drawn(CLEAR)
def anchor(pen: Pen) -> None:
    pen.ellipse((245, 40, 355, 150), None, "white", 24)
    pen.line((300, 140, 300, 540), "white", 36)
    pen.line((190, 210, 410, 210), "white", 30)
    pen.arc((100, 200, 500, 560), 5, 175, "white", 36)
    for x in (118, 482):
        pen.polygon([(x - 55, 420), (x, 330), (x + 55, 420)], "white")


@drawn("#14337a")
def star(pen: Pen) -> None:
    turns, radii = np.arange(10) * np.pi / 5, np.tile([250, 100], 5)
    pen.polygon(list(zip(300 + radii * np.sin(turns), 310 - radii * np.cos(turns), strict=True)), "#ffe14d")


@drawn("white")
def word(pen: Pen) -> None:
    pen.text((300, 300), "Hello", "black", ImageFont.load_default(190), anchor="mm", stroke_width=3)


@drawn("#fff6e0")
def ampersand(pen: Pen) -> None:
    pen.text((300, 300), "&", "#8a1538", ImageFont.load_default(560), anchor="mm")


@drawn(CLEAR)
def badge(pen: Pen) -> None:
    pen.rounded_rectangle((60, 60, 540, 540), 110, "#0a7d4f")
    pen.text((300, 300), "R", "white", ImageFont.load_default(420), anchor="mm", stroke_width=10)


@drawn("white")
def fish(pen: Pen) -> None:
    pen.polygon([(400, 300), (560, 180), (530, 300), (560, 420)], "#ffb03a", "black", 7)
    pen.polygon([(200, 190), (310, 110), (350, 210)], "#ffb03a", "black", 7)
    pen.ellipse((40, 170, 440, 430), "#7fd0f0", "black", 7)
    pen.ellipse((110, 250, 155, 295), "black")
    pen.arc((60, 190, 230, 410), 305, 55, "black", 7)


@drawn("white")
def flower(pen: Pen) -> None:
    pen.line((300, 300, 300, 580), "#1d7a2c", 14)
    pen.polygon([(300, 520), (360, 430), (450, 410), (400, 500)], "#1d7a2c")
    for turn in np.arange(5) * 2 * np.pi / 5:
        pen.circle((300 + 115 * np.sin(turn), 205 - 115 * np.cos(turn)), 66, "#e0457b")
    pen.circle((300, 205), 60, "#ffd800")


@drawn("#bfe3ff")
def sailboat(pen: Pen) -> None:
    pen.rectangle((0, 490, 600, 600), "#2b6cc4")
    pen.circle((510, 90), 55, "#ffc400")
    pen.polygon([(110, 420), (490, 420), (420, 500), (170, 500)], "#5a3414")
    pen.polygon([(285, 60), (285, 390), (100, 390)], "#d02a2a")
    pen.polygon([(315, 130), (315, 390), (470, 390)], "#d02a2a")
    pen.line((300, 50, 300, 420), "#5a3414", 8)


@drawn(CLEAR)
def penguin(pen: Pen) -> None:
    pen.ellipse((150, 160, 450, 550), "#151a22")
    pen.ellipse((200, 40, 400, 250), "#151a22")
    pen.polygon([(180, 250), (80, 420), (180, 400), (420, 400), (520, 420), (420, 250)], "#151a22")
    pen.ellipse((205, 230, 395, 520), "white")
    pen.polygon([(265, 165), (335, 165), (300, 215)], "#ff9500")
    for side in (-1, 1):
        pen.circle((300 + 42 * side, 120), 20, "white")
        pen.ellipse((240 + 75 * side, 525, 360 + 75 * side, 570), "#ff9500")


@drawn("white")
def umbrella(pen: Pen) -> None:
    pen.pieslice((50, 60, 550, 520), 180, 360, None, "#333333", 2)
    pen.arc((200, 60, 400, 520), 180, 360, "#333333", 2)
    pen.line((300, 290, 300, 510), "#333333", 2)
    pen.arc((210, 465, 300, 555), 0, 180, "#333333", 2)


def _photographed(rgb: Array) -> Image.Image:
    noisy = rgb + np.random.default_rng(0).normal(0, 5, rgb.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).filter(ImageFilter.GaussianBlur(1))


def _rendered(ground: Array, balls: list[tuple[int, int, int, int, tuple[int, int, int]]]) -> Image.Image:
    """Glossy ellipsoids lit from the top left: the centre, the two radii and the colour of each."""
    y, x = np.indices((SIDE, SIDE))
    rgb = np.broadcast_to(ground, (SIDE, SIDE, 3)).astype(float)
    for left, top, across, down, color in balls:
        u, v = (x - left) / across, (y - top) / down
        inside = u * u + v * v < 1
        light = (-0.45 * u - 0.5 * v + 0.74 * np.sqrt((1 - u * u - v * v).clip(0))).clip(0)[inside, None]
        rgb[inside] = np.array(color) * (0.3 + 0.7 * light) + 130 * light**50
    return _photographed(rgb)


def _sky(top: tuple[int, int, int], bottom: tuple[int, int, int]) -> Array:
    return np.linspace(top, bottom, SIDE)[:, None]


@image
def pencil_cup() -> Image.Image:
    sheet = Image.new("L", (SIDE, SIDE), 255)
    pen = ImageDraw.Draw(sheet)
    pen.line([(140, 250), (170, 470), (370, 470), (400, 250), (140, 250)], 110, 5)
    pen.arc((330, 280, 490, 420), 260, 110, 110, 5)
    pen.arc((80, 420, 460, 530), 0, 180, 110, 5)
    for x in (200, 270, 340):
        pen.line([(x + 14 * np.sin(y / 18), y) for y in range(100, 220)], 110, 4)
    light = np.add.outer(np.linspace(0.95, 0.75, SIDE), np.linspace(0, -0.15, SIDE))
    return _photographed((np.asarray(sheet) * light)[..., None] * [1, 0.98, 0.93])


@image
def cherries() -> Image.Image:
    stalks = [(int(190 + 1.3 * t), 330 - int(2.5 * t), 9, 9, (90, 110, 30)) for t in range(0, 100, 3)]
    stalks += [(int(420 - t), 350 - int(2.7 * t), 9, 9, (90, 110, 30)) for t in range(0, 100, 3)]
    fruit = [(180, 410, 105, 100, (210, 20, 40)), (425, 430, 105, 100, (210, 20, 40))]
    return _rendered(np.full(3, 246), [*stalks, (410, 85, 95, 40, (50, 160, 50)), *fruit])


@image
def snowman() -> Image.Image:
    snow, coal = (255, 255, 255), (20, 20, 20)
    body = [(300, 450, 165, 140, snow), (300, 215, 115, 110, snow), (300, 228, 22, 16, (255, 120, 0))]
    marks = [(x, y, 17, 17, coal) for x, y in ((258, 185), (342, 185), (300, 380), (300, 450))]
    return _rendered(_sky((10, 15, 50), (50, 80, 150)), body + marks)


@image
def bear() -> Image.Image:
    fur, dark = (170, 110, 55), (25, 15, 10)
    head = [(150, 150, 80, 80, fur), (450, 150, 80, 80, fur), (300, 320, 210, 195, fur)]
    face = [(300, 400, 95, 75, (255, 235, 200)), (300, 372, 36, 26, dark)]
    eyes = [(220, 270, 24, 26, dark), (380, 270, 24, 26, dark)]
    return _rendered(_sky((170, 210, 250), (240, 245, 220)), head + face + eyes)


@image
def mountains() -> Image.Image:
    y, x = np.indices((400, SIDE))
    rgb = np.broadcast_to(np.linspace((110, 150, 220), (255, 215, 170), 400)[:, None], (400, SIDE, 3)).copy()
    rgb[np.hypot(x - 490, y - 80) < 42] = 255, 250, 220
    ridge = np.minimum(90 + np.abs(x - 190) * 1.1, 180 + np.abs(x - 430) * 0.9) + 7 * np.sin(x / 13)
    rgb[y > ridge] = 70, 70, 95
    rgb[(y > ridge) & (y < 160 + 12 * np.sin(x / 9))] = 245, 245, 250
    rgb[y > 345 + 14 * np.sin(x / 70)] = 25, 70, 35
    return _photographed(rgb)


@image
def portrait() -> Image.Image:
    skin, hair = (250, 205, 170), (60, 35, 20)
    head = [(300, 640, 260, 170, (30, 50, 120)), (300, 250, 185, 215, hair), (300, 450, 60, 70, skin)]
    face = [(300, 285, 135, 165, skin), (270, 130, 120, 55, hair), (300, 375, 48, 14, (160, 40, 50))]
    eyes = [(x, y, 28, down, hair) for x in (245, 355) for y, down in ((222, 6), (262, 14))]
    return _rendered(_sky((215, 215, 205), (150, 160, 165)), head + face + eyes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="30")
    parser.add_argument("--colors", type=int, default=1)
    parser.add_argument("--require", default="line")
    parser.add_argument("--sheet", help="Write the previews to this one picture.")
    args = parser.parse_args()
    nonobatch.create(encoded("cat"), 10)  # loads the kernels
    sheet, changes, seconds = Image.new("RGB", (3 * 630, 7 * 220), "white"), [], []
    for place, name in enumerate(IMAGES):
        data, start = encoded(name), time.process_time()
        made = nonobatch.create(data, args.size, colors=args.colors, require=args.require)
        seconds.append(time.process_time() - start)
        changes.append(len(made.changed))
        print(
            f"{name:12}{made.grade:10}{changes[-1]:4} changed {seconds[-1]:6.2f} s", *made.warnings, sep="  "
        )
        (preview := Image.open(io.BytesIO(made.preview))).thumbnail((620, 215))
        sheet.paste(preview, (place % 3 * 630, place // 3 * 220))
    print(f"pixels changed: median {statistics.median(changes)}, most {max(changes)}")
    print(f"CPU seconds: median {statistics.median(seconds):.2f}, most {max(seconds):.2f}")
    if args.sheet:
        sheet.save(args.sheet)


if __name__ == "__main__":
    main()
