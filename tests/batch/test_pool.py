"""Real child processes. They are forked, so they inherit the faults that a test plants in the solver."""

import os
import pickle
import signal
import subprocess
import sys

import pytest

import nonobatch
from nonobatch import solver
from nonobatch.batch import chunks, line_tables, reviews, spool
from nonobatch.batch.units import Chunk, Settings, UnitResult
from nonobatch.generation import domino
from nonobatch.local import pool, schedule
from nonobatch.local.pool import solve_locally
from nonobatch.solver.learning import Learner
from nonobatch.system import usable_cores
from tests.batch.support import ENDLESS, MULTIPLE, UNIQUE, UNSOLVABLE, bar, jobs_of
from tests.faults.sabotage import sabotaged_start

pytestmark = pytest.mark.usefixtures("warm")

BARS = [bar(length) for length in range(1, 21)]
AMID_BARS = [*BARS[:10], UNIQUE, *BARS[10:]]


def solve_all(puzzles, processes=2, deadline=None, **settings):
    """Rows in the order that they came, and branch rows."""
    results = list(
        solve_locally(jobs_of(puzzles), Settings(**settings), processes=processes, deadline=deadline)
    )
    rows = [row for result in results for row in result.all_rows]
    assert sorted(row["position"] for row in rows) == list(range(len(puzzles)))
    return rows, [row for result in results for row in result.branch_rows]


def not_unique(rows):
    return {row["position"]: row["verdict"] for row in rows if row["verdict"] != "unique"}


def plant(monkeypatch, victim, fault, in_branch=False):
    start, finish_table = solver.start, chunks.finish_table

    def faulty_start(puzzle, **options):
        if puzzle == victim and in_branch == ("decisions" in options):
            fault()
        return start(puzzle, **options)

    def finish_all_but_the_victim(chunk, settings):
        jobs = chunk.jobs
        result, others = finish_table(Chunk.of(job for job in jobs if job.entry.puzzle != victim), settings)
        return result, sorted([*others, *(job for job in jobs if job.entry.puzzle == victim)])

    monkeypatch.setattr(solver, "start", faulty_start)
    monkeypatch.setattr(chunks, "finish_table", finish_all_but_the_victim)


def once(marker, fault):
    def first_time_only():
        if not marker.exists():
            marker.touch()
            fault()

    return first_time_only


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_crash_in_line_logic_is_traced_to_its_puzzle(monkeypatch):
    monkeypatch.setattr(line_tables, "solve_by_lines", lambda _: crash())
    assert not_unique(solve_all(AMID_BARS)[0]) == {}
    plant(monkeypatch, UNIQUE, crash)
    assert not_unique(solve_all(AMID_BARS)[0]) == {10: "error"}


def test_a_hard_puzzle_carries_on_from_its_first_try_in_the_same_process(monkeypatch):
    monkeypatch.setattr(chunks, "FIRST_TRY", 1e-4)
    plant(monkeypatch, domino(9), crash, in_branch=True)
    rows, _ = solve_all([domino(9), *BARS], processes=1, engine="sat")
    assert not_unique(rows) == {} and rows[-1]["position"] == 0


def test_a_frozen_child_is_replaced(monkeypatch, tmp_path):
    monkeypatch.setattr(pool, "FROZEN_AFTER", 0.3)
    plant(monkeypatch, UNIQUE, once(tmp_path / "froze", lambda: os.kill(os.getpid(), signal.SIGSTOP)))
    assert not_unique(solve_all(AMID_BARS, timeout=0.2)[0]) == {} and (tmp_path / "froze").exists()


def test_a_review_makes_way_for_a_verdict_and_is_then_done_whole():
    queue = schedule.Schedule(jobs_of([UNIQUE]), Settings(analyze=True), 2)
    queue.finish(
        task := queue.next_task(), chunks.work_chunk(pickle.loads(task.unit), Settings(analyze=True))
    )
    review = queue.next_task()
    assert review.is_review and not queue.check_in(review, 0.25, False).make_way
    queue.finish(task, UnitResult(hard=jobs_of([ENDLESS])))
    assert queue.check_in(review, 0.25, False).make_way and not queue.check_in(review, 0.25, True).make_way
    queue.finish(review, None)
    assert queue.next_task().tree and queue.next_task().unit == review.unit
    queue.close()


def test_a_row_is_the_same_whether_its_review_was_brief_or_a_unit(monkeypatch):
    def rows_with(seconds):
        monkeypatch.setattr(reviews, "BRIEF_TRY", seconds)
        rows, _ = solve_all([UNIQUE, MULTIPLE, UNSOLVABLE], analyze=True, cross_check=True)
        return {row["position"]: row | {"cpu_seconds": 0} for row in rows}

    assert rows_with(-1e9) == rows_with(60)


def test_an_interrupted_run_keeps_the_verdict_of_a_hard_puzzle_that_waited_for_its_review(
    monkeypatch, tmp_path
):
    def interrupt(progress):
        if progress.reviews:
            raise KeyboardInterrupt

    monkeypatch.setattr(chunks, "FIRST_TRY", 1e-4)
    with pytest.raises(KeyboardInterrupt):
        nonobatch.run([domino(9)], tmp_path, engine="sat", analyze=True, jobs=1, progress=interrupt)
    assert nonobatch.load_results(tmp_path).num_rows == 0
    plant(monkeypatch, domino(9), crash)
    assert nonobatch.run([domino(9)], tmp_path, engine="sat", analyze=True, jobs=1).counts == {"unique": 1}
    assert nonobatch.load_results(tmp_path)["grade"].to_pylist() == ["search"]
    assert {file.name for file in tmp_path.iterdir()} == {"results", "branches", "run.json"}


