"""Working the page as a user does, for tests and benchmarks."""

import io
import re

from PIL import Image, ImageDraw
from playwright.sync_api import expect

from nonobatch import Puzzle, verify, write
from nonobatch.formats import read_one
from nonobatch.formats.reading import Reading
from nonobatch.puzzle import COLOR_SYMBOLS
from tests.conftest import ROOT

PATIENCE = 60_000  # milliseconds

# The browser itself logs each request that fails. A test that causes one allows it with these.
AWAY = r"net::ERR_(CONNECTION_\w+|EMPTY_RESPONSE|INCOMPLETE_CHUNKED_ENCODING)"
REFUSED = r"responded with a status of (4\d\d|503)"

MARKUP = '<img src=x onerror="alert(1)">&amp;'
DATASETS = ROOT / "datasets"
HOUSE, SUN, TEAPOT, ANCHOR = (
    read_one(DATASETS / "magazine" / f"{name}.non").puzzle for name in ("house", "sun", "teapot", "anchor")
)
CORNER = Puzzle.from_grid(["##.", "#..", "..."], title="Corner")
PAIR = Puzzle.from_grid(["#.", ".#"], title="Pair", author="Anon")  # it has two solutions

expect.set_options(timeout=PATIENCE)


def watch(page, origin, problems, allow=()):
    """Note each exception, each error or warning on the console, and each request to another origin.

    A violation of the Content-Security-Policy is such an error.
    """

    def logged(message):
        if message.type in ("error", "warning") and not any(re.search(each, message.text) for each in allow):
            problems.append(f"{message.text} ({message.location['url']})")

    def requested(request):
        if not request.url.removeprefix("blob:").startswith((f"{origin}/", "data:")):
            problems.append(f"a request to {request.url}")

    page.on("pageerror", lambda error: problems.append(error.stack or str(error)))
    page.on("console", logged)
    page.on("request", requested)


def button(page, name):
    return page.get_by_role("button", name=name)


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]


def ruled_grid(rows=HOUSE.goal):
    """A PNG of a solved 10x10 with no clues. Its corners are where From scan puts its handles at first."""
    pen = ImageDraw.Draw(image := Image.new("L", (200, 200), "white"))
    for row, line in enumerate(rows):
        for column, cell in enumerate(line):
            x, y = 20 + 16 * column, 20 + 16 * row
            pen.rectangle((x, y, x + 16, y + 16), "black" if cell == "#" else "white", "gray")
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def drop(page, *paths):
    """As from a file manager, so that the page gets real folders."""
    page.locator(".target, .surface, .outcome").wait_for()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 250, "data": data})


def pick(page, name, content):
    with page.expect_file_chooser() as asked:
        button(page, "Choose files").press("Enter")
    asked.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def saved(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.path().read_bytes()


def verified(page, folder, require=None):
    """What `verify` says of the mended collection that the page gives."""
    (mended := folder / "mended.zip").write_bytes(saved(page, "Mended collection"))
    return verify(mended, require=require, strict=True, jobs=1)


class Editor:
    """The editor on a page, worked as a user works it. Rows and columns count from 0."""

    def __init__(self, page):
        self.page = page
        self.surface = page.locator(".surface")
        self.panel = page.get_by_role("region", name="Verdict")
        self.title = page.get_by_label("Title")
        self.unsaved = page.get_by_text("Unsaved", exact=True)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, label, file):
        """`file` is a path, or a name and bytes."""
        if isinstance(file, tuple):
            file = {"name": file[0], "mimeType": "application/octet-stream", "buffer": file[1]}
        self.page.get_by_label(label, exact=True).set_input_files(file)

    def open(self, puzzle):
        self.choose("Open", ("puzzle.json", write(puzzle, format="json")))
        expect(self.title).to_have_value(puzzle.title or "puzzle")

    def replace_unsaved(self):
        self.press("Replace it")
        expect(self.page.locator("dialog")).to_have_count(0)

    def places(self, *cells):
        grid = self.surface.locator(".board-grid")
        box = grid.bounding_box()
        size = box["width"] / (int(grid.get_attribute("viewBox").split()[2]) / _UNIT)
        return [(box["x"] + (column + 0.5) * size, box["y"] + (row + 0.5) * size) for row, column in cells]

    def drag(self, *cells, button="left", release=True):
        first, *rest = self.places(*cells)
        self.page.mouse.move(*first)
        self.page.mouse.down(button=button)
        for place in rest:
            self.page.mouse.move(*place)
        if release:
            self.page.mouse.up(button=button)

    def await_verdict(self, state):
        expect(self.panel.locator(".verdict")).to_have_attribute("data-state", state)

    def picture(self, palette=None):
        """What the board draws: `#` on each painted cell, or a letter if `palette` is given."""
        width, height, paths = self.surface.evaluate(_PAINT)
        cells = [["."] * width for _ in range(height)]
        for shade, path in paths:
            for row, column in _cells_of(path):
                cells[row][column] = COLOR_SYMBOLS[palette.index(shade)] if palette else "#"
        return tuple(map("".join, cells))

    def drawn(self, selector):
        """The cells on which the paths of this selector draw."""
        paths = self.surface.locator(selector).evaluate_all(
            "all => all.map((path) => path.getAttribute('d'))"
        )
        return {cell for path in paths for cell in _cells_of(path)}

    def painted(self):
        return self.drawn(".board-painted")

    def ambiguous(self):
        return self.drawn(".board-marked-cells[stroke='#e0115f']")

    def stalled(self):
        return self.drawn(".board-tinted-cells")

    def given(self):
        return self.drawn(".board-givens path")

    def clues(self, axis):
        clues = self.surface.locator(f".board-{axis}-clues .board-clue")
        return clues.evaluate_all(
            "all => all.map((clue) => [...clue.querySelectorAll('text')].map((n) => n.textContent).join(' '))"
        )

    def save(self, format):
        self.press("Save as")
        self.page.get_by_label("Format").select_option(format)
        with self.page.expect_download() as download:
            self.press("Save")
        expect(self.page.locator("dialog")).to_have_count(0)
        return download.value

    def saved_puzzle(self):
        return read_one(self.save("json").path(), Reading("json")).puzzle


_UNIT = 20  # a cell's side in the board's drawings
_PAINT = f"""(surface) => {{
  const {{ width, height }} = surface.querySelector(".board-grid").viewBox.baseVal;
  const paths = [...surface.querySelectorAll(".board-painted")];
  const drawn = paths.map((path) => [path.getAttribute("fill"), path.getAttribute("d")]);
  return [width / {_UNIT}, height / {_UNIT}, drawn];
}}"""


def _cells_of(path):
    return [
        (int(float(y) // _UNIT), int(float(x) // _UNIT)) for x, y in re.findall(r"M([\d.]+) ([\d.]+)", path)
    ]
