"""A results folder and a half-done cluster run, both stored in format version 2, stay usable."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

import nonobatch
from tests.release.sources import FIXTURES
from tests.release.test_format_1 import VERDICTS

STORED = FIXTURES / "format2"
KEPT = ["position", "name", "puzzle_id", "verdict", "row_clues", "grade", "metadata", "density", "engine"]


def stored(table="results"):
    return pq.read_table(STORED / "night1" / table).sort_by("position")


def assert_same_answers(folder):
    assert nonobatch.load_results(folder).select(KEPT).to_pylist() == stored().select(KEPT).to_pylist()


@pytest.mark.parametrize("table", ["results", "branches"])
def test_load_results_gives_every_stored_value(table):
    rows = stored(table).to_pylist()
    assert nonobatch.load_results(STORED / "night1", table).select(list(rows[0])).to_pylist() == rows


def test_an_interrupted_folder_is_resumed(tmp_path):
    rows = stored().to_pylist()
    assert {row["name"]: row["verdict"] for row in rows} == VERDICTS
    assert [json.loads(row["metadata"])["id"] for row in rows] == [f"p{n}" for n in range(len(rows))]
    folder = shutil.copytree(STORED / "night1", tmp_path / "night1")
    max((folder / "results").iterdir()).unlink()
    assert 0 < nonobatch.run(STORED / "puzzles.jsonl", folder, analyze=True, jobs=1).resumed < len(rows)
    assert_same_answers(folder)
