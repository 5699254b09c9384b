"""Rebuild nonobatch/pages/digits.npz, the network that names printed digits, from seeded synthetic glyphs.

    apt-get install fonts-dejavu-core fonts-liberation fonts-freefont-ttf fonts-urw-base35 fonts-open-sans \
        fonts-roboto-unhinted fonts-lato fonts-linuxlibertine fonts-inconsolata fonts-comic-neue fonts-go
    python -m benchmarks.train_digits

`benchmarks.printed` measures with other fonts, so add none of those here.
"""

import re
import subprocess
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from nonobatch.pages.digits import OTHER, WEIGHTS, activations, features, tile_of

FAMILIES = (
    *("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono", "Liberation Sans", "Liberation Serif"),
    *("Liberation Mono", "FreeSans", "FreeSerif", "FreeMono", "Nimbus Sans", "Nimbus Sans Narrow"),
    *("Nimbus Roman", "C059", "P052", "URW Bookman", "URW Gothic", "Open Sans", "Roboto", "Lato"),
    *("Linux Libertine O", "Linux Biolinum O", "Inconsolata", "Comic Neue", "Go", "Go Mono"),
)
LETTERS = "ACEFHKLMNPRUVWXYacdefhkmnpruvwxy#%&?+*=@\N{MULTIPLICATION SIGN}"  # none that could be a digit
SAMPLES, EPOCHS, BATCH = 120_000, 14, 256
HIDDEN = 160, 64


def glyphs_of(path):
    """Each character, drawn large. Old-style numerals, where the font has them, count as a second font."""
    font = ImageFont.truetype(path, 56)
    for style in (None, ["onum"]) if font.layout_engine == ImageFont.Layout.RAQM else (None,):
        drawn = {}
        for character in "0123456789" + LETTERS:
            image = Image.new("L", (100, 100))
            ImageDraw.Draw(image).text((20, 15), character, 255, font, features=style)
            drawn[character] = cropped(np.asarray(image, "f4") / 255, 0.1)
        yield drawn


def cropped(ink, level):
    x, y, width, height = cv2.boundingRect((ink > level * ink.max()).astype("u1"))
    return ink[y : y + height, x : x + width]


def no_digit(font, random):
    kind, digit = random.integers(5), font[str(random.choice([2, 3, 4, 5, 6, 7, 9]))]
    if kind == 0:
        return font[LETTERS[random.integers(len(LETTERS))]]
    if kind == 1:
        return np.rot90(font[str(random.integers(10))], random.choice([1, 3]))
    if kind == 2:
        return np.rot90(font[str(random.choice([3, 4, 7]))], 2)
    if kind == 3:
        kept = round(len(digit) * random.uniform(0.35, 0.6))
        return digit[:kept] if random.random() < 0.5 else digit[-kept:]
    first, second = (font[str(each)] for each in (random.choice([1, 1, 1, 2, 3, 4]), random.integers(10)))
    gap = np.zeros((len(first), random.integers(4)), "f4")
    return np.hstack([first, gap, cv2.resize(second, (second.shape[1], len(first)))])


def worn(ink, random):
    """Bent, thickened or thinned, shrunk, blurred and noisy, as by another font, a press and a camera."""
    ink = np.pad(ink, 12)
    y, x = np.indices(ink.shape, "f4")
    bend = cv2.resize(random.normal(0, 1.3, (4, 4, 2)).astype("f4"), ink.shape[::-1], None, 0, 0, 2)
    slant, tilt = random.normal(0, [0.06, 0.025]).tolist()
    across, down = x + slant * (y - y.mean()), y + tilt * (x - x.mean())
    ink = cv2.remap(ink, across + bend[..., 0], down + bend[..., 1], cv2.INTER_LINEAR)
    if random.random() < 0.2:
        ink = cv2.dilate(ink, np.ones(random.integers(1, 4, 2), "u1"))
    scale = random.uniform(0.22, 0.7)
    small = cv2.resize(ink, None, None, scale * random.uniform(0.82, 1.18), scale, cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), random.uniform(0.2, 1.0))
    small = (small / max(small.max(), 1e-6)) ** random.uniform(0.7, 1.4)
    small += random.normal(0, random.uniform(0, 0.05), small.shape)
    if scale < 0.5:
        small = cv2.resize(small, None, None, 0.5 / scale, 0.5 / scale, cv2.INTER_CUBIC)
    return tile_of(cropped(small.clip(0), random.uniform(0.3, 0.5)))


def train(inputs, labels, random):
    """Adam on the cross-entropy, at a rate that falls to nothing."""
    sizes = inputs.shape[1], *HIDDEN, OTHER + 1
    layers = [random.normal(0, (2 / a) ** 0.5, (a + 1, b)).astype("f4") for a, b in pairwise(sizes)]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    steps = EPOCHS * len(labels) // BATCH
    for step in range(steps):
        batch = random.integers(len(labels), size=BATCH)
        *values, error = activations(inputs[batch], layers)
        error[np.arange(BATCH), labels[batch]] -= 1
        error[np.abs(error) < 1e-12] = 0  # denormal numbers are slow
        rate = 0.002 * min(step / 200, 1 - step / steps)
        for value, layer, mean, square in reversed(list(zip(values, layers, means, squares, strict=True))):
            slope = np.vstack([value.T @ error, error.sum(axis=0)]) / BATCH + 1e-4 * layer
            error = error @ layer[:-1].T * (value > 0)
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-7)
            layer[np.abs(layer) < 1e-8] = 1e-8
    return layers


def main():
    random, families = np.random.default_rng(0), []
    for family in FAMILIES:
        listed = subprocess.check_output(["fc-list", "-f", "%{file}\n", family], text=True).splitlines()
        paths = sorted({path for path in listed if re.fullmatch(r"(?!.*(Hair|Thin)).*\.[ot]tf", path)})
        if not paths:
            raise SystemExit(f"install the font {family}")
        families.append([font for path in paths[:: 1 + len(paths) // 7] for font in glyphs_of(path)])
    labels = np.minimum(random.integers(14, size=SAMPLES), OTHER)

    def sample(label):
        fonts = families[random.integers(len(families))]
        font = fonts[random.integers(len(fonts))]
        return worn(no_digit(font, random) if label == OTHER else font[str(label)], random)

    inputs = np.vstack([features(np.array(list(map(sample, part)))) for part in labels.reshape(-1, 200)])
    held = SAMPLES // 40
    layers = train(inputs[held:], labels[held:], random)
    right = activations(inputs[:held], layers)[-1].argmax(axis=1) == labels[:held]
    print(f"{right.mean():.2%} of {held:,} glyphs that were held back are named rightly")
    np.savez_compressed(WEIGHTS, *(layer.astype("f2") for layer in layers))


if __name__ == "__main__":
    main()
