"""The ledger's promises, with the test playing the workers against a real Redis."""

import random
import time

import pytest

from deploy.local_cluster import wait_for
from nonobatch import solver
from nonobatch.batch import solver_cache
from nonobatch.batch.branches import work_branch
from nonobatch.batch.failures import CRASH_STRIKES, KILL_STRIKES, STRIKE_LIMIT, Failure, conclude
from nonobatch.batch.fold import fold
from nonobatch.batch.units import Branch, Chunk, Conclusion, Outcome, Review, UnitResult
from nonobatch.cluster.claims import Claim, Reply, heartbeat, new_token, release
from nonobatch.cluster.closing import close_unworked
from nonobatch.service.status import branch_tree
from nonobatch.solver.attempt import Decision
from tests.batch.support import stopped
from tests.batch.test_sharing import check_log_of_lemmas
from tests.cluster.puzzles import dom, noise, titled
from tests.cluster.rig import journal_of, restart_forgetting
from workers.celery_internals import ProcessState
from workers.claim_loop import LedgerHost

GRID, OTHER_GRID = ("##.", ".##", "..#"), ("#..", "##.", ".##")


def take(rig, lease=60):
    return Claim.take(rig.ledger.store, new_token(), "test", lease)


def beat(rig, slots=1, tokens=(), may_reap=False):
    store = rig.ledger.store
    return heartbeat(store, "id", "test", slots=slots, tokens=list(tokens), lease=60, may_reap=may_reap)


def rows_for(jobs):
    return UnitResult([stopped(job).rows[0] for job in jobs])


def hard_root(rig, **settings):
    rig.submit([titled("hard")], **settings)
    chunk = take(rig)
    chunk.commit(UnitResult([], [], list(chunk.unit.jobs), []))
    return take(rig)


def cell(number):
    return Decision("cell", number, 0, 1, True)


def split(path, number, solutions=()):
    return Outcome(path, "split", cell(number), solutions)


def verdict_of(claim):
    conclusion = claim.unit
    assert isinstance(conclusion, Conclusion)
    return fold(conclusion.outcomes, claim.settings.max_solutions, conclusion.stop).verdict


def test_a_repeated_commit_counts_once(rig):
    run = rig.submit(noise(3))
    claim = take(rig)
    result = rows_for(claim.unit.jobs)
    assert [claim.commit(result), claim.commit(result)] == [True, False]
    assert rig.ledger.status(run).count("done") == 3
    assert len(rig.ledger.results(run, None, 10)) == 1


def test_a_commit_after_the_lease_was_reaped_does_nothing(rig):
    run = rig.submit(noise(3))
    late = take(rig, lease=0)
    assert len(beat(rig, may_reap=True)[0]) == 1
    heir = take(rig)
    assert not late.commit(rows_for(late.unit.jobs))
    assert heir.commit(rows_for(heir.unit.jobs))
    assert rig.ledger.status(run).count("done") == 3


def test_a_renewed_lease_is_not_reaped(rig):
    rig.submit(noise(3))
    claim = take(rig, lease=0)
    assert beat(rig, tokens=[claim.token], may_reap=True)[0] == []


def test_a_claim_repeated_after_a_lost_reply_strands_no_unit(rig):
    rig.submit(noise(3))
    first = take(rig)
    again = Claim.take(rig.ledger.store, first.token, "test")
    assert (again.unit_id, again.failure.strikes) == (first.unit_id, 0)


def test_a_split_repeated_after_a_lost_reply_opens_its_children_once(rig):
    claim = hard_root(rig)
    root = claim.unit_id
    assert claim.commit_split(split((), 1), keep=True)
    claim.unit_id = root
    assert claim.commit_split(split((), 1), keep=True)
    assert take(rig).unit.path == (cell(1).opposite(),)
    assert take(rig) is None


def test_a_split_that_redis_forgot_cannot_close_the_parent(rig):
    claim = hard_root(rig)
    before = journal_of(rig.redis).stat().st_size
    claim.commit_split(split((), 1), keep=True)
    restart_forgetting(rig.redis, before)
    assert not claim.commit(Outcome((cell(1),), "exhausted"))
    assert take(rig).unit.path == ()


