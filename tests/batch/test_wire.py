import json

import pytest

from nonobatch.batch import wire
from nonobatch.batch.fold import unfinished_row
from nonobatch.batch.units import Chunk, Job, Outcome, Settings
from nonobatch.formats.entry import Entry
from nonobatch.puzzle import Puzzle
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.reader import read_rows
from nonobatch.results.rows import entry_of
from nonobatch.solver.attempt import Decision, Effort

FLAG = Puzzle.from_grid(
    ["aab", "..b"],
    palette=("#cc0000", "#0000cc"),
    background="#eeeeee",
    givens=("a??", "?.?"),
    title="Drapeau é",
    author="A",
    copyright="©",
)
PATH = (Decision("start", 3, 1, 7, False),)
OUTCOME = Outcome(PATH, "split", PATH[0], (("aab", "..b"),), "sat", Effort(1, 2, 3, 4, 5), 0.25, "w", "note")
JOBS = (
    Job(0, Entry("flag.non", "Drapeau é", FLAG, "a warning"), 7, OUTCOME),
    Job(1, Entry("bad.non", "bad", None, "bad.non, line 2: no width")),
)


@pytest.mark.parametrize(
    ("value", "load"),
    [
        (Chunk(JOBS), wire.load_chunk),
        (JOBS[0], wire.load_job),
        (OUTCOME, wire.load_outcome),
        (PATH, wire.load_path),
        (Settings(1.5, 9, "sat", True, True), wire.load_settings),
    ],
)
def test_a_value_comes_back_equal_and_typed(value, load):
    data = wire.dumps(value)
    assert json.loads(data) and repr(load(data)) == repr(value)


def test_a_stored_row_rebuilds_its_entry(tmp_path):
    rows = json.loads(wire.dumps([unfinished_row(job, "cancelled", "").rows[0] for job in JOBS]))
    with ResultsFolder(tmp_path, Settings()) as folder:
        folder.write_part(rows, [])
    assert list(map(entry_of, read_rows(tmp_path))) == [job.entry for job in JOBS]


def test_a_name_that_is_not_unicode_is_still_stored(tmp_path):
    job = wire.load_job(wire.dumps(Job(0, Entry("caf\udce9.non", "caf\udce9", None, "caf\udce9.non: empty"))))
    with ResultsFolder(tmp_path, Settings()) as folder:
        folder.write_part(unfinished_row(job, "error", "").rows, [])
    assert next(read_rows(tmp_path))["source"] == "caf\\udce9.non"
