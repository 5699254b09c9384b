"""What passes `verify`, and how it names each flawed puzzle so that the next command can take it."""

import json
import re
import shlex
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from itertools import product

import pytest

import nonobatch
from nonobatch.batch.units import Settings
from nonobatch.causes import with_parameter_names
from nonobatch.collection.sql import open_database
from nonobatch.formats import read_one, write_puzzles
from nonobatch.results import flaws
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.schema import VERDICTS
from tests.editorial import brute
from tests.report.support import solved_row, stored

RING = brute.parse("3/1 1/3", "3/1 1/3", title="Ring")
TYPO = brute.parse("3/1 2/3", "3/1 1/3", title="Twin")
SWITCH = brute.parse("1/1", "1/1", title="Twin")
UNTITLED = brute.parse("1 1/1 1/1", "1/1/0/3")


@pytest.fixture(autouse=True)
def pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_puzzles([RING, TYPO, SWITCH, UNTITLED, RING], "my pack.jsonl")


def labels(done):
    return re.findall(r"^(\S.*?): (?:multiple|unsolvable|warning)", done.stdout, re.MULTILINE)


def test_a_member_of_a_pack_is_named_by_arguments_that_pick_it(command):
    done = command("verify", "my pack.jsonl", "--jobs", 1)
    pack = "'my pack.jsonl' --puzzle"
    assert labels(done) == [f"{pack} 2 (Twin)", f"{pack} 3 (Twin)", f"{pack} 4", f"{pack} 5 (Ring)"]
    assert f"duplicate of {pack} 1 (Ring)" in done.stdout
    assert (
        json.loads(command("solve", *shlex.split(labels(done)[2]), "--json").stdout)["puzzle_id"]
        == UNTITLED.id
    )
    assert command(*shlex.split(re.search(r"nonobatch (repair .*)", done.stderr)[1])).returncode == 0
    assert read_one("fixed.json").puzzle.id == RING.id


def test_numbers_count_within_each_member_of_an_archive(command):
    write_puzzles([brute.parse("2/2", "1/1")], "alone.json")
    with zipfile.ZipFile("june.zip", "w") as archive:
        archive.write("alone.json")
        archive.write("my pack.jsonl", "pack.jsonl")
    done = command("verify", "june.zip", "--jobs", 1, "--no-analyze")
    assert labels(done)[:2] == ["june.zip/alone.json", "june.zip/pack.jsonl --puzzle 2 (Twin)"]


def test_of_two_twins_the_one_with_the_bad_goal_is_named(command):
    write_puzzles([RING, replace(RING, goal=("###",) * 3)], "twins.jsonl")
    done = command("verify", "twins.jsonl", "--jobs", 1, "--no-analyze")
    assert labels(done) == ["twins.jsonl --puzzle 2 (Ring)"]


def test_a_number_is_the_files_own_on_a_second_night_and_is_never_stale(command):
    command("run", "my pack.jsonl", "-o", "night1", "--jobs", 1)
    retry = ["verify", "night1", "--only", "multiple", "--jobs", 1]
    assert labels(command(*retry)) == ["'my pack.jsonl' --puzzle 3 (Twin)", "'my pack.jsonl' --puzzle 4"]
    write_puzzles([RING, RING, RING, RING], "my pack.jsonl")
    done = command(*retry)
    assert labels(done) == ["my pack.jsonl (Twin)", "my pack.jsonl (4)"] and "repair" not in done.stderr


@pytest.mark.parametrize(
    ("details", "words"),
    [
        ({}, "4 cells"),
        ({"exhausted": False}, "at least 4 cells"),
        ({"exhausted": False, "ambiguity_map": ["???", "??."], "ambiguity_partial": False}, "5 cells"),
        (
            {"exhausted": False, "ambiguity_map": ["#.?", ".#."], "ambiguity_partial": True},
            "at least 5 cells",
        ),
        ({"ambiguity_map": ["??.", "??."], "ambiguity_partial": True}, "4 cells"),
    ],
)
def test_a_count_of_ambiguous_cells_says_when_there_may_be_more(details, words):
    row = solved_row(0, ["#..", ".#."], [".#.", "#.."]) | details
    assert (
        flaws.count_in_words(len(flaws.ambiguous_cells(row)), flaws.may_have_more_cells(row))
        == f"{words} are ambiguous"
    )


def test_the_function_returns_what_the_command_prints_and_is_silent(cli, capfd, tmp_path):
    result = nonobatch.verify("my pack.jsonl", jobs=1)
    assert capfd.readouterr() == ("", "") and list(tmp_path.iterdir()) == [tmp_path / "my pack.jsonl"]
    assert not result.passed and not result and result.folder is None
    assert result.counts == {"unique": 2, "multiple": 2, "unsolvable": 1}
    typo, switch, _ = result.flaws
    assert (typo.position, typo.number, typo.name, typo.verdict) == (1, 2, "Twin", "unsolvable")
    assert typo.cells == [] and typo.fix == "row 2: 1 2 -> 1 1" and typo.repairable
    assert switch.cells == [(0, 0), (0, 1), (1, 0), (1, 1)] and not switch.ambiguity_partial
    assert [(each.number, each.message) for each in result.warnings] == [
        (5, "duplicate of 'my pack.jsonl' --puzzle 1 (Ring)")
    ]
    done = cli("verify", "my pack.jsonl", "--jobs", 1, "--json")
    printed = json.loads(done.stdout)
    assert (done.returncode, printed["passed"], printed["counts"]) == (1, False, result.counts)
    assert printed == result.as_json()
    assert [(each["number"], each["message"], each["fix"]) for each in printed["flaws"]] == [
        (each.number, each.message, each.fix) for each in result.flaws
    ]
    assert [(cell["row"] - 1, cell["column"] - 1) for cell in printed["flaws"][1]["cells"]] == switch.cells
    assert [each["position"] for each in printed["warnings"]] == [4]


