"""The user's own keys and columns, from every kind of input to every kind of output."""

import datetime
import json
import pickle
import shutil

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nonobatch
from nonobatch import InputError, Puzzle, PuzzleError, ResultsError
from nonobatch.formats import json_form, metadata
from nonobatch.formats.entry import details_of
from nonobatch.puzzle import MAX_METADATA
from nonobatch.results import export_files
from nonobatch.results.schema import FORMAT_VERSION, RESULT_COLUMNS
from nonobatch.service.convert import convert
from tests.cluster.rig import Rig
from tests.release.sources import FIXTURES

CLUES = {"rows": [[2], [1]], "columns": [[2], [1]]}
OWN = {
    "id": "007",
    "license": 'CC & "more" &amp; <b>',
    "Batch No": 3,
    "tags": ["é\n", {"rows": None}, "&amp;", "====", "</note>"],
    "width": 1.5,
    "note": "=1+1",
}
BROKEN = {"id": 9, "title": "Typo", "author": "Ann", "copyright": "2026", "rows": [[1]], "columns": "x"}
LINES = [CLUES | {"title": "=A1", "metadata": OWN}, CLUES, BROKEN]
STORED = [OWN, {}, {"id": 9}]


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NONOBATCH_BROKER", raising=False)
    save(LINES)
    return tmp_path


def save(forms):
    with open("in.jsonl", "w") as file:
        file.writelines(json.dumps(form) + "\n" for form in forms)


def stored(folder):
    return list(map(json.loads, nonobatch.load_results(folder)["metadata"].to_pylist()))


def read(path):
    return [details_of(entry).metadata for entry in nonobatch.read(path)]


def test_metadata_changes_neither_equality_nor_id():
    plain, marked = Puzzle(**CLUES), Puzzle(**CLUES, metadata={"on": datetime.date(2020, 1, 2)})
    assert (plain, hash(plain), plain.id) == (marked, hash(marked), marked.id)
    assert pickle.loads(pickle.dumps(marked)).metadata == {"on": "2020-01-02"}


@pytest.mark.parametrize("format", ["non", "nonpack", "xml", "json", "jsonl", "csv"])
def test_it_is_written_and_read_again(desk, format):
    (desk / "nameless").write_bytes(nonobatch.write(Puzzle(**CLUES, metadata=OWN), format=format))
    (entry,) = nonobatch.read("nameless")
    assert (entry.puzzle, entry.puzzle.metadata, entry.message) == (Puzzle(**CLUES), OWN, "")


@pytest.mark.parametrize(
    ("name", "text", "own"),
    [
        ("a.json", '{"ID": 4, "title": "T", "name": "N", "rows": [1], "cols": [1]}', {"ID": 4, "name": "N"}),
        ("a.json", '{"name": "N", "metadata": "x", "rows": [1], "cols": [1]}', {"metadata": "x"}),
        (
            "a.json",
            '{"a": 1, "metadata": {"a": 2}, "rows": [1], "cols": [1]}',
            {"a": 1, "metadata": {"a": 2}},
        ),
        (
            "a.csv",
            "id,x,x,,row clues,column clues\n07,a ,b,c,1,1\n",
            {"id": "07", "x": "a", "x_2": "b", "column 4": "c"},
        ),
        ("a.csv", "id,row clues,column clues\n07,1,\n", {"id": "07"}),
        (
            "a.non",
            'catalogue "a 1"\nlicense MIT\nwidth 1\nheight 1\nrows\n1\ncolumns\n1\n',
            {"catalogue": "a 1", "license": "MIT"},
        ),
        ("a.non", 'id "4"\nwidth 1\nheight 1\nrows\n1\n', {"id": "4"}),
        (
            "a.xml",
            "<puzzle><id>#4</id><note>a <b>b</b></note><solution><image>|X|</image></solution></puzzle>",
            {"id": "#4", "note": "a b"},
        ),
    ],
)
def test_each_format_gives_its_other_keys(desk, name, text, own):
    (desk / name).write_text(text)
    assert read(name) == [own]


