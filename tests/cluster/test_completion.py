"""What a user is told of how far a cluster run has come."""

from nonobatch.results.reader import read_manifest
from tests.cluster.puzzles import noise, write_pack


def mark(rig):
    return read_manifest(rig.out)["puzzle_count"]


def test_collect_marks_a_folder_only_once_the_run_is_whole(rig):
    run = rig.submit(noise(3))
    rig.cli("collect", run, "-o", rig.out)
    assert mark(rig) is None
    rig.cli("cancel", run)
    rig.cli("collect", run, "-o", rig.out)
    assert mark(rig) == 3


def test_a_run_whose_submission_stopped_is_not_marked(rig):
    run = rig.submit_backlog(2)
    rig.cli("cancel", run)
    assert "2 cancelled" in rig.cli("collect", run, "-o", rig.out).stderr
    assert mark(rig) is None


def test_an_attached_run_marks_its_folder_each_time_that_it_grows(rig):
    rig.start_workers()
    for puzzles in (3, 5):
        rig.cli("run", write_pack(rig.folder / "in.nonpack", noise(puzzles)), "-o", rig.out)
        assert mark(rig) == puzzles
