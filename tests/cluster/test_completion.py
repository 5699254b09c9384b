"""What a user is told of how far a cluster run has come."""

import json
import re
import time

import pytest

from deploy.local_cluster import wait_for
from nonobatch.cli.progress import ProgressDisplay
from nonobatch.results.manifest import read_manifest
from nonobatch.service.execution import Progress
from tests.cluster.puzzles import noise, write_pack
from tests.hard_puzzles import endless


def mark(rig):
    return read_manifest(rig.out)["puzzle_count"]


def test_collect_marks_a_folder_only_once_the_run_is_whole(rig):
    run = rig.submit(noise(3))
    rig.command("collect", run, "-o", rig.out)
    assert mark(rig) is None
    rig.command("cancel", run)
    rig.command("collect", run, "-o", rig.out)
    assert mark(rig) == 3


def test_a_run_whose_submission_stopped_is_not_marked(rig):
    run = rig.submit_backlog(2)
    rig.command("cancel", run)
    shown = rig.command("collect", run, "-o", rig.out).stderr
    assert "2 cancelled" in shown and "To retry" not in shown
    assert mark(rig) is None


def test_an_attached_run_marks_its_folder_each_time_that_it_grows(rig):
    rig.start_workers()
    for puzzles in (3, 5):
        rig.command("run", write_pack(rig.folder / "in.nonpack", noise(puzzles)), "-o", rig.out)
        assert mark(rig) == puzzles


def test_an_attached_run_says_how_many_hard_puzzles_remain(rig):
    rig.start_workers(sabotaged=True)
    pack = write_pack(rig.folder / "in.nonpack", [*noise(5), endless(), endless(seed=1)])
    command = rig.spawn("run", pack, "-o", rig.out, "--timeout", 900)
    wait_for(lambda: re.search(r"5 of 7, [^\n]*2 hard to go", command.output()), "the count of hard puzzles")


def test_status_gives_no_estimate_from_the_pace_of_easy_puzzles_when_only_hard_ones_are_left(rig):
    run = rig.submit([*noise(50), *[endless()] * 3], timeout=900)
    rig.start_workers(sabotaged=True)
    rig.wait(run, lambda status: (status.count("done"), status.hard) == (50, 3))
    assert json.loads(rig.command("status", run, "--json").stdout)["seconds_left"] is None
    shown = rig.command("status", run).stdout
    assert "each may take up to 15 min" in shown and " s left" not in shown


@pytest.mark.parametrize("hard", [0, 6], ids=["unknown to be hard", "known to be hard"])
def test_the_progress_line_gives_no_estimate_from_that_pace_either(monkeypatch, capsys, hard):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    display = ProgressDisplay(is_on_cluster=True)
    for clock[0] in range(101):
        display.update(Progress(counts={"unique": 100 * clock[0]}, total=10_006))
    assert "100/s, at least 1 min 38 s left" in capsys.readouterr().err
    for clock[0] in range(101, 3000):
        display.update(Progress(counts={"unique": 10_000}, total=10_006, hard=hard))
    shown = capsys.readouterr().err
    assert "10,000 of 10,006" in shown and "left" not in shown and ("6 hard to go" in shown) == bool(hard)
