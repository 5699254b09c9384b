"""Real output of every command that prints JSON, chosen so that each key has a value somewhere."""

import json
import shutil
from functools import cache

from deploy.local_cluster import ROOT
from nonobatch.cluster.claims import heartbeat
from nonobatch.collection.sql import NAMED_QUERIES
from nonobatch.formats.json_form import to_json
from tests.cluster.rig import Rig
from tests.collection.puzzles import HARD
from tests.release import keyspace
from tests.release.sources import FIXTURES

STORED = FIXTURES / "format1"
HOOK, SWITCH, TYPO = ("--puzzle", 1), ("--puzzle", 4), ("--puzzle", 5)


@cache
def samples():
    """Pairs of an output's name and one value of it."""
    with Rig() as rig:
        shutil.copytree(STORED, rig.folder, dirs_exist_ok=True)
        rig.start_redis()
        return [*_of_puzzles(rig), *_of_a_collection(rig), *_of_a_run(rig)]


def _printed(rig, name, *arguments, status=0):
    output = rig.command(*arguments, "--json", cwd=rig.folder, status=status).stdout
    return [
        (name, json.loads(text)) for text in ([output] if arguments[0] == "query" else output.splitlines())
    ]


def _of_puzzles(rig):
    for command, *options in [
        ("solve", *SWITCH, "--analyze", "--jobs", 1),
        ("repair", *SWITCH),
        ("repair", *TYPO),
        ("repair", *SWITCH, "--require", "line"),
        ("explain", *HOOK),
        ("hint", *HOOK),
        ("hint", *HOOK, "--state", "????/#???/????"),
    ]:
        yield from _printed(rig, command, command, "puzzles.jsonl", *options)
    for query in NAMED_QUERIES:
        yield from _printed(rig, f"query {query}", "query", "night1", query)


def _of_a_collection(rig):
    """Every puzzle twice, so that each has a warning, and a file that is skipped."""
    (issue := rig.folder / "issue").mkdir()
    (issue / "README.md").write_text("Notes.")
    # A small puzzle misses the grade in place of the n-Doms, whose fixes take seconds to find.
    lines = [line for line in (STORED / "puzzles.jsonl").read_text().splitlines() if "-Dom" not in line]
    lines.append(json.dumps(to_json(HARD)))
    for name in ("first.jsonl", "second.jsonl"):
        (issue / name).write_text("\n".join(lines))
    verify = ("verify", issue, "--require", "simple", "-o", "checked", "--jobs", 1)
    yield from _printed(rig, "verify", *verify, status=1)
    for name in ("notes.bin", "more.xls"):
        (issue / name).write_bytes(b"\0\1")
    strict = ("verify", "checked", issue, "--strict", "--against", "puzzles.jsonl", "-o", "both", "--jobs", 1)
    yield from _printed(rig, "verify", *strict, status=1)
    both = json.loads((rig.folder / "both/run.json").read_text())
    yield "run.json", both | {"repeats": {"0": both["repeats"]["0"]}}  # its keys are positions
    yield "run.json", json.loads((rig.folder / "checked/run.json").read_text())
    yield from _printed(rig, "repair folder", "repair", issue, "-o", "mended/", "--jobs", 1, status=1)


def _of_a_run(rig):
    """The stored half-done run: with no worker, then with one, then cancelled and collected."""
    store = rig.ledger.store
    store.ask(lambda client: keyspace.restore(client, STORED / "redis.json"))
    (run,) = (status.run for status in rig.ledger.runs())
    rig.ledger.resume(run, 4e9)
    yield from _printed(rig, "status RUN", "status", run)
    heartbeat(store, "id", "first@example", slots=1, tokens=[], lease=3600, lacks=["table"])
    yield from _printed(rig, "status RUN", "status", run)
    rig.command("cancel", run)
    rig.command("collect", run, "-o", rig.out)
    yield from _printed(rig, "status RUN", "status", run)
    named = rig.command("submit", ROOT / "datasets/magazine/apple.non", "--name", "June").stdout.strip()
    yield from _printed(rig, "status RUN", "status", named)
    yield from _printed(rig, "status", "status")
    yield "run.json", json.loads((rig.out / "run.json").read_text())
