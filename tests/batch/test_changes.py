"""The second lock of a folder on disk, and the versions and fixes that its holder writes."""

import threading

import pytest

from nonobatch.errors import ResultsError
from nonobatch.results import storage
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.manifest import FIXES, read_manifest
from nonobatch.results.storage import locked, storage_of
from tests.batch.support import remains_of_each_kill, row_at, snapshot
from tests.batch.test_folder import SETTINGS, disk_full_at, positions, refused, write_two_parts

FIX = b'{"position": 1, "fix": null}'
VERSION_NAMES = ["part-000001.parquet", "part-000002.parquet"]


def change(folder):
    with locked(folder, "changes") as changes:
        changes.append_to_log(FIXES, [FIX])
        for name in VERSION_NAMES:
            changes.publish(f"versions/{name}", b"a version")


def fixes(folder):
    return sorted(storage_of(folder).read_log(FIXES))


def versions(folder):
    return sorted(part.name for part in (folder / "versions").glob("*"))


def test_changes_are_made_while_a_run_writes_rows_and_leave_no_other_file(tmp_path):
    with ResultsFolder(tmp_path, SETTINGS) as folder:
        folder.write_part([row_at(0)], [])
        change(tmp_path)
        with locked(tmp_path, "changes"):
            folder.write_part([row_at(1)], [])
    with locked(tmp_path, "changes"), ResultsFolder(tmp_path, SETTINGS):
        assert (positions(tmp_path), fixes(tmp_path), versions(tmp_path)) == ([0, 1], [FIX], VERSION_NAMES)
    assert {file.name for file in tmp_path.iterdir()} == {
        "results",
        "branches",
        "versions",
        "run.json",
        FIXES,
    }


def test_a_second_holder_waits_for_the_first_but_not_for_ever(tmp_path, monkeypatch):
    write_two_parts(tmp_path)
    with locked(tmp_path, "changes"):
        (second := threading.Thread(target=change, args=[tmp_path])).start()
        second.join(0.2)
        assert fixes(tmp_path) == []
        monkeypatch.setitem(storage.LOCK_PATIENCE, "changes", 0)
        assert refused(tmp_path, "in use", overwrite=True)
    second.join()
    assert fixes(tmp_path) == [FIX]


def test_a_version_is_never_replaced(tmp_path):
    change(tmp_path)
    with (
        pytest.raises(ResultsError, match="has written its versions"),
        locked(tmp_path, "changes") as changes,
    ):
        changes.publish(f"versions/{VERSION_NAMES[0]}", b"another")


def test_an_append_that_fills_the_disk_leaves_the_log_as_it_was(tmp_path):
    change(tmp_path)
    with (
        pytest.raises(ResultsError, match=r"cannot write to .*File too large"),
        locked(tmp_path, "changes") as changes,
        disk_full_at(100),
    ):
        changes.append_to_log(FIXES, [FIX] * 10)
    assert fixes(tmp_path) == [FIX]


def test_a_line_that_a_kill_cut_short_does_not_spoil_the_next(tmp_path):
    (tmp_path / FIXES).write_bytes(FIX[:5])
    change(tmp_path)
    assert fixes(tmp_path) == [FIX[:5], FIX]


def test_no_kill_during_an_overwrite_leaves_changes_without_their_rows(tmp_path, no_flushing):
    def overwrite(path):
        with ResultsFolder(path, SETTINGS, overwrite=True):
            assert positions(path) == fixes(path) == versions(path) == []

    write_two_parts(out := tmp_path / "out")
    change(out)
    remains = remains_of_each_kill(out, overwrite)
    for path in remains:
        if fixes(path) or versions(path):
            assert positions(path) == [0, 1]
            assert versions(path) == VERSION_NAMES[: len(versions(path))], "the latest go first"
    assert len(remains) > 10


def test_a_folder_that_has_lost_all_its_rows_starts_without_changes(tmp_path):
    write_two_parts(tmp_path)
    change(tmp_path)
    for part in (tmp_path / "results").iterdir():
        part.unlink()
    write_two_parts(tmp_path)
    assert fixes(tmp_path) == versions(tmp_path) == []


def test_overwrite_spares_the_users_own_fixes_and_versions(tmp_path):
    write_two_parts(tmp_path)
    (tmp_path / "versions").mkdir()
    for file in (theirs := [tmp_path / FIXES, tmp_path / "versions/march.parquet"]):
        file.write_text("mine")
    write_two_parts(tmp_path, overwrite=True)
    assert [file.read_text() for file in theirs] == ["mine", "mine"]


def test_versions_in_a_folder_that_never_held_results_are_not_ours(tmp_path):
    (tmp_path / "versions").mkdir()
    (tmp_path / "versions" / VERSION_NAMES[0]).write_text("mine")
    assert refused(tmp_path, "was not written by nonobatch", overwrite=True)


def test_recorded_keys_are_stored_once_and_outlast_a_resume(tmp_path):
    write_two_parts(tmp_path)
    with ResultsFolder(tmp_path, SETTINGS) as folder:
        folder.record(repeats={1: "again"})
    before = snapshot(tmp_path)
    with ResultsFolder(tmp_path, SETTINGS) as folder:
        folder.record(repeats={1: "again"})
        assert folder.manifest == read_manifest(tmp_path) and folder.manifest["repeats"] == {"1": "again"}
    assert snapshot(tmp_path) == before
