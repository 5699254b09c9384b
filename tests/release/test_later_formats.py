"""Results folders of format 2 and later stay usable, and so do format 3's verified folder and served run."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

import nonobatch
from nonobatch.results.schema import FORMAT_VERSION
from tests.release.sources import FIXTURES
from tests.release.test_format_1 import VERDICTS
from tests.server.support import ForkedServer

KEPT = ["position", "name", "puzzle_id", "verdict", "row_clues", "grade", "metadata", "density", "engine"]
THIRD = FIXTURES / "format3"


@pytest.fixture(params=range(2, FORMAT_VERSION + 1), ids="format {}".format)
def stored(request):
    return FIXTURES / f"format{request.param}"


def by_arrow(folder, table="results"):
    return pq.read_table(folder / table).sort_by("position")


def holds(ours, recorded):
    """Whether every recorded value is there. A later version may add keys."""
    return all(each.items() <= row.items() for row, each in zip(ours, recorded, strict=True))


@pytest.mark.parametrize("table", ["results", "branches"])
def test_load_results_gives_every_stored_value(stored, table):
    rows = by_arrow(stored / "night1", table).to_pylist()
    assert nonobatch.load_results(stored / "night1", table).select(list(rows[0])).to_pylist() == rows


def test_an_interrupted_folder_is_resumed(stored, tmp_path):
    rows = by_arrow(stored / "night1").select(KEPT).to_pylist()
    assert {row["name"]: row["verdict"] for row in rows} == VERDICTS
    assert [json.loads(row["metadata"])["id"] for row in rows] == [f"p{n}" for n in range(len(rows))]
    folder = shutil.copytree(stored / "night1", tmp_path / "night1")
    max((folder / "results").iterdir()).unlink()
    assert 0 < nonobatch.run(stored / "puzzles.jsonl", folder, analyze=True, jobs=1).resumed < len(rows)
    assert nonobatch.load_results(folder).select(KEPT).to_pylist() == rows


def test_a_verified_folder_keeps_its_versions_fixes_grade_and_repeats(tmp_path):
    folder = shutil.copytree(THIRD / "checked", tmp_path / "checked")
    recorded = json.loads((THIRD / "checked.json").read_text())
    assert [row["change"] for row in recorded] == [None, "fix", None, "edit", None, None, None]
    assert holds(nonobatch.load_results(folder, "current").to_pylist(), recorded)
    assert [each.name for each in nonobatch.book(folder).left_out if each.reason == "repeat"] == ["Letter"]
    assert nonobatch.accept(folder, jobs=1) == 3 and nonobatch.verify(folder).passed
    nonobatch.undo(folder, 3)
    assert [flaw.name for flaw in nonobatch.verify(folder).flaws] == ["Hard"]


def test_a_server_takes_up_a_run_of_format_3(tmp_path):
    (run,) = (each.name for each in shutil.copytree(THIRD / "served", tmp_path / "data").iterdir())
    recorded = json.loads((THIRD / "served.json").read_text())
    with ForkedServer(tmp_path, "--jobs", "1") as server:
        page = server.http.get(f"/v1/runs/{run}/puzzles?sort=position").json()
        assert holds([*page["puzzles"], page["totals"]], [*recorded["puzzles"], recorded["totals"]])
        assert server.http.post(f"/v1/runs/{run}/fixes").json()["accepted"] == 3
        assert server.status(run)["passed"] is True
