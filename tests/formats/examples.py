"""Two tiny pictures, spelt out in every text format."""

from pathlib import Path

from nonobatch.puzzle import Puzzle

SAMPLES = Path(__file__).parents[2] / "datasets" / "formats"

HOOK = Puzzle.from_grid(["##.#", "....", ".###"])
FLAG = Puzzle.from_grid(["aab", "..b"], palette=("#cc0000", "#0000cc"))

NON = "width 4\nheight 3\nrows\n2,1\n0\n3\ncolumns\n1\n1,1\n1\n1,1\n"
NIN = "4 3\n2 1\n0\n3\n1\n1 1\n1\n1 1\n"
JSON = '{"rows": [[2,1],[0],[3]], "columns": [[1],[1,1],[1],[1,1]]}'
XML = """<puzzle>
<clues type="columns"><line><count>1</count></line><line><count>1</count><count>1</count></line>
<line><count>1</count></line><line><count>1</count><count>1</count></line></clues>
<clues type="rows"><line><count>2</count><count>1</count></line><line/><line><count>3</count></line></clues>
</puzzle>
"""
CSV = "title,row clues,column clues\nHook,2 1/0/3,1/1 1/1/1 1\n"

HOOKS = {
    "non": NON,
    "nin": NIN,
    "mk": "3 4\n2 1\n0\n3\n#\n1\n1 1\n1\n1 1\n",
    "cwd": "3\n4\n2 1\n0\n3\n\n1\n1 1\n1\n1 1\n",
    "g": "Hook\n: rows\n2 1\n\n3\n: columns\n1\n1 1\n1\n1 1\n: end\n",
    "riscos": "3,4\n2,1\n0\n3\n1\n1,1\n1\n1,1\n",
    "riscos-picture": "3,4\n\nXX-X\n----\n-XXX\n",
    "pattern": "4x3:1/1.1/1/1.1/2.1//3\n",
    "puzzlink": "https://puzz.link/p?nonogram/4/3/1g111g1112h3g\n",
    "json": JSON + "\n",
    "xml": f"<puzzleset>\n{XML}</puzzleset>\n",
    "grid": "##.#\n....\n.###\n",
    "pbm": "P1\n4 3\n1101\n0000\n0111\n",
    "csv": CSV,
}

CASES = Path(__file__).parents[1] / "cases"
P = Puzzle.from_grid(["###.#", "#..##", "##..."])
FORMS_OF_P = {
    name: (CASES / name).read_text()
    for name in (
        *(
            "as-on-paper.csv",
            "count-first.cfg",
            "freenono.nonogram",
            "headings-brackets.txt",
            "headings-ini.txt",
        ),
        *("headings.gno", "headings.toml", "jsimlo.sgriddler", "letters.txt", "minizinc-blocks.dzn"),
        *("minizinc-cells.dzn", "no-header.txt", "pattern.sgtp", "picmi.xml", "picmi.xpm", "xy.json"),
        *("divider.txt", "runs.yaml", "top-side.txt", "constraints.json", "horizontal-vertical.json"),
        "sep-line.csv",
    )
}
