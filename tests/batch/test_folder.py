import json
import os
import random
import resource
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nonobatch.batch.units import Outcome, Settings
from nonobatch.errors import ResultsError
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.manifest import read_manifest
from nonobatch.results.reader import read_rows, read_table
from nonobatch.results.schema import BRANCH_COLUMNS, RESULT_COLUMNS
from nonobatch.results.storage import LOCK_PATIENCE
from nonobatch.solver.attempt import Decision
from tests.batch.support import UNIQUE, job_of, remains_of_each_kill, row_at, snapshot, stopped

SETTINGS = Settings()


def fanned_out(position):
    side = Decision("cell", 0, 0, 1, True)
    outcomes = [Outcome((), "split", side), Outcome((side,), "timeout")]
    result = stopped(job_of(UNIQUE, position), outcomes)
    return result.rows, result.branch_rows


def positions(folder, table="results"):
    return read_table(folder, table)["position"].to_pylist()


@pytest.fixture
def filled(tmp_path):
    with ResultsFolder(tmp_path, SETTINGS) as folder:
        folder.write_part(*fanned_out(0))
    return tmp_path


@pytest.mark.parametrize("rows", [0, 1])
def test_both_tables_open_in_pandas_polars_and_duckdb_during_a_run(tmp_path, rows):
    import duckdb
    import pandas
    import polars

    with ResultsFolder(tmp_path, SETTINGS) as folder:
        if rows:
            folder.write_part(*fanned_out(0))
        for table, columns, length in (
            ("results", RESULT_COLUMNS, rows),
            ("branches", BRANCH_COLUMNS, 2 * rows),
        ):
            path, shape = tmp_path / table, (length, len(columns))
            assert pandas.read_parquet(path).shape == polars.read_parquet(path).shape == shape
            assert duckdb.read_parquet(f"{path}/*.parquet").shape == shape
            assert len({pq.read_schema(part).to_string() for part in path.iterdir()}) == 1


def test_parts_are_compressed_with_zstd(filled):
    assert (
        pq.read_metadata(filled / "results/part-000001.parquet").row_group(0).column(0).compression == "ZSTD"
    )


def test_a_position_is_stored_once_with_one_tree(filled):
    with ResultsFolder(filled, SETTINGS) as folder:
        rows, branches = (old + new * 2 for old, new in zip(fanned_out(0), fanned_out(1), strict=True))
        assert folder.write_part(rows, branches) == [1]
        assert folder.write_part(rows, branches) == [] and folder.counts == {"timeout": 2}
    assert (positions(filled), positions(filled, "branches")) == ([0, 1], [0, 0, 1, 1])


def test_a_part_is_never_replaced(tmp_path):
    with ResultsFolder(tmp_path, SETTINGS) as folder:
        for position in range(3):
            folder.write_part([row_at(position)], [])
    (tmp_path / "results/part-000001.parquet").unlink()
    with ResultsFolder(tmp_path, SETTINGS) as folder:
        folder.write_part([row_at(0)], [])
    assert positions(tmp_path) == [0, 1, 2]


def test_rows_are_read_in_order_however_they_were_written(tmp_path):
    order = random.Random(0).sample(range(900), 900)
    with ResultsFolder(tmp_path, SETTINGS) as folder:
        for start in range(0, 900, 300):
            folder.write_part([row_at(position) for position in order[start : start + 300]], [])
    assert [row["position"] for row in read_rows(tmp_path)] == list(range(900))


def write_two_parts(path, overwrite=False):
    with ResultsFolder(path, SETTINGS, overwrite=overwrite) as folder:
        folder.write_part(*fanned_out(0))
        folder.write_part(*fanned_out(1))


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_writer_killed_at_any_step_is_resumed_with_each_row_once(tmp_path, no_flushing, overwrite):
    if overwrite:
        write_two_parts(tmp_path / "out")
    remains = remains_of_each_kill(tmp_path / "out", lambda path: write_two_parts(path, overwrite))
    for path in remains:
        with ResultsFolder(path, SETTINGS):
            pass
        assert positions(path, "branches") == sorted(positions(path) * 2)
        write_two_parts(path)
        assert (positions(path), positions(path, "branches")) == ([0, 1], [0, 0, 1, 1])
        assert {file.name for file in path.iterdir()} == {"results", "branches", "run.json"}
    assert len(remains) > 15