def test_runs_in_several_threads_all_finish(tmp_path):
    script = (
        "import sys, nonobatch; from concurrent.futures import ThreadPoolExecutor\n"
        "puzzles = [nonobatch.Puzzle([[1], [1]], [[1], [1]]), nonobatch.Puzzle([[1]], [[1]])]\n"
        "run = lambda n: nonobatch.run(puzzles, f'{sys.argv[1]}/{n}', jobs=1, analyze=n % 2 == 0).counts\n"
        "assert list(ThreadPoolExecutor(6).map(run, range(6))) == [{'multiple': 1, 'unique': 1}] * 6"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path], timeout=120).returncode == 0


def test_a_caller_that_ignores_sigchld_gets_its_rows_even_after_a_crash(monkeypatch, tmp_path):
    plant(monkeypatch, UNIQUE, once(tmp_path / "crashed", crash))
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        assert not_unique(solve_all(AMID_BARS)[0]) == {} and (tmp_path / "crashed").exists()
    finally:
        signal.signal(signal.SIGCHLD, before)


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/pod/job", {"pod/cpu.max": "50000 100000", "pod/job/cpu.max": "max 100000"}, 1),
        ("3:cpu,cpuacct:/docker/1", {"cpu,cpuacct/cpu.cfs_quota_us": "400000\n"}, 4),
        ("3:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 64),
    ],
)
def test_a_cpu_quota_limits_the_processes(monkeypatch, tmp_path, membership, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    files = {"../../../proc/self/cgroup": membership, "cpu,cpuacct/cpu.cfs_period_us": "100000\n", **files}
    for name, text in files.items():
        (file := (tmp_path / "sys/fs/cgroup" / name).resolve()).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    assert usable_cores(tmp_path) == cores


def test_easy_puzzles_do_not_wait_for_a_hard_one(monkeypatch):
    monkeypatch.setattr(chunks, "FIRST_TRY", 0.05)
    monkeypatch.setattr(spool, "IN_MEMORY", 100)
    monkeypatch.setattr(solver, "start", sabotaged_start)
    rows, _ = solve_all([ENDLESS, *BARS * 30, MULTIPLE, UNSOLVABLE], processes=1, timeout=0.6)
    assert not_unique(rows) == {0: "timeout", 601: "multiple", 602: "unsolvable"}
    assert rows[-1]["position"] == 0 and rows[-1]["cpu_seconds"] >= 0.6


def test_a_hard_puzzle_makes_way_for_one_that_has_had_no_turn(monkeypatch):
    monkeypatch.setattr(chunks, "FIRST_TRY", 1e-4)
    monkeypatch.setattr("nonobatch.batch.branches.YOUNGEST_SPLIT", 0.0)
    monkeypatch.setattr(schedule, "TURN", 0.1)
    monkeypatch.setattr(solver, "start", sabotaged_start)
    rows, _ = solve_all([ENDLESS, domino(8)], processes=1, timeout=1.0)
    assert [(row["position"], row["verdict"]) for row in rows] == [(1, "unique"), (0, "timeout")]


def test_a_chunk_that_has_run_long_enough_hands_back_the_rest(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_SECONDS", 0.0)
    jobs = jobs_of([MULTIPLE, UNIQUE, MULTIPLE, UNIQUE, MULTIPLE])
    result = chunks.work_chunk(Chunk.of(jobs), Settings())
    assert [row["position"] for row in result.all_rows] == [1, 3, 0]
    assert result.rest == [jobs[2], jobs[4]]
    rows, _ = solve_all([MULTIPLE, UNIQUE, UNSOLVABLE] * 10)
    assert not_unique(rows) == dict.fromkeys(range(0, 30, 3), "multiple") | dict.fromkeys(
        range(2, 30, 3), "unsolvable"
    )


def test_two_processes_share_a_hard_puzzle_and_their_lemmas(monkeypatch, tmp_path):
    def noting(learner, *arguments):
        answer = solve(learner, *arguments)
        if learner.lemmas_received:
            (tmp_path / str(os.getpid())).touch()
        return answer

    solve = Learner.solve
    monkeypatch.setattr(Learner, "solve", noting)
    for setting in ("chunks.FIRST_TRY", "branches.SLICE", "branches.YOUNGEST_SPLIT"):
        monkeypatch.setattr(f"nonobatch.batch.{setting}", 0.02)
    (row,), branches = solve_all([domino(13)], engine="sat")
    assert len(list(tmp_path.iterdir())) == 2
    assert (row["verdict"], row["branches"]) == ("unique", len(branches))
    assert len({branch["worker"] for branch in branches}) == 2
    splits = [branch["path"] for branch in branches if branch["outcome"] == "split"]
    assert sorted(branch["parent"] for branch in branches[1:]) == sorted(splits * 2)
