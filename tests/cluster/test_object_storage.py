"""Results in S3 keep the promises of results on disk: each row once, resume, one writer."""

import csv
import socket
import sys
from pathlib import Path

import pytest

import nonobatch
from nonobatch.batch.execute import work_alone
from nonobatch.batch.units import Settings
from nonobatch.collection.view import Collection
from nonobatch.errors import InputError, ResultsError
from nonobatch.results import lease, object_path, object_storage
from nonobatch.results.completion import shortfall
from nonobatch.results.folder import SAVED_VERDICTS, ResultsFolder
from nonobatch.results.location import locate
from nonobatch.results.manifest import read_manifest
from nonobatch.results.reader import read_table
from nonobatch.results.storage import write_manifest
from tests.cluster.puzzles import jobs_of, titled, write_pack
from tests.cluster.rig import rows_in, verdicts_of

SETTINGS = Settings()


@pytest.fixture
def url(object_store):
    return object_store.new_url()


@pytest.fixture
def short_lease(monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 0.3)


def part(*positions):
    """Rows, each with one branch row."""
    row = work_alone(next(jobs_of([titled("one")])), SETTINGS)
    rows = [row | {"position": position, "branches": 1} for position in positions]
    return rows, [{"position": position} for position in positions]


def positions(url, table):
    return read_table(url, table)["position"].to_pylist()


