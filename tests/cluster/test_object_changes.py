"""In S3, versions and fixes are fenced like the parts, and a migration survives a kill."""

import threading
import time
from contextlib import suppress
from itertools import count

import pytest

from nonobatch.errors import ResultsError
from nonobatch.results import lease, object_path, object_storage, storage
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.location import locate
from nonobatch.results.manifest import FIXES, read_manifest
from nonobatch.results.migration import migrate
from nonobatch.results.parts import list_parts, written_format
from nonobatch.results.schema import FORMAT_VERSION
from nonobatch.results.storage import locked, storage_of
from tests.batch.test_changes import FIX, fixes
from tests.cluster.test_object_storage import SETTINGS, part, positions
from tests.release.sources import FIXTURES
from tests.release.test_migration import assert_whole

OTHER_FIX = b'{"position": 2, "fix": null}'
VERSION = "versions/part-000001.parquet"


@pytest.fixture
def folder(object_store, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0.3)
    return locate(object_store.new_url())


def frozen(monkeypatch, action, step=0):
    """Stop the action as it sends this write. Returns the request, or None if the action has fewer."""
    late, steps = [], count()

    def freeze(*request):
        if next(steps) < step:
            return lease.put_if(*request)
        late.append(lambda: lease.put_if(*request))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(object_storage, "put_if", freeze)
        action()
    return late[0] if late else None


def holder_that_goes_silent(folder):
    old = storage_of(folder, "changes")
    old.lock(0, print)
    return old, old._lease._ended.set


def test_changes_are_made_while_a_run_writes_rows_and_go_with_an_overwrite(folder):
    with ResultsFolder(folder, SETTINGS) as run:
        with locked(folder, "changes") as changes:
            run.write_part(*part(0))
            changes.append_to_log(FIXES, [FIX, OTHER_FIX])
            changes.publish(VERSION, b"a version")
        assert folder.bucket.patience == object_storage.WRITER_PATIENCE
    assert fixes(folder) == [FIX, OTHER_FIX] and len((folder / FIXES).glob("*")) == 1
    with ResultsFolder(folder, SETTINGS, overwrite=True):
        assert fixes(folder) == list_parts(folder, "versions") == positions(folder, "results") == []


def test_holders_take_turns_and_give_up_on_one_that_stays(folder, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 3)

    def add_version():
        with locked(folder, "changes") as changes:
            name = next(name for n in count(1) if changes.is_free(name := f"versions/part-{n:06}.parquet"))
            time.sleep(0.05)
            changes.publish(name, name.encode())

    threads = [threading.Thread(target=add_version) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(list_parts(folder, "versions")) == 4
    monkeypatch.setitem(storage.LOCK_PATIENCE, "changes", 0.1)
    with locked(folder, "changes"), pytest.raises(ResultsError, match="is in use"):
        add_version()


@pytest.mark.parametrize("overwritten", [False, True])
@pytest.mark.parametrize("what", ["version", "fix"])
def test_a_frozen_holders_late_write_never_lands(folder, monkeypatch, what, overwritten):
    old, go_silent = holder_that_goes_silent(folder)
    writes = {
        "version": lambda: old.publish(VERSION, b"late"),
        "fix": lambda: old.append_to_log(FIXES, [FIX]),
    }
    late = frozen(monkeypatch, writes[what])
    go_silent()
    with locked(folder, "changes") as new:
        assert new.is_free(VERSION) == (what == "fix")
        if overwritten:
            new.remove([f"versions/{each.name}" for each in list_parts(folder, "versions")])
            new.remove_log(FIXES)
        new.append_to_log(FIXES, [OTHER_FIX])
    assert late() is None
    assert fixes(folder) == [OTHER_FIX]
    assert not any(each.read_bytes() for each in list_parts(folder, "versions"))


def test_a_frozen_holders_removal_of_the_log_is_completed_and_spares_later_lines(folder, monkeypatch):
    old, go_silent = holder_that_goes_silent(folder)
    old.append_to_log(FIXES, [FIX])
    old.append_to_log(FIXES, [OTHER_FIX])
    doomed = (folder / FIXES).glob("*")

    def freeze(file, missing_ok):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(object_path.ObjectPath, "unlink", freeze)
        old.remove_log(FIXES)
    go_silent()
    with locked(folder, "changes") as new:
        new.append_to_log(FIXES, [FIX])
    assert fixes(folder) == [FIX]
    for entry in doomed:
        entry.unlink(missing_ok=True)
    assert fixes(folder) == [FIX]


@pytest.mark.parametrize("overwritten", [False, True])
def test_a_migration_that_stops_at_any_write_reads_whole_and_its_late_request_does_no_harm(
    object_store, monkeypatch, overwritten
):
    stored = FIXTURES / "format1/night1"
    for step in count():
        folder = locate(object_store.new_url())
        for file in filter(lambda file: file.is_file(), stored.rglob("*")):
            (folder / str(file.relative_to(stored))).write_bytes(file.read_bytes())
        if not (late := frozen(monkeypatch, lambda folder=folder: migrate(folder), step)):
            break
        if overwritten:
            with ResultsFolder(folder, SETTINGS, overwrite=True) as new:
                new.write_part(*part(0))
            with suppress(ResultsError):  # the object is gone
                late()
            assert positions(folder, "results") == [0]
        else:
            assert_whole(folder, stored)
            migrate(folder)
            late()
            assert_whole(folder, stored)
        assert read_manifest(folder)["format_version"] == FORMAT_VERSION
        assert set(map(written_format, list_parts(folder, "results"))) == {FORMAT_VERSION}
    assert step == 6
