"""Nothing that looks like a puzzle is skipped, and what is skipped is counted."""

import json
from pathlib import Path

import pytest

import nonobatch
from nonobatch.errors import ResultsError
from nonobatch.formats import read_entries

from .examples import HOOK, NON, P
from .test_sources import fill, zipped

ROOT = Path(__file__).parents[2]
ROWS, COLUMNS = "[[3,1],[1,2],[2]]", "[[3],[1,1],[1],[1],[2]]"
RUNS = "".join("<l>" + "".join(f'<run length="{n}"/>' for n in clue) + "</l>\n" for clue in P.clues)
UNLISTED = {
    "a.pl": f"% A small one\npuzzle(small, {ROWS},\n  {COLUMNS}).\n",
    "a.yaml": "name: small\nleft:\n  - 3 1\n  - 1 2\n  - 2\ntop:\n  - 3\n  - 1 1\n  - 1\n  - 1\n  - 2\n",
    "a.py": f"PUZZLE = {{'across': {ROWS}, 'down': {COLUMNS}}}\n",
    "b.py": 'PICTURE = [\n    "###.#",\n    "#..##",\n    "##...",\n]\n',
    "a.h": "static const int level[3][5] = {\n {1,1,1,0,1},\n {1,0,0,1,1},\n {1,1,0,0,0}\n};\n",
    "a.js": f"export const level = {{ h: {ROWS}, v: {COLUMNS} }};\n",
    "a.lisp": "(defparameter *p* '(((3 1) (1 2) (2)) ((3) (1 1) (1) (1) (2))))\n",
    "a.xml": f"<griddler>\n{RUNS}</griddler>\n",
    "b.xml": '<level><r c="xxx-x"/><r c="x--xx"/><r c="xx---"/></level>',
    "c.xml": "<level>\n<y>11101</y>\n<y>10011</y>\n<y>11000</y>\n</level>",
    "a.json": f"[{ROWS}, {COLUMNS}]",
    "b.json": '{"w": 5, "h": 3, "cells": "111011001111000"}',
    "c.json": json.dumps({"board": [[cell == "#" for cell in row] for row in P.goal]}, indent=2),
    "d.json": json.dumps({"board": [list(row) for row in P.goal]}),
    "e.json": f'{{"about": "One that I drew on the train home from work, for my niece to try at the weekend",'
    f' "left": {ROWS}, "top": {COLUMNS}}}',
    "a.txt": "ooo o\no  oo\noo\n",
    "b.txt": "+-----+\n|OOO O|\n|O  OO|\n|OO   |\n+-----+\n",
    "c.txt": "R1: 3-1\nR2: 1-2\nR3: 2\nC1: 3\nC2: 1-1\nC3: 1\nC4: 1\nC5: 2\n",
    "d.txt": "3,1;1,2;2|3;1,1;1;1;2\n",
    "e.txt": "level = 3.1/1.2/2/3/1.1/1/1/2\n",
    "a.csv": "kind,clue\nr,3 1\nr,1 2\nr,2\nc,3\nc,1 1\nc,1\nc,1\nc,2\n",
    "a.md": "# Small\n\n| Line | Clue |\n|---|---|\n| r | 3 1 |\n| r | 1 2 |\n| c | 3 |\n| c | 1 1 |\n",
}
ORDINARY = {
    "letter.txt": "Dear Ann,\n\nPuzzles 3, 4 and 12 go on pages 8, 9 and 10 of issue 6.\n"
    "Rows and columns look fine.\n",
    "settings.ini": "[page]\nwidth = 21\nheight = 30\nrows = 3\ncolumns = 2\nmargin = 1\ncopies = 50\n",
    "ci.yml": "jobs:\n  test:\n    python: [3.11, 3.12, 3.13]\n    retries: 2\n    fail-fast: false\n",
    "run.log": "".join(f"2024-05-{day} 10:{day}:07 INFO sent 1 file\n" for day in range(10, 30)),
    "requirements.txt": "numpy==2.0.1\nrich>=13.9\ntyper==0.20.0\n",
    "icon.svg": '<svg viewBox="0 0 24 24"><path d="M 1 2 L 3 4 L 5 6 L 7 8 L 9 10 z"/></svg>',
    "people.csv": "name,age\nAnn,31\nBo,45\nCy,28\nDi,52\nEd,39\nFay,60\n",
    "todo.txt": "add a bed\nfeed the cat\n",
    "table.py": "def cells(page):\n    rows = 3\n    cols = 4\n"
    "    return [page[r][c] for r in range(rows) for c in range(cols)]\n",
}


