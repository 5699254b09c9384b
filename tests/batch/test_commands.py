import json
import os
import pty
import re
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from datetime import datetime

import pytest
import typer

import nonobatch
from nonobatch import solver
from nonobatch.batch.units import Outcome, Settings
from nonobatch.cli.options import parse_deadline
from nonobatch.cli.progress import ProgressDisplay, describe_progress
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.manifest import read_manifest
from nonobatch.results.reader import read_rows
from nonobatch.results.schema import RESULT_COLUMNS
from nonobatch.service.execution import Progress
from tests.batch.support import (
    ENDLESS,
    MULTIPLE,
    NEEDS_GUESSING,
    SABOTAGED,
    SIX_WAYS,
    UNIQUE,
    UNSOLVABLE,
    bar,
    job_of,
    stopped,
    verdicts,
    write_files,
)
from tests.faults.sabotage import sabotaged_start

pytestmark = pytest.mark.usefixtures("warm")

WRONG_GOAL = 'title "Dot\x1b[2J"\nwidth 2\nheight 1\nrows\n1\ncolumns\n1\n0\ngoal "01"\n'


def test_run_writes_a_row_for_every_puzzle_whatever_its_verdict(command, tmp_path):
    folder = write_files(tmp_path / "in", [UNIQUE, MULTIPLE, UNSOLVABLE])
    (folder / "broken.non").write_text("width 1\nheight 1\nrows\n-1\ncolumns\n1\n")
    (folder / "notes.md").write_text("Not a puzzle")
    done = command("run", folder, "-o", tmp_path / "out", "--engine", "sat")
    assert (done.returncode, done.stdout) == (0, "")
    assert all(text in done.stderr for text in ("4 puzzles", "1 invalid", str(tmp_path / "out"), "notes.md"))
    unique, multiple, unsolvable, invalid = read_rows(tmp_path / "out")
    assert (unique["solution"], unique["method"], unique["grade"]) == (["##.#", "....", ".###"], "sat", None)
    assert multiple["solution"] != multiple["second_solution"] is not None
    assert re.search(r"4.*3", unsolvable["message"]) and "broken.non, line 4" in invalid["message"]
    assert read_manifest(tmp_path / "out")["settings"]["engine"] == "sat"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "missing"),
        (["empty"], "no puzzles"),
        (["in", "--engine", "abacus"], "abacus"),
        (["in", "--timeout", "0"], "timeout"),
        (["in", "--timeout", "nan"], "timeout"),
        (["in", "--only", "timeout"], "results folder"),
        (["in", "--only", "slow"], "not a verdict"),
    ],
)
def test_bad_input_is_one_line_and_makes_no_folder(command, tmp_path, arguments, cause):
    write_files(tmp_path / "in", [UNIQUE])
    (tmp_path / "empty").mkdir()
    done = command("run", *arguments, "-o", "out", cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_verify_lists_each_flaw_and_keeps_nothing(cli, tmp_path):
    write_files(tmp_path / "in", [UNIQUE, MULTIPLE, UNSOLVABLE])
    (tmp_path / "temp").mkdir()
    done = cli("verify", "in", cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path / "temp")})
    assert done.returncode == 1 and "2 of 3" in done.stderr and "000.non" not in done.stdout
    assert "in/001.non: multiple" in done.stdout and "(1,1) (1,2) (2,1) (2,2)" in done.stdout
    assert "in/002.non: unsolvable" in done.stdout and done.stdout.count("fix: ") == 2
    assert not list(tmp_path.rglob("*.parquet"))


def test_duplicates_and_wrong_goals_are_only_warnings(command, tmp_path):
    mirrored = type(UNIQUE).from_grid(["#.##", "....", "###."])
    (write_files(tmp_path / "in", [UNIQUE, bar(3), mirrored]) / "dot.non").write_text(WRONG_GOAL)
    done = command("verify", "in", "-o", "out", cwd=tmp_path)
    assert done.returncode == 0 and "in/002.non: warning: duplicate of in/000.non" in done.stdout
    assert "warning: line 9: the goal breaks" in done.stdout and "\x1b" not in done.stdout
    assert [row["duplicate_of"] for row in read_rows(tmp_path / "out")] == [None, None, 0, None]