def test_past_the_limit_whole_values_are_left_out_and_named():
    save([CLUES | {"id": 1, "scan": "é" * (MAX_METADATA // 2)}])
    (entry,) = nonobatch.read("in.jsonl")
    assert (
        entry.puzzle.metadata == {"id": 1} and "32,000 bytes" in entry.message and "'scan'" in entry.message
    )
    with pytest.raises(PuzzleError, match="32,000"):
        Puzzle(**CLUES, metadata={"scan": "x" * MAX_METADATA})


def test_a_run_and_its_retry_keep_it():
    nonobatch.run("in.jsonl", "one", jobs=1)
    nonobatch.run("one", "two", jobs=1, engine="sat")
    assert stored("one") == stored("two") == STORED
    rows = nonobatch.load_results("two").to_pydict()
    assert (rows["density"], set(rows["engine"])) == ([0.75, 0.75, None], {"sat"})
    frame = nonobatch.load_results("one").to_pandas().assign(editor="Kim")
    nonobatch.run(frame, "three", jobs=1)
    assert stored("three") == [own | {"editor": "Kim"} for own in STORED]


def test_a_cluster_keeps_it():
    with Rig(forks=True) as rig:
        rig.start_redis()
        rig.start_workers()
        rig.cli("run", shutil.copy("in.jsonl", rig.out.parent), "-o", rig.out)
        assert stored(rig.out) == STORED
        assert nonobatch.load_results(rig.out)["engine"].to_pylist() == ["auto"] * 3
        row = nonobatch.load_results(rig.out).to_pylist()[2]
        assert (row["title"], row["author"], row["copyright"]) == ("Typo", "Ann", "2026")


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame, pl.DataFrame])
def test_a_table_gives_its_other_columns(make):
    columns = {"id": [1, 2], "rows": ["2|1"] * 2, "columns": ["2|1"] * 2, "fee": [1.5, None]}
    nonobatch.run(make(columns), "out", jobs=1)
    assert stored("out") == [{"id": 1, "fee": 1.5}, {"id": 2}]


def test_a_named_index_and_odd_objects_of_pandas_are_kept():
    frame = pd.DataFrame({"id": ["a", "b"], "rows": ["2|1"] * 2, "columns": ["2|1"] * 2, "odd": [1, "x"]})
    nonobatch.run(frame.set_index("id"), "out", jobs=1)
    assert stored("out") == [{"id": "a", "odd": "1"}, {"id": "b", "odd": "x"}]


@pytest.mark.parametrize("position", range(len(LINES)))
def test_edited_metadata_is_not_resumed(position):
    nonobatch.run("in.jsonl", "out", jobs=1)
    assert nonobatch.run("in.jsonl", "out", jobs=1).resumed == len(LINES)
    save([form | {"batch": 2} if place == position else form for place, form in enumerate(LINES)])
    with pytest.raises(ResultsError, match="has changed"):
        nonobatch.run("in.jsonl", "out", jobs=1)


@pytest.mark.parametrize("kept", [1, 3])
def test_a_resumed_folder_of_format_1_has_one_schema(desk, kept):
    shutil.copytree(FIXTURES / "format1", desk, dirs_exist_ok=True)
    for part in sorted((desk / "night1/results").iterdir())[kept:]:
        part.unlink()
    resumed = nonobatch.run("puzzles.jsonl", "night1", analyze=True, jobs=1).resumed
    (names,) = {tuple(pq.read_schema(part).names) for part in (desk / "night1/results").iterdir()}
    assert names == tuple(RESULT_COLUMNS)
    assert json.loads((desk / "night1/run.json").read_text())["format_version"] == FORMAT_VERSION
    tables = pd.read_parquet("night1/results"), pl.read_parquet("night1/results")
    assert {len(table) for table in (*tables, duckdb.sql("FROM 'night1/results/*.parquet'"))} == {10}
    assert nonobatch.load_results("night1").column_names == list(RESULT_COLUMNS)
    nonobatch.report("night1")
    nonobatch.run("in.jsonl", "new", jobs=1)
    sql = "SELECT run, count(metadata) AS n FROM results GROUP BY run ORDER BY run"
    assert nonobatch.query(["night1", "new"], sql)["n"].to_pylist() == [3, 10 - resumed]


def test_every_column_of_ours_is_known_to_the_readers():
    assert set(map(json_form.plain_key, RESULT_COLUMNS)) - metadata.FINDINGS - json_form.OUR_KEYS == {
        "metadata"
    }


@pytest.mark.parametrize("name", ["r.csv", "r.parquet", "r.xlsx"])
def test_exported_results_are_puzzles_with_their_metadata_alone(name):
    nonobatch.run("in.jsonl", "out", analyze=True, jobs=1)
    convert(["out"], name)
    assert read(name) == STORED
    assert next(nonobatch.read(name)).puzzle == Puzzle(**CLUES, title="=A1")
    if name == "r.parquet":
        assert pq.read_table(name).to_pylist() == nonobatch.load_results("out").to_pylist()
    with pytest.raises(InputError, match="exists"):
        convert(["out"], name)


def test_a_workbook_keeps_text_as_text_and_minds_its_limits(monkeypatch):
    monkeypatch.setattr(export_files, "SHEET_ROWS", 4)
    titles = ["=1+1", "#N/A", "007", "a\x01", "\N{CAT}" * 20_000]
    nonobatch.run([Puzzle(**CLUES, title=title) for title in titles], "out", jobs=1)
    convert(["out"], "r.xlsx", on_message=(said := []).append)
    sheets = [list(sheet.rows) for sheet in openpyxl.load_workbook("r.xlsx")]
    cells = [row[2] for rows in sheets for row in rows[1:]]
    assert [cell.value for cell in cells] == [*titles[:3], "a_x0001_", export_files.TOO_LONG]
    assert {cell.data_type for cell in cells} == {"s"}
    assert "2 values of name, title" in said[0] and "2 sheets" in said[1]


def test_convert_says_what_it_cannot_do():
    with pytest.raises(InputError, match="results folder"):
        convert(["in.jsonl"], "a.xlsx")
    convert(["in.jsonl"], "a.nin", number=1, on_message=(said := []).append)
    assert len(said) == 1 and "the licence of 1 puzzle, the metadata of 1 puzzle; non, xml" in said[0]


def test_several_folders_are_queried_as_one(command, desk):
    for folder in ("a", "it's [b]"):
        nonobatch.run("in.jsonl", folder, jobs=1)
    done = command("query", "a/", "it's [b]", "./a", "flawed", "--json")
    assert [(row["run"], row["position"]) for row in json.loads(done.stdout)] == [("a", 2), ("it's [b]", 2)]
    assert "after it, give SQL" in command("query", "a").stderr
    for named in ("slowest", "by-size"):
        assert set(nonobatch.query(["a", "it's [b]"], named)["run"].to_pylist()) == {"a", "it's [b]"}
    assert nonobatch.query(["a"], "SELECT DISTINCT run FROM results").to_pylist() == [{"run": "a"}]
    assert nonobatch.query("a", "FROM results WHERE name <> 'run'").column_names == list(RESULT_COLUMNS)
    assert len(nonobatch.query(["a", "it's [b]"], "SELECT run FROM branches")) == 0
    max((desk / "a/results").iterdir()).unlink()
    nonobatch.query(["a", "it's [b]"], "flawed", on_message=(said := []).append)
    assert len(said) == 1 and said[0].startswith("a: The run is unfinished")
    with pytest.raises(ResultsError, match="c is not a results folder"):
        nonobatch.query(["a", "c"], "flawed")
