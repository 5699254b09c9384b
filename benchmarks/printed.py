"""How many printed puzzles are read exactly, how many wrongly, and how many misprints are caught.

    apt-get install libreoffice-calc texlive-latex-base texlive-fonts-recommended fonts-crosextra-carlito \
        fonts-crosextra-caladea fonts-cantarell fonts-paratype fonts-sil-charis fonts-cabin \
        fonts-firacode fonts-oxygen
    python -m benchmarks.printed FOLDER

The pages are made in FOLDER, unless they are there. To work on the reader use `--tuning`, which has another
seed and the fonts that the digits were learnt from, so that the measured pages stay unseen.
If one of those prompts a change all the same, measure with a new seed.
"""

import argparse
import copy
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pypdfium2

import nonobatch
from benchmarks import typesetters
from benchmarks.train_digits import FAMILIES
from nonobatch import Puzzle

UNSEEN = (
    "Carlito",
    "Caladea",
    "Cantarell",
    "PT Sans",
    "PT Serif",
    "Charis SIL",
    "Cabin",
    "Fira Code",
    "Oxygen-Sans",
)
UNSEEN_IN_LATEX = ("cmr", "cmss", "cmtt", "bch", "put")
TUNING_IN_LATEX = ("ptm", "phv", "ppl", "pag", "pbk")
MISPRINTS = ("changed", "dropped", "covered", "swapped")


def puzzle_of(design):
    sides = [[[b for b in clue if b[1]] for clue in side] for side in (design.rows, design.columns)]
    lengths = [[[int(text) for text, _ in clue] for clue in side] for side in sides]
    if design.is_colored:
        colors = [[[color for _, color in clue] for clue in side] for side in sides]
        return Puzzle(*lengths, *colors, palette=tuple(f"#{ink}" for ink in typesetters.INKS))
    marks = {None: "?", 0: ".", 1: "#"}
    givens = [
        "".join(marks[design.givens.get((r, c))] for c in range(len(sides[1]))) for r in range(len(sides[0]))
    ]
    return Puzzle(*lengths, givens=givens)


def make_pages(folder, count, seed, fonts, latex_fonts):
    """A PDF by each program, and the designs on each of its pages."""
    random = np.random.default_rng(seed)

    def design(largest, may_have_colors=True):
        kind = random.random()
        return typesetters.random_design(
            random, largest, colors=may_have_colors and kind < 0.2, givens=kind > 0.8
        )

    designs = {
        "chromium": [[design(14), design(14)] if n % 3 == 0 else [design(30)] for n in range(count)],
        "libreoffice": [[design(25)] for _ in range(count)],
        "latex": [[design(30, False)] for _ in range(count)],
    }
    if not (folder / "latex.pdf").exists():
        html = [
            "".join(
                typesetters.html_of(d, random, random.choice(fonts), 180 if len(page) == 1 else 105)
                for d in page
            )
            for page in designs["chromium"]
        ]
        typesetters.by_chromium(html, folder / "chromium.pdf")
        typesetters.by_libreoffice(
            [d for (d,) in designs["libreoffice"]], fonts, random, folder / "libreoffice.pdf"
        )
        latex = [typesetters.latex_of(d, random, random.choice(latex_fonts)) for (d,) in designs["latex"]]
        typesetters.by_latex(latex, folder / "latex.pdf")
    return designs


def judge(path, pages, tally):
    """A puzzle is exact, flagged by an invalid row, or missed. Any other puzzle that is read is wrong."""
    began = time.process_time()
    try:
        entries = list(nonobatch.read(path))
    except nonobatch.InputError:
        entries = []
    tally.update(seconds=time.process_time() - began, pages=len(pages))
    for number, designs in enumerate(pages, 1):
        rows = [each for each in entries if len(pages) == 1 or each.name.startswith(f"page {number},")]
        wanted, read = [puzzle_of(each).id for each in designs], [row.puzzle.id for row in rows if row.puzzle]
        exact = sum(each in read for each in wanted)
        tally.update(puzzles=len(wanted), exact=exact, wrong=len(read) - exact, flagged=len(rows) - len(read))
        tally.update(missed=max(0, len(wanted) - len(rows)))
        if exact < len(wanted) or len(rows) != exact:
            print(
                f"  {path.name} {number}:",
                [row.message[-170:] or row.puzzle.id in wanted for row in rows],
                flush=True,
            )


