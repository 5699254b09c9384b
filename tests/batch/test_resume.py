import os
import signal
from datetime import timedelta

import pytest

import nonobatch
from nonobatch.batch.units import Settings
from nonobatch.errors import InputError, ResultsError
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.reader import read_rows
from nonobatch.service.inputs import check_apart
from tests.batch.support import (
    ENDLESS,
    MULTIPLE,
    UNIQUE,
    bar,
    living_members,
    row_at,
    snapshot,
    started,
    verdicts,
    wait_until,
    write_files,
)

pytestmark = pytest.mark.usefixtures("warm")

BARS = [bar(length) for length in range(1, 6)]


def stored(folder):
    return len(list(read_rows(folder))) if (folder / "branches").exists() else 0


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_repeats_only_unfinished_puzzles(command, tmp_path, out, stop):
    arguments = [
        "run",
        write_files(tmp_path / "in", [ENDLESS, *BARS]),
        "-o",
        out,
        "--timeout",
        40,
        "--jobs",
        2,
    ]
    with started(*arguments, sabotaged=True) as process:
        wait_until(lambda: process.poll() is not None or stored(out) == len(BARS))
        assert len(living_members(process.pid)) > 1
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        messages = process.communicate(timeout=60)[1]
        wait_until(lambda: not living_members(process.pid), 30)
    if stop != signal.SIGKILL:
        assert process.returncode == 128 + stop and "resume" in messages and "Traceback" not in messages
    before = snapshot(out / "results")
    again = command(*arguments, "--deadline", "0.1s")
    assert again.returncode == 0 and "5 already done" in again.stderr
    assert verdicts(out) == ["timeout"] + ["unique"] * 5 and before.items() <= snapshot(out).items()


def test_a_finished_run_is_left_as_it_is(out):
    first = nonobatch.run(BARS, out)
    before = snapshot(out)
    assert nonobatch.run(BARS, out) == first and snapshot(out) == before


def test_puzzles_added_at_the_end_are_solved(out):
    nonobatch.run(BARS, out)
    assert nonobatch.run([*BARS, MULTIPLE], out).counts == {"unique": 5, "multiple": 1}


@pytest.mark.parametrize(
    ("changed", "cause"),
    [([*BARS[:4], MULTIPLE], "position 4"), (BARS[:4], "ends at 4"), ([UNIQUE, *BARS], "position 0")],
    ids=["edited", "shortened", "inserted"],
)
def test_other_input_is_refused_until_overwrite(out, changed, cause):
    nonobatch.run(BARS, out)
    before = snapshot(out)
    with pytest.raises(ResultsError, match=f"{cause}.*--overwrite"):
        nonobatch.run(changed, out)
    assert snapshot(out) == before
    nonobatch.run(changed, out, overwrite=True)
    assert [row["puzzle_id"] for row in read_rows(out)] == [puzzle.id for puzzle in changed]


def test_no_gap_is_filled_before_the_last_stored_row_has_matched(out):
    with ResultsFolder(out, Settings()) as folder:
        folder.write_part([row_at(6000)], [])
    before = snapshot(out)
    with pytest.raises(ResultsError, match="position 6000"):
        nonobatch.run([bar(1)] * 6001, out)
    assert snapshot(out) == before
    assert nonobatch.run([*[bar(1)] * 6000, UNIQUE], out).counts == {"unique": 6000, "timeout": 1}


def test_a_corrected_file_does_not_keep_its_invalid_row(tmp_path, out):
    folder = write_files(tmp_path / "in", [UNIQUE])
    (folder / "001.non").write_text("width 1\nheight 1\nrows\n-1")
    assert nonobatch.run(folder, out).counts == {"unique": 1, "invalid": 1}
    write_files(folder, [UNIQUE, UNIQUE])
    with pytest.raises(ResultsError, match=r"001\.non"):
        nonobatch.run(folder, out)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("rows\n-1\ncolumns\n-1", "rows\n1\ncolumns\n-1"),
        ('rows\n1\ncolumns\n1\ngoal "0"', "rows\n1\ncolumns\n1"),
    ],
    ids=["still broken", "goal mended"],
)
def test_a_corrected_file_does_not_keep_its_old_message(tmp_path, out, monkeypatch, before, after):
    (file := tmp_path / "dot.non").write_text(f"width 1\nheight 1\n{before}\n")
    first = nonobatch.run(file, out)
    monkeypatch.chdir(tmp_path)
    assert nonobatch.run("dot.non", out) == first
    file.write_text(f"width 1\nheight 1\n{after}\n")
    with pytest.raises(ResultsError, match=r"dot\.non has changed"):
        nonobatch.run(file, out)


@pytest.mark.parametrize("inside", ["results", "results/part-000001.parquet"])
def test_overwrite_does_not_remove_its_own_input(out, inside):
    nonobatch.run(BARS, out)
    before = snapshot(out)
    with pytest.raises(InputError, match="both input and output"):
        check_apart([out / inside], out)
    with pytest.raises(InputError):
        nonobatch.run(out / inside, out, overwrite=True)
    assert snapshot(out) == before


def test_results_inside_the_input_folder_are_not_input(tmp_path):
    write_files(tmp_path, BARS)
    for name in ("out", "out", "other", "out"):
        assert nonobatch.run(tmp_path, tmp_path / name).counts == {"unique": 5}


def test_a_folder_cannot_be_both_input_and_output(out):
    nonobatch.run(BARS, out)
    with pytest.raises(InputError, match="both input and output"):
        nonobatch.run(out, out, overwrite=True)
    assert len(verdicts(out)) == 5


def test_an_unreachable_broker_is_found_before_anything_is_overwritten(command, tmp_path, out):
    nonobatch.run(folder := write_files(tmp_path / "in", BARS), out)
    before, broker = snapshot(out), f"unix://{tmp_path}/absent.sock"
    with pytest.raises(nonobatch.BrokerError):
        nonobatch.run(folder, out, overwrite=True, broker=broker)
    assert command("run", folder, "-o", out, "--overwrite", "--broker", broker).returncode == 2
    assert snapshot(out) == before


def test_a_local_run_does_not_take_over_from_the_cluster(out):
    with ResultsFolder(out, Settings()) as folder:
        folder.bind("r1")
    with pytest.raises(ResultsError, match="cluster run r1"):
        nonobatch.run(BARS, out)


def test_rows_of_a_deadline_stand_and_are_retried_into_another_folder(command, tmp_path, out):
    folder = write_files(tmp_path / "in", [UNIQUE])
    nonobatch.run(folder, out)
    write_files(folder, [UNIQUE, MULTIPLE, *BARS])
    nonobatch.run(folder, out, deadline=timedelta(0))
    again = command("run", folder, "-o", out)
    assert verdicts(out) == ["unique"] + ["timeout"] * 6 and "--only timeout" in again.stderr
    assert (
        command("run", out, "--only", "timeout,error", "--timeout", 3600, "-o", tmp_path / "two").returncode
        == 0
    )
    assert verdicts(tmp_path / "two") == ["multiple"] + ["unique"] * 5
    first, second = (
        [(row["source"], row["puzzle_id"]) for row in read_rows(f)] for f in (out, tmp_path / "two")
    )
    assert second == first[1:]
