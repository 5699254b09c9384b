"""An interrupted `repair -o DIR/` keeps the fixes that it had found."""

import importlib
from dataclasses import replace

import pytest

import nonobatch
from nonobatch import Puzzle

SWITCH = Puzzle([(1,), (1,)], [(1,), (1,)], title="Switch")
TYPO = Puzzle([(1,), (1,)], [(1,), (), ()], title="Typo")
WIDE = Puzzle([(1,), (1,)], [(1,), (), (1,)], title="Wide")


@pytest.fixture
def searched(monkeypatch):
    """The titles of the puzzles whose fixes the queue is asked for."""
    titles, module = [], importlib.import_module("nonobatch.service.verify")
    work_on = module.work_on

    def spy(jobs, *others):
        jobs = list(jobs)
        titles.extend(job.entry.name for job in jobs)
        work_on(jobs, *others)

    monkeypatch.setattr(module, "work_on", spy)
    return titles


def interrupt(puzzles, folder, searched):
    def stop(progress):
        if searched and not progress.fixes:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nonobatch.repair_all(puzzles, folder, jobs=1, progress=stop)
    searched.clear()


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_repeat_searches_only_for_new_and_edited_puzzles(tmp_path, searched):
    interrupt([SWITCH, TYPO], folder := tmp_path / "fixed", searched)
    assert list(files(folder)) == [".nonobatch.fixes"]
    with (folder / ".nonobatch.fixes").open("a") as log:
        log.write('\n["cut sho')
    puzzles = [WIDE, replace(SWITCH, goal=(".#", "#.")), TYPO]
    nonobatch.repair_all(puzzles, folder, jobs=1)
    assert searched == ["Wide", "Switch"]
    nonobatch.repair_all(puzzles, tmp_path / "at-once", jobs=1)
    assert files(folder) == files(tmp_path / "at-once")


def test_a_fix_is_not_reused_under_other_options(tmp_path, searched):
    interrupt([SWITCH, TYPO], tmp_path, searched)
    nonobatch.repair_all([SWITCH, TYPO], tmp_path, pixels=True, jobs=1)
    assert searched == ["Switch", "Typo"]
