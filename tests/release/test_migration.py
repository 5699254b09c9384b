"""A folder that a release wrote is migrated by its next writer, with every value kept, whenever that dies."""

import shutil

import pyarrow.parquet as pq
import pytest

import nonobatch
from nonobatch.errors import ResultsError
from nonobatch.results.manifest import read_manifest
from nonobatch.results.migration import migrate
from nonobatch.results.schema import FORMAT_VERSION, RESULT_COLUMNS, TABLES
from nonobatch.results.storage import locked
from tests.batch.support import remains_of_each_kill, snapshot
from tests.release.sources import FIXTURES

STORED = ["format1/night1", "format2/night1", "format2/checked"]


def assert_whole(folder, stored):
    """Arrow alone reads the fixture, as a check on our own reader."""
    for table in TABLES:
        rows = pq.read_table(stored / table).sort_by("position")
        assert nonobatch.load_results(folder, table).select(rows.column_names).to_pylist() == rows.to_pylist()
    assert nonobatch.query(folder, "FROM results").num_rows == read_manifest(stored)["puzzle_count"]
    assert read_manifest(folder) | {"format_version": 0} == read_manifest(stored) | {"format_version": 0}


@pytest.mark.parametrize("name", STORED)
def test_a_migration_killed_at_any_step_reads_whole_and_is_finished_by_the_next(tmp_path, name):
    seen = []

    def check(folder):
        """Most steps leave the same bytes as an earlier one."""
        files = {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
        if files not in seen:
            assert_whole(folder, FIXTURES / name)
            seen.append(files)

    finished = shutil.copytree(FIXTURES / name, tmp_path / "old")
    remains = remains_of_each_kill(finished, migrate)
    for folder in [*remains, finished]:
        check(folder)
        migrate(folder)
        check(folder)
        assert read_manifest(folder)["format_version"] == FORMAT_VERSION
        schemas = [pq.read_schema(part) for part in (folder / "results").iterdir()]
        assert all(schema == schemas[0] and schema.names == list(RESULT_COLUMNS) for schema in schemas)
    assert len(remains) > (20 if name.startswith("format1") else 4)


@pytest.mark.parametrize("name", STORED[:2])
def test_a_resumed_folder_opens_in_pandas_polars_and_duckdb(tmp_path, name):
    import duckdb
    import pandas
    import polars

    parts = shutil.copytree(FIXTURES / name, tmp_path / "night1") / "results"
    max(parts.iterdir()).unlink()
    nonobatch.run((FIXTURES / name).with_name("puzzles.jsonl"), parts.parent, analyze=True, jobs=1)
    tables = pandas.read_parquet(parts), polars.read_parquet(parts), duckdb.read_parquet(f"{parts}/*.parquet")
    assert {table.shape for table in tables} == {(10, len(RESULT_COLUMNS))}


@pytest.mark.parametrize("name", STORED)
def test_neither_reading_nor_refused_settings_migrate(tmp_path, name):
    before = snapshot(folder := shutil.copytree(FIXTURES / name, tmp_path / "old"))
    assert_whole(folder, FIXTURES / name)
    nonobatch.report(folder, tmp_path / "report.html")
    with pytest.raises(ResultsError, match="its timeout was"):
        nonobatch.run(nonobatch.Puzzle([[1]], [[1]]), folder, timeout=1)
    assert snapshot(folder) == before


def test_a_current_folder_is_not_locked_or_touched(tmp_path):
    migrate(folder := shutil.copytree(FIXTURES / STORED[0], tmp_path / "old"))
    before = snapshot(folder)
    with locked(folder):
        migrate(folder)
    assert snapshot(folder) == before


def test_a_migrated_folder_still_says_why_its_positions_may_have_shifted(tmp_path):
    migrate(folder := shutil.copytree(FIXTURES / STORED[0], tmp_path / "old"))
    with pytest.raises(ResultsError, match="an earlier release wrote them"):
        nonobatch.run(nonobatch.Puzzle([[1]], [[1]]), folder, analyze=True)
