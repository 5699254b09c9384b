"""Record the fixtures of a new format: a run half done in Redis, results folders, and a server's run.

    python -m tests.release.recording

Their inputs are those of format 2. A format that has its fixtures is never recorded again.
"""

import json
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import nonobatch
from nonobatch.batch import branches, chunks
from nonobatch.batch.execute import execute, warm_up
from nonobatch.batch.failures import SILENT_WORKER
from nonobatch.batch.intake import number_entries, open_entries
from nonobatch.batch.units import Branch, Instructions, Settings
from nonobatch.cluster.claims import Claim, new_token, release
from nonobatch.cluster.feeder import submit_run
from nonobatch.results.folder import ResultsFolder
from nonobatch.results.manifest import MANIFEST, WORKING_FOLDER, Unchecked
from nonobatch.results.schema import FORMAT_VERSION
from tests.cluster.rig import Rig
from tests.release import keyspace
from tests.release.sources import FIXTURES
from tests.server.support import UNIQUE, LiveServer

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
    (folder := FIXTURES / f"format{FORMAT_VERSION}").mkdir()
    for file in FIXTURES.glob("format2/*.jsonl"):
        shutil.copy(file, folder)
    with chdir(folder):
        _record_queued_run()
        _record_verified_folder()
        _record_served_run()
    for file in folder.rglob(MANIFEST):
        if WORKING_FOLDER in (manifest := json.loads(file.read_text())):  # it would name this machine's path
            file.write_text(json.dumps(manifest | {WORKING_FOLDER: "/srv/desk"}, indent=2) + "\n")


def _record_verified_folder():
    """With a fix accepted, one taken back and an edit. `checked.json` has the rows as they then stand."""
    nonobatch.verify("june.jsonl", "checked", require="line", against="may.jsonl", jobs=1)
    nonobatch.accept("checked", 1, jobs=1)
    nonobatch.accept("checked", 2, jobs=1)
    nonobatch.undo("checked", 2)
    nonobatch.edit("checked", 3, nonobatch.Puzzle.from_grid(["###", "#.."]), jobs=1)
    _save("checked.json", nonobatch.load_results("checked", "current").to_pylist())


def _record_served_run():
    """`served.json` has the page of its puzzles."""
    with tempfile.TemporaryDirectory() as scratch:
        with LiveServer(Path(scratch), "--jobs", "1") as server:
            upload = Path("june.jsonl").read_bytes()
            server.wait(run := server.submit(upload, require="line", name="June", filename="june.jsonl"))
            server.http.post(f"/v1/runs/{run}/puzzles/1/accept?version=0").raise_for_status()
            server.http.put(f"/v1/runs/{run}/puzzles/3?version=0", content=UNIQUE).raise_for_status()
            _save("served.json", server.http.get(f"/v1/runs/{run}/puzzles?sort=position").json())
        shutil.copytree(server.data / run, Path("served", run))


def _save(name, value):
    Path(name).write_text(json.dumps(value, indent=1) + "\n")


def _record_queued_run():
    """The units are worked here rather than by a worker, to stop at a chosen moment and to name no host."""
    warm_up()
    haste = patch.multiple(chunks, FIRST_TRY=0.02, CHUNK_SECONDS=60)
    splits = patch.multiple(branches, SLICE=0.005, YOUNGEST_SPLIT=0)
    slow_dominoes = patch("nonobatch.solver.stages.Weighing.is_due", return_value=False)
    brief = patch("nonobatch.batch.reviews.BRIEF_TRY", 60)
    with haste, splits, slow_dominoes, brief, Rig() as rig:
        ledger = rig.start_redis().ledger
        run = submit_run(
            rig.ledger, number_entries(open_entries(["puzzles.jsonl"]), SETTINGS), SETTINGS, None, print
        )
        _work_half(ledger, run)
        keys = ledger.store.ask(keyspace.dump)
        keys["nonobatch:leases"]["zset"] = dict.fromkeys(keys["nonobatch:leases"]["zset"], 0)  # long expired
        _save("redis.json", keys)
        for token in keys["nonobatch:claims"]["hash"]:
            release(ledger.store, token)
        while claim := _take(ledger):
            _work(claim)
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


if __name__ == "__main__":
    record()
