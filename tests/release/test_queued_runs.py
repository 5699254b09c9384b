"""Half-done cluster runs that releases left in Redis are migrated if need be, and then finish."""

import json
import os
import shutil
from itertools import count

import pytest

import nonobatch
from nonobatch import Entry, ResultsError
from nonobatch.batch import encoding
from nonobatch.batch.branches import work_branch
from nonobatch.batch.chunks import work_chunk
from nonobatch.batch.encoding import FORMAT
from nonobatch.batch.execute import NoTransport
from nonobatch.batch.failures import conclude
from nonobatch.batch.reviews import work_review
from nonobatch.batch.units import Branch, Chunk, Conclusion, Job, Outcome, Settings, UnitResult
from nonobatch.cluster.claims import Claim, heartbeat, new_token, release
from nonobatch.cluster.feeder import Feeder
from nonobatch.cluster.store import Store
from nonobatch.puzzle import Puzzle
from nonobatch.solver.attempt import Decision
from tests.cluster.puzzles import titled
from tests.cluster.rig import Rig, journal_of, rows_in, verdicts_of
from tests.release import keyspace
from tests.release.sources import FIXTURES
from tests.release.test_format_1 import VERDICTS

SAME = ["position", "name", "puzzle_id", "verdict", "row_clues", "palette", "givens", "duplicate_of"]


class Killed(BaseException):
    pass


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.delenv("NONOBATCH_BROKER", raising=False)
    with Rig(forks=True) as rig:
        yield rig.start_redis("--appendfsync", "always")


class StoredRun:
    """The run that a release recorded. A worker of that release holds one of its branches."""

    def __init__(self, rig, format):
        self.rig, self.format, self.files = rig, format, FIXTURES / f"format{format}"
        self.restore()
        (status,) = rig.ledger.runs()
        self.id = status.run

    def restore(self):
        shutil.rmtree(self.rig.out, ignore_errors=True)
        self.rig.redis.ask("FLUSHALL")
        self.rig.ledger.store.ask(lambda client: keyspace.restore(client, self.files / "redis.json"))

    def keys(self):
        return self.rig.ledger.store.ask(keyspace.dump)

    def present_format(self):
        return self.rig.ledger.status(self.id).count("format")

    def collect(self, **options):
        return nonobatch.collect(self.id, self.rig.out, broker=self.rig.url, **options)

    def resume(self, file="puzzles.jsonl"):
        return nonobatch.run(self.files / file, self.rig.out, broker=self.rig.url, analyze=True)

    def check_answers(self):
        ours, theirs = (nonobatch.load_results(each) for each in (self.rig.out, self.files / "night1"))
        same = SAME + ["metadata"] + ["grade", "density", "engine"] * (self.format > 1)
        assert ours.select(same).to_pylist() == theirs.select(same).to_pylist()
        assert list(map(solutions_in, ours.to_pylist())) == list(map(solutions_in, theirs.to_pylist()))
        branches = nonobatch.load_results(self.rig.out, "branches").to_pylist()
        workers = {row["worker"] for row in branches if row["position"] == 7}
        assert "first@example" in workers and len(workers) > 1, "the stored split is carried on, not redone"


@pytest.fixture(params=range(1, FORMAT + 1), ids="format {}".format)
def stored(rig, request):
    return StoredRun(rig, request.param)


to_migrate = pytest.mark.parametrize("stored", range(1, FORMAT), ids="format {}".format, indirect=True)


def solutions_in(row):
    return sorted(filter(None, [row["solution"], row["second_solution"]]))


def take(rig):
    return Claim.take(rig.ledger.store, new_token(), "test")


def work_on(unit, settings):
    """As `execute` does, but with no limits that could end the test's process."""
    if isinstance(unit, Chunk):
        return work_chunk(unit, settings)
    if isinstance(unit, Conclusion):
        return conclude(unit, settings)
    return (work_branch if isinstance(unit, Branch) else work_review)(unit, settings, NoTransport())


def work_to_the_end(rig):
    while claim := take(rig):
        assert claim.commit(work_on(claim.unit, claim.settings))


def test_it_is_finished_by_a_worker_and_collected(rig, stored):
    rig.start_workers()
    rig.results(stored.id)
    stored.check_answers()
    assert nonobatch.purge_finished(broker=rig.url) == [stored.id]
    assert [key for key in rig.redis_keys() if stored.id in key] == []