def test_require_line_fails_a_puzzle_that_needs_more_even_on_resuming(command, tmp_path):
    arguments = ["verify", write_files(tmp_path / "in", [UNIQUE, NEEDS_GUESSING]), "-o", tmp_path / "out"]
    assert command(*arguments).returncode == 0
    done = command(*arguments, "--require", "line")
    assert done.returncode == 1 and "001.non: unique, but needs" in done.stdout and "000" not in done.stdout


def test_verify_does_not_pass_what_it_has_not_proven(command, monkeypatch, tmp_path):
    monkeypatch.setattr(solver, "start", sabotaged_start)
    done = command("verify", write_files(tmp_path, [ENDLESS]), "--timeout", 0.05)
    assert done.returncode == 1 and "timeout" in done.stdout


def test_a_title_that_the_terminal_cannot_show_is_spelt_out(cli, tmp_path):
    (tmp_path / "dot.non").write_text(WRONG_GOAL.replace("Dot", "点"), encoding="utf-8")
    done = cli("verify", tmp_path, "--no-analyze", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0 and "\\u70b9" in done.stdout


def test_solve_draws_the_picture_and_the_verdict(command, tmp_path):
    done = command("solve", write_files(tmp_path, [UNIQUE]) / "000.non")
    assert done.returncode == 0 and "2 1 │████ ·██" in done.stdout and "000: unique" in done.stdout


def test_solve_explains_the_marks_on_an_ambiguous_picture(command, tmp_path):
    assert (
        "x (blank) differ in another solution" in command("solve", write_files(tmp_path, [MULTIPLE])).stdout
    )


def test_solve_prints_the_whole_row_as_json(command, tmp_path):
    row = json.loads(
        command("solve", write_files(tmp_path, [SIX_WAYS]), "--json", "--max-solutions", 10).stdout
    )
    assert list(row) == list(RESULT_COLUMNS)
    assert (row["verdict"], row["solution_count"], row["exhausted"]) == ("multiple", 6, True)


def test_a_terminal_gets_a_live_bar_and_a_pipe_gets_plain_lines(command, monkeypatch, tmp_path):
    monkeypatch.setattr(solver, "start", sabotaged_start)
    monkeypatch.setattr("nonobatch.cli.progress.PLAIN_SECONDS", (0.1, 0.1))
    arguments = ["run", str(write_files(tmp_path / "in", [ENDLESS, UNIQUE])), "--timeout", "1", "--jobs", "1"]
    screen, terminal = pty.openpty()
    live = [*SABOTAGED, *arguments, "-o", tmp_path / "live"]
    with (
        subprocess.Popen(live, stderr=terminal, env=os.environ | {"TERM": "xterm"}),
        open(screen, "rb", 0) as file,
    ):
        os.close(terminal)
        piped = command(*arguments, "-o", tmp_path / "piped").stderr
        shown = b""
        with suppress(OSError):
            while data := file.read(4096):
                shown += data
    assert "━" in shown.decode() and b"1 of 2" in shown and b"1 unique" in shown
    assert re.search(r"^[01] of 2", piped, re.MULTILINE) and "\x1b" not in piped
    assert verdicts(tmp_path / "live") == verdicts(tmp_path / "piped") == ["timeout", "unique"]


def test_time_left_is_a_lower_bound_while_input_is_unread_or_hard_puzzles_wait():
    assert describe_progress(1000, 91000, 91000, 20.0) == "1,000 of 91,000, 20/s, 1 h 15 min left"
    assert describe_progress(1000, None, 1500, 0.5) == "1,000 of 1,500+, 0.5/s, at least 16 min 40 s left"
    assert (
        describe_progress(10, 110, 110, 20.0, hard=3) == "10 of 110, 20/s, at least 5.0 s left, 3 hard to go"
    )


def test_slow_puzzles_get_a_time_left_at_their_own_pace(monkeypatch, capsys):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    display = ProgressDisplay()
    display.update(Progress(counts={}, total=1006))
    for clock[0] in range(0, 1501, 100):
        solved = clock[0] // 600
        display.update(Progress(counts={"unique": 1000 + solved}, total=1006, hard=6 - solved))
    shown = capsys.readouterr().err
    assert re.search(r"1,002 of 1,006, [45]\.\d/h, [45]\d min \d+ s left, 4 hard to go", shown)


def test_the_summary_gives_commands_that_work_as_they_stand(command, tmp_path):
    (write_files(tmp_path / "in", [ENDLESS, UNIQUE]) / "broken.non").write_text("width 1\nrows\n-1\n")
    done = command("run", "in", "-o", "night 1", "--timeout", 0.05, "--max-solutions", 5, cwd=tmp_path)
    _, invalid, retry = (shlex.split(line) for line in re.findall(r": nonobatch (.*)", done.stderr))
    assert "broken.non" in command(*invalid, cwd=tmp_path).stdout
    assert command(*retry, cwd=tmp_path).returncode == 0
    settings = read_manifest(tmp_path / "night 1-retry")["settings"]
    assert (settings["timeout"], settings["max_solutions"]) == (0.5, 5)


def test_jobs_outranks_a_broker_in_the_environment_but_not_the_flag(command, monkeypatch, tmp_path):
    arguments = ["run", write_files(tmp_path / "in", [UNIQUE]), "-o", tmp_path / "out", "--jobs", 1]
    nowhere = f"unix://{tmp_path}/none.sock"
    with monkeypatch.context() as patch:
        patch.setenv("NONOBATCH_BROKER", nowhere)
        local = command(*arguments)
    assert local.returncode == 0 and "Running on this machine" in local.stderr
    remote = command(*arguments, "--broker", nowhere)
    assert remote.returncode == 2 and "--jobs has no effect" in remote.stderr


def test_the_closing_line_says_whether_the_cross_check_confirmed_everything(command, tmp_path):
    arguments = ["verify", write_files(tmp_path / "in", [UNIQUE]), "--cross-check"]
    assert "a second engine confirms" in command(*arguments).stderr.splitlines()[-1]
    proof = Outcome((), "exhausted", solutions=(("##.#", "....", ".###"),))
    settings = Settings(cross_check=True, analyze=True)
    with ResultsFolder(tmp_path / "out", settings) as folder:
        folder.write_part(stopped(job_of(UNIQUE), [proof], cross_check=True, analyze=True).rows, [])
    done = command(*arguments, "-o", tmp_path / "out")
    assert done.returncode == 0 and "the cross-check ran out of time" in done.stdout
    assert done.stderr.splitlines()[-1].startswith("Passed, but 1 of 1 could not be cross-checked")


@pytest.mark.parametrize("name", ["run", "verify"])
def test_a_local_run_loads_no_library_that_it_does_not_need(cli, tmp_path, name):
    command = [name, write_files(tmp_path / "in", [UNIQUE, UNIQUE]), "-o", tmp_path / "out"]
    for _ in ("fresh", "resumed"):
        imports = cli(*command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        loaded = set(
            re.findall(r"\| +(\w+)\.", imports)
        )  # by submodule, since a refused import is listed too
        assert loaded & {"pyarrow", "pandas", "duckdb", "celery", "redis"} == {"pyarrow"}


@pytest.mark.parametrize(("text", "seconds"), [("8h", 28800), ("1h30m", 5400), ("0.5d", 43200), ("90", 90)])
def test_a_deadline_may_be_a_duration(text, seconds):
    before = time.time()
    assert before - 1e-3 <= parse_deadline(text).timestamp() - seconds <= time.time() + 1e-3


def test_a_deadline_may_be_a_time():
    morning = parse_deadline("07:00").timestamp()
    assert 0 < morning - time.time() <= 25 * 3600 and f"{datetime.fromtimestamp(morning):%H:%M}" == "07:00"
    assert parse_deadline("2100-01-01T00:00Z").timestamp() == 4102444800


@pytest.mark.parametrize("text", ["soon", "25:00", "-5m", "2001-01-01T07:00", ""])
def test_a_deadline_that_is_unclear_or_past_is_refused(text):
    with pytest.raises(typer.BadParameter):
        parse_deadline(text)


def test_even_the_quickest_puzzle_has_its_own_cpu_time(tmp_path):
    nonobatch.run([nonobatch.Puzzle.from_grid(["#."])] * 200, tmp_path, jobs=1)
    assert min(nonobatch.load_results(tmp_path)["cpu_seconds"].to_pylist()) > 0


def test_solve_starts_without_the_libraries_that_only_results_folders_need(tmp_path):
    (tmp_path / "one.txt").write_text("$1\n1\n1\n")
    command = [sys.executable, "-X", "importtime", "-m", "nonobatch", "solve", tmp_path / "one.txt", "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert '"verdict": "unique"' in done.stdout
    assert not {"pyarrow", "numpy", "nonobatch.formats.sniff_text"} & set(done.stderr.split())