@contextmanager
def disk_full_at(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_loses_nothing(tmp_path):
    with ResultsFolder(tmp_path, SETTINGS) as folder:
        folder.write_part(*fanned_out(0))
        second = fanned_out(1)
        with pytest.raises(ResultsError, match="File too large; stored results are safe"), disk_full_at(100):
            folder.write_part(*second)
        assert positions(tmp_path) == [0] and 1 not in folder
        folder.write_part(*fanned_out(1))
    assert (positions(tmp_path), positions(tmp_path, "branches")) == ([0, 1], [0, 0, 1, 1])


def test_an_interrupt_just_after_the_rename_does_not_double_a_row(tmp_path, monkeypatch):
    def rename_and_stop(*paths):
        monkeypatch.undo()
        os.rename(*paths)
        raise KeyboardInterrupt

    with ResultsFolder(tmp_path, SETTINGS) as folder:
        monkeypatch.setattr(os, "rename", rename_and_stop)
        with pytest.raises(KeyboardInterrupt):
            folder.write_part([row_at(0)], [])
        folder.write_part([row_at(0)], [])
    assert positions(tmp_path) == [0]


def refused(path, match, settings=SETTINGS, **options):
    before = snapshot(path)
    with pytest.raises(ResultsError, match=match), ResultsFolder(path, settings, **options):
        pass
    return snapshot(path) == before


def test_a_second_writer_is_refused_even_with_overwrite(filled, monkeypatch):
    monkeypatch.setitem(LOCK_PATIENCE, "run", 0.1)
    with ResultsFolder(filled, SETTINGS):
        assert refused(filled, "in use", overwrite=True)


def test_other_settings_are_refused(filled):
    assert refused(filled, "timeout was 600.0, not 5.*--overwrite", Settings(timeout=5))


def test_a_run_that_stored_nothing_does_not_hold_the_folder(tmp_path):
    for timeout in (1, 2):
        with ResultsFolder(tmp_path, Settings(timeout=timeout)):
            assert read_manifest(tmp_path)["settings"]["timeout"] == timeout


def test_a_folder_remembers_its_cluster_run(filled):
    with ResultsFolder(filled, SETTINGS) as folder:
        folder.bind("a")
    with ResultsFolder(filled, SETTINGS) as folder:
        assert folder.run_id == "a"


def test_results_without_their_manifest_need_overwrite(filled):
    (filled / "run.json").write_text("{")
    assert refused(filled, "damaged.*--overwrite")
    with ResultsFolder(filled, SETTINGS, overwrite=True):
        assert positions(filled) == []


def test_a_damaged_part_is_named(filled):
    (filled / "results/part-000001.parquet").write_bytes(b"PAR1")
    assert refused(filled, "cannot read .*part-000001")


def test_a_newer_format_is_refused_by_writer_and_reader(filled):
    manifest = json.loads((filled / "run.json").read_text())
    (filled / "run.json").write_text(json.dumps(manifest | {"format_version": 99}))
    assert refused(filled, "format version 99.*upgrade", overwrite=True)
    with pytest.raises(ResultsError, match="upgrade"):
        read_rows(filled)


def test_overwrite_removes_only_what_nonobatch_wrote(filled):
    others = [filled / "notes.txt", filled / "results/notes.txt", filled / "report.html"]
    for file in others:
        file.write_text("my notes on nonobatch")
    with ResultsFolder(filled, Settings(timeout=5), overwrite=True):
        pass
    assert positions(filled) == positions(filled, "branches") == []
    assert [file.read_text() for file in others] == ["my notes on nonobatch"] * 3


@pytest.mark.parametrize("name", ["run.json", "results", "results/part-000001.parquet", "branches/x.parquet"])
def test_a_file_of_another_program_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    pq.write_table(pa.table({"x": [1]}), tmp_path / name)
    assert refused(tmp_path, "not written by nonobatch", overwrite=True)


def test_resuming_does_not_tidy_away_a_part_that_the_user_added(filled):
    pq.write_table(pa.table({"x": [1]}), filled / "branches/part-00007.parquet")
    assert refused(filled, "part-00007.parquet was not written by nonobatch")


def test_overwrite_spares_a_part_that_the_user_added(filled):
    pq.write_table(pa.table({"x": [1]}), filled / "results/part-mine.parquet")
    assert refused(filled, "part-mine.parquet was not written by nonobatch", overwrite=True)