def test_it_is_collected_in_part_and_then_resumed_unless_the_input_has_changed(rig, stored):
    done = sum(stored.collect().counts.values())
    assert nonobatch.load_results(rig.out)["name"].to_pylist() == list(VERDICTS)[:done] and done >= 6
    lines = (stored.files / "puzzles.jsonl").read_text().splitlines()
    (changed := rig.folder / "changed.jsonl").write_text("\n".join([*lines[:-1], lines[0]]))
    with pytest.raises(ResultsError, match="has changed since it was submitted"):
        stored.resume(changed)
    rig.start_workers()
    assert stored.resume().resumed == done
    stored.check_answers()
    assert rig.ledger.runs() == []
    assert stored.resume().resumed == len(VERDICTS)


@to_migrate
def test_status_leaves_it_as_it_is(rig, stored):
    before = stored.keys()
    status = json.loads(rig.command("status", stored.id, "--json").stdout)
    assert (status["format_version"], status["submitted"]) == (stored.format, len(VERDICTS))
    assert rig.ledger.status(stored.id, longest=1).longest[0].cpu_seconds > 0.2
    assert stored.keys() == before


TOUCHES = {
    "a claim": lambda run: take(run.rig),
    "the reaper": lambda run: heartbeat(
        run.rig.ledger.store, "id", "test", slots=1, tokens=[], lease=60, may_reap=True
    ),
    "collect": lambda run: run.collect(),
    "cancel": lambda run: run.rig.ledger.cancel(run.id),
}


@to_migrate
@pytest.mark.parametrize("touch", TOUCHES)
def test_an_older_worker_can_neither_commit_nor_claim_afterwards(rig, stored, touch, monkeypatch):
    ((token, held),) = stored.keys()["nonobatch:claims"]["hash"].items()
    TOUCHES[touch](stored)
    assert stored.present_format() == FORMAT
    before, unit = stored.keys(), json.loads(held)["unit"]
    monkeypatch.setattr("nonobatch.cluster.store.FORMAT", stored.format)
    found_nothing = {"solutions": [], "known": [], "outcome": encoding.dump_outcome(Outcome((), "exhausted"))}
    assert not rig.ledger.store.script(
        "commit_branch", token=token, unit=unit, cpu_seconds=1, **found_nothing
    )
    assert take(rig) is None
    assert stored.keys() == before


