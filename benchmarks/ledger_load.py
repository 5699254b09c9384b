"""A SIMULATION of many workers against the real ledger, to find how many one Redis can feed.

    python -m benchmarks.ledger_load [PATH...] [--workers 1000] [--copies 3000]

It first works the puzzles for real and records each unit's CPU time and result. Then simulated
one-process workers, each with its own connection and heartbeat, replay copies of those units: they
sleep where a worker would solve, and cut chunks and check in as a worker would.
The figure is Redis's own CPU time.
"""

from __future__ import annotations

import argparse
import heapq
import resource
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from unittest.mock import patch

from nonobatch.batch import encoding
from nonobatch.batch.branches import YOUNGEST_SPLIT
from nonobatch.batch.chunks import CHUNK_SECONDS
from nonobatch.batch.execute import NoTransport, execute, warm_up
from nonobatch.batch.intake import LARGEST_CHUNK, number_entries, open_entries
from nonobatch.batch.units import (
    SLICE,
    Chunk,
    Job,
    Outcome,
    Row,
    Settings,
    UnitResult,
    in_pieces,
)
from nonobatch.cluster.claims import LEASE, Claim, heartbeat, new_token
from nonobatch.cluster.feeder import pack_chunk, submit_run
from nonobatch.cluster.ledger import Ledger, receipt
from nonobatch.cluster.store import Store
from nonobatch.formats.entry import Entry
from nonobatch.results.row_tables import Rows
from nonobatch.solver.attempt import Decision
from tests.cluster.puzzles import noise
from tests.cluster.rig import Rig, free_port
from tests.hard_puzzles import mistyped
from workers.celery_internals import ProcessState
from workers.claim_loop import LedgerHost
from workers.supervisor import BEATS_A_LEASE

TARGET = 1000

Life = Iterator[float]  # of a simulated process: the seconds that it sleeps between its calls to Redis
Recording = dict[tuple[str, int], tuple[float, UnitResult | Outcome]]


def kind_and_position(claim: Claim) -> tuple[str, int]:
    kind, position = claim.unit_id.split(":")[:2]
    return kind, int(position)


def record(ledger: Ledger, jobs: list[Job]) -> Recording:
    """What each unit took and gave."""
    warm_up()
    run = submit_run(ledger, jobs, Settings(), None, print)
    recording: Recording = {}
    while claim := Claim.take(ledger.store, new_token(), "recorder"):
        began = time.process_time()
        claim.commit(result := execute(claim.unit, claim.settings, NoTransport()))
        recording[kind_and_position(claim)] = (time.process_time() - began, result)
    ledger.purge(run)
    return recording


def first_tries(recording: Recording) -> Iterator[tuple[int, tuple[float, Row | Job]]]:
    """Each puzzle's seconds in its chunk, and the row or the hard job that came of them."""
    for (kind, _), (_, result) in recording.items():
        if kind == "chunk":
            yield from ((row["position"], (row["cpu_seconds"], row)) for row in result.all_rows)
            yield from ((job.position, (job.first_try.cpu_seconds, job)) for job in result.hard)