def test_a_stop_that_redis_forgot_does_not_cancel_the_branch(rig):
    claim = hard_root(rig)
    before = journal_of(rig.redis).stat().st_size
    rig.ledger.cancel(claim.run)
    assert claim.check_in(0.1).stop
    restart_forgetting(rig.redis, before)
    assert not claim.commit(Outcome((), "cancelled"))
    assert isinstance(take(rig).unit, Branch)


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_splits_losses_and_commits_ends_in_one_proof(rig, seed):
    rng, numbers = random.Random(seed), iter(range(40))
    held = [(hard_root(rig), ())]
    while True:
        if (claim := take(rig)) is not None:
            if isinstance(claim.unit, Conclusion):
                break
            held.append((claim, claim.unit.path))
        claim, path = held.pop(rng.randrange(len(held)))
        if rng.random() < 0.2:
            release(rig.ledger.store, claim.token)
        elif (len(path) < 2 or rng.random() < 0.5) and (number := next(numbers, None)) is not None:
            if claim.commit_split(split(path, number), keep=rng.random() < 0.5):
                held.append((claim, (*path, cell(number))))
        else:
            claim.commit(Outcome(path, "exhausted", solutions=(GRID,)))
    assert (held, verdict_of(claim), take(rig)) == ([], "unique", None)


def test_enough_solutions_stop_the_other_branches_and_keep_their_outcomes(rig):
    first = hard_root(rig)
    first.commit_split(split((), 1, (GRID,)), keep=True)
    second, second_path = take(rig), (cell(1).opposite(),)
    assert second.unit.known == (GRID,)
    first.commit_split(split((cell(1),), 2), keep=True)
    first.commit(Outcome((cell(1), cell(2)), "exhausted", solutions=(OTHER_GRID,)))
    assert take(rig) is None
    assert second.check_in(0.1).stop
    assert second.commit(Outcome(second_path, "cancelled"))
    conclusion = take(rig)
    assert verdict_of(conclusion) == "multiple"
    assert second_path in [outcome.path for outcome in conclusion.unit.outcomes]


def test_time_is_divided_among_processes_and_refunded_when_work_is_lost(rig):
    first = hard_root(rig, timeout=10)
    first.commit_split(split((), 1), keep=True)
    second = take(rig)
    first.check_in(4)
    assert second.check_in(5).seconds == 4.5
    assert branch_tree(first.run, 0, broker=rig.url).cpu_seconds == 9
    release(rig.ledger.store, second.token, Failure(KILL_STRIKES, "killed"))
    assert first.check_in(1)[::4] == (False, 3)
    assert first.check_in(7).stop


def test_the_log_of_lemmas_is_bounded_fenced_and_gone_with_its_puzzle(rig):
    (first := hard_root(rig)).commit_split(split((), 1), keep=True)
    second, log = take(rig), f"nonobatch:run:{first.run}:puzzle:0:lemmas"
    check_log_of_lemmas(first.exchange, second.exchange)
    assert first.exchange(b"repeated", 6) == first.exchange(b"repeated", 6) == ([], 7)
    assert 0 < rig.redis.ask("TTL", log) <= 60
    rig.redis.ask("CONFIG", "SET", "maxmemory", 1)
    assert first.exchange(b"no room", 7) == ([], 7)
    rig.redis.ask("CONFIG", "SET", "maxmemory", 0)
    release(rig.ledger.store, second.token)
    assert second.exchange(b"too late", 0) == ([], 0)
    assert rig.redis.ask("LRANGE", log, 0, -1) == [b"repeated"]
    rig.ledger.purge(first.run)
    assert rig.redis_keys() == []


def test_a_new_branch_starts_with_the_lemmas_of_the_one_that_split(rig, monkeypatch):
    def work(claim):
        solver_cache.clear()  # as in another process
        outcome = work_branch(claim.unit, claim.settings, LedgerHost(claim, "test", ProcessState()))
        assert claim.commit(outcome)
        return solver_cache.take_attempt(dom(12), claim.settings, outcome.path, ()).learner.lemmas_received

    solver.solve(dom(4), engine="sat")  # or loading the engine would use up the time before the split
    monkeypatch.setattr("nonobatch.batch.branches.YOUNGEST_SPLIT", 0.08)
    monkeypatch.setattr("nonobatch.batch.branches.SLICE", 0.02)
    rig.submit([dom(12)], engine="sat")
    chunk = take(rig)
    chunk.commit(UnitResult(hard=list(chunk.unit.jobs)))
    beat(rig, slots=2)
    assert work(take(rig)) == 0
    beat(rig, slots=1)
    assert work(take(rig)) > 100
    assert verdict_of(take(rig)) == "unique"