def test_a_run_goes_to_a_bucket_resumes_and_is_read_by_every_reader(
    url, easy, easy_verdicts, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert nonobatch.run(easy[:100], url).folder == url
    assert nonobatch.run(easy, Path(url)).resumed == 100
    assert nonobatch.load_results(url)["verdict"].to_pylist() == easy_verdicts
    assert nonobatch.query(url, "SELECT count(*) AS n FROM results").to_pylist() == [{"n": 300}]
    assert [entry.puzzle for entry in nonobatch.read(url)] == easy
    assert nonobatch.run(url, "again", only=["multiple"]).counts == {
        "multiple": easy_verdicts.count("multiple")
    }
    assert nonobatch.report(url).path == f"{url}/report.html"
    assert b"of 300 puzzles" in locate(f"{url}/report.html").read_bytes()
    with pytest.raises(ResultsError, match="its timeout was 600"):
        nonobatch.run(easy, url, timeout=5)
    with pytest.raises(InputError, match="both input and output"):
        nonobatch.run(f"{url}/", url, overwrite=True)
    assert nonobatch.verify([titled("one")], url, overwrite=True).passed
    assert verdicts_of(rows_in(url)) == ["unique"]
    assert not locate(f"{url}/report.html").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["again"]


def test_the_commands_take_a_url(rig, url, easy, easy_verdicts, tmp_path):
    rig.start_workers()
    pack, run = write_pack(tmp_path / "in.nonpack", easy), rig.submit(easy)
    assert (
        f"nonobatch report {url}\n" in rig.command("collect", run, "--wait", "-o", url, cwd=tmp_path).stderr
    )
    assert rig.ledger.status(run).folder == url
    rig.command("convert", url, "-o", "rows.csv", cwd=tmp_path)
    with open(tmp_path / "rows.csv", encoding="utf-8-sig") as file:
        assert verdicts_of(csv.DictReader(file)) == easy_verdicts
    rig.command("verify", pack, "--no-analyze", "-o", f"{url} ü%20#", status=1, cwd=tmp_path)
    assert "300" in rig.command("query", f"{url} ü%20#", "SELECT count(*) FROM results", cwd=tmp_path).stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.nonpack", "rows.csv"]


def test_a_live_writer_keeps_a_second_out_and_the_next_need_not_wait(url):
    with ResultsFolder(url, SETTINGS) as first:
        first.write_part(*part(0))
        assert "still in progress" in shortfall(url)
        with pytest.raises(ResultsError, match="is in use"), ResultsFolder(url, SETTINGS, overwrite=True):
            pass
        first.write_part(*part(1))
    assert "is unfinished" in shortfall(url)
    with ResultsFolder(url, SETTINGS, on_message=pytest.fail) as second:
        assert second.counts.total() == 2


@pytest.mark.parametrize("overwrite", [False, True], ids=["resumed", "overwritten"])
@pytest.mark.parametrize("lands", ["at once", "before the successor writes", "last"])
@pytest.mark.parametrize("frozen_in", ["branches/", "results/", "run.json"])
def test_a_frozen_writers_last_request_does_no_harm_whenever_it_lands(
    url, short_lease, monkeypatch, frozen_in, lands, overwrite
):
    """The writer stops just as it sends a request, which arrives only after another has taken over."""
    late = []

    def freeze(file, content, tag):
        if frozen_in not in str(file):
            return lease.put_if(file, content, tag)
        late.append(lambda: lease.put_if(file, content, tag))
        raise KeyboardInterrupt

    def deliver(moment):
        if moment == lands:
            late.pop()()

    old = ResultsFolder(url, SETTINGS).__enter__()
    old.write_part(*part(0))
    old.write_part(*part(1))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(object_storage, "put_if", freeze)
        old.write_part(*part(2))
        old.finish(3)
    old.storage._lease._ended.set()  # its renewals stop
    deliver("at once")
    puzzles = 1 if overwrite else 4
    with ResultsFolder(url, SETTINGS, overwrite=overwrite) as new:
        deliver("before the successor writes")
        new.write_part(*part(*range(puzzles)))
        new.finish(puzzles)
    deliver("last")
    old.storage._lease._ended.clear()
    with pytest.raises(ResultsError, match="took it over"):
        old.write_part(*part(7))
    assert positions(url, "results") == positions(url, "branches") == list(range(puzzles))
    assert read_manifest(url)["puzzle_count"] == puzzles


def test_a_frozen_writers_mark_of_completion_never_lands_on_a_manifest_that_reads_as_its_own(
    url, short_lease, monkeypatch
):
    late = []

    def freeze(file, content, tag):
        late.append(lambda: lease.put_if(file, content, tag))
        raise KeyboardInterrupt

    old = ResultsFolder(url, SETTINGS).__enter__()
    old.write_part(*part(0))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(object_storage, "put_if", freeze)
        old.finish(1)
    old.storage._lease._ended.set()
    with ResultsFolder(url, SETTINGS) as new:
        write_manifest(new.storage, read_manifest(url))
        late.pop()()
        assert read_manifest(url)["puzzle_count"] is None


def test_a_frozen_writers_removal_never_takes_its_successors_rows(url, short_lease, monkeypatch):
    with ResultsFolder(url, SETTINGS) as first:
        first.write_part(*part(0))
    unlink, late = object_path.ObjectPath.unlink, []

    def freeze(file, missing_ok):
        if str(file).endswith("results/part-000001.parquet"):
            late.append(file)
            raise KeyboardInterrupt
        unlink(file, missing_ok)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(object_path.ObjectPath, "unlink", freeze)
        ResultsFolder(url, SETTINGS, overwrite=True).__enter__()
    with ResultsFolder(url, SETTINGS) as new:
        new.write_part(*part(0, 1))
    late.pop().unlink(missing_ok=True)
    assert positions(url, "results") == positions(url, "branches") == [0, 1]


def test_saved_verdicts_are_kept_until_the_run_is_complete(url):
    with ResultsFolder(url, SETTINGS) as folder:
        for line in (b"one", b"two"):
            folder.storage.append_to_log(SAVED_VERDICTS, [line])
        assert sorted(folder.storage.read_log(SAVED_VERDICTS)) == [b"one", b"two"]
        folder.finish(0)
        assert list(folder.storage.read_log(SAVED_VERDICTS)) == []


def test_others_objects_are_left_alone(url):
    (theirs := locate(url) / "results" / "theirs.parquet").write_bytes(b"theirs")
    with pytest.raises(ResultsError, match="was not written by nonobatch"):
        nonobatch.run(titled("one"), url, overwrite=True)
    assert theirs.read_bytes() == b"theirs"


def test_a_store_that_ignores_conditional_writes_is_refused(url, monkeypatch):
    monkeypatch.setattr(lease, "put_if", lambda file, content, tag: file.write_bytes(content) or "a tag")
    with pytest.raises(ResultsError, match="ignores conditional writes"):
        nonobatch.run(titled("one"), url)


def test_what_goes_wrong_is_said_in_one_line(url, monkeypatch):
    def refusal(url):
        with pytest.raises((ResultsError, InputError)) as caught:
            nonobatch.load_results(url)
        assert "\n" not in str(caught.value) and "hunter2" not in str(caught.value)
        return str(caught.value)

    monkeypatch.setattr(object_path, "PATIENCE", 0.1)
    assert refusal(url) == f"{url} is not a results folder: it does not exist"
    assert "does not exist" in refusal("s3://no-such-bucket/x")
    for malformed in ("s3://", "s3://key:hunter2@bucket/x", "s3://bucket/x?secret=hunter2"):
        assert "must look like s3://BUCKET/PREFIX" in refusal(malformed)
    assert "cannot hold" in refusal("s3://bucket/a/../b")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    assert "access is denied" in refusal(url)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint := f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert refusal(url).endswith(f"cannot reach {endpoint}")
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint.removeprefix("http://"))
        assert refusal(url) == "AWS_ENDPOINT_URL must look like https://HOST[:PORT]"
    monkeypatch.setitem(sys.modules, "nonobatch.results.object_path", None)
    assert "needs the extra s3" in refusal(url)


def test_a_required_grade_and_its_fixes_are_kept_in_the_bucket(url):
    (flaw,) = nonobatch.verify(nonobatch.Puzzle.from_grid(["#.", ".#"]), url, require="line").flaws
    assert [line["fix"] for line in Collection(url).fixes.values()] == [flaw.fix] != [None]
    assert nonobatch.query(url, "flawed")["fix"].to_pylist() == [flaw.fix]
    assert (nonobatch.accept(url), nonobatch.undo(url), nonobatch.accept(url, 0)) == (1, 1, 1)
    assert nonobatch.verify(url).passed and not nonobatch.query(url, "flawed")
    assert nonobatch.verify(titled("one"), url, require="line", overwrite=True).passed
    assert Collection(url).fixes == {} and Collection(url).history.stacks == {}


def test_a_writer_waits_out_a_restart_of_the_store(object_store, url):
    with ResultsFolder(url, SETTINGS) as folder:
        folder.write_part(*part(0))
        object_store.server.kill()
        object_store.server.start()
        folder.write_part(*part(1))
        folder.finish(2)
    assert positions(url, "results") == [0, 1]