@to_migrate
def test_collect_says_that_the_older_workers_can_do_no_more(rig, stored, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr("nonobatch.cluster.store.FORMAT", stored.format)
        heartbeat(rig.ledger.store, "id", "old", slots=1, tokens=[], lease=60)
    said = []
    stored.collect(on_message=said.append)
    assert any("Every worker is too old" in message for message in said)


def test_it_is_cancelled_in_a_full_redis_with_no_worker(rig, stored):
    rig.redis.ask("CONFIG", "SET", "maxmemory", 1)
    assert nonobatch.cancel(stored.id, broker=rig.url)
    assert stored.collect().complete
    assert verdicts_of(rows_in(rig.out)) == [*list(VERDICTS.values())[:7], *["cancelled"] * 3]


@to_migrate
def test_it_finishes_after_a_collector_is_killed_at_any_request(rig, stored, monkeypatch):
    script, formats = Store.script, set()
    for last in count(1):
        stored.restore()
        numbers = count(1)

        def dying(*arguments, numbers=numbers, last=last, **request):
            if next(numbers) > last:  # a killed process does not clean up either
                raise Killed
            return script(*arguments, **request)

        with monkeypatch.context() as patch:
            patch.setattr(Store, "script", dying)
            try:
                stored.collect()
                break
            except Killed:
                pass
        formats.add(stored.present_format())
        work_to_the_end(rig)
        assert stored.collect().complete
        stored.check_answers()
    assert formats == {stored.format, FORMAT}


@to_migrate
def test_a_redis_that_dies_while_it_records_the_migration_has_none_of_it(rig, stored):
    before, journal = stored.keys(), journal_of(rig.redis)
    start = journal.stat().st_size
    rig.ledger.note_feeding(stored.id)
    assert stored.present_format() == FORMAT
    rig.redis.kill()
    os.truncate(journal, journal.read_bytes().index(b"first_format", start))
    rig.redis.start()
    assert stored.keys() == before
    work_to_the_end(rig)
    assert stored.collect().complete
    stored.check_answers()


def test_a_newer_run_is_refused_and_left_alone(rig):
    stored = StoredRun(rig, 1)
    rig.redis.ask("HSET", f"nonobatch:run:{stored.id}", "format", FORMAT + 1, "version", "9.0")
    before = stored.keys()
    for command in (["status"], ["cancel"], ["collect", "-o", rig.out]):
        message = rig.command(*command, stored.id, status=2).stderr
        assert "nonobatch 9.0" in message and "upgrade" in message
    assert stored.keys() == before


def as_format_1(rig, run):
    """For states that the recorded run lacks."""
    rig.redis.ask("HSET", f"nonobatch:run:{run}", "format", 1)
    rig.redis.ask("HDEL", f"nonobatch:run:{run}", "fan_out")


def hard_root(rig, puzzle, first_try=None, **settings):
    rig.submit([puzzle], **settings)
    chunk = take(rig)
    chunk.commit(UnitResult(hard=[chunk.unit.jobs[0]._replace(first_try=first_try)]))
    return take(rig)


def test_solutions_that_format_1_kept_as_grids_are_counted_once(rig):
    rooks = Puzzle([[1]] * 4, [[1]] * 4)
    root, corner = hard_root(rig, rooks, max_solutions=100), Decision("cell", 0, 0, 1, True)
    root.commit_split(Outcome((), "split", corner), keep=True)
    half = work_on(Branch(root.unit.job, (corner,)), root.settings)
    root.commit(half)
    key = f"nonobatch:run:{root.run}:puzzle:0"
    rig.redis.ask("DEL", f"{key}:solutions", f"{key}:known")
    rig.redis.ask("SADD", f"{key}:solutions", *map("/".join, half.solutions))
    as_format_1(rig, root.run)
    work_to_the_end(rig)
    (row,) = rig.results(root.run)
    assert len(half.solutions) >= 6 and (row["solution_count"], row["exhausted"]) == (24, True)


def test_a_puzzle_of_format_1_with_more_branches_than_the_fan_out_still_splits_and_ends(rig):
    def split(claim, path):
        decision = Decision("cell", len(path), 0, 1, True)
        return claim.commit_split(Outcome(path, "split", decision), keep=True) and (*path, decision)

    root, path = hard_root(rig, titled("wide"), fan_out=99), ()
    for _ in range(20):
        path = split(root, path)
    as_format_1(rig, root.run)
    claim = take(rig)
    assert claim.commit(Outcome(split(claim, claim.unit.path), "exhausted"))
    while isinstance((claim := take(rig)).unit, Branch):
        assert claim.commit(Outcome(claim.unit.path, "exhausted"))
    (row,) = conclude(claim.unit, claim.settings).rows
    assert (row["verdict"], row["branches"]) == ("unsolvable", 43)


def test_a_solved_puzzle_that_format_1_queued_again_for_its_analysis_gets_it(rig):
    puzzle = titled("solved")
    root = hard_root(rig, puzzle, Outcome((), "exhausted", solutions=(puzzle.goal,)), analyze=True)
    release(rig.ledger.store, root.token)
    as_format_1(rig, root.run)
    work_to_the_end(rig)
    (row,) = rig.results(root.run)
    assert (row["verdict"], row["grade"], row["solution_count"]) == ("unique", "simple", 1)


def test_a_note_that_format_1_has_no_id_for_is_checked_when_its_row_arrives(rig):
    broken, fixed = (Entry("a.non", "a", None, f"a.non, line {line}: no clues") for line in (3, 7))
    warned, mended = (Entry("b.non", "b", titled("b"), note) for note in ("b.non: the goal breaks row 1", ""))
    rig.ledger.create("old", Settings())
    Feeder(rig.ledger, "old", [Job(0, broken), Job(1, warned)]).feed(9)
    rig.redis.ask("SET", "nonobatch:run:old:ids", b"\xff" * 8 + bytes.fromhex(titled("b").id)[:8])
    as_format_1(rig, "old")
    nonobatch.collect("old", rig.out, broker=rig.url)
    rig.start_workers()
    for edited in ([fixed, warned], [broken, mended]):
        with pytest.raises(ResultsError, match="has changed since it was submitted"):
            nonobatch.run(edited, rig.out, broker=rig.url)
    assert rows_in(rig.out) == []
    nonobatch.run([broken, warned, titled("more")], rig.out, broker=rig.url)
    assert verdicts_of(rows_in(rig.out)) == ["invalid", "unique", "unique"]
