"""A cluster run from Python."""

import json

import pandas
import pytest

import nonobatch
from tests.cluster.puzzles import titled
from tests.cluster.rig import rows_in


def test_submit_status_cancel_collect_purge(rig):
    table = pandas.DataFrame({"row clues": ["1", "1|1"], "column clues": ["1", "1|1"]})
    run = nonobatch.submit(table, broker=rig.url, analysis_timeout=3)
    status = nonobatch.status(run, broker=rig.url)
    assert (status.state, status.submitted, status.settings["analysis_timeout"]) == ("queued", 2, 3)
    assert status.as_json() == json.loads(rig.command("status", run, "--json").stdout)
    listed = nonobatch.cluster_status(broker=rig.url)
    assert ([each.run_id for each in listed.runs], listed.workers) == ([run], [])
    assert not nonobatch.collect(run, rig.out, broker=rig.url).complete

    assert [nonobatch.cancel(run, broker=rig.url) for _ in range(2)] == [True, False]
    seen = []
    summary = nonobatch.collect(run, rig.out, broker=rig.url, wait=True, progress=seen.append)
    assert (summary.complete, summary.counts, seen[-1].done) == (True, {"cancelled": 2}, 2)
    assert nonobatch.purge(run, broker=rig.url) == 0
    assert nonobatch.purge(nonobatch.submit(table, broker=rig.url), broker=rig.url) == 2
    with pytest.raises(nonobatch.BrokerError, match="has no run"):
        nonobatch.status(run, broker=rig.url)


def test_more_solutions_than_a_cluster_holds_are_refused_before_anything_is_overwritten(rig):
    nonobatch.run(titled("one"), rig.out, max_solutions=1_000_000, jobs=1)
    with pytest.raises(nonobatch.InputError, match="at most 100,000"):
        nonobatch.run(titled("one"), rig.out, max_solutions=100_001, broker=rig.url, overwrite=True)
    with pytest.raises(nonobatch.InputError, match="at most 100,000"):
        nonobatch.submit(titled("one"), max_solutions=100_001, broker=rig.url)
    assert len(rows_in(rig.out)) == 1 and rig.redis_keys() == []
    assert nonobatch.submit(titled("one"), max_solutions=100_000, broker=rig.url)


def test_an_output_that_is_no_folder_is_refused_before_anything_moves(rig, tmp_path):
    run = rig.submit([titled("one")], deadline=0)
    (tmp_path / "one.json").write_text('{"rows": [[1]], "columns": [[1]]}')
    for *command, output in (
        ("collect", run, "-"),
        ("run", "one.json", "az://b/x"),
        ("verify", "one.json", "gs://b"),
    ):
        assert "cannot be the output" in rig.command(*command, "-o", output, status=2, cwd=tmp_path).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["one.json"]
    assert [status.folder for status in rig.ledger.runs()] == [None]


def test_the_count_of_unchecked_files_reaches_the_collected_folder(rig, tmp_path):
    (folder := tmp_path / "june").mkdir()
    for name, text in {
        "a.txt": "1\n1\n\n2\n",
        "README": "Hello",
        "notes.txt": "Ask Ann",
        "b.eps": "%!PS",
    }.items():
        (folder / name).write_text(text)
    nonobatch.cancel(run := nonobatch.submit(folder, broker=rig.url), broker=rig.url)
    nonobatch.collect(run, rig.out, broker=rig.url, wait=True)
    manifest = json.loads((rig.out / "run.json").read_text())
    assert (manifest["unchecked_files"], manifest["unrecognized_files"]) == (3, 2)
    assert (manifest["unopened_files"], manifest["unopened_names"]) == (1, [str(folder / "b.eps")])
