"""Record a small run as fixtures: half done in Redis, and finished in a folder.

The units are worked here rather than by a worker, to stop at a chosen moment and to name no host.
"""

import json
import shutil
from contextlib import chdir
from unittest.mock import patch

from nonobatch.batch import branches, chunks
from nonobatch.batch.execute import execute, warm_up
from nonobatch.batch.failures import SILENT_WORKER
from nonobatch.batch.intake import number_entries, open_entries
from nonobatch.batch.units import Branch, Instructions, Settings
from nonobatch.cluster.claims import Claim, new_token, release
from nonobatch.cluster.feeder import submit_run
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.manifest import Unchecked
from nonobatch.results.schema import FORMAT_VERSION
from tests.cluster.rig import Rig
from tests.release import keyspace
from tests.release.sources import FIXTURES

SETTINGS = Settings(analyze=True)


class Host:
    """Asks for one split, of a root branch."""

    name, checkpoint = "first@example", 60

    def __init__(self, claim, unit):
        self._claim = claim
        self._wants_split = isinstance(unit, Branch) and not unit.path
        self.has_split = False

    def check_in(self, cpu_seconds):
        return Instructions(split=self._wants_split and not self.has_split)

    def commit_split(self, outcome):
        self.has_split = True
        return self._claim.commit_split(outcome, keep=True)

    def exchange(self, lemmas, cursor):
        return self._claim.exchange(lemmas, cursor)


def record():
    folder = FIXTURES / f"format{FORMAT_VERSION}"
    warm_up()
    haste = patch.multiple(chunks, FIRST_TRY=0.02, CHUNK_SECONDS=60)
    splits = patch.multiple(branches, SLICE=0.005, YOUNGEST_SPLIT=0)
    slow_dominoes = patch("nonobatch.solver.stages.Weighing.is_due", return_value=False)
    brief = patch("nonobatch.batch.reviews.BRIEF_TRY", 60)
    with haste, splits, slow_dominoes, brief, chdir(folder), Rig() as rig:
        ledger = rig.start_redis().ledger
        run = submit_run(
            rig.ledger, number_entries(open_entries(["puzzles.jsonl"]), SETTINGS), SETTINGS, None, print
        )
        _work_half(ledger, run)
        keys = ledger.store.ask(keyspace.dump)
        keys["nonobatch:leases"]["zset"] = dict.fromkeys(keys["nonobatch:leases"]["zset"], 0)  # long expired
        (folder / "redis.json").write_text(json.dumps(keys, indent=1) + "\n")
        for token in keys["nonobatch:claims"]["hash"]:
            release(ledger.store, token)
        while claim := _take(ledger):
            _work(claim)
        shutil.rmtree("night1", ignore_errors=True)
        with ResultsFolder("night1", SETTINGS) as results:
            for _, rows, branch_rows in ledger.results(run, None, 100):
                results.write_part(rows, branch_rows)
            results.finish(ledger.status(run).count("submitted"), Unchecked())


def _work_half(ledger, run):
    """Leaves rows, a puzzle that waits for its review, one split with a lost worker's branch, and a chunk."""
    _work(_take(ledger))
    chunk = _take(ledger)
    finished, unfinished = _take(ledger), _take(ledger)
    _work(finished)
    while (claim := _take(ledger)).unit_id != f"review:{finished.unit.job.position}":
        _work(claim)
    release(ledger.store, claim.token, set_aside=True)
    _work(unfinished)
    assert _take(ledger).unit_id.startswith("branch")
    release(ledger.store, chunk.token, SILENT_WORKER)
    assert ledger.status(run).count("reviewing") and not ledger.status(run).finished


def _take(ledger):
    return Claim.take(ledger.store, new_token(), Host.name)


def _work(claim):
    assert claim.commit(execute(claim.unit, claim.settings, Host(claim, claim.unit)))
