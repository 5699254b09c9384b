import csv
import io
import json
import re
import shlex
import subprocess
import sys

import pytest

from nonobatch.cli.answers import csv_lines, json_lines, table_lines
from nonobatch.collection.sql import NAMED_QUERIES, ask, open_database
from nonobatch.errors import NonobatchError
from tests.conftest import ROOT
from tests.report.support import AWKWARD_TITLES, solved_row, stored

MANUAL = (ROOT / "docs" / "querying.md").read_text()


def rows(folder, sql):
    with open_database(folder) as database:
        return list(ask(database, sql).rows)


def printed(folder, sql, lines):
    with open_database(folder) as database:
        return "\n".join(lines(ask(database, sql)))


def test_named_queries_answer_their_questions(magazine):
    assert [row[2] for row in rows(magazine, "flawed")] == ["Apple", "Sun", "Teapot", "Whale"]
    times = sorted(
        (seconds for (seconds,) in rows(magazine, "SELECT cpu_seconds FROM results")), reverse=True
    )
    assert [row[-1] for row in rows(magazine, "slowest")] == times[:20]
    sizes = rows(magazine, "by-size")
    assert sizes[0][:4] == (10, 10, 3, 3) and sum(row[2] for row in sizes) == 42


def test_named_queries_call_cpu_time_what_the_column_does(magazine):
    with open_database(magazine) as database:
        columns = [column for name in NAMED_QUERIES for column in ask(database, name).columns]
    times = [column for column in columns if "seconds" in column]
    assert times == ["cpu_seconds", "median_cpu_seconds", "max_cpu_seconds"]


def test_a_table_gives_short_times_without_an_exponent(command, magazine):
    sql = "SELECT unnest([0.000095, 0.00008, 0.003, 1e-9]::DOUBLE[]) AS t"
    assert command("query", magazine, sql).stdout.split()[2:] == ["0.000095", "0.00008", "0.003", "1e-09"]


def test_the_command_prints_csv_and_json(command, magazine):
    sql = "SELECT name, width, grade FROM results WHERE name = 'Apple'"
    assert command("query", magazine, sql, "--csv").stdout == '"name","width","grade"\n"Apple",20,\n'
    answer = json.loads(command("query", magazine, sql, "--json").stdout)
    assert answer == [{"name": "Apple", "width": 20, "grade": None}]


def test_json_is_valid_and_whole_whatever_the_types(magazine):
    sql = "SELECT 1 a, 2 a, 'nan'::DOUBLE b, 1.5 c, DATE '2020-01-02' d, {'k': [true]} e FROM range(3000)"
    expected = {"a": 1, "a_1": 2, "b": None, "c": 1.5, "d": "2020-01-02", "e": {"k": [True]}}
    assert json.loads(printed(magazine, sql, json_lines)) == [expected] * 3000
    assert json.loads(printed(magazine, "FROM branches", json_lines)) == []


def test_titles_stay_text_in_every_form(tmp_path):
    titles = [*AWKWARD_TITLES, "\x1b[2Jtwo\nlines"]
    stored(tmp_path, [solved_row(number, ["#"], name=title) for number, title in enumerate(titles)])
    sql = 'SELECT name AS "=name", -1 AS n FROM results ORDER BY position'
    assert [row["=name"] for row in json.loads(printed(tmp_path, sql, json_lines))] == titles
    cells = list(csv.reader(io.StringIO(printed(tmp_path, sql, csv_lines))))
    guarded = ["'=name", *titles[:3], "'=1+1", "'@SUM(1)", "'-2+3", titles[-1]]
    assert [row[0] for row in cells] == guarded and cells[1][1] == "-1"
    table = [line.removesuffix("-1").rstrip() for line in printed(tmp_path, sql, table_lines).splitlines()]
    assert table[2:] == [*AWKWARD_TITLES, r"\x1b[2Jtwo\nlines"]


def test_a_terminal_gets_a_table_that_fits(magazine, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert max(map(len, printed(magazine, "flawed", table_lines).splitlines())) > 80
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert max(map(len, printed(magazine, "flawed", table_lines).splitlines())) == 80


@pytest.mark.parametrize("name", ['it\'s "a" run', "run*", "run[1]", "run?", "a\\b", "verdict=x", "{a,b}"])
def test_a_folder_is_a_name_and_never_a_pattern(tmp_path, name):
    stored(tmp_path / "run1", [solved_row(0, ["#"], name="neighbour")])
    stored(tmp_path / name, [solved_row(0, ["#"], name="wanted")])
    assert rows(tmp_path / name, "SELECT name, verdict FROM results") == [("wanted", "unique")]


def test_a_run_with_no_parts_yet_has_empty_views(tmp_path):
    for part in stored(tmp_path, []).glob("*/*.parquet"):
        part.unlink()
    assert rows(tmp_path, "flawed") == rows(tmp_path, "SELECT path FROM branches") == []


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELEKT * FROM results", "not valid SQL"),
        ("slowst", "flawed, slowest, by-size"),
        ("", "neither SQL nor"),
        ("SELECT verdikt FROM results", "verdikt"),
        ("SELECT name::INT FROM results", "convert"),
    ],
)
def test_bad_sql_is_one_line_that_names_the_cause(magazine, sql, cause):
    with pytest.raises(NonobatchError, match=cause) as caught:
        rows(magazine, sql)
    assert "\n" not in str(caught.value)


def test_bad_sql_exits_with_2(command, magazine):
    done = command("query", magazine, "SELECT verdikt FROM results")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_no_extension_is_downloaded(magazine, tmp_path):
    assert rows(magazine, "SELECT current_setting('autoinstall_known_extensions')") == [(False,)]
    for sql in (f"SELECT 1; INSTALL absent FROM '{tmp_path}'", "/* */ UPDATE EXTENSIONS (absent)"):
        with pytest.raises(NonobatchError, match="does not install"):
            rows(magazine, sql)


def test_a_damaged_part_is_named(tmp_path):
    part = stored(tmp_path, []) / "results" / "part-000009.parquet"
    part.write_text("not Parquet at all")
    with pytest.raises(NonobatchError, match=re.escape(str(part))):
        rows(tmp_path, "flawed")


@pytest.mark.parametrize("words", [["query", "flawed"], ["report"]])
def test_a_newer_or_missing_folder_is_refused(command, tmp_path, words):
    manifest = stored(tmp_path, []) / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    for folder, cause in ((tmp_path, "upgrade nonobatch"), (tmp_path / "absent", "does not exist")):
        done = command(words[0], folder, *words[1:])
        assert done.returncode == 2 and cause in done.stderr
    assert not (tmp_path / "absent").exists() and not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("line", "output"), re.findall(r"```console\n\$ nonobatch (.*?)\n(.*?)```", MANUAL, re.S)
)
def test_the_manual_shows_what_the_command_prints(command, magazine, line, output):
    assert command(*shlex.split(line), cwd=magazine.parent).stdout == output


@pytest.mark.parametrize("library", ["duckdb", "pandas", "polars"])
def test_the_cookbook_prints_what_it_says(magazine, library):
    (snippet,) = re.findall(rf"```python\n(import {library}.*?)```", MANUAL, re.S)
    promised = re.findall(r"^# -> (.*)", snippet, re.M)
    done = subprocess.run(
        [sys.executable, "-c", snippet], cwd=magazine.parent, capture_output=True, text=True
    )
    assert promised and done.stdout.splitlines() == promised, done.stderr
