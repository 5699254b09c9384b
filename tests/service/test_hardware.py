"""run.json says what a paper must state of a run."""

import json
from importlib import metadata

import nonobatch
from nonobatch.solver import cadical
from nonobatch.system import processor_name


def test_a_run_records_its_hardware_and_solvers(tmp_path):
    puzzles = [nonobatch.Puzzle.from_grid(["#" * width]) for width in (1, 2)]
    nonobatch.run(puzzles[:1], tmp_path, jobs=1)
    nonobatch.run(puzzles[:1], tmp_path, jobs=3)  # nothing is left to solve
    nonobatch.run(puzzles, tmp_path, jobs=2)
    manifest = json.loads((tmp_path / "run.json").read_text())
    assert processor_name()
    assert manifest["hardware"] == [{"processor": processor_name(), "processes": jobs} for jobs in (1, 2)]
    versions = manifest["versions"]
    assert cadical._solver_class().__base__.__name__ == "Cadical" + versions["cadical"].replace(".", "")
    assert versions["ortools"] == metadata.version("ortools")
