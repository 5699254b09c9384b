"""run.json gives the number of puzzles exactly while every one has its row."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import nonobatch
from nonobatch.batch.units import Settings
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.manifest import read_manifest
from tests.batch.support import ENDLESS, bar, row_at, snapshot, started, verdicts, wait_until, write_files

pytestmark = pytest.mark.usefixtures("warm")

BARS = [bar(length) for length in range(1, 5)]


def mark(folder):
    return read_manifest(folder)["puzzle_count"]


def test_the_mark_is_withdrawn_as_soon_as_the_input_has_grown(command, tmp_path):
    arguments = ["run", write_files(tmp_path / "in", BARS), "-o", out := tmp_path / "out", "--jobs", 1]
    assert command(*arguments).returncode == 0 and mark(out) == 4
    assert command("query", out, "flawed").stderr == ""
    write_files(tmp_path / "in", [*BARS, ENDLESS])
    with started(*arguments, sabotaged=True):
        wait_until(lambda: mark(out) is None)
        assert "still in progress" in command("query", out, "flawed").stderr
    done = command("query", out, "SELECT count(*) AS n FROM results", "--csv")
    assert (done.returncode, done.stdout) == (0, '"n"\n4\n') and "is unfinished" in done.stderr
    for reader in (["report"], ["verify"], ["convert", "--to", "jsonl"]):
        assert "is unfinished" in command(*reader, out).stderr
    assert command(*arguments, "--deadline", "0.1s").returncode == 0 and mark(out) == 5


def test_a_repeat_or_a_refusal_leaves_the_mark_alone(tmp_path):
    nonobatch.run(BARS, tmp_path, jobs=1)
    before = snapshot(tmp_path)
    nonobatch.run(BARS, tmp_path, jobs=1)
    with pytest.raises(nonobatch.ResultsError):
        nonobatch.run([bar(9), *BARS], tmp_path, jobs=1)
    assert snapshot(tmp_path) == before


def test_a_folder_with_a_gap_is_never_marked(tmp_path):
    with ResultsFolder(tmp_path, Settings()) as folder:
        folder.write_part([row_at(0), row_at(2)], [])
        for puzzles in (2, 3):
            with pytest.raises(nonobatch.ResultsError, match="2 rows for 3 puzzles"):
                folder.finish(puzzles)
            assert mark(tmp_path) is None


def test_a_lost_part_is_noticed(command, tmp_path):
    with ResultsFolder(tmp_path, Settings()) as folder:
        for position in range(3):
            folder.write_part([row_at(position)], [])
        folder.finish(3)
    max((tmp_path / "results").iterdir()).unlink()
    assert "lack 1 of its 3 puzzles" in command("query", tmp_path, "flawed").stderr
    assert "lack 1 of its 3 puzzles" in command("convert", tmp_path, "--to", "csv").stderr


def test_verify_passes_a_results_folder_only_if_it_is_whole(command, tmp_path):
    nonobatch.run(BARS, tmp_path, jobs=1)
    assert command("verify", tmp_path, "--jobs", 1, "--no-analyze").returncode == 0
    with ResultsFolder(tmp_path, Settings()) as folder:
        folder.reopen()
    done = command("verify", tmp_path, "--jobs", 1, "--no-analyze")
    assert done.returncode == 1 and "others went unchecked" in done.stderr and "Passed" not in done.stderr


def test_an_input_whose_run_ends_after_it_was_read_still_gets_its_warning(cli, tmp_path):
    nonobatch.run(BARS[:2], night1 := tmp_path / "night1", jobs=1)
    os.mkfifo(more := tmp_path / "more.json")  # holds the command back, once it has read night1
    with ResultsFolder(night1, Settings()) as folder, ThreadPoolExecutor() as threads:
        folder.reopen()
        retry = threads.submit(cli, "run", night1, more, "-o", tmp_path / "night2", "--jobs", 1)
        with more.open("w") as pipe:
            folder.write_part([row_at(2)], [])
            folder.finish(3)
            pipe.write('{"rows": [[1]], "columns": [[1]]}')
    assert "still in progress" in retry.result().stderr and mark(tmp_path / "night2") == 3


def test_a_local_command_never_marks_the_start_of_a_cluster_run_as_all_of_it(tmp_path):
    nonobatch.run(BARS[:2], tmp_path, jobs=1)
    with ResultsFolder(tmp_path, Settings()) as folder:
        folder.bind("a-run-of-more-puzzles")
    nonobatch.run(BARS[:2], tmp_path, jobs=1)  # complete, so there is nothing to ask Redis
    with ResultsFolder(tmp_path, Settings()) as folder:
        folder.reopen()
    with pytest.raises(nonobatch.ResultsError, match="belongs to cluster run"):
        nonobatch.run(BARS[:2], tmp_path, jobs=1)
    assert mark(tmp_path) is None


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("puzzles", "overwrite"), [(BARS, False), (BARS[:1], True)], ids=["grown", "replaced"]
)
def test_the_mark_is_true_whichever_step_is_the_last(tmp_path, monkeypatch, no_flushing, puzzles, overwrite):
    nonobatch.run(BARS[:2], tmp_path / "earlier", jobs=1)
    sync, seen = os.fsync, set()
    for last in count():
        out, steps = shutil.copytree(tmp_path / "earlier", tmp_path / str(last)), count()

        def dying(descriptor, last=last, steps=steps):
            if next(steps) >= last:
                raise Killed
            sync(descriptor)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", dying)
            try:
                nonobatch.run(puzzles, out, jobs=1, overwrite=overwrite)
                break
            except Killed:
                seen.add(mark(out))
        assert mark(out) in (None, len(verdicts(out)))
        nonobatch.run(puzzles, out, jobs=1, overwrite=overwrite)
        assert mark(out) == len(verdicts(out)) == len(puzzles)
    assert seen == {2, None, len(puzzles)}
