"""Seeded pages of puzzles by Chromium, LibreOffice and LaTeX, and what a scanner or camera makes of them.

No code is shared with `rendering` or `pages`.
"""

import io
import shutil
import subprocess
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np
import openpyxl
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from PIL import Image

from tests.browser.chromium import QUIET_FLAGS

INKS = ("000000", "d62828", "1d6fd1", "f4c20d", "2a9d4b")


class Design(NamedTuple):
    """A block is its length's text and its colour, from 1."""

    rows: list
    columns: list
    givens: dict  # (row, column): 0 for a cross, 1 for a filled cell
    is_colored: bool


def random_design(random, largest, *, colors=False, givens=False):
    width, height = random.integers(8, largest + 1, 2)
    field = cv2.GaussianBlur(random.normal(size=(height, width)), (0, 0), random.uniform(0.5, 1.6))
    grid = (field > np.quantile(field, random.uniform(0.3, 0.55))).astype(int)
    if colors:
        patches = random.integers(1, len(INKS) + 1, (height // 3 + 1, width // 3 + 1))
        grid *= np.kron(patches, np.ones((3, 3), int))[:height, :width]
    places = zip(
        random.integers(height, size=5 * givens), random.integers(width, size=5 * givens), strict=True
    )
    rows, columns = (
        [[(str(len(list(run))), int(v)) for v, run in groupby(line) if v] or [("0", 0)] for line in lines]
        for lines in (grid, grid.T)
    )
    return Design(rows, columns, {place: int(grid[place]) for place in places}, colors)


def cells_of(design):
    """The depths of the clues, and the block in each of their cells. The grid's corner is (0, 0)."""
    blocks = {(r, n - len(clue)): b for r, clue in enumerate(design.rows) for n, b in enumerate(clue)}
    blocks |= {(n - len(clue), c): b for c, clue in enumerate(design.columns) for n, b in enumerate(clue)}
    return max(map(len, design.rows)), max(map(len, design.columns)), blocks


def html_of(design, random, font, room):
    """A table of at most `room` millimetres a side, with ruled clues, spaced ones, or running text."""
    left, top, blocks = cells_of(design)
    height, width = len(design.rows), len(design.columns)
    cell = int(min(8, room / (left + width), room / (top + height)) * 96 / 25.4) - 1
    style = "ruled" if design.is_colored else random.choice(["ruled", "spaced", "text"])
    rule, shade = random.choice(["#000", "#555", "#999"]), random.choice(["#fff", "#fff", "#eee"])
    box = f"width:{cell}px;min-width:{cell}px;height:{cell}px;padding:0;box-sizing:border-box;"
    lines = []
    for r in range(-1 if style == "text" else -top, height):
        lines.append("<tr>")
        for c in range(-1 if style == "text" else -left, width):
            css, text = box, ""
            if r >= 0 and c >= 0:
                css += f"border:1px solid {rule};" + "background:#000;" * (design.givens.get((r, c)) == 1)
                css += "border-left:2px solid #000;" * (c % 5 == 0) + "border-top:2px solid #000;" * (
                    r % 5 == 0
                )
                text = "&times;" * (design.givens.get((r, c)) == 0)
            elif r < 0 and c < 0:
                pass
            elif style == "text" and c < 0:
                css, text = (
                    "text-align:right;padding:0 4px;white-space:nowrap",
                    " ".join(t for t, _ in design.rows[r]),
                )
            elif style == "text":
                css = "vertical-align:bottom;padding:0 0 3px;line-height:1.15"
                text = "<br>".join(t for t, _ in design.columns[c])
            else:
                text, color = blocks.get((r, c), ("", 0))
                css += f"border:1px solid {rule};background:{shade};" * (style == "ruled")
                if design.is_colored and color:
                    css += f"background:#{INKS[color - 1]};color:{'#000' if color == 4 else '#fff'}"
            lines.append(f'<td style="{css}">{text}</td>')
    type_ = f"{random.choice([400, 400, 700])} {cell * random.uniform(0.52, 0.66):.1f}px/1 '{font}'"
    css = f"border-collapse:collapse;text-align:center;font:{type_};margin:8mm auto"
    return f'<table style="{css}">{"".join(lines)}</table>'


def by_chromium(pages, path):
    """`pages` holds the HTML of each."""
    from playwright.sync_api import sync_playwright

    heading = "<h2>Puzzle corner, issue 12</h2><p>Shade the cells to find a picture. Answers on page 31.</p>"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET_FLAGS
        ).new_page()
        page.set_content("".join(f'<div style="break-after:page">{heading}{each}</div>' for each in pages))
        page.pdf(
            path=path,
            format="A4",
            print_background=True,
            margin=dict.fromkeys(("top", "left", "right"), "12mm"),
        )


def by_libreoffice(designs, fonts, random, path):
    """A sheet, and so a page, for each design."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for design in designs:
        sheet, (left, top, blocks) = book.create_sheet(), cells_of(design)
        font = Font(str(random.choice(fonts)), int(random.integers(8, 12)), b=bool(random.random() < 0.3))
        is_ruled, width = design.is_colored or random.random() < 0.6, random.uniform(3, 3.8)
        for r in range(-top, len(design.rows)):
            sheet.row_dimensions[r + top + 1].height = 17
            for c in range(-left, len(design.columns)):
                sheet.column_dimensions[get_column_letter(c + left + 1)].width = width
                text, color = blocks.get((r, c), (None, 0))
                cell = sheet.cell(r + top + 1, c + left + 1, text)
                cell.font, cell.alignment = font, Alignment("center", "center")
                if min(r, c) >= 0 or (is_ruled and max(r, c) >= 0):
                    first, upper = (Side("medium" if n >= 0 and n % 5 == 0 else "thin") for n in (c, r))
                    cell.border = Border(first, Side("thin"), upper, Side("thin"))
                if design.is_colored and color:
                    cell.fill = PatternFill("solid", fgColor=INKS[color - 1])
                    cell.font = Font(font.name, font.sz, b=font.b, color="000000" if color == 4 else "ffffff")
                if design.givens.get((r, c)):
                    cell.fill = PatternFill("solid", fgColor="000000")
                elif (r, c) in design.givens:
                    cell.value = "\N{MULTIPLICATION SIGN}"
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
    book.save(source := path.with_suffix(".xlsx"))
    command = [
        "soffice",
        f"-env:UserInstallation={path.parent.as_uri()}/profile",
        "--headless",
        "--convert-to",
        "pdf",
    ]
    subprocess.run([*command, "--outdir", path.parent, source], check=True, capture_output=True)


def latex_of(design, random, family, covered=None):
    """A picture environment. `covered` is the cell of a number that a white box is laid over."""
    left, top, blocks = cells_of(design)
    height, width = len(design.rows), len(design.columns)
    cell = min(7, 150 / (left + width), 150 / (top + height))
    size, step = cell * 2.845 * random.uniform(0.55, 0.7), random.choice([0.8, 1])
    series = random.choice(["m", "m", "bx"])
    parts = [
        rf"\setlength\unitlength{{{cell:.2f}mm}}\fontsize{{{size:.1f}}}{{12}}\usefont{{OT1}}{{{family}}}{{{series}}}{{n}}"
    ]
    parts.append(rf"\begin{{picture}}({left + width},{top + height})({-left},{-height})")
    upright = [rf"\put({n},0){{\line(0,-1){{{height}}}}}" for n in range(width + 1)]
    level = [rf"\put(0,{-n}){{\line(1,0){{{width}}}}}" for n in range(height + 1)]
    for lines in (upright, level):
        for n, line in enumerate(lines):
            parts.append(rf"\linethickness{{{1 if n % 5 == 0 or line is lines[-1] else 0.3}pt}}{line}")
    for (r, c), (text, _) in blocks.items():
        at = rf"\put({c + 0.5:.2f},{-(r + 0.5) * (step if r < 0 else 1) + 0.1 * (r < 0):.2f})"
        parts.append(at + rf"{{\makebox(0,0){{{text}}}}}")
        if (r, c) == covered:
            parts.append(at + r"{\makebox(0,0){\color{white}\rule{0.85\unitlength}{0.7\unitlength}}}")
    for (r, c), value in design.givens.items():
        mark = r"\rule{\unitlength}{\unitlength}" if value else r"$\times$"
        parts.append(rf"\put({c + 0.5},{-r - 0.5}){{\makebox(0,0){{{mark}}}}}")
    angle = random.choice([0, 0, 0, 0, 90, -90, 4])
    return rf"\rotatebox{{{angle}}}{{" + "%\n".join(parts) + r"\end{picture}}"


def by_latex(pages, path):
    start = r"\RequirePackage{fix-cm}\documentclass[a4paper]{article}"
    start += r"\usepackage{graphicx,color}\usepackage[margin=2cm]{geometry}"
    body = "\n\\newpage\n".join(
        rf"\section{{Nonogram}}\begin{{center}}{page}\end{{center}}" for page in pages
    )
    path.with_suffix(".tex").write_text(rf"{start}\begin{{document}}{body}\end{{document}}")
    command = ["pdflatex", "-interaction=batchmode", path.stem]
    subprocess.run(command, cwd=path.parent, check=True, capture_output=True)


def scanned(page, random, *, is_photo):
    """A JPEG of a pdfium page. A photograph adds perspective, a table, uneven light and a tint."""
    pixels = page.render(300 / 72, rev_byteorder=True).to_numpy()[..., :3]
    zoom = random.uniform(200, 280) / 300 if is_photo else random.choice([150, 200, 300]) / 300
    pixels = cv2.resize(pixels, None, None, zoom, zoom, cv2.INTER_AREA)
    height, width = pixels.shape[:2]
    turn = cv2.getRotationMatrix2D(
        (width / 2, height / 2), random.uniform(-1, 1) * (12 if is_photo else 3), 0.88 if is_photo else 1
    )
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], "f4")
    moved = cv2.transform(corners[None], turn)[0] + is_photo * random.uniform(-0.04, 0.04, (4, 2)) * width
    table = (90, 70, 50) if is_photo else (255, 255, 255)
    pixels = cv2.warpPerspective(
        pixels, cv2.getPerspectiveTransform(corners, moved.astype("f4")), (width, height), borderValue=table
    )
    pixels = cv2.GaussianBlur(
        pixels, (0, 0), random.uniform(0.6, 1.2) if is_photo else random.uniform(0.4, 0.8)
    )
    light = (
        random.uniform(0.65, 1, (3, 3, 1)) * random.uniform(0.88, 1, 3)
        if is_photo
        else np.full((3, 3, 3), 0.95)
    )
    lit = (0.9 * pixels.astype("f4") + 25) * cv2.resize(light.astype("f4"), (width, height))
    lit += random.standard_normal((height, width, 1), "f4") * random.uniform(2, 5)
    Image.fromarray(lit.clip(0, 255).astype("u1")).save(
        file := io.BytesIO(), "JPEG", quality=int(random.integers(65, 91))
    )
    return file.getvalue()