class Replay:
    def __init__(self, ledger: Ledger, jobs: list[Job], recording: Recording) -> None:
        self._ledger, self._jobs, self._recording = ledger, jobs, recording
        self.tally: Counter[str] = Counter()  # units, and seconds replayed
        self._is_over = False
        self._sizes: dict[int, int] = {}  # of the open chunks, which saves decoding them
        self._packed: dict[object, bytes] = {}
        self._first_tries = dict(first_tries(recording))

    def remembering(self, dump: Callable[..., bytes]) -> Callable[..., bytes]:
        """Each copy sends the bytes that the first did, or this one process could not play a cluster."""

        def remembered(value: Job | Chunk | Rows, *others: object) -> bytes:
            if isinstance(value, Rows):
                key = (dump, value.single[0]["position"] if value else None, len(value))
            else:
                jobs = value.jobs if isinstance(value, Chunk) else (value,)
                key = (dump, jobs[0].position % len(self._jobs), len(jobs))
            if key not in self._packed:
                self._packed[key] = dump(value, *others)
            return self._packed[key]

        return remembered

    def submit(self, copies: int) -> None:
        """In chunks of full size, as are all but the first few of a long submission."""
        pieces = in_pieces(self._jobs, -(-len(self._jobs) // LARGEST_CHUNK))
        packed_chunks = [pack_chunk(chunk, chunk.jobs[0].position) for chunk in pieces]
        self._ledger.create("replay", Settings())
        for offset in range(0, copies * len(self._jobs), len(self._jobs)):
            for packed in packed_chunks:
                place = offset + packed.position
                self._sizes[place] = packed.puzzles
                self._ledger.feed("replay", packed._replace(after=place, position=place))
        self._ledger.seal("replay", copies * len(self._jobs))

    def collect(self) -> Life:
        store = self._ledger.store
        while not self._is_over:
            yield 1
            is_finished = self._ledger.status("replay").finished
            while entries := store.ask(
                lambda client: client.xrange(store.key("run:replay:results"), count=64)
            ):
                self._ledger.trim(
                    "replay", [receipt(id, entry[b"rows"]) for id, entry in entries], "nowhere", 0
                )
                yield 0
            self._is_over = is_finished

    def work(self, name: str) -> Life:
        with closing(Store(self._ledger.store.broker)) as store:
            until_beat = 0.0

            def pass_time(seconds: float, tokens: list[str]) -> Life:
                nonlocal until_beat
                while until_beat <= seconds:
                    yield until_beat
                    heartbeat(store, name, name, slots=1, tokens=tokens, lease=8 * LEASE, may_reap=False)
                    seconds, until_beat = seconds - until_beat, LEASE / BEATS_A_LEASE
                until_beat -= seconds
                yield seconds

            yield from pass_time(0, [])
            while not self._is_over:
                if claim := Claim.take(store, new_token(), name, 8 * LEASE):
                    for seconds in self._replay(claim, self.tally):
                        self.tally["seconds"] += seconds
                        yield from pass_time(seconds, [claim.token])
                else:
                    yield from pass_time(1, [])

    def _replay(self, claim: Claim, tally: Counter[str]) -> Iterator[float]:
        """Go through the unit's calls to the ledger, yielding the times between them."""
        kind, position = kind_and_position(claim)
        offset = position - position % len(self._jobs)
        tally["units"] += 1
        if kind == "chunk":
            yield from self._replay_chunk(claim, position, offset)
            return
        seconds, result = self._recording[kind, position - offset]
        if isinstance(result, UnitResult):
            yield seconds
            claim.commit(result)
            return
        path, age, host = claim.unit.path, 0.0, LedgerHost(claim, "", ProcessState())
        left = seconds / 2 ** len(path)
        while left > 0:
            if host.check_in(SLICE).split and age >= YOUNGEST_SPLIT:
                decision = Decision("cell", len(path), 0, 1, True)
                if not host.commit_split(result._replace(path=path, state="split", split_on=decision)):
                    return
                path, left, age = (*path, decision), left / 2, 0.0
                tally["units"] += 1
            yield min(SLICE, left)
            left, age = left - SLICE, age + SLICE
        claim.commit(result._replace(path=path))

    def _replay_chunk(self, claim: Claim, first: int, offset: int) -> Iterator[float]:
        result, spent = UnitResult(), 0.0
        for position in range(first, first + self._sizes.pop(first)):
            seconds, done = self._first_tries[position - offset]
            if spent > max(CHUNK_SECONDS, claim.pace):
                result.rest.append(self._jobs[position - offset]._replace(position=position))
                continue
            spent += seconds
            if isinstance(done, Job):
                result.hard.append(done._replace(position=position))
            else:
                result.rows.append(done)
        yield spent
        self._sizes.update({chunk.jobs[0].position: len(chunk.jobs) for chunk in in_pieces(result.rest, 2)})
        claim.commit(result)

    def reap(self) -> Life:
        """The reaper's turn, which some worker takes about once a second."""
        while not self._is_over:
            yield LEASE / 20
            heartbeat(self._ledger.store, "reaper", "reaper", slots=1, tokens=[], lease=LEASE, may_reap=True)


def live(lives: list[Life]) -> None:
    """Run them all in this thread, each waking when it asked to. A thousand threads would starve Redis."""
    alarms = [(time.monotonic(), number) for number in range(len(lives))]
    while alarms:
        due, number = heapq.heappop(alarms)
        if (early := due - time.monotonic()) > 0:
            time.sleep(early)
        if (seconds := next(lives[number], None)) is not None:
            heapq.heappush(alarms, (time.monotonic() + seconds, number))


def redis_seconds(ledger: Ledger) -> float:
    used = ledger.store.info("cpu")
    return used["used_cpu_user"] + used["used_cpu_sys"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="default: random 25x25 puzzles, one hard")
    parser.add_argument("--workers", type=int, default=TARGET)
    parser.add_argument("--copies", type=int, default=3000, help="of the collection, in the replay")
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # a connection for each worker
    generated = (Entry("", "", puzzle) for puzzle in [mistyped(6), *noise(500, side=25, density=0.45)])
    jobs = list(number_entries(open_entries(options.paths) if options.paths else generated, Settings()))
    with Rig() as rig:
        rig.start_redis("--port", port := free_port()).use(f"redis://127.0.0.1:{port}")
        replay = Replay(rig.ledger, jobs, record(rig.ledger, jobs))
        before = redis_seconds(rig.ledger)
        replay.submit(options.copies)
        began, workers = time.monotonic(), [replay.work(f"w{number}") for number in range(options.workers)]
        dumps = {
            name: replay.remembering(vars(encoding)[name]) for name in ("dump_job", "dump_chunk", "dump_rows")
        }
        with patch.multiple(encoding, **dumps, load_chunk=lambda _: None):
            live([*workers, replay.reap(), replay.collect()])
        tally, used, elapsed = replay.tally, redis_seconds(rig.ledger) - before, time.monotonic() - began
    fed = tally["seconds"] / used
    print(f"SIMULATION: {options.workers} workers, {options.copies * len(jobs):,} puzzles, {elapsed:.0f} s")
    print(f"{tally['seconds'] / elapsed:.0f} of them were busy on average")
    mean = tally["seconds"] / tally["units"]
    print(f"{tally['units']:,} units of {mean:.2f} s on average")
    print(f"Redis CPU: {used:.2f} s, or {1000 * used / tally['units']:.2f} ms a unit, all else included")
    print(f"Redis would fill its one core at {fed:,.0f} worker processes (aim: {TARGET:,})")
    return int(fed < TARGET)


if __name__ == "__main__":
    raise SystemExit(main())
