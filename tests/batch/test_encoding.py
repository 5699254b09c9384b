import json
import zlib

from nonobatch.batch import encoding
from nonobatch.batch.units import Chunk, Job, Outcome, Review, Settings
from nonobatch.formats.entry import Entry
from nonobatch.puzzle import Puzzle
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.reader import read_rows
from nonobatch.results.rows import entry_of
from nonobatch.solver.attempt import Decision, Effort, Lemmas
from tests.batch.support import stopped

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


def test_a_unit_comes_back_equal_and_typed():
    assert repr(encoding.load_chunk(encoding.dump_chunk(Chunk(JOBS)))) == repr(Chunk(JOBS))
    assert repr(encoding.load_job(encoding.dump_job(JOBS[0]))) == repr(JOBS[0])
    assert repr(encoding.load_outcome(encoding.dump_outcome(OUTCOME))) == repr(OUTCOME)


def test_every_setting_is_stored_and_one_that_a_run_lacks_takes_its_default():
    settings = Settings(1.5, 9, "sat", True, True, 0.5, 3)
    stored = json.loads(encoding.dump_settings(settings))
    assert stored == vars(settings) and encoding.load_settings(json.dumps(stored)) == settings
    del stored["analysis_timeout"], stored["fan_out"]
    assert encoding.load_settings(json.dumps(stored)) == Settings(1.5, 9, "sat", True, True)


def test_the_names_and_the_order_of_stored_fields_never_change():
    assert encoding.dump_settings(Settings(1.5, 9, "sat", True, False, 0.5, 3)) == (
        '{"timeout":1.5,"max_solutions":9,"engine":"sat","cross_check":true,"analyze":false,'
        '"analysis_timeout":0.5,"fan_out":3}'
    )
    assert {
        kind.__name__: " ".join(kind._fields) for kind in (Outcome, Decision, Effort, Lemmas, Review)
    } == {
        "Outcome": "path state split_on solutions method effort cpu_seconds worker message omitted",
        "Decision": "kind line item value holds",
        "Effort": "line_solves probes guesses conflicts max_depth",
        "Lemmas": "clauses path solutions",
        "Review": "row branch_rows seconds",
    }


def test_an_outcome_of_format_1_loads():
    decision = '["start",3,1,7,false]'
    stored = f'[[{decision}],"split",{decision},[["aab","..b"]],"sat",[1,2,3,4,5],0.25,"w","note"]'
    assert encoding.load_outcome(stored) == OUTCOME


def test_a_row_keeps_its_extra_keys_in_a_job_a_review_and_a_result():
    row = json.loads(json.dumps(stopped(JOBS[0]).rows[0])) | {"extra": {"any": ["json"]}}
    for job in JOBS:
        assert encoding.load_job(encoding.dump_job(job._replace(row=row))) == job._replace(row=row)
    assert encoding.load_review(encoding.dump_review(Review(row, [], 1))).row == row
    del row["work"]  # as in an older row, which now has as many keys as there are columns
    assert list(encoding.load_rows(encoding.dump_rows([row], []))[0]) == [row | {"work": None}]


def test_lemmas_are_stored_with_their_decisions_and_solutions():
    lemmas = Lemmas([[3, -40], [7]], PATH, OUTCOME.solutions)
    stored = encoding.dump_lemmas(lemmas)
    assert zlib.decompress(stored) == b'[[[3,-40],[7]],[["start",3,1,7,false]],[["aab","..b"]]]'
    assert repr(encoding.load_lemmas(stored)) == repr(lemmas)


def test_an_outcome_keeps_two_grids_and_counts_the_others():
    many = OUTCOME._replace(solutions=tuple((str(number),) for number in range(5)))
    loaded = encoding.load_outcome(encoding.dump_outcome(many))
    assert (loaded.solutions, loaded.omitted) == (many.solutions[:2], 3)


def test_a_stored_row_rebuilds_its_entry(tmp_path):
    rows, _ = encoding.load_rows(encoding.dump_rows([stopped(job).rows[0] for job in JOBS], []))
    assert encoding.load_review(encoding.dump_review(Review(rows[0], [], 1.5))) == (rows[0], [], 1.5)
    with ResultsFolder(tmp_path, Settings()) as folder:
        folder.write_part(rows, [])
    assert list(map(entry_of, read_rows(tmp_path))) == [job.entry for job in JOBS]


def test_a_name_that_is_not_unicode_is_still_stored(tmp_path):
    job = Job(0, Entry("caf\udce9.non", "caf\udce9", None, "caf\udce9.non: empty"))
    with ResultsFolder(tmp_path, Settings()) as folder:
        folder.write_part(stopped(encoding.load_job(encoding.dump_job(job))).rows, [])
    assert next(read_rows(tmp_path))["source"] == "caf\\udce9.non"