def test_a_review_gets_what_is_left_of_the_charged_time(rig):
    first = hard_root(rig, timeout=10, analyze=True)
    first.commit_split(split((), 1), keep=True)
    second = take(rig)
    first.check_in(8), second.check_in(8)
    first.commit(Outcome((cell(1),), "exhausted", solutions=(GRID,), cpu_seconds=8))
    second.commit(Outcome((cell(1).opposite(),), "exhausted", cpu_seconds=9))
    conclusion = take(rig)
    (review,) = conclude(conclusion.unit, conclusion.settings).reviews
    assert (review.row["verdict"], review.row["cpu_seconds"], review.seconds) == ("unique", 17, 1)


@pytest.mark.parametrize("ending", ["exhausted", "timeout"])
def test_branches_beyond_the_fan_out_wait_until_another_closes(rig, ending):
    first = hard_root(rig, fan_out=2)
    beat(rig, slots=8)
    host = LedgerHost(first, "test", ProcessState())
    assert host.check_in(0).split
    first.commit_split(split((), 1), keep=True)
    second = take(rig)
    assert not host.check_in(0).split
    assert first.commit_split(split((cell(1),), 2), keep=True) and take(rig) is None
    second.commit(Outcome(second.unit.path, ending))
    if ending == "exhausted":
        third = take(rig)
        assert third.unit.path == (cell(1), cell(2).opposite())
        third.commit(Outcome(third.unit.path, "exhausted"))
    first.commit(Outcome((cell(1), cell(2)), "exhausted"))
    assert verdict_of(take(rig)) == ("unsolvable" if ending == "exhausted" else "timeout")


def test_a_branch_is_asked_to_split_only_while_a_process_would_be_idle(rig):
    claim = hard_root(rig)
    beat(rig, slots=1)
    assert not claim.check_in(0).idle
    beat(rig, slots=2)
    assert claim.check_in(0).idle
    claim.commit_split(split((), 1), keep=True)
    assert not claim.check_in(0).idle


def test_chunks_are_claimed_before_branches_and_a_branch_makes_way_for_them(rig):
    rig.submit(noise(2))
    chunk = take(rig)
    hard, rest = chunk.unit.jobs
    chunk.commit(UnitResult([], [], [hard], [rest]))
    chunk, branch = take(rig), take(rig)
    assert (type(chunk.unit), type(branch.unit)) == (Chunk, Branch)
    beat(rig, slots=1)
    release(rig.ledger.store, chunk.token)
    wait_for(lambda: branch.check_in(0).own_run_waits, "the branch to make way")


def test_runs_share_the_workers_equally(rig):
    large, small = rig.submit(noise(500)), rig.submit(noise(30))
    runs = [take(rig).run for _ in range(6)]
    assert (runs[0], runs.count(small), runs.count(large)) == (small, 3, 3)


def test_reviews_wait_for_verdicts_but_a_run_of_reviews_alone_keeps_one_process(rig):
    reviewing = rig.submit(noise(3), analyze=True)
    chunk = take(rig)
    chunk.commit(UnitResult(reviews=[Review(row, [], 9) for row in rows_for(chunk.unit.jobs).rows]))
    first, second = take(rig), take(rig)
    beat(rig, slots=2)
    assert not first.check_in(0).other_run_waits
    solving = rig.submit(noise(500))
    assert first.check_in(0).other_run_waits
    release(rig.ledger.store, first.token, set_aside=True)
    assert take(rig).run == solving and not second.check_in(0).other_run_waits
    assert {take(rig).run for _ in range(3)} == {solving}
    release(rig.ledger.store, second.token)
    assert take(rig).run == reviewing


def test_a_unit_that_restarts_after_making_way_is_let_go_twice_as_far(rig):
    claim = hard_root(rig)
    claim.check_in(4)
    release(rig.ledger.store, claim.token, set_aside=True)
    claim = take(rig)
    claim.check_in = lambda seconds: Reply(other_run_waits=True)
    restarted, resumed = (LedgerHost(claim, "test", ProcessState()) for _ in range(2))
    assert [restarted.check_in(3).make_way for _ in range(3)] == [False, False, True]
    assert resumed.check_in(4).make_way