@pytest.mark.parametrize("name", UNLISTED)
def test_puzzle_data_in_a_form_that_nobody_listed_is_invalid(tmp_path, name):
    files = {"0.non": NON, name: UNLISTED[name]}
    for top in (fill(tmp_path / "folder", files), fill(tmp_path, {"x.zip": zipped(files)}) / "x.zip"):
        _, entry = read_entries([top])
        assert entry.puzzle is None
        assert "docs/formats.md" in entry.message


def test_a_garbled_saved_game_is_invalid(tmp_path):
    _, entry = read_entries([fill(tmp_path, {"0.non": NON, "a.sgtp": "\x1b[1mSAVEFILE\x1b[0m\n"})])
    assert (entry.name, entry.puzzle) == ("a", None)


def test_prose_code_and_settings_are_skipped(tmp_path):
    skipped = []
    paths = [fill(tmp_path, ORDINARY | {"a.non": NON}), ROOT / "nonobatch", ROOT / "deploy", ROOT / "workers"]
    assert [entry.source for entry in read_entries(paths, on_skip=skipped.append)] == [
        str(tmp_path / "a.non")
    ]
    assert {str(tmp_path / name) for name in ORDINARY} <= set(skipped)


@pytest.fixture
def folder(tmp_path):
    folder = fill(tmp_path / "in", {"a.non": NON, "README.md": "Hello", "LICENSE.txt": "Terms", ".git/x": ""})
    for kind in ("svg", "png", "pdf"):
        nonobatch.render(HOOK, folder / f"hook.{kind}")
    return folder


def test_strict_allows_readmes_licences_hidden_files_and_our_own_output(folder):
    result = nonobatch.verify(folder, folder / "out", strict=True, analyze=False, jobs=1)
    assert (result.passed, result.unchecked, result.unrecognized) == (True, 6, 0)


@pytest.mark.parametrize("solution", [False, True])
@pytest.mark.parametrize("kind", ["svg", "png", "pdf"])
def test_our_own_picture_of_a_flawed_puzzle_does_not_pass(tmp_path, kind, solution):
    ambiguous = nonobatch.Puzzle.from_grid(["#....", ".#...", "...##", "...##", ".####"])
    nonobatch.render(ambiguous, tmp_path / f"sent.{kind}", solution=solution)
    result = nonobatch.verify(fill(tmp_path, {"a.non": NON}), analyze=False, jobs=1)
    shows_clues = not (solution and kind == "pdf")  # answer pages have none
    assert result.passed is not shows_clues
    assert [flaw.verdict for flaw in result.flaws] == ["multiple"] * (shows_clues and kind != "svg")


def test_the_count_of_unchecked_files_follows_the_results(folder, tmp_path, command):
    fill(folder, {"notes.txt": "Ask Ann"})
    done = command("verify", folder, "-o", out := tmp_path / "out", "--json", "--no-analyze")
    assert done.stderr.endswith("Passed: every puzzle is proven unique. 7 other files were not checked.\n")
    assert (done.returncode, json.loads(done.stdout)["unchecked"]) == (0, 7)
    manifest = json.loads((out / "run.json").read_text())
    assert (manifest["unchecked_files"], manifest["unrecognized_files"]) == (7, 1)
    nonobatch.report(out)
    assert "7 other files were not checked." in (out / "report.html").read_text()
    again = command("verify", out, "--strict", "--no-analyze")
    assert again.returncode == 1
    assert again.stderr.endswith("--strict does not allow 1 skipped file. 7 other files were not checked.\n")


def test_a_folder_of_the_first_release_does_not_pass_strict_and_says_why_it_cannot_resume(tmp_path):
    folder, out = fill(tmp_path / "in", {"b.non": NON}), tmp_path / "out"
    nonobatch.run(folder, out, jobs=1)
    manifest = json.loads((out / "run.json").read_text())
    (out / "run.json").write_text(json.dumps({key: manifest[key] for key in manifest if "_files" not in key}))
    result = nonobatch.verify(out, strict=True, analyze=False, jobs=1)
    assert (result.passed, result.flaws, result.unrecognized) == (False, [], None)
    with pytest.raises(ResultsError, match=r"an earlier release wrote them.*shifts later positions"):
        nonobatch.run(fill(folder, {"a.pl": UNLISTED["a.pl"]}), out, jobs=1)
