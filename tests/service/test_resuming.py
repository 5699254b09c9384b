"""What a repeated command reuses, and what it must not."""

import json
from dataclasses import replace

import pytest

import nonobatch
from nonobatch import Puzzle, ResultsError
from nonobatch.service import prove
from tests.collection.puzzles import HOOK, RING, SWITCH

DIAGONAL = Puzzle.from_grid(["#.", ".#"], author="Ann \udc80")
EDITS = [
    {"goal": (".#", "#.")},
    {"goal": None},
    {"palette": ("#ff0000",)},
    {"background": "#ffffcc"},
    {"author": "Bob"},
    {"copyright": "CC0"},
]


@pytest.mark.parametrize("names", [(), ("ink",)], ids=["packed", "not packed"])
def test_a_folder_does_not_resume_with_an_edit_that_leaves_the_clues_alone(tmp_path, names):
    puzzle = replace(DIAGONAL, color_names=names)
    nonobatch.run([puzzle], tmp_path, jobs=1)
    assert nonobatch.run([replace(puzzle, title="New")], tmp_path, jobs=1).resumed == 1
    for edit in EDITS:
        with pytest.raises(ResultsError, match="has changed"):
            nonobatch.run([replace(puzzle, **edit)], tmp_path, jobs=1)


def test_an_interrupted_prove_keeps_its_certificates_for_the_same_puzzles(tmp_path, monkeypatch):
    def interrupt(progress):
        if progress.resumed and not progress.proofs:
            raise KeyboardInterrupt

    def note(jobs, *rest):
        jobs = list(jobs)
        asked.extend(job.entry.name for job in jobs)
        work_on(jobs, *rest)

    with pytest.raises(KeyboardInterrupt):
        nonobatch.prove([RING, SWITCH, HOOK], tmp_path, jobs=1, progress=interrupt)
    (torn,) = [file for file in tmp_path.glob(".*/*") if "second_solution" in file.read_text()]
    torn.write_text(torn.read_text()[:-9])

    asked, work_on = [], prove.work_on
    monkeypatch.setattr(prove, "work_on", note)
    puzzles = [replace(HOOK, givens=("#??", "???", "???"), title="Given"), HOOK, SWITCH, RING]
    summary = nonobatch.prove(puzzles, tmp_path, jobs=1)
    assert asked == ["Given", "Switch"] and not list(tmp_path.glob(".*/*"))
    for proof, puzzle in zip(summary.proofs, puzzles, strict=True):
        assert [entry.puzzle.id for entry in nonobatch.read(proof.file)] == [puzzle.id]
        assert ("second_solution" in json.loads(proof.file.read_text())) == (puzzle is SWITCH)