def misprinted(design, kind, random):
    """The design with one fault in a row's clue or a column's, and the cell of a number to cover."""
    if kind == "swapped" and all(len(set(clue)) == 1 for clue in design.rows + design.columns):
        kind = "changed"  # there is nothing to swap
    while True:
        faulty, is_row = copy.deepcopy(design), random.random() < 0.5
        side = faulty.rows if is_row else faulty.columns
        clue = side[line := int(random.integers(len(side)))]
        text, color = clue[place := int(random.integers(len(clue)))]
        if not color:
            continue
        if kind == "covered":
            return design, (line, place - len(clue)) if is_row else (place - len(clue), line)
        if kind == "changed":
            clue[place] = text[:-1] + str(random.integers(1, 10)), color
        elif kind == "dropped":
            clue[place : place + 1] = [(text[:-1], color)] if len(text) > 1 else []
        else:
            clue[place - 1], clue[place] = clue[place], clue[place - 1]
        if faulty != design:
            return faulty, None


def plant_misprints(folder, count, seed, latex_fonts):
    """Each is set beside its sound twin, so that a failure of everything would show."""
    random = np.random.default_rng(seed)
    designs = [typesetters.random_design(random, 14) for _ in range(count)]
    pages = []
    for number, design in enumerate(designs):
        faulty, covered = misprinted(design, MISPRINTS[number % len(MISPRINTS)], random)
        pages.append(typesetters.latex_of(faulty, random, random.choice(latex_fonts), covered))
    pages += [typesetters.latex_of(design, random, random.choice(latex_fonts)) for design in designs[::10]]
    typesetters.by_latex(pages, folder / "misprints.pdf")
    nonobatch.write(map(puzzle_of, designs), originals := folder / "originals.jsonl", overwrite=True)
    result = nonobatch.verify(folder / "misprints.pdf", original=originals, analyze=False, jobs=1)
    # Most random designs are ambiguous, and fail for that. Only `invalid` shows that the misprint was seen.
    failed = {int(flaw.name.split()[1].rstrip(",")) for flaw in result.flaws if flaw.verdict == "invalid"}
    caught = len(failed & set(range(1, count + 1)))
    print(
        f"misprints: {caught} of {count} fail, and {len(failed) - caught} of {len(pages) - count} sound ones"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=36, help="by each program")
    parser.add_argument("--misprints", type=int, default=200)
    parser.add_argument("--kinds", nargs="*", default=["pdf", "scan", "photo"])
    parser.add_argument("--seed", type=int, default=3104, help="of the measured pages; take a new FOLDER too")
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    (folder := options.folder.resolve()).mkdir(parents=True, exist_ok=True)
    seed, fonts, latex_fonts = (
        (1, FAMILIES, TUNING_IN_LATEX) if options.tuning else (options.seed, UNSEEN, UNSEEN_IN_LATEX)
    )
    designs = make_pages(folder, options.pages, seed, fonts, latex_fonts)
    for kind in options.kinds:
        tally = Counter()
        for program, pages in designs.items():
            if kind == "pdf":
                judge(folder / f"{program}.pdf", pages, tally)
                continue
            for index in range(kind == "photo", len(pages), 2):  # a page is either scanned or photographed
                if not (path := folder / f"{kind}-{program}-{index + 1}.jpg").exists():
                    page = pypdfium2.PdfDocument(folder / f"{program}.pdf")[index]
                    random = np.random.default_rng([seed, index, len(program)])
                    path.write_bytes(typesetters.scanned(page, random, is_photo=kind == "photo"))
                judge(path, [pages[index]], tally)
        counts = ", ".join(
            f"{tally[key]} {key}" for key in ("puzzles", "exact", "flagged", "wrong", "missed")
        )
        print(f"{kind}: {counts}; {tally['seconds'] / tally['pages']:.2f} CPU seconds a page", flush=True)
    if options.misprints:
        plant_misprints(folder, options.misprints, seed, latex_fonts)


if __name__ == "__main__":
    main()
