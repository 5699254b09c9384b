"""Files are replaced whole, and a folder's earlier files go only if they are still ours."""

import os
import shutil

import pytest

import nonobatch
from nonobatch.atomic import atomic_write
from nonobatch.output import WRITTEN_FILES, OutputFile, write_folder

PUZZLE = "width 1\nheight 1\nrows\n1\ncolumns\n1\n"


def write(folder, *names):
    write_folder(str(folder), [(name, PUZZLE.encode()) for name in names], True, owner="test")


def write_file(path, pieces):
    OutputFile(path, True).write_text(pieces)


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    (file := tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(file) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert (os.listdir(tmp_path), file.read_text()) == (["a"], "old")


def test_the_file_is_synced_before_it_takes_its_name_and_the_folder_after(tmp_path, monkeypatch):
    file, synced = tmp_path / "a", []
    monkeypatch.setattr(os, "fsync", lambda opened: synced.append((os.fstat(opened).st_ino, file.exists())))
    write_file(str(file), ["new"])
    assert synced == [(file.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


@pytest.mark.parametrize(
    "replace", [lambda file: write_file(str(file), [PUZZLE]), lambda file: write(file.parent, file.name)]
)
def test_a_private_file_stays_private(tmp_path, replace):
    (file := tmp_path / "a.non").touch(0o600)
    replace(file)
    assert (file.read_text(), file.stat().st_mode & 0o777) == (PUZZLE, 0o600)


def test_earlier_files_go_unless_they_were_changed_or_are_the_users(tmp_path):
    write(tmp_path, "again", "stale", "edited", "deleted")
    (tmp_path / "edited").write_text("by hand")
    (tmp_path / "deleted").unlink()
    (tmp_path / "mine").write_text(PUZZLE)
    write(tmp_path, "again", "new")
    assert set(os.listdir(tmp_path)) == {WRITTEN_FILES, "again", "new", "edited", "mine"}


@pytest.mark.parametrize("record", ["", "{", "7", "[1]", "null"])
def test_a_damaged_record_removes_nothing(tmp_path, record):
    write(tmp_path, "old")
    (tmp_path / WRITTEN_FILES).write_text(record)
    write(tmp_path, "new")
    assert set(os.listdir(tmp_path)) == {WRITTEN_FILES, "old", "new"}


def test_the_record_is_not_a_skipped_file_in_a_folder_or_an_archive(tmp_path):
    write(folder := tmp_path / "fixed", "a.non")
    for path in (folder, shutil.make_archive(str(folder), "zip", folder)):
        found = nonobatch.verify(path, jobs=1)
        assert (found.counts, found.skipped, found.unchecked) == ({"unique": 1}, (), 0)
