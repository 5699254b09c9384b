"""`verify` names each flawed puzzle so that the next command can take it."""

import json
import re
import shlex
import zipfile
from dataclasses import replace

import pytest

from nonobatch.formats import read_one, write_puzzles
from nonobatch.results import flaws
from tests.editorial import brute
from tests.report.support import solved_row

RING = brute.parse("3/1 1/3", "3/1 1/3", title="Ring")
TYPO = brute.parse("3/1 2/3", "3/1 1/3", title="Twin")
SWITCH = brute.parse("1/1", "1/1", title="Twin")
UNTITLED = brute.parse("1 1/1 1/1", "1/1/0/3")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_puzzles([RING, TYPO, SWITCH, UNTITLED, RING], "my pack.jsonl")


def labels(done):
    return re.findall(r"^(\S.*?): (?:multiple|unsolvable|warning)", done.stdout, re.MULTILINE)


def test_a_member_of_a_pack_is_named_by_arguments_that_pick_it(cli):
    done = cli("verify", "my pack.jsonl", "--jobs", 1)
    pack = "'my pack.jsonl' --puzzle"
    assert labels(done) == [f"{pack} 2 (Twin)", f"{pack} 3 (Twin)", f"{pack} 4", f"{pack} 5 (Ring)"]
    assert f"duplicate of {pack} 1 (Ring)" in done.stdout
    assert (
        json.loads(cli("solve", *shlex.split(labels(done)[2]), "--json").stdout)["puzzle_id"] == UNTITLED.id
    )
    assert cli(*shlex.split(re.search(r"nonobatch (repair .*)", done.stderr)[1])).returncode == 0
    assert read_one("fixed.json").puzzle.id == RING.id


def test_numbers_count_within_each_member_of_an_archive(cli):
    write_puzzles([brute.parse("2/2", "1/1")], "alone.json")
    with zipfile.ZipFile("june.zip", "w") as archive:
        archive.write("alone.json")
        archive.write("my pack.jsonl", "pack.jsonl")
    done = cli("verify", "june.zip", "--jobs", 1, "--no-analyze")
    assert labels(done)[:2] == ["june.zip/alone.json", "june.zip/pack.jsonl --puzzle 2 (Twin)"]


def test_of_two_twins_the_one_with_the_bad_goal_is_named(cli):
    write_puzzles([RING, replace(RING, goal=("###",) * 3)], "twins.jsonl")
    done = cli("verify", "twins.jsonl", "--jobs", 1, "--no-analyze")
    assert labels(done) == ["twins.jsonl --puzzle 2 (Ring)"]


def test_a_number_is_the_files_own_on_a_second_night_and_is_never_stale(cli):
    cli("run", "my pack.jsonl", "-o", "night1", "--jobs", 1)
    retry = ["verify", "night1", "--only", "multiple", "--jobs", 1]
    assert labels(cli(*retry)) == ["'my pack.jsonl' --puzzle 3 (Twin)", "'my pack.jsonl' --puzzle 4"]
    write_puzzles([RING, RING, RING, RING], "my pack.jsonl")
    done = cli(*retry)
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
    assert flaws.doubt(row, len(flaws.doubtful_cells(row))) == f"{words} are ambiguous"