def test_cells_of_a_puzzle_that_is_not_square():
    puzzle = nonobatch.Puzzle.from_grid(["...#.", "....#"])
    (flaw,) = nonobatch.verify(puzzle, jobs=1).flaws
    assert flaw.cells == [(0, 3), (0, 4), (1, 3), (1, 4)] and not flaw.repairable


def test_warnings_pass_but_another_verdict_or_an_unfinished_input_does_not(tmp_path):
    assert nonobatch.verify([RING, RING], "kept", require="simple", jobs=1).passed
    assert nonobatch.load_results("kept").num_rows == 2
    assert [each for each in VERDICTS if not flaws.is_flawed({"verdict": each})] == ["unique"]
    with ResultsFolder(tmp_path / "half", Settings()) as folder:
        folder.write_part([solved_row(0, ["#"])], [])
    result = nonobatch.verify("half", jobs=1)
    assert (result.passed, result.flaws, result.input_unfinished) == (False, [], True)


@pytest.mark.parametrize(
    "options", [{"require": "easy"}, {"require": ""}, {"require": "line", "analyze": False}]
)
def test_a_requirement_that_cannot_be_checked_is_refused_before_anything_is_written(options, tmp_path):
    with pytest.raises(nonobatch.InputError, match="require"):
        nonobatch.verify(RING, "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("grade", "method", "meets"),
    [
        ("simple", "line", ["simple", "line", "lookahead"]),
        ("lookahead", "probe", ["lookahead"]),
        ("search", "sat", []),
        (None, "line", ["line", "lookahead"]),
        (None, "probe", []),
    ],
)
def test_a_requirement_is_met_only_by_what_is_known(grade, method, meets):
    row = solved_row(0, ["#"]) | {"grade": grade, "method": method}
    assert [each for each in flaws.REQUIRABLE if not flaws.is_flawed(row, each)] == meets


@pytest.mark.parametrize(
    ("verdict", "cause"),
    [("unique", ""), ("multiple", "exactly 2 solutions"), ("unsolvable", "no grid fits; out of time")],
)
def test_a_partial_result_says_so_once_and_keeps_its_cause(verdict, cause):
    message = f"{cause if verdict == 'unsolvable' else 'out of time'}; analysis of a goal"
    row = solved_row(0, ["#.", ".#"], [".#", "#."]) | {"verdict": verdict, "analysis_complete": False}
    row |= {"message": message, "warning": "analysis of a goal"}
    assert flaws.cause(row) == cause
    of_reader, partial = flaws.warnings(row)
    why = "the analysis was cut short" if verdict == "unsolvable" else "out of time"
    assert of_reader == "analysis of a goal"
    assert partial == f"this result is partial: {why} (its limits are --analysis-timeout and --timeout)"
    assert "--" not in with_parameter_names(partial)


def test_the_view_agrees_with_the_rules(tmp_path):
    columns = {
        "verdict": VERDICTS,
        "warning": [None, "odd"],
        "duplicate_of": [None, 0],
        "cross_check": [None, "confirmed", "timeout", "error"],
        "analysis_complete": [None, False, True],
    }
    cases = enumerate(product(*columns.values()))
    rows = [solved_row(position, ["#"]) | dict(zip(columns, case, strict=True)) for position, case in cases]
    with open_database(stored(tmp_path / "run", rows)) as database:
        for sql, rule in [("flawed", flaws.is_flawed), ("warned", flaws.has_warning)]:
            found = database.execute(f"SELECT position FROM current WHERE {sql} ORDER BY 1").fetchall()
            assert found == [(row["position"],) for row in rows if rule(row)]


def test_a_process_of_ours_can_wait_for_children_though_its_caller_ignores_them():
    script = "from nonobatch.process import tune_process; tune_process(); import subprocess; "
    done = subprocess.run(
        [sys.executable, "-c", script + "raise SystemExit(subprocess.call('exit 7', shell=True))"],
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
    )
    assert done.returncode == 7


def test_a_folder_that_is_emptied_just_after_its_run_does_not_pass(tmp_path, monkeypatch):
    from nonobatch.service.run import Run

    def run_and_lose_the_rows(*arguments, fill=Run.fill):
        summary = fill(*arguments)
        max((tmp_path / "results").iterdir()).unlink()
        return summary

    monkeypatch.setattr(Run, "fill", run_and_lose_the_rows)
    with pytest.raises(nonobatch.ResultsError, match="another process changed"):
        nonobatch.verify([nonobatch.Puzzle([[1], [1]], [[1], [1]])], tmp_path, jobs=1, analyze=False)
