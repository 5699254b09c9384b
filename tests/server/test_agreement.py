"""A served run is one collection, whichever door reads or changes it."""

import json
import random
import re

import pytest

import nonobatch
from nonobatch.formats.json_form import to_json
from tests.collection.puzzles import BOTH, HARD, HOOK, RING, SWITCH, TYPO
from tests.server.support import ENDLESS, ENDLESSLY, error_of, rows_of

PUZZLES = [RING, TYPO, SWITCH, HARD, BOTH, HOOK]


def failing_by_each_door(server, run, command):
    path, folder = f"/v1/runs/{run}", server.data / run
    page = server.http.get(f"{path}/puzzles", params={"sort": "position"}).json()
    served, status = server.http.get(f"{path}/verification").json(), server.status(run)
    (listed,) = [each for each in server.http.get("/v1/runs").json()["runs"] if each["run_id"] == run]
    printed, found = command("verify", folder, "--json", "-j", 1), nonobatch.verify(folder, jobs=1)
    failing = {
        "page": [each["position"] for each in page["puzzles"] if each["flawed"]],
        "verification": [flaw["position"] for flaw in served["flaws"]],
        "command": [flaw["position"] for flaw in json.loads(printed.stdout)["flaws"]],
        "python": [flaw.position for flaw in found.flaws],
        "sql": nonobatch.query(folder, "FROM current WHERE flawed ORDER BY position")["position"].to_pylist(),
        "report": list(
            map(
                int,
                re.findall(
                    r'<article class="card [^>]*id="puzzle-(\d+)"', server.http.get(f"{path}/report").text
                ),
            )
        ),
    }
    passes = [page["passed"], served["passed"], status["passed"], listed["passed"], found.passed]
    assert {*passes, printed.returncode == 0} == {not failing["page"]}
    assert status["counts"] == found.counts == page["totals"]["verdicts"]
    return failing


@pytest.mark.parametrize(("seed", "require"), [(1, "line"), (2, None)])
def test_every_door_agrees_on_what_passes_after_any_changes(server, command, seed, require):
    rng = random.Random(seed)
    server.wait(run := server.submit(PUZZLES, **({"require": require} if require else {"analyze": True})))
    path, folder = f"/v1/runs/{run}", server.data / run
    fails = {each.title: each in (TYPO, SWITCH, BOTH) or (each is HARD and bool(require)) for each in PUZZLES}
    model = [[("upload", fails[each.title])] for each in PUZZLES]  # each position's versions
    steps = ["accept", "accept", "edit", "edit", "edit", "undo", "undo", "undo all", "accept all", "restart"]
    for step in rng.sample(steps, len(steps)):
        possible = {
            "accept": [at for at, versions in enumerate(model) if versions[-1][1]],
            "undo": [at for at, versions in enumerate(model) if len(versions) > 1],
        }.get(step, range(len(model)))
        if not possible:
            continue
        position, is_over_http = rng.choice(possible), rng.random() < 0.5
        place = f"{path}/puzzles/{position}"
        seen = {"version": server.http.get(place).json()["version"]}
        if step == "edit":
            puzzle = rng.choice(PUZZLES)
            model[position].append(("edit", fails[puzzle.title]))
            if is_over_http:
                server.http.put(place, params=seen, json=to_json(puzzle)).raise_for_status()
            else:
                nonobatch.edit(folder, position, puzzle, jobs=1)
        elif step in ("accept", "undo"):
            model[position] = [*model[position], ("fix", False)] if step == "accept" else model[position][:-1]
            if is_over_http:
                server.http.post(f"{place}/{step}", params=seen).raise_for_status()
            else:
                getattr(nonobatch, step)(folder, position, **seen)
        elif step == "accept all":
            model = [versions + [("fix", False)] * versions[-1][1] for versions in model]
            nonobatch.accept(folder, jobs=1)
        elif step == "undo all":
            model = [versions[:-1] if versions[-1][0] == "fix" else versions for versions in model]
            server.http.delete(f"{path}/fixes").raise_for_status()
        else:
            server.crash()
            server.start()
        expected = [at for at, versions in enumerate(model) if versions[-1][1]]
        doors = failing_by_each_door(server, run, command)
        assert doors == dict.fromkeys(doors, expected), step


def test_no_command_writes_over_a_served_run(server, command, tmp_path):
    server.wait(run := server.submit([RING, SWITCH], require="line"))
    nonobatch.write([TYPO], tmp_path / "typo.non")
    nonobatch.write([RING, SWITCH], tmp_path / "same.jsonl")
    folder = server.data / run
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    for line in (["verify", "typo.non", "--overwrite"], ["verify", "same.jsonl"], ["run", "typo.non"]):
        done = command(*line, "-o", folder, cwd=tmp_path)
        assert done.returncode == 2 and "is a run of `nonobatch serve`" in done.stderr
    assert {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()} == before


def test_a_cancelled_run_is_carried_on(any_server):
    server = any_server
    run = server.submit(ENDLESS, **ENDLESSLY | {"require": "line", "deadline": 0.001})
    assert server.wait(run)["counts"] == {"timeout": 1}
    server.http.post(f"/v1/runs/{run}/retry").raise_for_status()
    assert "not ended" in error_of(server.http.post(f"/v1/runs/{run}/retry"), 409)
    server.http.post(f"/v1/runs/{run}/cancel").raise_for_status()
    assert server.wait(run)["state"] == "cancelled"
    assert "no row" in error_of(server.http.post(f"/v1/runs/{run}/retry?position=1"), 404)
    server.http.post(f"/v1/runs/{run}/retry", params={"timeout": 0.25}).raise_for_status()
    status = server.wait(run)
    assert (status["state"], status["counts"], status["passed"]) == ("finished", {"multiple": 1}, False)
    rows = [rows_of(server.http.get(f"/v1/runs/{run}/results?current={now}")) for now in (False, True)]
    assert [row["verdict"] for (row,) in rows] == ["timeout", "multiple"]


def test_a_fix_is_sought_for_longer(any_server):
    server = any_server
    server.wait(run := server.submit([RING, TYPO], require="line", analysis_timeout=1e-9))
    assert server.http.get(f"/v1/runs/{run}/puzzles/1").json()["fix"] is None
    server.http.post(f"/v1/runs/{run}/retry?position=1&analysis_timeout=30").raise_for_status()
    server.wait(run)
    listed = server.http.get(f"/v1/runs/{run}/puzzles/1").json()
    assert listed["fix"]["can_accept"] and listed["change"] is None
