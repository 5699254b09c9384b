import csv
import json
import os

import pytest

from nonobatch.errors import InputError, PuzzleError
from nonobatch.formats import read_entries, write_puzzles
from nonobatch.puzzle import Puzzle

from .examples import FLAG, HOOK, JSON, NON, SAMPLES

GIVEN = Puzzle(HOOK.rows, HOOK.columns, givens=("#???", "????", "????"))


def ids(path):
    return [entry.puzzle.id for entry in read_entries([path])]


@pytest.mark.parametrize(
    ("puzzles", "format", "cause"),
    [
        ([FLAG], "nin", "colours would be lost"),
        ([FLAG], "riscos", "colours would be lost"),
        ([HOOK, GIVEN], "nonpack", "puzzle 2 .* given cells would be lost"),
        ([GIVEN], "xml", "given cells would be lost"),
        ([HOOK], "tournament", "only square"),
        ([Puzzle(HOOK.rows, HOOK.columns)], "riscos-picture", "no picture"),
        ([HOOK, HOOK], "non", "holds one puzzle"),
        ([], "json", "no puzzles"),
    ],
)
def test_a_refused_write_leaves_the_old_file_alone(tmp_path, puzzles, format, cause):
    (tmp_path / "old").write_text("kept")
    with pytest.raises((PuzzleError, InputError), match=cause):
        write_puzzles(puzzles, tmp_path / "old", format=format)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old", "kept")]


def test_a_collection_is_converted_and_a_file_is_replaced_only_on_request(command, tmp_path):
    arguments = ["convert", SAMPLES, "-o", tmp_path / "all.xml"]
    assert "skipped 1 other file" in command(*arguments).stderr
    assert ids(tmp_path / "all.xml") == ids(SAMPLES)
    refused = command(*arguments)
    assert (refused.returncode, "--overwrite" in refused.stderr) == (2, True)
    assert command(*arguments, "--overwrite", "--puzzle", 2).returncode == 0
    assert ids(tmp_path / "all.xml") == ids(SAMPLES)[1:2]


def test_titles_never_become_paths(command, tmp_path):
    titles = ["../../up", "/etc/x", "same", "same", "a\\b\0", "..", "é" * 400]
    (tmp_path / "in").write_text(json.dumps([json.loads(JSON) | {"title": title} for title in titles]))
    assert command("convert", tmp_path / "in", "-o", tmp_path / "a" / "out", "--to", "non").returncode == 0
    assert [entry.name for entry in read_entries([tmp_path / "a" / "out"])] == titles
    assert sum(len(files) for _, _, files in os.walk(tmp_path)) == len(titles) + 2  # input and record
    assert sorted(os.listdir(tmp_path / "a" / "out"))[1] == "000001-up.non"


def test_a_refused_folder_is_left_empty(command, tmp_path):
    result = command("convert", SAMPLES / "three.xml", "-o", f"{tmp_path}/out/", "--to", "nin")
    assert (result.returncode, os.listdir(tmp_path)) == (2, [])
    assert "'Tulip' cannot be written as nin" in result.stderr


def test_an_unreadable_puzzle_is_named_and_the_rest_are_written(cli, tmp_path):
    result = cli("convert", "-", "-o", tmp_path / "x.json", input=f"{NON}====\nwidth x\n====\n{NON}")
    assert (result.returncode, ids(tmp_path / "x.json")) == (2, [HOOK.id] * 2)
    assert "left out: standard input, line 13" in result.stderr


@pytest.fixture(scope="module")
def results(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("convert")
    hook = json.loads(JSON)
    forms = [hook | {"title": "=1+1", "author": " @x"}, {"rows": [[1]], "columns": [[], []]}, {}, hook]
    (folder / "-in.json").write_text(json.dumps(forms))
    assert cli("run", "-o", "out", "--jobs", 1, "--", "-in.json", cwd=folder, timeout=900).returncode == 0
    return folder / "out"


def test_answers_keep_their_places(command, results):
    result = command("convert", results, "--to", "answers")
    hook = "1\t1\t0\t1\n0\t0\t0\t0\n0\t1\t1\t1\n"
    assert result.stdout == f"$1\n{hook}$2\n0\t0\n$3\n0\t0\n$4\n{hook}"
    assert "puzzle 2 has no solution (unsolvable)" in result.stderr


def test_results_as_csv_hold_no_formula_and_read_back(command, results, tmp_path):
    assert command("convert", results, "-o", tmp_path / "x.csv").returncode == 0
    with open(tmp_path / "x.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["verdict"] for row in rows] == ["unique", "unsolvable", "invalid", "unique"]
    assert (rows[0]["name"], rows[0]["solution"]) == ("'=1+1", "##.#|....|.###")
    assert not [cell for row in rows for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))]
    first = next(read_entries([tmp_path / "x.csv"]))
    assert (first.name, first.puzzle.id) == ("=1+1", HOOK.id)


def test_a_results_folder_gives_its_puzzles_back(command, results):
    assert json.loads(command("convert", results, "--to", "json", "--puzzle", 1).stdout)["rows"] == [
        [2, 1],
        [],
        [3],
    ]