def test_solutions_are_counted_exactly_but_only_a_few_are_kept(rig):
    grids = [(f"{number:05}",) * 100 for number in range(3000)]
    first = hard_root(rig, max_solutions=5000)
    first.commit_split(split((), 1, tuple(grids[:1000])), keep=True)
    second = take(rig)
    first.commit(Outcome((cell(1),), "exhausted", solutions=tuple(grids[:2000])))
    second.commit(Outcome((cell(1).opposite(),), "exhausted", solutions=tuple(grids[1500:])))
    assert sum(rig.redis.ask("MEMORY", "USAGE", key) for key in rig.redis_keys()) < 3000 * 150
    conclusion = take(rig)
    (row,) = conclude(conclusion.unit, conclusion.settings).rows
    assert (row["verdict"], row["solution_count"], row["exhausted"]) == ("multiple", 3000, True)


def test_many_kills_are_forgiven_where_a_few_crashes_are_not(rig):
    claim = hard_root(rig)
    for _ in range(STRIKE_LIMIT - 1):
        release(rig.ledger.store, claim.token, Failure(KILL_STRIKES, "killed"))
        claim = take(rig)
        assert not close_unworked(claim)
    claim.commit_split(split((), 1), keep=True)
    assert claim.commit(Outcome((cell(1),), "exhausted", solutions=(GRID,)))
    for _ in range(3):
        claim = take(rig)
        assert not close_unworked(claim)
        release(rig.ledger.store, claim.token, Failure(CRASH_STRIKES, "crashed"))
    assert close_unworked(take(rig))
    assert verdict_of(take(rig)) == "error"


def test_tickets_never_outnumber_idle_processes(rig):
    beat(rig, slots=3)
    rig.submit(noise(500))
    beat(rig, slots=3, may_reap=True)
    assert rig.redis.ask("LLEN", "nonobatch:tickets") == 3


def test_a_lease_that_no_live_worker_may_reap_holds_back_no_ticket(rig):
    newer = rig.submit(noise(3))
    take(rig, lease=0)
    rig.redis.ask("HSET", f"nonobatch:run:{newer}", "format", 99)
    rig.submit(noise(3))
    assert beat(rig, slots=1, may_reap=True)[0] == []
    assert rig.redis.ask("LLEN", "nonobatch:tickets") == 1


def test_only_a_large_and_busy_cluster_checks_in_less_often_and_no_time_goes_uncounted(rig):
    claim = hard_root(rig)
    beat(rig, slots=64)
    assert claim.check_in(0).pace == 0
    rig.submit_backlog(64)
    host = LedgerHost(claim, "test", ProcessState())
    assert [host.check_in(0.75).puzzle_seconds for _ in range(5)] == [0.75, 1.5, 2.25, 3, 3.75]
    assert rig.ledger.status(claim.run, longest=1).longest[0].cpu_seconds == 3
    host.commit_split(split((), 1)._replace(cpu_seconds=3.75))
    assert rig.ledger.status(claim.run, longest=1).longest[0].cpu_seconds == 3.75
    assert take(rig).pace == 5
    beat(rig, slots=63)
    assert take(rig).pace == 0
    beat(rig, slots=8)
    assert take(rig).pace == 1.5  # so many chunks wait that cutting this one short would help nobody


def test_purge_in_mid_run_leaves_no_key_and_late_commits_make_none(rig):
    branch = hard_root(rig)
    branch.commit_split(split((), 1, (GRID,)), keep=True)
    other = rig.submit(noise(30), deadline=time.time() + 600)
    claims = [take(rig), take(rig), take(rig)]
    finished, late = (claim for claim in claims if claim.run == other)
    finished.commit(rows_for(finished.unit.jobs))
    release(rig.ledger.store, take(rig).token, Failure(KILL_STRIKES, "killed"))
    rig.ledger.purge(branch.run)
    rig.ledger.purge(other)
    assert branch.check_in(1).stop
    assert not branch.commit_split(split((cell(1),), 2), keep=True)
    assert not late.commit(rows_for(late.unit.jobs))
    assert rig.redis_keys() == []


def test_processes_are_counted_as_workers_join_and_leave_a_large_cluster(rig):
    run = rig.submit(noise(1))

    def count_after(name, slots):
        heartbeat(rig.ledger.store, name, name, slots=slots, tokens=[], lease=60)
        return rig.ledger.status(run).slots

    changes = [("a", 60), ("b", 8), ("c", 4), ("c", 4), ("c", 6), ("b", 7), ("a", 0), ("d", 1)]
    assert [count_after(*change) for change in changes] == [60, 68, 72, 72, 74, 73, 13, 14]
    assert rig.redis.ask("TTL", "nonobatch:slots") > 0
