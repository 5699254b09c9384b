"""A results folder and a half-done cluster run, both stored in format version 1, stay usable."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

import nonobatch
from nonobatch.results.schema import FORMAT_VERSION
from tests.release.sources import FIXTURES

STORED = FIXTURES / "format1"
VERDICTS = {
    "Hook": "unique",
    "Flag": "unique",
    "Pinned": "unique",
    "Switch": "multiple",
    "Typo": "unsolvable",
    "Broken": "invalid",
    "11-Dom": "unique",
    "12-Dom": "unique",
    "Mirrored hook": "unique",
    "Pinned flag": "unique",
}
RESUME = ("run", "puzzles.jsonl", "--analyze", "--jobs", 1, "-o", "night1")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NONOBATCH_BROKER", raising=False)
    return tmp_path


def stored_rows(table="results"):
    """Read by Arrow alone, as a check on nonobatch's own reader."""
    return pq.read_table(STORED / "night1" / table).sort_by("position").to_pylist()


def assert_same_answers(folder):
    def essence(row):
        columns = [
            "position",
            "name",
            "puzzle_id",
            "verdict",
            "row_clues",
            "palette",
            "givens",
            "duplicate_of",
        ]
        return [row[column] for column in columns], sorted(
            filter(None, [row["solution"], row["second_solution"]])
        )

    assert list(map(essence, nonobatch.load_results(folder).to_pylist())) == list(map(essence, stored_rows()))


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_folder_holds_each_kind_of_row():
    rows = {row["name"]: row for row in stored_rows()}
    assert {name: row["verdict"] for name, row in rows.items()} == VERDICTS
    assert rows["Flag"]["solution"] == ["aab", "..b"]
    assert rows["Pinned"]["givens"] == ["#?", "??"]
    assert rows["Switch"]["ambiguity_map"] == ["??", "??"]
    assert rows["Typo"]["fix"] and rows["Hook"]["grade"] and rows["Mirrored hook"]["duplicate_of"] == 0
    assert rows["11-Dom"]["branches"] == rows["12-Dom"]["branches"] == 3
    assert {row["worker"] for row in stored_rows("branches")} == {"first@example"}
    manifest = json.loads((STORED / "night1/run.json").read_text())
    assert (manifest["format_version"], manifest["puzzle_count"]) == (1, len(VERDICTS))


@pytest.mark.parametrize("table", ["results", "branches"])
def test_load_results_gives_every_stored_value(table):
    stored = stored_rows(table)
    assert nonobatch.load_results("night1", table).select(list(stored[0])).to_pylist() == stored


@pytest.mark.parametrize(("table", "key"), [("results", "position"), ("branches", "position, path")])
def test_query_gives_every_stored_value(command, table, key):
    stored = sorted(stored_rows(table), key=lambda row: (row["position"], row.get("path")))
    sql = f"SELECT {', '.join(map(json.dumps, stored[0]))} FROM {table} ORDER BY {key}"
    assert json.loads(succeeded(command("query", "night1", sql, "--json"))) == stored


def test_the_report_shows_every_puzzle_and_the_branches(command, desk):
    succeeded(command("report", "night1"))
    page = (desk / "night1/report.html").read_text()
    assert [name for name in [*VERDICTS, "first@example"] if name not in page] == []


def test_the_folder_is_valid_input(command):
    from_rows, from_file = (list(nonobatch.read(path)) for path in ("night1", "puzzles.jsonl"))
    assert from_rows == from_file
    succeeded(command("run", "night1", "--analyze", "--jobs", 1, "-o", "night2"))
    assert_same_answers("night2")


def test_an_interrupted_folder_is_resumed_and_keeps_its_rows(command, desk):
    last = max((desk / "night1/results").iterdir())
    last.unlink()
    kept = nonobatch.load_results("night1").to_pylist()
    assert 0 < len(kept) < len(VERDICTS)
    succeeded(command(*RESUME))
    assert [row for row in nonobatch.load_results("night1").to_pylist() if row in kept] == kept
    assert_same_answers("night1")


def test_a_new_manifest_keeps_the_stored_fields(desk):
    nonobatch.run(nonobatch.Puzzle([[1]], [[1]]), "new", jobs=1)
    old, new = (json.loads((desk / name / "run.json").read_text()) for name in ("night1", "new"))
    assert old.keys() <= new.keys()
    assert all(old[part].keys() <= new[part].keys() for part in ("settings", "versions"))


@pytest.mark.parametrize(
    "words",
    [
        RESUME,
        (*RESUME, "--overwrite"),
        ("run", "night1", "-o", "night2"),
        ("verify", "night1"),
        ("query", "night1", "flawed"),
        ("report", "night1"),
        ("convert", "night1", "-o", "rows.csv"),
    ],
    ids=lambda words: f"{words[0]}-{words[-1]}",
)
def test_a_newer_folder_is_refused_and_left_alone(command, desk, words):
    manifest = desk / "night1/run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": FORMAT_VERSION + 1}))
    before = contents(desk)
    done = command(*words)
    assert done.returncode == 2
    assert f"format version {FORMAT_VERSION + 1}" in done.stderr and "upgrade nonobatch" in done.stderr
    assert contents(desk) == before
